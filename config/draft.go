package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Draft is a block on its way to becoming text.
type Draft struct {
	typeName  string
	labels    []string
	identity  string // tells it from other blocks of its type
	arguments []argument
	blocks    []Draft
}

// argument is a name with its value as HCL. That of a map is in entries.
type argument struct {
	name    string
	value   string
	entries []entry
}

func (a argument) expression() string {
	if a.entries != nil {
		return mapExpression(a.entries)
	}
	return a.value
}

func (d *Draft) set(name, value string) {
	d.arguments = append(d.arguments, argument{name: name, value: value})
}

func (d *Draft) setText(name, text string) {
	if text != "" {
		d.set(name, quote(text))
	}
}

// setPath shows by a final / that space at the end is meant.
func (d *Draft) setPath(name, path string) {
	if strings.TrimSpace(path) != path {
		path += "/"
	}
	d.setText(name, path)
}

func (d *Draft) setFlag(name string, value, usual bool) {
	if value != usual {
		d.set(name, strconv.FormatBool(value))
	}
}

func (d *Draft) setList(name string, texts []string) {
	if len(texts) > 0 {
		d.set(name, quoteAll(texts))
	}
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return listExpression(quoted)
}

// add leaves out a block with nothing in it.
func (d *Draft) add(inner Draft) {
	if len(inner.arguments) > 0 {
		d.blocks = append(d.blocks, inner)
	}
}

// Text spells the block, formatted, after the variables that stand for its secrets.
func (d Draft) Text() string {
	return string(hclwrite.Format([]byte(variableBlocks(d.variables()) + d.unformatted() + "\n")))
}

func (d Draft) variables() []string {
	var names []string
	for _, a := range d.arguments {
		names = append(names, variablesIn(a.entries)...)
	}
	for _, inner := range d.blocks {
		names = append(names, inner.variables()...)
	}
	return names
}

func variablesIn(entries []entry) (names []string) {
	for _, e := range entries {
		if name, ok := strings.CutPrefix(e.value, "var."); ok {
			names = append(names, name)
		}
	}
	return names
}

func variableBlocks(names []string) string {
	var text strings.Builder
	for _, name := range names {
		variable := Draft{typeName: "variable", labels: []string{name}}
		variable.setText("description", "While it is null, the cluster keeps the value that it has")
		variable.set("type", "string")
		variable.set("sensitive", "true")
		variable.set("default", "null")
		text.WriteString(variable.unformatted() + "\n\n")
	}
	return text.String()
}

// unformatted puts short arguments first, then blocks, then long arguments and
// lifecycle, with an empty line between the groups.
func (d Draft) unformatted() string {
	head := d.typeName
	for _, label := range d.labels {
		head += " " + quote(label)
	}
	var short, long, groups, group, last []string
	for _, a := range d.arguments {
		if line := a.name + " = " + a.expression(); a.entries != nil && len(d.blocks) > 0 || strings.Contains(line, "\n") {
			long = append(long, line)
		} else {
			short = append(short, line)
		}
	}
	for i, inner := range d.blocks {
		switch text := inner.unformatted(); {
		case inner.typeName == "lifecycle":
			last = append(last, text)
		case i+1 < len(d.blocks) && d.blocks[i+1].typeName == inner.typeName:
			group = append(group, text)
		default:
			groups, group = append(groups, strings.Join(append(group, text), "\n")), nil
		}
	}
	parts := slices.Concat([]string{strings.Join(short, "\n")}, groups, long, last)
	if d.typeName == "view" {
		parts = slices.Concat(parts[:1], long, groups, last)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	switch topLevel := blockTypes[d.typeName] != nil; {
	case len(parts) == 0:
		return head + " {}"
	case !topLevel && len(parts) == 1 && !strings.Contains(parts[0], "\n"):
		return head + " { " + parts[0] + " }"
	case !topLevel:
		return head + " {\n" + strings.Join(parts, "\n") + "\n}"
	}
	return head + " {\n" + strings.Join(parts, "\n\n") + "\n}"
}

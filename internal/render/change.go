package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"skep/internal/catalog"
	"skep/plan"
)

// Sensitive stands for a secret in all output.
const Sensitive = "(sensitive value)"

// queryContext is how many unchanged lines stand around a change of a view's text.
const queryContext = 3

func sealed(value *string) bool { return value != nil && strings.HasPrefix(*value, catalog.SealPrefix) }

func markOf(c plan.Change) string {
	switch {
	case c.Before == nil:
		return added
	case c.After == nil:
		return removed
	}
	return changed
}

// values gives `"new"`, `"old"` or `"old" -> "new"`.
func values(c plan.Change) string {
	show := func(value *string) string {
		switch {
		case sealed(c.Before) || sealed(c.After):
			return Sensitive
		case c.Part == "position":
			return *value
		}
		return strconv.Quote(*value)
	}
	if c.Before == nil || c.After == nil {
		return show(cmp.Or(c.Before, c.After))
	}
	return show(c.Before) + " -> " + show(c.After)
}

// transition is values for a place that has no mark of its own.
func transition(c plan.Change) string {
	switch {
	case c.Before == nil:
		return "null -> " + values(c)
	case c.After == nil:
		return values(c) + " -> null"
	}
	return values(c)
}

// changeLines shows changes as the inside of a block.
func (s Style) changeLines(changes []plan.Change) []line {
	lines, width := make([]line, 0, len(changes)+2), 0
	for _, c := range changes {
		if c.Name == "" && c.Field != "query" {
			width = max(width, len(c.Field))
		}
	}
	for len(changes) > 0 {
		c, n := changes[0], 1
		for n < len(changes) && changes[n].Field == c.Field {
			n++
		}
		switch c.Field {
		case "column", "partition_key":
			lines = appendColumnLines(lines, changes[:n])
		case "properties", "serde_properties":
			lines = append(lines, propertyLines(changes[:n])...)
		case "query":
			lines = append(lines, s.queryLines(c)...)
		case "constraints":
			for _, c := range changes[:n] {
				lines = append(lines, line{depth: 2, mark: markOf(c), text: fmt.Sprintf("constraint %q = %s", c.Name, *cmp.Or(c.Before, c.After))})
			}
		default:
			lines = append(lines, line{depth: 2, mark: markOf(c), text: pad(c.Field, width) + " = " + values(c)})
		}
		changes = changes[n:]
	}
	return lines
}

// widestName is how far names are padded to line up.
const widestName = 40

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, min(width, widestName)-utf8.RuneCountInString(text)))
}

func nameWidth(changes []plan.Change) (width int) {
	for _, c := range changes {
		width = max(width, utf8.RuneCountInString(c.Name)+len(`""`))
	}
	return width
}

// appendColumnLines gives each column one line.
func appendColumnLines(lines []line, changes []plan.Change) []line {
	width := nameWidth(changes)
	isDrop := func(c plan.Change) bool { return c.Part == "" && c.After == nil }
	for len(changes) > 0 {
		first, n := changes[0], 1
		for n < len(changes) && changes[n].Name == first.Name && !isDrop(changes[n]) {
			n++
		}
		mark := changed
		if first.Part == "" {
			mark = markOf(first)
		}
		parts := make([]string, n)
		for i, c := range changes[:n] {
			text := values(c)
			if mark == changed {
				text = transition(c)
			}
			parts[i] = cmp.Or(c.Part, "type") + " = " + text
		}
		lines = append(lines, line{depth: 2, mark: mark, text: first.Field + " " + pad(strconv.Quote(first.Name), width) + " { " + strings.Join(parts, ", ") + " }"})
		changes = changes[n:]
	}
	return lines
}

func propertyLines(changes []plan.Change) []line {
	width := nameWidth(changes)
	lines := []line{{depth: 2, mark: markOf(changes[0]), text: changes[0].Field + " = {"}}
	for _, c := range changes {
		if markOf(c) != lines[0].mark {
			lines[0].mark = changed
		}
		lines = append(lines, line{depth: 3, mark: markOf(c), text: pad(strconv.Quote(c.Name), width) + " = " + values(c)})
	}
	return append(lines, line{depth: 2, text: "}"})
}

func (s Style) queryLines(c plan.Change) []line {
	text := func(value *string) string {
		if value == nil {
			return ""
		}
		return *value + "\n"
	}
	differ := diffmatchpatch.New()
	before, after, dictionary := differ.DiffLinesToRunes(text(c.Before), text(c.After))
	diffs := differ.DiffCharsToLines(differ.DiffMainRunes(before, after, false), dictionary)

	lines := []line{{depth: 2, mark: markOf(c), text: "query = <<-SQL"}}
	for i, diff := range diffs {
		part := indented(3, diff.Text)
		for j := range part {
			switch diff.Type {
			case diffmatchpatch.DiffInsert:
				part[j].mark = added
			case diffmatchpatch.DiffDelete:
				part[j].mark = removed
			case diffmatchpatch.DiffEqual:
			}
		}
		head, tail := min(i, 1)*queryContext, min(len(diffs)-1-i, 1)*queryContext
		if hidden := len(part) - head - tail; diff.Type == diffmatchpatch.DiffEqual && hidden > 1 && !s.Verbose {
			lines = append(lines, part[:head]...)
			lines = append(lines, line{depth: 3, text: "# (" + Count(hidden, "unchanged line") + ")", color: faint})
			part = part[len(part)-tail:]
		}
		lines = append(lines, part...)
	}
	return append(lines, line{depth: 2, text: "SQL"})
}

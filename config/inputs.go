package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// EnvPrefix starts the names of the environment variables that set variables.
const EnvPrefix = "SKEP_VAR_"

// input is a value given for a variable.
type input struct {
	value  cty.Value
	text   *string // from the command line or the environment: what it means depends on the type
	origin string  // names the value in errors
	at     hcl.Range
}

// rootInputs gathers the environment, then *.auto.vars, then the arguments. Later ones win.
func (l *loader) rootInputs(arguments []Var) map[string]input {
	inputs := map[string]input{}
	for name, text := range l.env {
		if variable, ok := strings.CutPrefix(name, EnvPrefix); ok {
			inputs[variable] = input{text: &text, origin: "The value in " + name}
		}
	}
	automatic, _ := filesEnding(l.dir, ".auto"+VarsSuffix) // the folder has just been read
	for _, path := range automatic {
		l.readVariables(path, inputs)
	}
	for _, argument := range arguments {
		name, text, ok := strings.Cut(argument.Assignment, "=")
		switch name = strings.TrimSpace(name); {
		case argument.File != "":
			l.readVariables(localPath(l.dir, argument.File), inputs)
		case !ok:
			l.errorf(hcl.Range{}, "Invalid -var", "Write it as -var NAME=VALUE.")
		case l.root.declaresVariable(name, hcl.Range{}):
			inputs[name] = input{text: &text, origin: "The value of -var"}
		}
	}
	return inputs
}

// declaresVariable reports a value for a variable that is not there: a misspelt name would leave the default in force.
func (s *scope) declaresVariable(name string, at hcl.Range) bool {
	if s.byKey[blockKey("variable", []string{name})] != nil {
		return true
	}
	var names []string
	for _, n := range s.byType["variable"] {
		names = append(names, n.labels[0])
	}
	s.errorf(at, undeclaredSummary, "A value is given for %q, but there is no such variable.%s", name, suggest(name, names))
	return false
}

// readVariables never offers its lines as snippets, since any of them may be a secret.
func (l *loader) readVariables(path string, inputs map[string]input) {
	name := l.relative(path)
	if filepath.Dir(path) == l.dir && strings.EqualFold(filepath.Ext(path), Suffix) {
		l.errorf(hcl.Range{}, "Invalid -var-file", "%s is read as configuration. Give it the ending %s.", name, VarsSuffix)
		return
	}
	src, err := readText(path)
	if err != nil {
		l.errorf(hcl.Range{}, "Cannot read the variable file", "%v.", err)
		return
	}
	if _, diagnostics := split(name, src, 0); !l.report(diagnostics) {
		return
	}
	file := l.parse(statement{file: name, line: 1, src: src})
	if file == nil {
		return
	}
	for _, block := range file.Blocks {
		l.errorf(block.DefRange(), "Block in a variable file", "A variable file holds only lines of the form NAME = VALUE.")
	}
	for variable, a := range file.Attributes {
		if l.root.declaresVariable(variable, a.NameRange) {
			inputs[variable] = input{value: l.constant(a.Expr, a.Expr.Range(), "The value"), origin: "The value", at: a.Expr.Range()}
		}
	}
}

// constant evaluates an expression that may be a secret, and so keeps HCL's details out of the error.
func (l *loader) constant(expr hclsyntax.Expression, at hcl.Range, origin string) cty.Value {
	if expr != nil {
		if value, diagnostics := expr.Value(nil); !diagnostics.HasErrors() {
			return value
		}
	}
	l.errorf(at, "Invalid value for a variable", `%s must be a constant, such as "text", 1, ["a", "b"] or { a = 1 }.`, origin)
	return cty.DynamicVal
}

func (l *loader) inputValue(in input, want cty.Type) cty.Value {
	switch {
	case in.text == nil:
		return in.value
	case !Writable(*in.text):
		l.errorf(in.at, "Invalid value for a variable", "%s is not UTF-8 text.", in.origin)
		return cty.DynamicVal
	case want.IsPrimitiveType() || want == cty.DynamicPseudoType:
		return ctyString(*in.text)
	}
	var expr hclsyntax.Expression
	src := []byte(*in.text)
	if _, tooDeep := split("", src, 0); tooDeep == nil {
		if parsed, diagnostics := hclsyntax.ParseExpression(shieldSource(src, hclsyntax.LexExpression), "", hcl.InitialPos); !diagnostics.HasErrors() {
			expr = parsed
			l.meter(expr)
		}
	}
	return l.constant(expr, in.at, in.origin)
}

func inOrder(attributes hclsyntax.Attributes) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(attributes), func(a, b *hclsyntax.Attribute) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte })
}

package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// named is a variable's or a local's value.
type named struct{ held cty.Value }

func (named) addTo(*Config)      {}
func (n named) value() cty.Value { return n.held }

// rootVariable is a variable of the root module.
type rootVariable struct {
	named
	name      string
	sensitive bool
}

func (v rootVariable) addTo(config *Config) {
	config.Variables = append(config.Variables, v.name)
	if v.sensitive {
		config.SensitiveVariables = append(config.SensitiveVariables, v.name)
	}
}

func decodeVariable(b *body) declaration {
	name := b.labels[0]
	if !hclsyntax.ValidIdentifier(name) {
		b.errorf(b.header, "Invalid name", "A variable's name starts with a letter and holds letters, digits, _ and -.")
	}
	b.optional("description")
	sensitive := b.flag("sensitive", false)
	value, at := b.variableValue(name, sensitive)
	if sensitive {
		b.keepSecret(value)
		value = value.Mark(sensitiveMark)
	}
	b.blocks("validation", nil, func(b *body) { b.validateVariable(name, value, at) })
	if b.parent == nil {
		return rootVariable{named{value}, name, sensitive}
	}
	return named{value}
}

// variableValue returns the value, converted to its type, and where it was given.
func (b *body) variableValue(name string, sensitive bool) (cty.Value, hcl.Range) {
	want, defaults := cty.DynamicPseudoType, (*typeexpr.Defaults)(nil)
	if a := b.argument("type"); a != nil {
		var diagnostics hcl.Diagnostics
		if want, defaults, diagnostics = typeexpr.TypeConstraintWithDefaults(a.Expr); !b.report(diagnostics) {
			want = cty.DynamicPseudoType
		}
	}
	fit := func(value cty.Value, at hcl.Range, origin string) cty.Value {
		if defaults != nil && !value.IsNull() {
			value = defaults.Apply(value)
		}
		converted, err := convertTo(value, want)
		if err == nil && tooLarge(converted) {
			b.report(valueTooLarge(at))
			return cty.DynamicVal
		} else if err == nil {
			return converted
		}
		cause := ": " + err.Error()
		if sensitive || value.ContainsMarked() {
			cause = ""
		}
		b.errorf(at, "Invalid value for a variable", "%s for var.%s is not of type %s%s.", origin, name, typeexpr.TypeString(want), cause)
		return cty.DynamicVal
	}

	nullable := b.flag("nullable", true)
	value, at := fit(b.evaluate("default"), b.at("default"), "The default"), b.at("default")
	in, given := b.inputs[name]
	if given {
		if in.at.Filename == "" {
			in.at = b.header
		}
		if supplied := fit(b.inputValue(in, want), in.at, in.origin); nullable || !supplied.IsNull() {
			return supplied, in.at
		}
	}
	switch {
	case b.written("default") && (nullable || !value.IsNull()):
		return value, at
	case given || b.written("default"):
		b.errorf(b.header, "Invalid value for a variable", "var.%s must not be null.", name)
	case b.parent != nil:
		b.errorf(b.call, "Missing argument", "The module needs %s = ….", name)
	case !b.validate:
		b.errorf(b.header, "No value for a variable", "Give it one with -var %s=…, in a -var-file, in %s%[1]s, or as its default.", name, EnvPrefix)
	}
	return cty.UnknownVal(want.WithoutOptionalAttributesDeep()), b.header
}

func (b *body) validateVariable(name string, value cty.Value, at hcl.Range) {
	variables := map[string]cty.Value{}
	if others, ok := b.ctx.Variables["var"]; ok && others.IsKnown() {
		variables = others.AsValueMap()
	}
	variables[name] = value
	b.ctx = child(b.ctx, map[string]cty.Value{"var": cty.ObjectVal(variables)})
	b.accept("error_message")
	b.require("error_message")
	b.require("condition")
	condition, ok := b.marked("condition", cty.Bool)
	if condition, _ = condition.Unmark(); !ok || condition.True() {
		return
	}
	detail := "The error message is withheld, because it holds a sensitive value."
	if message, ok := b.marked("error_message", cty.String); ok && !message.IsMarked() {
		detail = goString(message)
	}
	b.errorf(at, "Invalid value for a variable", "var.%s: %s (Checked at %s.)", name, detail, position(b.header))
}

// defineLocals makes each local value a definition of its own, since they may refer to each other.
func (l *loader) defineLocals(s statement) []*definition {
	file := l.parse(s)
	if file == nil {
		return nil
	}
	syntax := file.Blocks[0].Body
	for _, block := range syntax.Blocks {
		l.errorf(block.DefRange(), "Unsupported block type", "A locals block holds only arguments: write %s = ….", block.Type)
	}
	var definitions []*definition
	for _, a := range inOrder(syntax.Attributes) {
		renamed := *a
		renamed.Name = "value"
		definitions = append(definitions, &definition{
			kind: blockTypes["locals"], typeName: "locals", key: blockKey("locals", []string{a.Name}), header: a.NameRange,
			parsed: &hclsyntax.Body{Attributes: hclsyntax.Attributes{"value": &renamed}},
		})
	}
	return definitions
}

func decodeLocal(b *body) declaration { return named{b.evaluate("value")} }

package config

import (
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

type output struct {
	named
	root *Output // nil in a module
}

func decodeOutput(b *body) declaration {
	o := Output{Name: b.labels[0], Description: b.optional("description"), Sensitive: b.flag("sensitive", false)}
	b.checkDependsOn()
	if !b.written("value") {
		b.require("value")
	}
	value := b.evaluate("value")
	if o.Sensitive {
		value = value.Mark(sensitiveMark)
	}
	if b.parent != nil {
		return output{named: named{value}}
	}
	if value.ContainsMarked() && !o.Sensitive {
		b.errorf(b.at("value"), "Sensitive value not allowed", "The output would show a sensitive value. Add sensitive = true to it.")
	}
	if plain, _ := value.UnmarkDeep(); plain.IsWhollyKnown() {
		encoded, err := ctyjson.SimpleJSONValue{Value: plain}.MarshalJSON()
		if err != nil {
			b.invalid("value", "It cannot be written as JSON: %v.", err)
			return output{named: named{value}}
		}
		o.JSON = []byte(unshield(string(encoded)))
		o.Text = string(hclwrite.Format([]byte(expression(plain))))
	}
	return output{named{value}, &o}
}

func (o output) addTo(config *Config) {
	if o.root != nil {
		config.Outputs = append(config.Outputs, *o.root)
	}
}

// expression spells a value as HCL.
func expression(value cty.Value) string {
	switch {
	case value.IsNull() || value.Type().IsPrimitiveType() && value.Type() != cty.String:
		return string(hclwrite.TokensForValue(value).Bytes())
	case value.Type() == cty.String:
		return quote(goString(value))
	case value.Type().IsMapType() || value.Type().IsObjectType():
		var entries []entry
		for key, element := range value.Elements() {
			entries = append(entries, entry{goString(key), expression(element)})
		}
		return mapExpression(entries)
	}
	var elements []string
	for _, element := range value.Elements() {
		elements = append(elements, expression(element))
	}
	return listExpression(elements)
}

package config

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

// literal is a short cut for the plain strings that make up most of a configuration.
func literal(expr hclsyntax.Expression) (cty.Value, bool) {
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		return template.Parts[0].(*hclsyntax.LiteralValueExpr).Val, true
	}
	return cty.NilVal, false
}

// evaluate returns an argument's value as it is: perhaps null, unknown or sensitive.
func (b *body) evaluate(name string) cty.Value {
	a := b.argument(name)
	if a == nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	if value, ok := literal(a.Expr); ok {
		return value
	}
	value, diagnostics := a.Expr.Value(b.ctx)
	if len(diagnostics) == 0 && tooLarge(value) {
		diagnostics = valueTooLarge(a.Expr.Range())
	}
	if !b.report(diagnostics) {
		return cty.DynamicVal
	}
	return value
}

// marked returns an argument's value, which may be sensitive, and whether there is one to use.
func (b *body) marked(name string, want cty.Type) (cty.Value, bool) {
	value := b.evaluate(name)
	if value.IsNull() {
		return value, false
	}
	converted, err := convertTo(value, want)
	switch {
	case err != nil && want.IsListType() && value.Type().IsPrimitiveType():
		b.invalid(name, "It takes a list, even of one item: write %s = [ … ].", name)
	case err != nil && value.ContainsMarked():
		b.invalid(name, "It must be of type %s.", want.FriendlyName())
	case err != nil:
		b.invalid(name, "It must be of type %s: %v.", want.FriendlyName(), err)
	case converted.IsWhollyKnown():
		return converted, true
	}
	b.instance.unknown = true
	return value, false
}

// plain is marked for the arguments that plans and state show.
func (b *body) plain(name string, want cty.Type) (cty.Value, bool) {
	value, ok := b.marked(name, want)
	if ok && value.ContainsMarked() {
		b.errorf(b.at(name), "Sensitive value not allowed",
			"%s is shown in plans and kept in the state. Sensitive values may go only into property values, the settings of clusters and targets, and sensitive outputs.", name)
		b.instance.unknown = true
		return value, false
	}
	if ok && want.IsCollectionType() && holdsNull(value) {
		b.invalid(name, "It must not hold null.")
		b.instance.unknown = true
		return value, false
	}
	return value, ok
}

func holdsNull(value cty.Value) bool {
	for _, part := range cty.DeepValues(value) {
		if part.IsNull() {
			return true
		}
	}
	return false
}

// text returns a string argument, and whether it has a value.
func (b *body) text(name string) (string, bool) {
	if value, ok := b.plain(name, cty.String); ok {
		return goString(value), true
	}
	return "", false
}

// optional returns a string argument, or "".
func (b *body) optional(name string) string {
	text, _ := b.text(name)
	return text
}

// required returns a string argument that must be there and not be blank.
func (b *body) required(name string) string {
	text, ok := b.text(name)
	if !ok {
		b.require(name)
	} else if strings.TrimSpace(text) == "" {
		b.invalid(name, "It must not be empty.")
		return ""
	}
	return text
}

// limited returns a string argument that the metastore keeps in a column of that many characters.
func (b *body) limited(name string, most int) string {
	text := b.optional(name)
	b.checkLength(name, name, text, most)
	return text
}

func (b *body) checkLength(argument, what, text string, most int) {
	if length := utf8.RuneCountInString(text); length > most {
		b.errorf(b.at(argument), "Too long for the metastore", "The %s has %d characters, and the metastore takes %d.", what, length, most)
	}
}

// setting returns a string argument that may be sensitive, and so must not be quoted in errors.
func (b *body) setting(name string) string {
	value, ok := b.marked(name, cty.String)
	if !ok {
		return ""
	}
	if value.IsMarked() {
		b.keepSecret(value)
		value, _ = value.Unmark()
	}
	return goString(value)
}

// choice returns one of some lower-case words, given in any case, or fallback.
func (b *body) choice(name, fallback string, words ...string) string {
	text, ok := b.text(name)
	if ok && slices.Contains(words, catalog.Fold(text)) {
		return catalog.Fold(text)
	}
	if ok {
		b.invalid(name, "There is no %s %q.%s", name, text, offer(text, words))
		b.instance.unknown = true
	}
	return fallback
}

func (b *body) flag(name string, fallback bool) bool {
	if value, ok := b.plain(name, cty.Bool); ok {
		return value.True()
	}
	return fallback
}

// whole returns a whole number from least to most, or fallback.
func (b *body) whole(name string, fallback, least, most int) int {
	value, ok := b.plain(name, cty.Number)
	if !ok {
		return fallback
	}
	n, accuracy := value.AsBigFloat().Int64()
	if accuracy != big.Exact || n < int64(least) || n > int64(most) {
		b.invalid(name, "It must be a whole number from %d to %d.", least, most)
		return fallback
	}
	return int(n)
}

// texts returns a list of strings, and whether it has a value.
func (b *body) texts(name string) ([]string, bool) {
	if value, ok := b.plain(name, cty.List(cty.String)); ok {
		return goStrings(value), true
	}
	return nil, false
}

func goStrings(list cty.Value) []string {
	var texts []string
	for _, element := range list.Elements() {
		texts = append(texts, goString(element))
	}
	return texts
}

// textMap returns a map of strings, and whether it has a value.
func (b *body) textMap(name string) (map[string]string, bool) {
	value, ok := b.plain(name, cty.Map(cty.String))
	if !ok {
		return nil, false
	}
	b.checkKeysDiffer(name)
	texts := map[string]string{}
	for key, element := range value.Elements() {
		texts[goString(key)] = goString(element)
	}
	return texts, true
}

// checkKeysDiffer reports a key that a map repeats, where HCL lets the last one win.
func (b *body) checkKeysDiffer(name string) {
	written, ok := b.syntax.Attributes[name].Expr.(*hclsyntax.ObjectConsExpr)
	if !ok {
		return
	}
	seen := map[string]bool{}
	for _, item := range written.Items {
		if key, _ := item.KeyExpr.Value(b.ctx); key.IsKnown() && !key.IsMarked() && key.Type() == cty.String {
			if seen[key.AsString()] {
				b.errorf(item.KeyExpr.Range(), "Declared twice", "The key %q stands twice in %s. Keep one.", goString(key), name)
			}
			seen[key.AsString()] = true
		}
	}
}

// attribute returns a string attribute of a block's value, or "".
func attribute(value cty.Value, name string) string {
	if !value.Type().IsObjectType() || !value.Type().HasAttribute(name) {
		return ""
	}
	if part := value.GetAttr(name); part.Type() == cty.String && !part.IsNull() {
		return goString(part)
	}
	return ""
}

// tableName reads a reference to a table or a view, or "database.table".
func (b *body) tableName(name string) (catalog.Name, bool) {
	value, ok := b.plain(name, cty.DynamicPseudoType)
	if !ok {
		return catalog.Name{}, false
	}
	text := attribute(value, "database") + "." + attribute(value, "name")
	if value.Type() == cty.String {
		text = goString(value)
	}
	table, err := catalog.ParseName(text)
	if err != nil {
		b.invalid(name, `It takes a table, as in table.sales.orders, or "sales.orders" for one that is not declared.`)
	}
	return table, err == nil
}

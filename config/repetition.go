package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

var noFunctions = map[string]function.Function{}

func child(parent *hcl.EvalContext, variables map[string]cty.Value) *hcl.EvalContext {
	ctx := parent.NewChild()
	ctx.Variables, ctx.Functions = variables, noFunctions
	return ctx
}

func iteration(parent *hcl.EvalContext, name string, key, value cty.Value) *hcl.EvalContext {
	return child(parent, map[string]cty.Value{name: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})})
}

// collection evaluates a for_each argument, and reports whether it can be gone through.
func (s *scope) collection(a *hclsyntax.Attribute, ctx *hcl.EvalContext) (cty.Value, bool) {
	value, diagnostics := a.Expr.Value(ctx)
	switch {
	case !s.report(diagnostics) || !value.IsKnown():
	case value.IsMarked():
		s.errorf(a.Expr.Range(), "Sensitive for_each", "The keys of for_each appear in addresses and plans, so they cannot be sensitive.")
	case value.IsNull() || !value.CanIterateElements():
		s.errorf(a.Expr.Range(), "Invalid for_each", "for_each needs a collection, such as a map or a set of strings.")
	default:
		return value, !value.Type().IsSetType() || value.IsWhollyKnown()
	}
	return value, false
}

// forEach returns the elements of a top-level block's for_each by their keys.
func (s *scope) forEach(a *hclsyntax.Attribute, ctx *hcl.EvalContext) (map[string]cty.Value, bool) {
	value, ok := s.collection(a, ctx)
	if !ok {
		return nil, false
	}
	if value.Type().IsListType() || value.Type().IsTupleType() {
		s.errorf(a.Expr.Range(), "Invalid for_each", "for_each needs a map or a set of strings, not a list. Wrap the list in toset().")
		return nil, false
	}
	elements := map[string]cty.Value{}
	for key, element := range value.Elements() {
		name, err := convert.Convert(key, cty.String)
		if err != nil || name.IsNull() {
			s.errorf(a.Expr.Range(), "Invalid for_each", "A set in for_each must hold strings. For anything else, build a map: { for x in … : x.name => x }")
			return nil, false
		}
		elements[name.AsString()] = element
	}
	return elements, true
}

// iteratorName is the variable that a dynamic block binds.
func iteratorName(block *hclsyntax.Block) string {
	if a := block.Body.Attributes["iterator"]; a != nil {
		return hcl.ExprAsKeyword(a.Expr)
	}
	return block.Labels[0]
}

func isDynamic(block *hclsyntax.Block) bool { return block.Type == "dynamic" && len(block.Labels) == 1 }

// expandDynamic calls visit for each block that a dynamic block makes.
func (b *body) expandDynamic(block *hclsyntax.Block, labelNames []string, visit func(*body)) {
	dynamic := b.nested(block, block.Body, b.ctx, block.Labels)
	dynamic.accept("for_each", "iterator", "labels")
	dynamic.blockNames = []string{"content"}
	dynamic.finish()
	name, contents := iteratorName(block), block.Body.Blocks
	if !dynamic.require("for_each") || name == "" || len(contents) != 1 || contents[0].Type != "content" {
		b.errorf(block.DefRange(), "Invalid dynamic block", "It takes for_each, one content block, and perhaps labels and iterator = NAME.")
		b.instance.unknown = true
		return
	}
	turn := func(key, value cty.Value) {
		dynamic.ctx, dynamic.argumentNames = iteration(b.ctx, name, key, value), nil
		labels, ok := dynamic.texts("labels")
		if len(labels) != len(labelNames) {
			if ok || !dynamic.written("labels") {
				b.errorf(dynamic.at("labels"), "Wrong number of labels", "Each %s block needs %d: set labels = [ … ].", block.Labels[0], len(labelNames))
			}
			labels, b.instance.unknown = labelNames, true
		}
		content := b.nested(block, contents[0].Body, dynamic.ctx, labels)
		content.typeName = block.Labels[0]
		visit(content)
		content.finish()
	}
	collection, ok := b.collection(block.Body.Attributes["for_each"], b.ctx)
	if !ok || !b.report(b.repeat(collection.LengthInt(), block.DefRange())) {
		b.instance.unknown = true
		turn(cty.DynamicVal, cty.DynamicVal)
		return
	}
	for key, value := range collection.Elements() {
		turn(key, value)
	}
}

package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// sensitiveMark is on every value that comes from a secret.
const sensitiveMark = "sensitive"

// usesSensitive reports whether an error about expr could quote a secret.
func usesSensitive(expr hcl.Expression, ctx *hcl.EvalContext) bool {
	node, ok := expr.(hclsyntax.Expression)
	if !ok || ctx == nil {
		return false
	}
	found := false
	_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics {
		call, ok := n.(*hclsyntax.FunctionCallExpr)
		found = found || ok && call.Name == "sensitive"
		return nil
	})
	for _, traversal := range expr.Variables() {
		found = found || reachesSensitive(traversal, ctx)
	}
	// A for expression hands out the elements of a sensitive collection unmarked.
	for c := ctx; c.Parent() != nil && c.Parent().Parent() != nil; c = c.Parent() {
		if isForScope(c) {
			for outer := c; outer != nil; outer = outer.Parent() {
				found = found || cty.ObjectVal(outer.Variables).ContainsMarked()
			}
			break
		}
	}
	return found
}

// isForScope tells HCL's own contexts from skep's, which all have a table of functions.
func isForScope(ctx *hcl.EvalContext) bool { return ctx.Functions == nil }

// reachesSensitive follows a traversal as far as it is valid.
func reachesSensitive(traversal hcl.Traversal, ctx *hcl.EvalContext) bool {
	for n := len(traversal); n > 0; n-- {
		if value, diagnostics := traversal[:n].TraverseAbs(ctx); !diagnostics.HasErrors() {
			return value.ContainsMarked()
		}
	}
	return false
}

package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func (r reference) picksByKey() bool {
	return r.key != nil && r.target != nil && r.target.byKey != nil
}

// sharedDependencies are the addresses on which all instances of a block depend.
func sharedDependencies(references []reference, inherited []string) []string {
	var addresses []string
	for _, r := range references {
		if r.target != nil && !r.picksByKey() {
			addresses = append(addresses, r.addresses()...)
		}
	}
	return union(inherited, addresses)
}

// ownDependencies adds those that an instance picks by key. Without that, two
// blocks with for_each would have an edge between each pair of instances.
func ownDependencies(references []reference, shared []string, ctx *hcl.EvalContext) []string {
	var addresses []string
	for _, r := range references {
		if !r.picksByKey() {
			continue
		}
		if key, diagnostics := r.key.Value(ctx); !diagnostics.HasErrors() && key.IsKnown() && !key.IsMarked() {
			r.rest = hcl.Traversal{hcl.TraverseIndex{Key: key}}
		}
		addresses = append(addresses, r.addresses()...)
	}
	return union(shared, addresses)
}

func union(sorted, more []string) []string {
	if len(more) == 0 {
		return slices.Clip(sorted)
	}
	more = append(more, sorted...)
	slices.Sort(more)
	return slices.Clip(slices.Compact(more))
}

// addresses are the objects that a reference leads to, through locals and modules.
func (r reference) addresses() []string {
	instances, rest := r.target.instances, r.rest
	if r.target.byKey != nil && len(rest) > 0 {
		if key, ok := stepName(rest[0]); ok && r.target.byKey[key] != nil {
			instances, rest = []*instance{r.target.byKey[key]}, rest[1:]
		}
	}
	var addresses []string
	for _, i := range instances {
		call, isCall := i.declared.(moduleCall)
		switch {
		case isCall:
			addresses = append(addresses, call.addresses(rest)...)
		case r.target.kind.object:
			addresses = append(addresses, i.address)
		default:
			addresses = append(addresses, i.dependsOn...)
		}
	}
	return addresses
}

// checkDependsOn only checks the form: its references count like all others.
func (b *body) checkDependsOn() {
	a := b.argument("depends_on")
	if a == nil {
		return
	}
	list, ok := a.Expr.(*hclsyntax.TupleConsExpr)
	if !ok || slices.ContainsFunc(list.Exprs, func(e hclsyntax.Expression) bool { return len(e.Variables()) == 0 }) {
		b.invalid("depends_on", "It takes a list of blocks, without quotes, as in [table.sales.orders].")
		return
	}
	_, diagnostics := a.Expr.Value(b.ctx)
	b.report(diagnostics)
}

// object builds the value of a block from its text attributes, where an empty one is null.
func object(texts map[string]string, others map[string]cty.Value) cty.Value {
	for name, text := range texts {
		value := cty.NullVal(cty.String)
		if text != "" {
			value = ctyString(text)
		}
		put(&others, name, value)
	}
	return cty.ObjectVal(others)
}

package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// body reads the inside of a block. Its methods report their own errors and
// then return zero values, so that a decoder goes on and finds the rest.
type body struct {
	*instance
	*scope
	syntax   *hclsyntax.Body
	ctx      *hcl.EvalContext
	typeName string
	labels   []string
	header   hcl.Range
	// What the decoder has asked for.
	argumentNames, blockNames []string
}

func (b *body) nested(block *hclsyntax.Block, syntax *hclsyntax.Body, ctx *hcl.EvalContext, labels []string) *body {
	return &body{instance: b.instance, scope: b.scope, syntax: syntax, ctx: ctx, typeName: block.Type, labels: labels, header: block.DefRange()}
}

// accept makes arguments valid that are read some other way.
func (b *body) accept(names ...string) { b.argumentNames = append(b.argumentNames, names...) }

func (b *body) argument(name string) *hclsyntax.Attribute {
	if b.argumentNames == nil {
		b.argumentNames = make([]string, 0, 4)
	}
	b.argumentNames = append(b.argumentNames, name)
	return b.syntax.Attributes[name]
}

// written reports whether the argument stands in the block, whatever its value.
func (b *body) written(name string) bool { return b.syntax.Attributes[name] != nil }

// require reports an argument that is missing or null.
func (b *body) require(name string) bool {
	if a := b.syntax.Attributes[name]; a != nil {
		if _, ok := literal(a.Expr); ok || name == "for_each" {
			return true
		}
		if value, _ := a.Expr.Value(b.ctx); !value.IsNull() {
			return true
		}
	}
	b.errorf(b.at(name), "Missing argument", "This %s block needs %s = ….", b.typeName, name)
	return false
}

// at is where an argument's value stands, or else the block's first line.
func (b *body) at(name string) hcl.Range {
	if a := b.syntax.Attributes[name]; a != nil {
		return a.Expr.Range()
	}
	return b.header
}

// invalid reports a fault in an argument's value.
func (b *body) invalid(name, detail string, args ...any) {
	b.errorf(b.at(name), "Invalid "+name, detail, args...)
}

// blocks calls visit for each nested block of a type, written out or dynamic, in order.
func (b *body) blocks(typeName string, labels []string, visit func(*body)) {
	b.blockNames = append(b.blockNames, typeName)
	for _, block := range b.syntax.Blocks {
		switch {
		case isDynamic(block) && block.Labels[0] == typeName:
			b.expandDynamic(block, labels, visit)
		case block.Type != typeName:
		case b.checkLabels(block, labels):
			for i, label := range block.Labels {
				block.Labels[i] = unshield(label)
			}
			inner := b.nested(block, block.Body, b.ctx, block.Labels)
			visit(inner)
			inner.finish()
		default:
			b.instance.unknown = true
		}
	}
}

// block is blocks for a type without labels that may stand only once.
func (b *body) block(typeName string, visit func(*body)) {
	seen := false
	b.blocks(typeName, nil, func(inner *body) {
		if seen {
			b.errorf(inner.header, "Declared twice", "A %s takes only one %s block.", b.typeName, typeName)
		}
		seen = true
		visit(inner)
	})
}

// claim records something that no other block on the cluster may declare.
func (b *body) claim(cluster, what string) {
	if !b.instance.unknown {
		b.claims = append(b.claims, claim{cluster, what})
	}
}

// finish reports what the decoder has not asked for.
func (b *body) finish() {
	for name, a := range b.syntax.Attributes {
		switch {
		case slices.Contains(b.argumentNames, name):
		case slices.Contains(b.blockNames, name):
			b.errorf(a.NameRange, "Unsupported argument", "%s is a block: write it without the equals sign.", name)
		default:
			b.errorf(a.NameRange, "Unsupported argument", "A %s block has no argument %q.%s", b.typeName, name, offer(name, b.names()))
		}
	}
	for _, block := range b.syntax.Blocks {
		name := block.Type
		if isDynamic(block) {
			name = block.Labels[0]
		}
		switch {
		case slices.Contains(b.blockNames, name):
			continue
		case name == "dynamic":
			b.checkLabels(block, []string{"block type"})
		case slices.Contains(b.argumentNames, name):
			b.errorf(block.DefRange(), "Unsupported block type", "%s is an argument: write it as %[1]s = ….", name)
		default:
			b.errorf(block.DefRange(), "Unsupported block type", "A %s block holds no %q block.%s", b.typeName, name, offer(name, b.names()))
		}
	}
}

func (b *body) names() []string {
	set := map[string]bool{}
	for _, name := range slices.Concat(b.argumentNames, b.blockNames) {
		set[name] = true
	}
	return slices.Sorted(maps.Keys(set))
}

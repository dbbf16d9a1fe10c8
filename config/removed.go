package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// removed is the address in a removed block.
type removed string

func decodeRemoved(b *body) declaration {
	b.block("lifecycle", func(b *body) {
		if b.flag("destroy", false) {
			b.invalid("destroy", "A removed block only lets go. To drop the object, delete its block and write no removed block.")
		}
	})
	a := b.argument("from")
	if a == nil {
		b.require("from")
		return removed("")
	}
	traversal, _ := hcl.AbsTraversalForExpr(a.Expr)
	address := addressOf(traversal)
	if address == "" {
		b.invalid("from", `It takes an address, without quotes, such as table.sales.orders, table.sales.shard["a"] or module.events.`)
		return removed("")
	}
	return removed(b.prefix + address)
}

// addressOf spells a traversal as an address, or returns "" if it is none.
func addressOf(steps hcl.Traversal) string {
	if len(steps) == 0 {
		return ""
	}
	typeName, _ := stepName(steps[0])
	kind := blockTypes[typeName]
	if kind == nil || !kind.object || len(steps) <= len(kind.labels) {
		return ""
	}
	labels := make([]string, len(kind.labels))
	for i := range labels {
		labels[i], _ = stepName(steps[1+i])
	}
	address, rest := blockKey(typeName, labels), steps[1+len(labels):]
	if len(rest) > 0 {
		if _, indexed := rest[0].(hcl.TraverseIndex); indexed {
			key, _ := stepName(rest[0])
			address, rest = address+index(key), rest[1:]
		}
	}
	if len(rest) == 0 {
		return address
	}
	if inner := addressOf(rest); typeName == "module" && inner != "" {
		return address + "." + inner
	}
	return ""
}

func (r removed) addTo(config *Config) { config.Removed = append(config.Removed, string(r)) }
func (removed) value() cty.Value       { return cty.EmptyObjectVal }

// checkRemoved reports blocks that are both declared and removed.
func (l *loader) checkRemoved() {
	gone := map[string]hcl.Range{}
	l.root.walk(func(i *instance) {
		if address, ok := i.declared.(removed); ok {
			gone[string(address)] = i.node.header
		}
	})
	if len(gone) == 0 {
		return
	}
	l.root.walk(func(i *instance) {
		for _, address := range []string{i.address, i.node.scope.prefix + i.node.key} {
			if at, ok := gone[address]; ok {
				l.errorf(at, "Removed but still declared", "%s is declared at %s. Delete that block to let the object go, or else this one.", address, position(i.node.header))
			}
		}
	})
}

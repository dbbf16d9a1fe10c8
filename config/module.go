package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// moduleCall is an instance of a module block. It has no scope after an error.
type moduleCall struct{ scope *scope }

var moduleArguments = []string{"source", "for_each", "depends_on"}

func decodeModule(b *body) declaration {
	for name := range b.syntax.Attributes {
		b.accept(name)
	}
	f := b.moduleFolder()
	if f == nil {
		return moduleCall{}
	}
	s := b.newScope(f, b.scope, b.address+".")
	s.dependsOn, s.call, s.tentative = b.instance.dependsOn, b.header, b.instance.unknown
	for name, a := range b.syntax.Attributes {
		if !slices.Contains(moduleArguments, name) && s.declaresVariable(name, a.NameRange) {
			put(&s.inputs, name, input{value: b.evaluate(name), origin: "The value", at: a.Expr.Range()})
		}
	}
	s.evaluate()
	return moduleCall{s}
}

func (b *body) moduleFolder() *folder {
	source := b.required("source")
	if source == "" || b.loader.instances.Load() > maxInstances {
		return nil
	}
	if !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") {
		b.invalid("source", `A module is a local folder, and its path starts with ./ or ../, as in "./modules/events".`)
		return nil
	}
	dir, depth := filepath.Join(b.folder.dir, source), 0
	for s := b.scope; s != nil; s = s.parent {
		if depth++; s.folder.dir == dir || depth > maxModuleDepth {
			b.invalid("source", "Modules cannot call themselves, and may nest %d deep.", maxModuleDepth)
			return nil
		}
	}
	return b.readFolder(dir, b.at("source"))
}

func (moduleCall) addTo(*Config) {}

func (m moduleCall) value() cty.Value {
	if m.scope == nil {
		return cty.DynamicVal
	}
	outputs := map[string]cty.Value{}
	for _, n := range m.scope.byType["output"] {
		outputs[shield(n.labels[0])] = n.value()
	}
	return cty.ObjectVal(outputs)
}

// addresses are the objects behind the output that rest names, or else all in the module.
func (m moduleCall) addresses(rest hcl.Traversal) []string {
	if m.scope == nil {
		return nil
	}
	if len(rest) > 0 {
		name, _ := stepName(rest[0])
		if n := m.scope.byKey[blockKey("output", []string{name})]; n != nil {
			return reference{target: n}.addresses()
		}
	}
	addresses := slices.Clone(m.scope.dependsOn)
	m.scope.walk(func(i *instance) {
		if i.node.kind.object && i.node.typeName != "module" {
			addresses = append(addresses, i.address)
		}
	})
	return addresses
}

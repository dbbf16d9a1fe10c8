package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// scope is one instance of a module, or the root.
type scope struct {
	*loader
	folder    *folder
	parent    *scope
	prefix    string // of its addresses
	ctx       *hcl.EvalContext
	inputs    map[string]input
	call      hcl.Range
	dependsOn []string // of the call
	tentative bool     // the call's for_each is not known
	nodes     []*node
	byKey     map[string]*node
	byType    map[string][]*node
}

// node is a definition within a scope.
type node struct {
	*definition
	scope     *scope
	done      atomic.Bool
	visiting  bool
	instances []*instance
	byKey     map[string]*instance // nil without for_each
	unknown   bool                 // its value is, for an error or in validation
	value     func() cty.Value
}

// instance is a block, or one of those that its for_each makes.
type instance struct {
	node      *node
	address   string
	dependsOn []string
	declared  declaration
	claims    []claim
	// unknown: some value in it is missing, so checks across its arguments could mislead.
	unknown bool
}

// claim is something that only one block may declare.
type claim struct{ cluster, what string }

func (l *loader) newScope(f *folder, parent *scope, prefix string) *scope {
	s := &scope{loader: l, folder: f, parent: parent, prefix: prefix, byKey: map[string]*node{}, byType: map[string][]*node{}}
	s.ctx = &hcl.EvalContext{Variables: map[string]cty.Value{"path": cty.ObjectVal(map[string]cty.Value{
		"module": ctyString(f.dir), "root": ctyString(l.dir),
	})}}
	if parent == nil {
		s.ctx.Functions = l.functions()
	} else {
		s.ctx.Functions = parent.ctx.Functions
	}
	for _, d := range f.definitions {
		if d.kind.rootOnly && parent != nil {
			l.errorf(d.header, "Block outside the root module", "Move this %s block to the root module: all modules share it.", d.typeName)
			continue
		}
		n := &node{definition: d, scope: s}
		n.value = sync.OnceValue(n.buildValue)
		s.nodes = append(s.nodes, n)
		s.byKey[d.key] = n
		s.byType[d.typeName] = append(s.byType[d.typeName], n)
	}
	return s
}

// evaluate decodes every block after those it refers to. Most tables refer to
// no other table, and are done in parallel.
func (s *scope) evaluate() {
	for _, n := range s.nodes {
		if !n.kind.numerous {
			n.resolve(nil)
		}
	}
	inParallel(len(s.nodes), func(i int) { s.nodes[i].attempt() })
	for _, n := range s.nodes {
		n.resolve(nil)
	}
}

func (n *node) resolve(path []*node) {
	if n.visiting && !n.done.Load() {
		var keys []string
		for _, step := range append(path[slices.Index(path, n):], n) {
			keys = append(keys, step.kind.root+strings.TrimPrefix(step.key, step.typeName))
		}
		n.scope.errorf(n.header, "Cycle", "These refer to each other in a circle: %s. Remove one of the references.", strings.Join(keys, " → "))
		n.unknown = true
		n.done.Store(true)
		return
	}
	n.visiting = true
	if waiting := n.attempt(); waiting != nil {
		path = append(path, n)
		for _, other := range waiting {
			other.resolve(path)
		}
		n.attempt()
	}
}

// attempt evaluates the node, or returns those that must be evaluated first.
func (n *node) attempt() (waiting []*node) {
	if n.done.Load() {
		return nil
	}
	syntax := n.syntax()
	if syntax == nil {
		n.unknown = true
		n.done.Store(true)
		return nil
	}
	references := n.references(syntax)
	var needed []*node
	if n.kind.object {
		needed = slices.Clone(n.scope.root.byType["cluster"])
	}
	for _, r := range references {
		needed = append(needed, r.target)
	}
	for _, other := range needed {
		if other != nil && !other.done.Load() {
			waiting = append(waiting, other)
		}
	}
	if waiting == nil {
		n.expand(syntax, references)
		n.done.Store(true)
	}
	return waiting
}

func (n *node) syntax() *hclsyntax.Body {
	if n.scope.full() {
		return nil
	}
	if n.parsed != nil {
		return n.parsed
	}
	if file := n.scope.parse(n.source); file != nil {
		return file.Blocks[0].Body
	}
	return nil
}

// expand decodes each instance of the block.
func (n *node) expand(syntax *hclsyntax.Body, references []reference) {
	s := n.scope
	ctx := child(s.ctx, variablesOf(references, 0))
	shared := sharedDependencies(references, s.dependsOn)
	decode := func(address string, ctx *hcl.EvalContext) *instance {
		i := &instance{node: n, address: address, dependsOn: ownDependencies(references, shared, ctx), unknown: n.unknown || s.tentative}
		b := &body{instance: i, scope: s, syntax: syntax, ctx: ctx, typeName: n.typeName, labels: n.labels, header: n.header}
		if n.kind.object {
			b.accept("for_each")
			b.checkDependsOn()
		}
		i.declared = n.kind.decode(b)
		b.finish()
		n.instances = append(n.instances, i)
		return i
	}

	address := s.prefix + n.key
	forEach := syntax.Attributes["for_each"]
	if forEach == nil || !n.kind.object {
		if n.unknown = !s.admit(1, n.header); !n.unknown {
			decode(address, ctx)
		}
		return
	}
	elements, known := s.forEach(forEach, ctx)
	if n.unknown = !known || !s.admit(len(elements), forEach.Expr.Range()); n.unknown {
		decode(address, iteration(ctx, "each", cty.UnknownVal(cty.String), cty.DynamicVal))
		return
	}
	n.byKey = map[string]*instance{}
	for _, key := range slices.Sorted(maps.Keys(elements)) {
		if !s.full() {
			n.byKey[key] = decode(address+index(key), iteration(ctx, "each", cty.StringVal(key), elements[key]))
		}
	}
}

func index(key string) string { return "[" + strconv.Quote(unshield(key)) + "]" }

// admit counts blocks against their limit, and reports the first that goes over it.
func (l *loader) admit(count int, at hcl.Range) bool {
	total := l.instances.Add(int64(count))
	if total > maxInstances && total-int64(count) <= maxInstances {
		l.errorf(at, "Too many blocks", "A configuration may expand to %d blocks. Split it into several folders.", maxInstances)
	}
	return total <= maxInstances
}

func (n *node) buildValue() cty.Value {
	if n.unknown {
		return cty.DynamicVal
	}
	valueOf := func(i *instance) cty.Value {
		if i.unknown && n.kind.object {
			return cty.DynamicVal
		}
		return i.declared.value()
	}
	if n.byKey == nil {
		return valueOf(n.instances[0])
	}
	values := make(map[string]cty.Value, len(n.byKey))
	for key, i := range n.byKey {
		values[key] = valueOf(i)
	}
	return cty.ObjectVal(values)
}

// walk visits the instances of the scope and of the modules below it.
func (s *scope) walk(visit func(*instance)) {
	for _, n := range s.nodes {
		for _, i := range n.instances {
			visit(i)
			if call, ok := i.declared.(moduleCall); ok && call.scope != nil {
				call.scope.walk(visit)
			}
		}
	}
}

// firstObject is the one place for an error that concerns all objects.
func (s *scope) firstObject() hcl.Range {
	return s.nodes[slices.IndexFunc(s.nodes, func(n *node) bool { return n.kind.object })].header
}

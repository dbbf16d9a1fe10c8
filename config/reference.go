package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// reference is a mention of another block in an expression.
type reference struct {
	path   []string // as spelt, such as table, Sales, Orders
	target *node    // nil if there is none
	rest   hcl.Traversal
	// key picks one instance of a block with for_each, for each instance of the referring block.
	key hcl.Expression
}

// unevaluated are the arguments whose names are not references.
var unevaluated = []string{"lifecycle.ignore_changes", "variable.type", "removed.from", "dynamic.iterator"}

// references finds what a block refers to, and reports what is not declared.
func (n *node) references(syntax *hclsyntax.Body) []reference {
	var found []reference
	var search func(typeName string, syntax *hclsyntax.Body, bound []string)
	search = func(typeName string, syntax *hclsyntax.Body, bound []string) {
		for _, a := range syntax.Attributes {
			if _, ok := literal(a.Expr); ok || slices.Contains(unevaluated, typeName+"."+a.Name) {
				continue
			}
			names := bound
			if typeName == "dynamic" && a.Name == "for_each" {
				names = bound[:len(bound)-1]
			}
			found = append(found, n.referencesIn(a, names)...)
		}
		for _, block := range syntax.Blocks {
			if isDynamic(block) {
				search(block.Type, block.Body, append(slices.Clip(bound), iteratorName(block)))
			} else if block.Type != "dynamic" {
				search(block.Type, block.Body, bound)
			}
		}
	}
	bound := []string{"path"}
	if syntax.Attributes["for_each"] != nil {
		bound = append(bound, "each")
	}
	search(n.typeName, syntax, bound)
	return found
}

var eachKey = &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "each"}, hcl.TraverseAttr{Name: "key"}}}

func (n *node) referencesIn(a *hclsyntax.Attribute, bound []string) []reference {
	keys := map[hcl.Range]hcl.Expression{}
	if a.Name == "for_each" && slices.Contains(bound, "each") {
		keys[a.Expr.Range()] = eachKey
	}
	bareKeys := map[hcl.Range]bool{} // HCL says what is wrong with { a.b = 1 }
	_ = hclsyntax.VisitAll(a.Expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.IndexExpr:
			keys[node.Collection.Range()] = node.Key
		case *hclsyntax.ObjectConsKeyExpr:
			bareKeys[node.Range()] = !node.ForceNonLiteral
		}
		return nil
	})
	var found []reference
	for _, traversal := range a.Expr.Variables() {
		if slices.Contains(bound, traversal.RootName()) || bareKeys[traversal.SourceRange()] {
			continue
		}
		r := n.scope.lookUp(traversal)
		if r.target == n && n.typeName == "variable" {
			continue // its validation
		}
		if len(r.rest) == 0 && a.Name != "for_each" || a.Name == "for_each" && len(bound) == 2 {
			r.key = keys[traversal.SourceRange()]
		}
		found = append(found, r)
	}
	return found
}

// typeOfRoot finds the block type whose references start with a word.
func typeOfRoot(root string) (string, *blockType) {
	for name, kind := range blockTypes {
		if kind.root == root {
			return name, kind
		}
	}
	return "", nil
}

// stepName is the name in .name or ["name"].
func stepName(step hcl.Traverser) (string, bool) {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name, true
	case hcl.TraverseAttr:
		return step.Name, true
	case hcl.TraverseIndex:
		if key, err := convert.Convert(step.Key, cty.String); err == nil && !key.IsNull() {
			return key.AsString(), true
		}
	}
	return "", false
}

func (s *scope) lookUp(traversal hcl.Traversal) reference {
	root, at := traversal.RootName(), traversal.SourceRange()
	r := reference{path: []string{root}}
	typeName, kind := typeOfRoot(root)
	if kind == nil {
		s.errorf(at, "Unknown name", "%s", unknownRoot(root, len(traversal)))
		return r
	}
	labels := kind.labels
	if typeName == "locals" {
		labels = []string{"name"}
	}
	for _, step := range traversal[1:min(len(traversal), 1+len(labels))] {
		if name, ok := stepName(step); ok {
			r.path = append(r.path, name)
		}
	}
	if len(r.path) <= len(labels) {
		s.errorf(at, "Incomplete reference", "Write it as %s.%s.", root, strings.ToUpper(strings.Join(labels, ".")))
		return reference{path: []string{root}}
	}
	home := s
	if kind.rootOnly {
		home = s.root
	}
	r.target, r.rest = home.byKey[blockKey(typeName, r.path[1:])], traversal[len(r.path):]
	if r.target == nil {
		var names []string
		for _, n := range home.byType[typeName] {
			names = append(names, strings.TrimPrefix(n.key, typeName+"."))
		}
		name := strings.Join(r.path[1:], ".")
		s.errorf(at, undeclaredSummary, "There is no %s.%s in this module.%s", root, name, suggest(name, names))
	}
	return r
}

func unknownRoot(root string, steps int) string {
	if root == "each" {
		return "each is only there in a block with for_each."
	}
	roots := []string{"each", "path"}
	for _, kind := range blockTypes {
		if kind.root != "" {
			roots = append(roots, kind.root)
		}
	}
	if near := suggest(root, roots); near != "" && steps > 1 {
		return "Nothing is called " + root + "." + near
	}
	return "Nothing is called " + root + ". If it is meant as text, put it in double quotes."
}

// variablesOf builds just the values that references reach, so that the cost of
// a block does not grow with the configuration.
func variablesOf(references []reference, depth int) map[string]cty.Value {
	groups := map[string][]reference{}
	for _, r := range references {
		groups[r.path[depth]] = append(groups[r.path[depth]], r)
	}
	values := make(map[string]cty.Value, len(groups))
	for name, group := range groups {
		switch end := slices.IndexFunc(group, func(r reference) bool { return len(r.path) == depth+1 }); {
		case end < 0:
			values[name] = cty.ObjectVal(variablesOf(group, depth+1))
		case group[end].target == nil:
			values[name] = cty.DynamicVal
		default:
			values[name] = group[end].target.value()
		}
	}
	return values
}

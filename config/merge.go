package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// merger makes a three-way merge of one block, as edits to its source.
type merger struct {
	src       []byte
	skipped   []string
	variables []string           // that the edits refer to
	opened    map[hcl.Range]bool // the braces that have been put on lines of their own
}

func newMerger(src []byte) (*merger, *hclsyntax.Block) {
	file, diagnostics := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
	if blocks := file.Body.(*hclsyntax.Body).Blocks; !diagnostics.HasErrors() && len(blocks) == 1 {
		return &merger{src: src}, blocks[0]
	}
	return nil, nil
}

const (
	computed   = "is computed in the configuration"
	editedHere = "is changed both in the file and on the cluster"
)

func (m *merger) skip(what, why string) { m.skipped = append(m.skipped, what+" "+why) }

// wanted reports whether live's version is to be written. "" stands for absent.
func (m *merger) wanted(what, applied, declared, live string) bool {
	if live != applied && live != declared && declared != applied {
		m.skip(what, editedHere)
	}
	return live != applied && declared == applied
}

// isConstant reports whether overwriting an expression loses nothing but its value.
func isConstant(expr hclsyntax.Expression) bool {
	constant := true
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		call, isCall := node.(*hclsyntax.FunctionCallExpr)
		constant = constant && (!isCall || call.Name == "chomp")
		return nil
	})
	return constant && len(expr.Variables()) == 0
}

func (d Draft) argument(name string) argument {
	if i := slices.IndexFunc(d.arguments, func(a argument) bool { return a.name == name }); i >= 0 {
		return d.arguments[i]
	}
	return argument{}
}

// distinct lists what name gives for the items, each once, in order.
func distinct[T any](items []T, name func(T) string) []string {
	var names []string
	seen := map[string]bool{}
	for _, item := range items {
		if n := name(item); !seen[n] {
			names, seen[n] = append(names, n), true
		}
	}
	return names
}

func (m *merger) block(block *hclsyntax.Block, path string, applied, declared, live Draft) []edit {
	var edits []edit
	merge := func(name string) {
		edits = append(edits, m.argument(block, path, name, applied.argument(name), declared.argument(name), live.argument(name))...)
	}
	for _, name := range distinct(slices.Concat(live.arguments, applied.arguments), func(a argument) string { return a.name }) {
		if name != "properties" {
			merge(name)
		}
	}
	for _, typeName := range distinct(slices.Concat(live.blocks, applied.blocks), func(d Draft) string { return d.typeName }) {
		edits = append(edits, m.blocks(block, typeName, applied.ofType(typeName), declared.ofType(typeName), live.ofType(typeName))...)
	}
	merge("properties") // last, as in a draft
	return edits
}

func (m *merger) argument(block *hclsyntax.Block, path, name string, applied, declared, live argument) []edit {
	written := block.Body.Attributes[name]
	if written != nil && name == "properties" {
		if object, ok := written.Expr.(*hclsyntax.ObjectConsExpr); ok {
			return m.entries(object, path+"property ", applied.entries, declared.entries, live.entries)
		}
	}
	switch {
	case !m.wanted(path+name, applied.expression(), declared.expression(), live.expression()):
		return nil
	case written != nil && !isConstant(written.Expr):
		m.skip(path+name, computed)
		return nil
	case written == nil && declared.name != "":
		m.skip(path+name, "is set through other arguments")
		return nil
	case live.name == "":
		return []edit{m.remove(written.SrcRange)}
	case written != nil:
		return []edit{replace(written.Expr.Range(), live.expression())}
	}
	m.variables = append(m.variables, variablesIn(live.entries)...)
	after, line := block.OpenBraceRange.End.Byte, name+" = "+live.expression()
	for _, a := range block.Body.Attributes {
		if len(block.Body.Blocks) == 0 || a.SrcRange.End.Byte < block.Body.Blocks[0].TypeRange.Start.Byte {
			after = max(after, a.SrcRange.End.Byte)
		}
	}
	if live.entries != nil && len(block.Body.Blocks) > 0 {
		after, line = block.CloseBraceRange.Start.Byte-1, "\n"+line
	}
	return m.insertAfter(after, block.OpenBraceRange, block.CloseBraceRange, line)
}

func (m *merger) entries(object *hclsyntax.ObjectConsExpr, path string, applied, declared, live []entry) []edit {
	wasApplied, isDeclared, isLive := byKey(applied), byKey(declared), byKey(live)
	closing, after := object.SrcRange, object.OpenRange.End.Byte
	closing.Start, closing.Start.Byte = closing.End, closing.End.Byte-1
	items := map[string]*hclsyntax.ObjectConsItem{}
	for i, item := range object.Items {
		if key, diagnostics := item.KeyExpr.Value(nil); !diagnostics.HasErrors() {
			name, _ := stepName(hcl.TraverseIndex{Key: key})
			items[name] = &object.Items[i]
		}
		after = item.ValueExpr.Range().End.Byte
	}
	var edits []edit
	for _, key := range distinct(slices.Concat(live, applied), func(e entry) string { return e.key }) {
		item, value := items[key], isLive[key]
		switch {
		case !m.wanted(path+key, wasApplied[key], isDeclared[key], value):
			continue
		case item == nil && isDeclared[key] != "", item != nil && !isConstant(item.ValueExpr):
			m.skip(path+key, computed)
			continue
		case item == nil:
			edits = append(edits, m.insertAfter(after, object.OpenRange, closing, quote(key)+" = "+value)...)
		case value == "":
			edits = append(edits, m.remove(hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())))
		default:
			edits = append(edits, replace(item.ValueExpr.Range(), value))
		}
		m.variables = append(m.variables, variablesIn([]entry{{key, value}})...)
	}
	return edits
}

func byKey(entries []entry) map[string]string {
	values := make(map[string]string, len(entries))
	for _, e := range entries {
		values[e.key] = e.value
	}
	return values
}

// siblings are nested blocks of one type, in order.
type siblings struct {
	order []string
	byID  map[string]Draft
}

func (d Draft) ofType(typeName string) siblings {
	var s siblings
	for _, inner := range d.blocks {
		if inner.typeName == typeName {
			s.order = append(s.order, inner.identity)
			put(&s.byID, inner.identity, inner)
		}
	}
	return s
}

func (s siblings) has(id string) bool { return s.byID[id].typeName != "" }

// text spells the blocks with some identities, and gives "" for one that is absent.
func (s siblings) text(ids ...string) string {
	var text strings.Builder
	for _, id := range ids {
		if s.has(id) {
			text.WriteString(s.byID[id].unformatted())
		}
	}
	return text.String()
}

// among keeps, in order, those that the others have too.
func (s siblings) among(a, b siblings) []string {
	return slices.DeleteFunc(slices.Clone(s.order), func(id string) bool { return !a.has(id) || !b.has(id) })
}

func (m *merger) blocks(parent *hclsyntax.Block, typeName string, applied, declared, live siblings) []edit {
	if all := live.text(live.order...); all == applied.text(applied.order...) || all == declared.text(declared.order...) {
		return nil
	}
	var written []*hclsyntax.Block
	dynamic := false
	for _, block := range parent.Body.Blocks {
		dynamic = dynamic || isDynamic(block) && block.Labels[0] == typeName
		if block.Type == typeName {
			written = append(written, block)
		}
	}
	if dynamic || len(written) != len(declared.order) {
		m.skip(typeName, computed)
		return nil
	}
	source := map[string]*hclsyntax.Block{}
	for i, id := range declared.order {
		source[id] = written[i]
	}
	what := func(id string) string {
		if len(live.byID[id].labels)+len(applied.byID[id].labels) == 0 {
			return typeName
		}
		return typeName + " " + id
	}

	// The blocks that stay trade places, with their comments, as the cluster's have.
	var edits []edit
	places, kept := declared.among(applied, live), live.among(applied, declared)
	if !m.wanted("the order of "+typeName, strings.Join(applied.among(declared, live), "\n"), strings.Join(places, "\n"), strings.Join(kept, "\n")) {
		kept = places
	}
	extent := func(id string) (int, int) {
		r := source[id].Range()
		return leadingComments(m.src, r.Start.Byte), lineEnd(m.src, r.End.Byte)
	}
	ends := map[string]int{}
	for i, id := range kept {
		inner := m.block(source[id], what(id)+": ", applied.byID[id], declared.byID[id], live.byID[id])
		from, to := extent(id)
		start, end := extent(places[i])
		edits, ends[id] = append(edits, edit{start, end, m.apply(from, to, inner)}), end
	}
	for _, id := range applied.order {
		if !live.has(id) && m.wanted(what(id), applied.text(id), declared.text(id), "") {
			edits = append(edits, m.remove(source[id].Range()))
		}
	}

	after, gap := parent.CloseBraceRange.Start.Byte-1, "\n"
	if len(written) > 0 {
		after, gap = leadingComments(m.src, written[0].TypeRange.Start.Byte)-1, ""
	}
	for _, id := range live.order {
		if _, stays := ends[id]; stays {
			after = ends[id]
		} else if m.wanted(what(id), applied.text(id), declared.text(id), live.text(id)) {
			m.variables = append(m.variables, live.byID[id].variables()...)
			edits, gap = append(edits, m.insertAfter(after, parent.OpenBraceRange, parent.CloseBraceRange, gap+live.text(id))...), ""
		} else if source[id] != nil {
			after = source[id].Range().End.Byte
		}
	}
	return edits
}

package parquet

import (
	"skep/internal/format/input"
	"skep/internal/rows"
)

// Read implements input.File. A timestamp's vector may be one with local time zone.
func (f *File) Read(in input.Bytes, section int, columns []int, memory *input.Memory) input.Cursor {
	group := f.groups[section]
	leaves := make([]*leaf, len(group.Chunks))
	var streams []*input.Stream
	var weight int64
	var open func(n *node, nested bool)
	open = func(n *node, nested bool) {
		for _, child := range n.children {
			open(child, true)
		}
		if !n.typ.IsNested() && group.Rows > 0 {
			chunk := &group.Chunks[n.chunk]
			leaves[n.chunk] = &leaf{pages: newPages(f, n, chunk, memory), nested: nested}
			streams = append(streams, leaves[n.chunk].stream)
			weight += chunk.Metadata.Size + 16*chunk.Metadata.Values
		}
	}
	for _, index := range columns {
		open(f.root.children[index], false)
	}
	memory.Load(in, streams)
	left, batch := group.Rows, int64(input.BatchRows(weight, group.Rows))
	return func(vectors []*rows.Vector) int {
		n := int(min(left, batch))
		if n == 0 {
			return 0
		}
		left -= int64(n)
		for i, index := range columns {
			assemble(f.root.children[index], vectors[i], leaves, n)
			checkLength(vectors[i], n)
		}
		return n
	}
}

// assemble reads count rows of the leaves below n, and builds v from the levels
// of the first, which it returns.
func assemble(n *node, v *rows.Vector, leaves []*leaf, count int) (first *leaf) {
	if !n.typ.IsNested() {
		leaves[n.chunk].read(v, count)
		return leaves[n.chunk]
	}
	for i, child := range n.children {
		if leaf := assemble(child, v.Children[i], leaves, count); i == 0 {
			first = leaf
		}
	}
	items, inner := 0, n.children[0].slot
	for i, definition := range first.definitions {
		repetition := first.repetitions[i]
		if definition >= n.slot.definition && repetition <= n.slot.repetition {
			if v.Nulls = append(v.Nulls, definition < n.defined); v.Layout == rows.Lists {
				v.Offsets = append(v.Offsets, items)
			}
		}
		if definition >= inner.definition && repetition <= inner.repetition {
			if items++; v.Layout == rows.Lists {
				v.Offsets[len(v.Offsets)-1] = items
			}
		}
	}
	for _, child := range v.Children {
		checkLength(child, items)
	}
	return first
}

func checkLength(v *rows.Vector, n int) {
	if v.Len() != n {
		input.Damaged("a column has %d values where %d belong", v.Len(), n)
	}
}

// leaf reads one column chunk row by row.
type leaf struct {
	*pages
	nested bool
	// The levels of the current batch, if nested.
	definitions, repetitions []int32
}

func (l *leaf) read(v *rows.Vector, count int) {
	l.definitions, l.repetitions = l.definitions[:0], l.repetitions[:0]
	l.startBatch(v.Type)
	repeats := l.node.slot.repetition > 0
	// A row that repeats may go on in the next page.
	for (count > 0 || repeats) && l.ready() {
		page := &l.page
		n := min(count, page.left)
		if repeats {
			for n = 0; n < page.left && (count > 0 || page.repetitions[n] > 0); n++ {
				if page.repetitions[n] == 0 {
					count--
				}
			}
		} else {
			count -= n
		}
		if n == 0 {
			return
		}
		l.take(v, n)
	}
}

// take moves the page's next n entries to v.
func (l *leaf) take(v *rows.Vector, n int) {
	page, start, present := &l.page, v.Len(), n
	page.left -= n
	if l.nested {
		l.definitions = appendLevels(l.definitions, page.definitions, n, l.node.defined)
		l.repetitions = appendLevels(l.repetitions, page.repetitions, n, 0)
		if len(l.definitions) > input.MaxValues {
			input.Fail("the arrays and maps of a few rows hold more than the limit of %d values", input.MaxValues)
		}
	}
	v.Resize(start + n)
	if page.repetitions != nil {
		page.repetitions = page.repetitions[n:]
	}
	if page.definitions == nil {
		clear(v.Nulls[start:])
	} else {
		nulls, slots, exists, defined := v.Nulls[start:], 0, l.node.slot.definition, l.node.defined
		for _, definition := range page.definitions[:n] {
			nulls[slots] = definition < defined
			if definition >= exists {
				slots++
			}
		}
		v.Resize(start + slots)
		page.definitions, present = page.definitions[n:], input.CountPresent(nulls[:slots])
	}
	l.gather(v, start, present)
	input.Spread(v, start, present)
	if v.Layout == rows.Decimals {
		input.NullOverflows(v, start)
	}
}

// appendLevels takes nil for levels that are all the same.
func appendLevels(dst, levels []int32, n int, same int32) []int32 {
	if levels != nil {
		return append(dst, levels[:n]...)
	}
	for range n {
		dst = append(dst, same)
	}
	return dst
}

func (l *leaf) gather(v *rows.Vector, start, n int) {
	page := &l.page
	if page.indexes == nil {
		page.values = l.decoder.plain(v, start, n, page.values)
		return
	}
	indexes, from := page.indexes[:n], l.dictionary
	page.indexes = page.indexes[n:]
	switch v.Layout {
	case rows.Floats:
		lookUp(v.Floats[start:], from.Floats, indexes)
	case rows.Decimals:
		lookUp(v.Decimals[start:], from.Decimals, indexes)
	case rows.Bytes:
		lookUp(v.Bytes[start:], from.Bytes, indexes)
	case rows.Times:
		lookUp(v.Nanos[start:], from.Nanos, indexes)
		fallthrough
	default:
		lookUp(v.Ints[start:], from.Ints, indexes)
	}
}

func lookUp[T any](dst, dictionary []T, indexes []int32) {
	dst = dst[:len(indexes)]
	for i, index := range indexes {
		if uint(index) >= uint(len(dictionary)) {
			input.Damaged("a dictionary of %d entries has no entry %d", len(dictionary), index)
		}
		dst[i] = dictionary[index]
	}
}

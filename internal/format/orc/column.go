package orc

import (
	"skep/internal/format/input"
	"skep/internal/rows"
)

// column reads one column of a stripe.
type column struct {
	present *flags // nil if no value is NULL
	values  values
}

// values reads the n values that are not NULL to the start of v.
type values func(v *rows.Vector, n int)

func (s *stripe) column(n *node) *column {
	c := &column{}
	if s.places[streamID{int64(n.id), presentStream}] != nil {
		c.present = &flags{bytes: s.bytes(n, presentStream)}
	}
	var children []*column
	for _, child := range n.children {
		children = append(children, s.column(child))
	}
	switch rows.LayoutOf(n.typ.Kind) {
	case rows.Lists:
		c.values = s.lists(n, children)
	case rows.Structs:
		c.values = func(v *rows.Vector, _ int) {
			for i, child := range children {
				child.read(v.Children[i], v.Len(), v.Nulls)
			}
		}
	case rows.Unions:
		c.values = s.unions(n, children)
	default:
		c.values = s.primitives(n)
	}
	return c
}

// read fills v with n rows. The file holds nothing for the rows that absent marks.
func (c *column) read(v *rows.Vector, n int, absent []bool) {
	v.Resize(n)
	present := n
	if absent == nil {
		clear(v.Nulls)
	} else {
		copy(v.Nulls, absent)
		present = input.CountPresent(absent)
	}
	if c.present != nil {
		nulls := c.present.zeros(present)
		if present == n {
			copy(v.Nulls, nulls)
		} else {
			next := 0
			for row, isAbsent := range absent {
				if !isAbsent {
					v.Nulls[row] = nulls[next]
					next++
				}
			}
		}
		present = input.CountPresent(nulls)
	}
	c.values(v, present)
	if v.Layout != rows.Unions {
		input.Spread(v, 0, present)
	}
	if v.Layout == rows.Decimals {
		input.NullOverflows(v, 0)
	}
}

func (s *stripe) lists(n *node, children []*column) values {
	lengths, leaves := s.integers(n, lengthStream, false), n.size()-1
	return func(v *rows.Vector, present int) {
		counts, total := s.numbers(lengths, present), 0
		for row, null := range v.Nulls {
			if !null {
				count := counts[0]
				if s.elements += count * leaves; uint64(count) > input.MaxValues || s.elements > input.MaxValues {
					input.Fail("the arrays and maps of a few rows hold more than the limit of %d values", input.MaxValues)
				}
				total, counts = total+int(count), counts[1:]
			}
			v.Offsets[row+1] = total
		}
		for i, child := range children {
			child.read(v.Children[i], total, nil)
		}
	}
}

// size counts n and the columns below it.
func (n *node) size() int64 {
	size := int64(1)
	for _, child := range n.children {
		size += child.size()
	}
	return size
}

func (s *stripe) unions(n *node, children []*column) values {
	tags := s.bytes(n, dataStream)
	var absent []bool
	return func(v *rows.Vector, present int) {
		tags.read(v.Ints[:present])
		for i, tag := range v.Ints[:present] {
			if v.Ints[i] = tag & 0xff; int(v.Ints[i]) >= len(children) {
				input.Damaged("a union has no alternative %d", v.Ints[i])
			}
		}
		input.Spread(v, 0, present)
		absent = rows.Sized(absent, v.Len())
		for i, child := range children {
			for row := range absent {
				absent[row] = v.Nulls[row] || v.Ints[row] != int64(i)
			}
			child.read(v.Children[i], v.Len(), absent)
		}
	}
}

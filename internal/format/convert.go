package format

import (
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/internal/rows"
)

// conversion gives a vector's values in another type. The result may share the
// vector's memory, and lasts until the next call.
type conversion func(*rows.Vector) *rows.Vector

func (e evolution) conversion(from, to catalog.Type) (conversion, error) {
	out := rows.NewVector(to)
	switch {
	case from.Kind == catalog.Void:
		return func(v *rows.Vector) *rows.Vector { return allNull(out, v.Len()) }, nil
	case from.IsNested() && from.Kind == to.Kind && (to.Kind != catalog.Union || len(from.Fields) <= len(to.Fields)):
		return e.nested(from, to)
	case from.IsNested(), to.IsNested():
	case holds(to, from):
		return func(v *rows.Vector) *rows.Vector {
			*out = *v
			out.Type = to
			return out
		}, nil
	default:
		if cast := e.cast(from, to); cast != nil {
			return func(v *rows.Vector) *rows.Vector {
				out.Reset()
				for row, null := range v.Nulls {
					if null || !cast(out, v, row) {
						out.AppendNull()
					}
				}
				return out
			}, nil
		}
	}
	return nil, fmt.Errorf("the file holds %s, which cannot be read as %s", from, to)
}

func allNull(v *rows.Vector, n int) *rows.Vector {
	if v.Len() != n {
		v.Reset()
		for range n {
			v.AppendNull()
		}
	}
	return v
}

var integers = []catalog.TypeKind{catalog.TinyInt, catalog.SmallInt, catalog.Int, catalog.BigInt}

func isInteger(t catalog.Type) bool { return slices.Contains(integers, t.Kind) }

// holds reports whether every value of the primitive type from is, unchanged, one of to.
func holds(to, from catalog.Type) bool {
	switch {
	case isInteger(from):
		return slices.Index(integers, to.Kind) >= slices.Index(integers, from.Kind)
	case to.Kind == catalog.String, to.Kind == catalog.Binary:
		return rows.LayoutOf(from.Kind) == rows.Bytes
	}
	return to.Kind == from.Kind && to.Scale == from.Scale && to.Precision >= from.Precision && to.Length >= from.Length
}

func (e evolution) nested(from, to catalog.Type) (conversion, error) {
	sources, conversions := make([]int, len(to.Fields)), make([]conversion, len(to.Fields))
	for i, field := range to.Fields {
		sources[i] = match(from.Fields, field.Name, i, e.fieldsByPosition || to.Kind != catalog.Struct)
		stored := catalog.Type{Kind: catalog.Void}
		if sources[i] >= 0 {
			stored = from.Fields[sources[i]].Type
		}
		var err error
		if conversions[i], err = e.conversion(stored, field.Type); err != nil {
			return nil, err
		}
	}
	out := rows.NewVector(to)
	return func(v *rows.Vector) *rows.Vector {
		out.Nulls, out.Ints, out.Offsets = v.Nulls, v.Ints, v.Offsets
		for i, source := range sources {
			if source < 0 {
				out.Children[i] = conversions[i](v)
			} else {
				out.Children[i] = conversions[i](v.Children[source])
			}
		}
		return out
	}, nil
}

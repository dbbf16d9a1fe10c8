package rows

import (
	"slices"

	"skep/internal/catalog"
)

// Layout says which of a vector's slices hold its values.
type Layout uint8

// The layouts, named after the slices of Vector.
const (
	NoValues Layout = iota // void
	Ints                   // boolean (0 or 1), the integers, date (proleptic Gregorian days since 1970)
	Floats                 // float (widened exactly) and double
	Decimals               // unscaled, at the type's scale
	Bytes                  // string, varchar, char (without padding) and binary; text may be invalid UTF-8
	Times                  // Ints (seconds since 1970) and Nanos: a wall clock, or UTC with local time zone
	Lists                  // array and map: Offsets into Children (the element, or key and value)
	Structs                // Children, each as long as the vector
	Unions                 // Ints say which of Children holds the value; each is as long as the vector
)

// LayoutOf returns how values of a kind are held.
func LayoutOf(kind catalog.TypeKind) Layout {
	switch kind {
	case catalog.Boolean, catalog.TinyInt, catalog.SmallInt, catalog.Int, catalog.BigInt, catalog.Date:
		return Ints
	case catalog.Float, catalog.Double:
		return Floats
	case catalog.Decimal:
		return Decimals
	case catalog.String, catalog.Varchar, catalog.Char, catalog.Binary:
		return Bytes
	case catalog.Timestamp, catalog.TimestampLocalTZ:
		return Times
	case catalog.Array, catalog.Map:
		return Lists
	case catalog.Struct:
		return Structs
	case catalog.Union:
		return Unions
	default:
		return NoValues
	}
}

// Vector is the values of one column. Nulls and the slices of its layout have
// an entry for every row; the value of a NULL row means nothing.
type Vector struct {
	Type   catalog.Type
	Layout Layout

	Nulls    []bool
	Ints     []int64
	Nanos    []int32
	Floats   []float64
	Decimals []Int128
	Bytes    [][]byte
	// Offsets has one entry more: row i is Offsets[i] up to Offsets[i+1] of Children.
	Offsets  []int
	Children []*Vector

	arena []byte
}

// NewVector makes an empty vector.
func NewVector(t catalog.Type) *Vector {
	v := &Vector{Type: t, Layout: LayoutOf(t.Kind)}
	for _, field := range t.Fields {
		v.Children = append(v.Children, NewVector(field.Type))
	}
	if v.Layout == Lists {
		v.Offsets = []int{0}
	}
	return v
}

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Nulls) }

// Reset empties the vector and its children, and keeps their memory.
func (v *Vector) Reset() {
	v.Resize(0)
	v.arena = v.arena[:0]
	for _, child := range v.Children {
		child.Reset()
	}
}

// Resize sets the number of rows, but not that of the children. The caller
// must fill in Nulls and the values of the rows that it adds.
func (v *Vector) Resize(n int) {
	v.Nulls = Sized(v.Nulls, n)
	switch v.Layout {
	case Ints, Unions:
		v.Ints = Sized(v.Ints, n)
	case Floats:
		v.Floats = Sized(v.Floats, n)
	case Decimals:
		v.Decimals = Sized(v.Decimals, n)
	case Bytes:
		v.Bytes = Sized(v.Bytes, n)
	case Times:
		v.Ints, v.Nanos = Sized(v.Ints, n), Sized(v.Nanos, n)
	case Lists:
		v.Offsets = Sized(v.Offsets, n+1)
	case NoValues, Structs:
	}
}

// Sized returns s with length n, in the same memory if that is large enough.
func Sized[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return slices.Grow(s, n-len(s))[:n]
}

// Keep copies b to memory that lasts until the next Reset.
func (v *Vector) Keep(b []byte) []byte {
	if len(b) > cap(v.arena)-len(v.arena) {
		v.arena = make([]byte, 0, max(2*cap(v.arena), len(b), 256))
	}
	start := len(v.arena)
	v.arena = append(v.arena, b...)
	return v.arena[start:len(v.arena):len(v.arena)]
}

// AppendNull adds a NULL.
func (v *Vector) AppendNull() {
	row := v.Len()
	v.Resize(row + 1)
	v.Nulls[row] = true
	switch v.Layout {
	case Lists:
		v.Offsets[row+1] = v.Offsets[row]
	case Structs, Unions:
		for _, child := range v.Children {
			child.AppendNull()
		}
	default:
	}
}

// AppendInt adds a boolean, an integer or a date.
func (v *Vector) AppendInt(n int64) { v.Nulls, v.Ints = append(v.Nulls, false), append(v.Ints, n) }

// AppendFloat adds a float or a double.
func (v *Vector) AppendFloat(f float64) {
	v.Nulls, v.Floats = append(v.Nulls, false), append(v.Floats, f)
}

// AppendDecimal adds an unscaled decimal.
func (v *Vector) AppendDecimal(d Int128) {
	v.Nulls, v.Decimals = append(v.Nulls, false), append(v.Decimals, d)
}

// AppendBytes adds text or binary without copying it: see Keep.
func (v *Vector) AppendBytes(b []byte) { v.Nulls, v.Bytes = append(v.Nulls, false), append(v.Bytes, b) }

// AppendTime adds a timestamp.
func (v *Vector) AppendTime(seconds int64, nanos int32) {
	v.AppendInt(seconds)
	v.Nanos = append(v.Nanos, nanos)
}

// AppendNested adds the array, map or struct that was just appended to the children.
func (v *Vector) AppendNested() {
	v.Nulls = append(v.Nulls, false)
	if v.Layout == Lists {
		v.Offsets = append(v.Offsets, v.Children[0].Len())
	}
}

// AppendUnion adds the union whose value was just appended to that child.
func (v *Vector) AppendUnion(tag int) {
	v.AppendInt(int64(tag))
	for i, child := range v.Children {
		if i != tag {
			child.AppendNull()
		}
	}
}

// AppendFrom adds a row of a vector of the same type, and shares its bytes.
func (v *Vector) AppendFrom(from *Vector, row int) {
	if from.Nulls[row] {
		v.AppendNull()
		return
	}
	switch v.Layout {
	case Ints:
		v.AppendInt(from.Ints[row])
	case Floats:
		v.AppendFloat(from.Floats[row])
	case Decimals:
		v.AppendDecimal(from.Decimals[row])
	case Bytes:
		v.AppendBytes(from.Bytes[row])
	case Times:
		v.AppendTime(from.Ints[row], from.Nanos[row])
	case Lists:
		for i, child := range v.Children {
			for element := from.Offsets[row]; element < from.Offsets[row+1]; element++ {
				child.AppendFrom(from.Children[i], element)
			}
		}
		v.AppendNested()
	case Structs:
		for i, child := range v.Children {
			child.AppendFrom(from.Children[i], row)
		}
		v.AppendNested()
	case Unions:
		tag := int(from.Ints[row])
		v.Children[tag].AppendFrom(from.Children[tag], row)
		v.AppendUnion(tag)
	case NoValues:
		v.AppendNull()
	}
}

package format

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/rows"
)

// conversion gives a vector's values in another type. The result may share the
// vector's memory, and lasts until the next call.
type conversion func(*rows.Vector) *rows.Vector

// evolution is how the columns of a file become those that a table declares now.
type evolution struct {
	byPosition bool
	// orc has its own ideas of a few conversions.
	orc  bool
	zone *time.Location
}

// match finds the stored field for the declared one at index, or returns -1.
func (e evolution) match(stored []catalog.Field, name string, index int) int {
	if e.byPosition {
		if index >= len(stored) {
			return -1
		}
		return index
	}
	if exact := slices.IndexFunc(stored, func(f catalog.Field) bool { return f.Name == name }); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(stored, func(f catalog.Field) bool { return strings.EqualFold(f.Name, name) })
}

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
		sources[i] = evolution{byPosition: e.byPosition || to.Kind != catalog.Struct}.match(from.Fields, field.Name, i)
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

// cast appends a row of v to out, unless Hive would give NULL for it.
type cast func(out, v *rows.Vector, row int) (appended bool)

func (e evolution) cast(from, to catalog.Type) cast {
	source, target := rows.LayoutOf(from.Kind), rows.LayoutOf(to.Kind)
	isNumber := func(t catalog.Type) bool {
		return isInteger(t) || t.Kind == catalog.Float || t.Kind == catalog.Double || t.Kind == catalog.Decimal
	}
	switch {
	case source == rows.Bytes && (from.Kind != catalog.Binary || target == rows.Bytes):
		return func(out, v *rows.Vector, row int) bool {
			clock.AppendParsed(out, v.Bytes[row], e.zone)
			return true
		}
	case target == rows.Bytes && to.Kind != catalog.Binary && from.Kind != catalog.TimestampLocalTZ:
		var text []byte
		return func(out, v *rows.Vector, row int) bool {
			text = appendAsHive(text[:0], v, row)
			out.AppendParsed(out.Keep(text))
			return true
		}
	case (isNumber(from) || from.Kind == catalog.Boolean) && isNumber(to):
		return e.number(source, target)
	case source == rows.Times && (target == rows.Times || to.Kind == catalog.Date), from.Kind == catalog.Date && target == rows.Times:
		return e.time()
	}
	return nil
}

func (e evolution) number(source, target rows.Layout) cast {
	var text []byte
	return func(out, v *rows.Vector, row int) bool {
		switch {
		case source == rows.Ints && target == rows.Ints:
			return appendInteger(out, v.Ints[row])
		case source == rows.Floats && target == rows.Ints:
			return math.Abs(v.Floats[row]) < 1<<63 && appendInteger(out, int64(v.Floats[row]))
		case source == rows.Floats && out.Type.Kind == catalog.Float:
			out.AppendFloat(float64(float32(v.Floats[row])))
		case source == rows.Floats && target == rows.Floats && !e.orc:
			out.AppendFloat(v.Floats[row])
		case source == rows.Decimals && target == rows.Decimals:
			d, fits := v.Decimals[row].Rescale(v.Type.Scale, out.Type.Precision, out.Type.Scale)
			if fits {
				out.AppendDecimal(d)
			}
			return fits
		case source == rows.Ints:
			text = strconv.AppendInt(text[:0], v.Ints[row], 10)
			out.AppendParsed(text)
		default:
			text = v.AppendPrimitive(text[:0], row)
			out.AppendParsed(text)
		}
		return true
	}
}

func appendInteger(out *rows.Vector, n int64) bool {
	fits := rows.FitsInteger(n, out.Type.Kind)
	if fits {
		out.AppendInt(n)
	}
	return fits
}

func (e evolution) time() cast {
	rules := clock.Rules{Zone: e.zone}
	return func(out, v *rows.Vector, row int) bool {
		seconds, nanos := v.Ints[row]*rows.SecondsPerDay, int32(0)
		if v.Layout == rows.Times {
			seconds, nanos = v.Ints[row], v.Nanos[row]
		}
		if v.Type.Kind == catalog.TimestampLocalTZ {
			seconds = rules.Wall(seconds)
		}
		switch out.Type.Kind {
		case catalog.Date:
			day, _ := rows.FloorDiv(seconds, rows.SecondsPerDay)
			out.AppendInt(day)
		case catalog.TimestampLocalTZ:
			out.AppendTime(clock.Instant(seconds, e.zone), nanos)
		default:
			out.AppendTime(seconds, nanos)
		}
		return true
	}
}

// appendAsHive spells a value as Hive does when it reads one as a string.
func appendAsHive(dst []byte, v *rows.Vector, row int) []byte {
	dst = v.AppendPrimitive(dst, row)
	switch {
	case v.Type.Kind == catalog.Boolean:
		return bytes.ToUpper(dst)
	case v.Layout == rows.Decimals && v.Type.Scale > 0:
		return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	case v.Layout != rows.Floats || math.IsNaN(v.Floats[row]) || math.IsInf(v.Floats[row], 0):
		return dst
	}
	digits, exponent := string(dst), ""
	if abs := math.Abs(v.Floats[row]); abs != 0 && (abs < 1e-3 || abs >= 1e7) {
		shortest, _ := strconv.ParseFloat(digits, 64)
		digits, exponent, _ = strings.Cut(strconv.FormatFloat(shortest, 'e', -1, 64), "e")
		power, _ := strconv.Atoi(exponent)
		exponent = "E" + strconv.Itoa(power)
	}
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return append(dst[:0], digits+exponent...)
}

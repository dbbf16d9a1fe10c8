package format

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/rows"
)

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
		return numberCast(source, target)
	case source == rows.Times && (target == rows.Times || to.Kind == catalog.Date), from.Kind == catalog.Date && target == rows.Times:
		return e.time()
	}
	return nil
}

func numberCast(source, target rows.Layout) cast {
	var text []byte
	return func(out, v *rows.Vector, row int) bool {
		switch {
		case source == rows.Ints && target == rows.Ints:
			return appendInteger(out, v.Ints[row])
		case source == rows.Floats && target == rows.Ints:
			return math.Abs(v.Floats[row]) < 1<<63 && appendInteger(out, int64(v.Floats[row]))
		case source == rows.Floats && out.Type.Kind == catalog.Float:
			out.AppendFloat(float64(float32(v.Floats[row])))
		case source == rows.Floats && target == rows.Floats:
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

package input

import (
	"math"

	"skep/internal/rows"
)

// Overflow fits no decimal type.
var Overflow = rows.Int128{Hi: math.MaxInt64}

// NullOverflows makes NULL, as Hive does, the decimals from the row start on that have too many digits.
func NullOverflows(v *rows.Vector, start int) {
	for i, d := range v.Decimals[start:] {
		if !d.Fits(v.Type.Precision) {
			v.Nulls[start+i] = true
		}
	}
}

// CountPresent counts the rows that are not NULL.
func CountPresent(nulls []bool) int {
	present := len(nulls)
	for _, null := range nulls {
		var n int
		if null {
			n = 1
		}
		present -= n
	}
	return present
}

// Spread moves the present values that a primitive vector holds from the row
// start on, without gaps, to the rows that are not NULL.
func Spread(v *rows.Vector, start, present int) {
	nulls := v.Nulls[start:]
	switch v.Layout {
	case rows.Floats:
		spread(v.Floats[start:], nulls, present)
	case rows.Decimals:
		spread(v.Decimals[start:], nulls, present)
	case rows.Bytes:
		spread(v.Bytes[start:], nulls, present)
	case rows.Times:
		spread(v.Nanos[start:], nulls, present)
		fallthrough
	case rows.Ints, rows.Unions:
		spread(v.Ints[start:], nulls, present)
	default:
	}
}

func spread[T any](values []T, nulls []bool, present int) {
	var zero T
	for row := len(nulls) - 1; row >= present; row-- {
		if nulls[row] {
			values[row] = zero
		} else {
			present--
			values[row] = values[present]
		}
	}
}

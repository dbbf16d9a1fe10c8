package rows

import (
	"bytes"
	"cmp"
)

// Compare orders two values of one primitive type, neither of them NULL.
func Compare(a *Vector, i int, b *Vector, j int) int {
	switch a.Layout {
	case Floats:
		// Negated, so that NaN is the greatest, as in Hive.
		return cmp.Compare(-b.Floats[j], -a.Floats[i])
	case Decimals:
		return a.Decimals[i].Compare(b.Decimals[j])
	case Bytes:
		return bytes.Compare(a.Bytes[i], b.Bytes[j])
	case Times:
		return cmp.Or(cmp.Compare(a.Ints[i], b.Ints[j]), cmp.Compare(a.Nanos[i], b.Nanos[j]))
	default:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	}
}

package rows

import (
	"cmp"
	"math/bits"
	"strconv"
)

// Int128 is a two's complement integer: the unscaled value of a decimal.
type Int128 struct {
	Hi int64
	Lo uint64
}

// MaxPrecision is the most digits that a decimal has.
const MaxPrecision = 38

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0].Lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].MulAdd(10, 0)
	}
	return powers
}()

// FromInt64 widens n.
func FromInt64(n int64) Int128 { return Int128{Hi: n >> 63, Lo: uint64(n)} }

// FromBigEndian reads a two's complement number, and reports whether it fits.
func FromBigEndian(b []byte) (d Int128, ok bool) {
	if len(b) > 0 && b[0] >= 0x80 {
		d = FromInt64(-1)
	}
	for _, next := range b {
		if d.Hi<<8>>8 != d.Hi {
			return d, false
		}
		d = Int128{Hi: d.Hi<<8 | int64(d.Lo>>56), Lo: d.Lo<<8 | uint64(next)}
	}
	return d, true
}

// Int64 narrows d, and reports whether it fits.
func (d Int128) Int64() (int64, bool) { return int64(d.Lo), d.Hi == int64(d.Lo)>>63 }

// Neg returns -d.
func (d Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, d.Lo, 0)
	return Int128{Hi: -d.Hi - int64(borrow), Lo: lo}
}

// Abs returns d without its sign.
func (d Int128) Abs() Int128 {
	if d.Hi < 0 {
		return d.Neg()
	}
	return d
}

// Compare orders d and other.
func (d Int128) Compare(other Int128) int {
	return cmp.Or(cmp.Compare(d.Hi, other.Hi), cmp.Compare(d.Lo, other.Lo))
}

// MulAdd returns d*factor + add, which must fit.
func (d Int128) MulAdd(factor, add uint64) Int128 {
	hi, lo := bits.Mul64(d.Lo, factor)
	lo, carry := bits.Add64(lo, add, 0)
	return Int128{Hi: int64(uint64(d.Hi)*factor + hi + carry), Lo: lo}
}

// DivMod divides d, which must not be negative.
func (d Int128) DivMod(divisor uint64) (quotient Int128, remainder uint64) {
	hi := uint64(d.Hi)
	lo, remainder := bits.Div64(hi%divisor, d.Lo, divisor)
	return Int128{Hi: int64(hi / divisor), Lo: lo}, remainder
}

// Fits reports whether d has at most that many digits.
func (d Int128) Fits(precision int) bool {
	abs, limit := d.Abs(), powersOfTen[precision]
	return uint64(abs.Hi) < uint64(limit.Hi) || abs.Hi == limit.Hi && abs.Lo < limit.Lo
}

// Rescale turns d, which has the scale from, into a decimal(precision, scale)
// as Hive does: it rounds half up, and reports whether the result fits.
func (d Int128) Rescale(from, precision, scale int) (Int128, bool) {
	if from == scale {
		return d, d.Fits(precision)
	}
	abs := d.Abs()
	switch shift := scale - from; {
	case shift > precision:
		return d, d == Int128{}
	case shift > 0:
		if !abs.Fits(precision - shift) {
			return d, false
		}
		for ; shift > 0; shift -= 18 {
			abs = abs.MulAdd(powersOfTen[min(shift, 18)].Lo, 0)
		}
	default:
		var digit uint64
		for range min(-shift, MaxPrecision+2) {
			abs, digit = abs.DivMod(10)
		}
		abs = abs.MulAdd(1, digit/5)
	}
	if d.Hi < 0 {
		abs = abs.Neg()
	}
	return abs, abs.Fits(precision)
}

// AppendText appends d as a decimal with exactly scale digits after the point.
func (d Int128) AppendText(dst []byte, scale int) []byte {
	if d.Hi < 0 {
		dst, d = append(dst, '-'), d.Neg()
	}
	var buffer [MaxPrecision + 2]byte
	digits := buffer[:0]
	if d.Hi == 0 {
		digits = strconv.AppendUint(digits, d.Lo, 10)
	} else {
		high, low := d.DivMod(1e19)
		digits = appendPadded(strconv.AppendUint(digits, high.Lo, 10), low, 19)
	}
	whole := len(digits) - scale
	if whole > 0 {
		dst, digits = append(dst, digits[:whole]...), digits[whole:]
	} else {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for ; whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

package rows

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"skep/internal/catalog"
)

// AppendParsed adds the primitive value that Hive reads from text, or NULL
// where it reads none. It undoes AppendPrimitive, and does not copy text: see Keep.
func (v *Vector) AppendParsed(text []byte) {
	if !v.appendParsed(text) {
		v.AppendNull()
	}
}

func (v *Vector) appendParsed(text []byte) (ok bool) {
	switch v.Layout {
	case Bytes:
		v.AppendBytes(FitText(text, &v.Type))
		return true
	case Ints:
		n, ok := parseWhole(text, v.Type.Kind)
		if ok {
			v.AppendInt(n)
		}
		return ok
	case Floats:
		f, ok := parseFloat(text, v.Type.Kind)
		if ok {
			v.AppendFloat(f)
		}
		return ok
	case Decimals:
		d, ok := ParseDecimal(text, v.Type.Precision, v.Type.Scale)
		if ok {
			v.AppendDecimal(d)
		}
		return ok
	case Times:
		seconds, nanos, ok := ParseTimestamp(text)
		if ok {
			v.AppendTime(seconds, nanos)
		}
		return ok
	default:
		return false
	}
}

// FitText cuts text to the length of a char or varchar, and takes a char's padding off.
func FitText(text []byte, t *catalog.Type) []byte {
	if t.Length == 0 {
		return text
	}
	if len(text) > t.Length {
		end := 0
		for range t.Length {
			_, size := utf8.DecodeRune(text[end:])
			end += size
		}
		text = text[:end]
	}
	if t.Kind == catalog.Char {
		return text[:len(bytes.TrimRight(text, " "))]
	}
	return text
}

// FitsInteger reports whether n is in the range of an integer type.
func FitsInteger(n int64, kind catalog.TypeKind) bool {
	switch kind {
	case catalog.TinyInt:
		return n == int64(int8(n))
	case catalog.SmallInt:
		return n == int64(int16(n))
	case catalog.Int:
		return n == int64(int32(n))
	default:
		return true
	}
}

func parseWhole(text []byte, kind catalog.TypeKind) (int64, bool) {
	switch kind {
	case catalog.Boolean:
		if bytes.EqualFold(text, []byte("true")) {
			return 1, true
		}
		return 0, bytes.EqualFold(text, []byte("false"))
	case catalog.Date:
		days, rest, ok := parseDate(bytes.TrimSpace(text))
		return days, ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == 'T')
	default:
		n, ok := parseInteger(text)
		return n, ok && FitsInteger(n, kind)
	}
}

// parseInteger drops a fraction.
func parseInteger(text []byte) (int64, bool) {
	negative, text := cutSign(text)
	var n uint64
	i := 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		if n > math.MaxInt64/10 {
			return 0, false
		}
		n = n*10 + uint64(text[i]-'0')
	}
	if len(text) == 0 || string(text) == "." || i < len(text) && (text[i] != '.' || len(bytes.TrimLeft(text[i+1:], "0123456789")) > 0) {
		return 0, false
	}
	if negative {
		return -int64(n), n <= 1<<63
	}
	return int64(n), n < 1<<63
}

// parseFloat takes Java's spellings only: 1.5f and Infinity, but not inf or 1_0.
func parseFloat(text []byte, kind catalog.TypeKind) (float64, bool) {
	text = bytes.TrimSpace(text)
	_, bare := cutSign(text)
	switch {
	case string(bare) == "NaN":
		return math.NaN(), true
	case string(bare) == "Infinity":
	case len(bare) == 0, !isDigit(bare[0]) && bare[0] != '.', bytes.IndexByte(bare, '_') >= 0:
		return 0, false
	case bare[len(bare)-1]|0x20 == 'f', bare[len(bare)-1]|0x20 == 'd':
		text = text[:len(text)-1]
	}
	bits := 64
	if kind == catalog.Float {
		bits = 32
	}
	f, err := strconv.ParseFloat(string(text), bits)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// ParseDecimal reads 1.5 or 15e-1, rounds it half up, and reports whether it is a number that fits.
func ParseDecimal(text []byte, precision, scale int) (d Int128, ok bool) {
	negative, text := cutSign(bytes.TrimSpace(text))
	point, digits := -1, 0
	for i, c := range text {
		if isDigit(c) {
			digits++
		} else if c == '.' && point < 0 {
			point = i
		} else {
			exponent, err := strconv.ParseInt(string(text[i+1:]), 10, 16)
			if c|0x20 != 'e' || err != nil {
				return d, false
			}
			text, scale = text[:i], scale+int(exponent)
			break
		}
	}
	if point < 0 {
		point = digits
	}
	wanted := point + scale
	for _, c := range text {
		if c == '.' {
			continue
		}
		if wanted <= 0 {
			if wanted == 0 && c >= '5' {
				d = d.MulAdd(1, 1)
			}
			break
		}
		if d.Hi != 0 && !d.Fits(MaxPrecision-1) {
			return d, false
		}
		d, wanted = d.MulAdd(10, uint64(c-'0')), wanted-1
	}
	if negative {
		d = d.Neg()
	}
	d, ok = d.Rescale(0, precision, max(wanted, 0))
	return d, ok && digits > 0
}

// ParseTimestamp reads a date, with or without a time of day.
func ParseTimestamp(text []byte) (seconds int64, nanos int32, ok bool) {
	days, rest, ok := parseDate(bytes.TrimSpace(text))
	if !ok || len(rest) == 0 {
		return days * SecondsPerDay, 0, ok
	}
	separator := byte(' ')
	if rest[0] == 'T' {
		separator = 'T'
	}
	hour, rest := cutNumber(rest, separator, 2)
	minute, rest := cutNumber(rest, ':', 2)
	second := 0
	if len(rest) > 0 {
		second, rest = cutNumber(rest, ':', 2)
	}
	if len(rest) > 10 || uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 {
		return 0, 0, false
	}
	if len(rest) > 0 {
		fraction, after := cutNumber(rest, '.', 9)
		if fraction < 0 || len(after) > 0 {
			return 0, 0, false
		}
		nanos = int32(fraction) * int32(powersOfTen[10-len(rest)].Lo)
	}
	return days*SecondsPerDay + int64(hour*3600+minute*60+second), nanos, true
}

func parseDate(text []byte) (days int64, rest []byte, ok bool) {
	negative, text := cutSign(text)
	year, rest := cutDigits(text, 7)
	if len(text)-len(rest) < 4 {
		return 0, nil, false
	}
	if negative {
		year = -year
	}
	month, rest := cutNumber(rest, '-', 2)
	day, rest := cutNumber(rest, '-', 2)
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date.Unix() / SecondsPerDay, rest, month >= 1 && month <= 12 && day >= 1 && (day <= 28 || date.Day() == day)
}

// cutNumber reads a separator and digits, or returns -1.
func cutNumber(text []byte, separator byte, most int) (int, []byte) {
	if len(text) < 2 || text[0] != separator || !isDigit(text[1]) {
		return -1, text
	}
	return cutDigits(text[1:], most)
}

func cutDigits(text []byte, most int) (n int, rest []byte) {
	i := 0
	for ; i < min(most, len(text)) && isDigit(text[i]); i++ {
		n = n*10 + int(text[i]-'0')
	}
	return n, text[i:]
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func isDigit(c byte) bool { return c-'0' <= 9 }

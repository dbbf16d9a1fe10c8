package rows

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"skep/internal/catalog"
)

// SecondsPerDay relates dates to timestamps.
const SecondsPerDay = 24 * 60 * 60

// AppendText appends a value that is not NULL. Text and binary come as they
// are and nested values as JSON, which alone can fail.
func (v *Vector) AppendText(dst []byte, row int) ([]byte, error) {
	if v.Type.IsNested() {
		return v.AppendJSON(dst, row)
	}
	return v.AppendPrimitive(dst, row), nil
}

// AppendPrimitive is AppendText for a type that is not nested.
func (v *Vector) AppendPrimitive(dst []byte, row int) []byte {
	switch {
	case v.Layout == Bytes:
		return append(dst, v.Bytes[row]...)
	case v.Layout == Decimals:
		return v.Decimals[row].AppendText(dst, v.Type.Scale)
	case v.Layout == Times:
		return AppendTimestamp(dst, v.Ints[row], v.Nanos[row])
	case v.Type.Kind == catalog.Float:
		return AppendFloat(dst, v.Floats[row], 32)
	case v.Type.Kind == catalog.Double:
		return AppendFloat(dst, v.Floats[row], 64)
	case v.Type.Kind == catalog.Boolean:
		return strconv.AppendBool(dst, v.Ints[row] != 0)
	case v.Type.Kind == catalog.Date:
		return AppendDate(dst, v.Ints[row])
	}
	return strconv.AppendInt(dst, v.Ints[row], 10)
}

// AppendFloat appends the shortest text that reads back as f, or NaN, Infinity or -Infinity.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs >= 1e-4 && abs < 1e15:
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'g', -1, bits)
}

// AppendDate appends 2006-01-02. Year 0000 is 1 BC, and earlier years are negative.
func AppendDate(dst []byte, days int64) []byte {
	year, month, day := time.Unix(days*SecondsPerDay, 0).UTC().Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year/10000), 10)
	}
	dst = append(appendPadded(dst, uint64(year), 4), '-')
	dst = append(appendPadded(dst, uint64(month), 2), '-')
	return appendPadded(dst, uint64(day), 2)
}

// AppendTimestamp appends 2006-01-02 15:04:05.999999999, without trailing zeros.
func AppendTimestamp(dst []byte, seconds int64, nanos int32) []byte {
	days, clock := FloorDiv(seconds, SecondsPerDay)
	dst = append(AppendDate(dst, days), ' ')
	dst = append(appendPadded(dst, uint64(clock/3600), 2), ':')
	dst = append(appendPadded(dst, uint64(clock/60%60), 2), ':')
	dst = appendPadded(dst, uint64(clock%60), 2)
	if nanos == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), uint64(nanos), 9), "0")
}

// FloorDiv divides so that the remainder is never negative.
func FloorDiv(n, divisor int64) (quotient, remainder int64) {
	quotient, remainder = n/divisor, n%divisor
	if remainder < 0 {
		return quotient - 1, remainder + divisor
	}
	return quotient, remainder
}

// appendPadded appends the last digits of n.
func appendPadded(dst []byte, n uint64, digits int) []byte {
	dst = append(dst, "0000000000000000000"[:digits]...)
	for i := len(dst) - 1; i >= len(dst)-digits; i-- {
		dst[i], n = '0'+byte(n%10), n/10
	}
	return dst
}

// What JSON cannot hold.
var (
	ErrNullKey     = errors.New("a map has a NULL key, which JSON cannot hold")
	ErrInvalidUTF8 = errors.New("the text is not valid UTF-8")
)

// AppendJSON appends any value without loss. Maps and structs are objects, and
// a union is {"TAG":value}. Binary is Base64; dates, timestamps, NaN and the
// infinities are strings; numbers keep every digit.
func (v *Vector) AppendJSON(dst []byte, row int) (_ []byte, err error) {
	if v.Nulls[row] {
		return append(dst, "null"...), nil
	}
	switch v.Layout {
	case Lists:
		return v.appendList(dst, row)
	case Structs:
		dst = append(dst, '{')
		for i, child := range v.Children {
			if dst, err = appendQuoted(separate(dst, i), []byte(v.Type.Fields[i].Name)); err != nil {
				return dst, err
			}
			if dst, err = child.AppendJSON(append(dst, ':'), row); err != nil {
				return dst, err
			}
		}
		return append(dst, '}'), nil
	case Unions:
		dst = strconv.AppendInt(append(dst, `{"`...), v.Ints[row], 10)
		dst, err = v.Children[v.Ints[row]].AppendJSON(append(dst, `":`...), row)
		return append(dst, '}'), err
	default:
	}
	if v.Layout == Bytes || v.Layout == Times || v.Type.Kind == catalog.Date ||
		v.Layout == Floats && (math.IsNaN(v.Floats[row]) || math.IsInf(v.Floats[row], 0)) {
		return v.appendString(dst, row)
	}
	return v.AppendPrimitive(dst, row), nil
}

func (v *Vector) appendList(dst []byte, row int) (_ []byte, err error) {
	brackets, values := "[]", v.Children[len(v.Children)-1]
	if v.Type.Kind == catalog.Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := v.Offsets[row]; i < v.Offsets[row+1]; i++ {
		dst = separate(dst, i-v.Offsets[row])
		if keys := v.Children[0]; keys != values {
			if keys.Nulls[i] {
				return dst, ErrNullKey
			}
			if dst, err = keys.appendString(dst, i); err != nil {
				return dst, err
			}
			dst = append(dst, ':')
		}
		if dst, err = values.AppendJSON(dst, i); err != nil {
			return dst, err
		}
	}
	return append(dst, brackets[1]), nil
}

func (v *Vector) appendString(dst []byte, row int) ([]byte, error) {
	switch {
	case v.Type.Kind == catalog.Binary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes[row]), '"'), nil
	case v.Layout == Bytes:
		return appendQuoted(dst, v.Bytes[row])
	}
	return append(v.AppendPrimitive(append(dst, '"'), row), '"'), nil
}

func separate(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendQuoted(dst, text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return dst, ErrInvalidUTF8
	}
	dst = append(dst, '"')
	for _, c := range text {
		switch {
		case c == '"', c == '\\':
			dst = append(dst, '\\', c)
		case c >= ' ':
			dst = append(dst, c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
	}
	return append(dst, '"'), nil
}

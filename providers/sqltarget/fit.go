package sqltarget

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"skep/internal/catalog"
	"skep/internal/rows"
	"skep/providers"
)

// Slot is a column as a dialect's Load sees it. Its vectors have the layout of
// its Class, and only values that it holds.
type Slot struct {
	// Name is not quoted.
	Name string
	Key  bool
	Capacity
	column Column
}

// fitted converts and checks each batch of source, and names the first value that does not fit.
func fitted(slots []Slot, source providers.Rows) providers.Rows {
	return func(emit func(*rows.Batch) error) error {
		spares := make([]*rows.Vector, len(slots))
		columns := make([]*rows.Vector, len(slots))
		return source(func(b *rows.Batch) error {
			for i := range slots {
				slot := &slots[i]
				v, row, err := slot.fit(b.Columns[i], &spares[i])
				if err != nil {
					return fmt.Errorf("%s: %w, so it does not fit %s. Correct the value, leave the row out with where, or choose another type with types",
						b.Place(row, i), err, slot.describe())
				}
				columns[i] = v
			}
			if b.Len == 0 {
				return nil
			}
			out := *b
			out.Columns = columns
			return emit(&out)
		})
	}
}

func (s *Slot) describe() string {
	if s.column.NotNull {
		return s.column.Type + " NOT NULL"
	}
	return s.column.Type
}

func (s *Slot) fit(v *rows.Vector, spare **rows.Vector) (_ *rows.Vector, row int, err error) {
	if s.column.NotNull {
		if row := slices.Index(v.Nulls, true); row >= 0 {
			return nil, row, errors.New("the value is NULL")
		}
	}
	if !s.takes(v.Type) {
		if *spare == nil {
			*spare = rows.NewVector(s.hiveType(v.Type))
		}
		if row, err := convert(*spare, v); err != nil {
			return nil, row, err
		}
		v = *spare
	}
	row, err = s.check(v)
	return v, row, err
}

// takes reports whether values of a Hive type need no conversion.
func (c Capacity) takes(t catalog.Type) bool {
	switch layout := rows.LayoutOf(t.Kind); c.Class {
	case Boolean:
		return t.Kind == catalog.Boolean
	case Integer:
		return layout == rows.Ints && t.Kind != catalog.Date
	case Float:
		return layout == rows.Floats
	case Decimal:
		return layout == rows.Decimals && t.Scale <= c.Scale
	case Text, Binary:
		return layout == rows.Bytes
	case Date:
		return t.Kind == catalog.Date
	default:
		return layout == rows.Times
	}
}

// hiveType is what values of another type are converted to.
func (c Capacity) hiveType(from catalog.Type) catalog.Type {
	if c.Class == Decimal {
		scale := min(c.Scale, rows.MaxPrecision)
		if rows.LayoutOf(from.Kind) == rows.Ints {
			scale = 0
		} else if c.Scale == Unbounded {
			scale = rows.MaxPrecision / 2
		}
		return catalog.Type{Kind: catalog.Decimal, Precision: rows.MaxPrecision, Scale: scale}
	}
	return catalog.Type{Kind: [...]catalog.TypeKind{
		Boolean: catalog.Boolean, Integer: catalog.BigInt, Float: catalog.Double, Text: catalog.String, Binary: catalog.String,
		Date: catalog.Date, Timestamp: catalog.Timestamp, Instant: catalog.Timestamp,
	}[c.Class]}
}

// convert goes through text, and accepts a value only if it reads the same afterwards.
func convert(to, from *rows.Vector) (row int, err error) {
	to.Reset()
	var text, back []byte
	for row, null := range from.Nulls {
		if null {
			to.AppendNull()
			continue
		}
		if text, err = from.AppendText(text[:0], row); err != nil {
			return row, err
		}
		if to.Layout == rows.Bytes {
			to.AppendBytes(to.Keep(text))
			continue
		}
		given := text
		if to.Type.Kind == catalog.Date {
			given = bytes.TrimSuffix(text, midnight)
		} else if to.Layout == rows.Times && !bytes.Contains(text, []byte(" ")) {
			given = append(text, midnight...)
		}
		to.AppendParsed(given)
		if to.Nulls[row] {
			return row, fmt.Errorf("%.40q is no %s", text, to.Type.Kind)
		}
		if back = to.AppendPrimitive(back[:0], row); !bytes.Equal(withoutZeros(back), withoutZeros(given)) {
			return row, fmt.Errorf("%.40q would become %s", text, back)
		}
	}
	return 0, nil
}

var midnight = []byte(" 00:00:00")

func withoutZeros(number []byte) []byte {
	if !bytes.Contains(number, []byte(".")) || bytes.ContainsAny(number, "eE") {
		return number
	}
	return bytes.TrimSuffix(bytes.TrimRight(number, "0"), []byte("."))
}

// check returns the first row whose value the capacity does not hold.
func (c *Capacity) check(v *rows.Vector) (int, error) {
	refuse := func(row int, why string) (int, error) {
		return row, fmt.Errorf("%s %s", v.AppendPrimitive(nil, row), why)
	}
	switch c.Class {
	case Integer, Date:
		for row, n := range v.Ints {
			if (n < c.Min || n > c.Max) && !v.Nulls[row] {
				return refuse(row, "is out of range")
			}
		}
	case Float:
		for row, f := range v.Floats {
			if v.Nulls[row] {
				continue
			}
			if c.NoNaN && math.IsNaN(f) || c.NoInfinity && math.IsInf(f, 0) {
				return refuse(row, "is not a finite number")
			}
			if c.Bits == 32 && float64(float32(f)) != f && !math.IsNaN(f) {
				return refuse(row, "would be rounded")
			}
		}
	case Decimal:
		if digits := c.Whole + v.Type.Scale; digits < v.Type.Precision {
			for row, d := range v.Decimals {
				if !v.Nulls[row] && !d.Fits(digits) {
					return refuse(row, "has too many digits")
				}
			}
		}
	case Timestamp, Instant:
		first, end, step := c.Min*rows.SecondsPerDay, (c.Max+1)*rows.SecondsPerDay, int32(math.Pow10(9-c.Scale))
		for row, seconds := range v.Ints {
			switch {
			case v.Nulls[row]:
			case seconds < first || seconds >= end:
				return refuse(row, "is out of range")
			case v.Nanos[row]%step != 0:
				return refuse(row, "would be rounded")
			}
		}
	case Text, Binary:
		for row, value := range v.Bytes {
			if v.Nulls[row] {
				continue
			}
			if why := c.checkBytes(value); why != "" {
				return row, errors.New("the value " + why)
			}
		}
	case Boolean:
	}
	return 0, nil
}

func (c *Capacity) checkBytes(value []byte) (why string) {
	switch {
	case len(value) == 0 && c.NoEmpty:
		return "is empty, which this database stores as NULL"
	case c.Bytes != 0 && len(value) > c.Bytes:
		return fmt.Sprintf("has %d bytes", len(value))
	case c.Class == Binary:
		return ""
	case !utf8.Valid(value):
		return "is not valid UTF-8"
	case c.NoNUL && bytes.IndexByte(value, 0) >= 0:
		return "has a NUL character"
	case c.Narrow && utf8.RuneCount(value) != len(value):
		return "has characters beyond ASCII"
	case c.Trims && bytes.HasSuffix(value, []byte(" ")):
		return "ends in a space"
	case c.Chars == 0 || len(value) <= c.Chars:
		return ""
	}
	length := utf8.RuneCount(value)
	for _, b := range value {
		if c.UTF16 && b >= 0xf0 {
			length++
		}
	}
	if length > c.Chars {
		return fmt.Sprintf("has %d characters", length)
	}
	return ""
}

// Value copies a checked value as database/sql takes it. Decimals, dates and timestamps are text.
func (s *Slot) Value(v *rows.Vector, row int) any {
	switch {
	case v.Nulls[row]:
		return nil
	case s.Class == Boolean:
		return v.Ints[row] != 0
	case s.Class == Integer:
		return v.Ints[row]
	case s.Class == Float:
		return v.Floats[row]
	case s.Class == Binary:
		return append([]byte{}, v.Bytes[row]...) // never nil, which drivers take for NULL
	case s.Class == Text:
		return string(v.Bytes[row])
	}
	var buffer [48]byte
	return string(v.AppendPrimitive(buffer[:0], row))
}

// Names joins the quoted names of slots.
func Names(slots []Slot, quote func(string) string) string {
	return join(slots, ", ", func(s Slot) string { return quote(s.Name) })
}

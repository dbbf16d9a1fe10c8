package rows

import (
	"errors"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"skep/internal/catalog"
)

func vector(typ string, values ...string) *Vector {
	t, _ := catalog.ParseType(typ)
	v := NewVector(t)
	for _, value := range values {
		v.AppendParsed([]byte(value))
	}
	return v
}

func TestDecimalsAgreeWithBigNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,40}(\.[0-9]{1,40})?(e-?[0-9])?`).Draw(t, "text")
		precision := rapid.IntRange(1, MaxPrecision).Draw(t, "precision")
		scale := rapid.IntRange(0, precision).Draw(t, "scale")
		check := func(d Int128, ok bool, exact string, scale int) {
			number, _ := new(big.Rat).SetString(exact)
			want := number.FloatString(scale)
			digits := strings.TrimLeft(strings.Replace(want, ".", "", 1), "-0")
			if digits == "" {
				want = strings.TrimPrefix(want, "-")
			}
			if ok != (len(digits) <= precision) || ok && string(d.AppendText(nil, scale)) != want {
				t.Fatalf("%s: got %s, %v, want %s", exact, d.AppendText(nil, scale), ok, want)
			}
		}
		d, ok := ParseDecimal([]byte(text), precision, scale)
		if check(d, ok, text, scale); ok {
			other := rapid.IntRange(0, precision).Draw(t, "other")
			rescaled, ok := d.Rescale(scale, precision, other)
			check(rescaled, ok, string(d.AppendText(nil, scale)), other)
		}
	})
}

func TestTextRoundTrips(t *testing.T) {
	for typ, values := range map[string][]string{
		"bigint": {"-9223372036854775808", "0", "9223372036854775807"}, "boolean": {"false", "true"},
		"float": {"-Infinity", "1e-45", "0.1", "Infinity", "NaN"}, "date": {"-0001-12-31", "0000-02-29", "10000-01-01"},
		"timestamp": {"0001-01-01 00:00:00", "1969-12-31 23:59:59.000000001", "1969-12-31 23:59:59.5"},
	} {
		v := vector(typ, values...)
		for row, want := range values {
			if got := string(v.AppendPrimitive(nil, row)); got != want || row > 0 && Compare(v, row-1, v, row) >= 0 {
				t.Errorf("%s %s came back as %s, or out of order", typ, want, got)
			}
		}
	}
}

func TestJSON(t *testing.T) {
	v := vector("map<string,double>")
	for _, key := range []string{"a\"\x00\n", "\xff", ""} {
		v.Children[0].AppendParsed([]byte(key))
		v.Children[1].AppendParsed([]byte("NaN"))
		v.AppendNested()
	}
	v.Children[0].Nulls[2] = true
	if got, err := v.AppendJSON(nil, 0); string(got) != `{"a\"\u0000\n":"NaN"}` {
		t.Errorf("got %s, %v", got, err)
	}
	for row, want := range map[int]error{1: ErrInvalidUTF8, 2: ErrNullKey} {
		if _, err := v.AppendJSON(nil, row); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestFilterKeepsPlaces(t *testing.T) {
	v := vector("int", "1", "2", "3")
	from, kept := &Batch{Columns: []*Vector{v}, Len: 3, File: "f", FirstRow: 10}, NewBatch([]catalog.Field{{Name: "n", Type: v.Type}})
	kept.Filter(from, func(row int) bool { return row == 2 })
	if place := kept.Place(0, 0); kept.Len != 1 || kept.Columns[0].Ints[0] != 3 || place != "f, row 13, column n" {
		t.Errorf("got %v at %s", kept.Columns[0].Ints, place)
	}
}

// Package hawqtest writes Parquet files as HAWQ does, for tests that need other
// values than its public samples have.
package hawqtest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

// File returns a file with columns such as "a int4, b date", whose names must be in
// alphabetical order. A row is its values with | between them; an empty one is NULL.
func File(t testing.TB, columns string, rows ...string) []byte {
	t.Helper()
	group, schema := parquet.Group{}, ""
	var types []string
	for column := range strings.SplitSeq(columns, ", ") {
		name, kind, _ := strings.Cut(column, " ")
		stored := map[string]parquet.Type{"int2": parquet.Int32Type, "int4": parquet.Int32Type, "date": parquet.Int32Type, "timestamp": parquet.Int64Type, "timestamptz": parquet.Int64Type}[kind]
		if stored == nil {
			stored = parquet.ByteArrayType
		}
		group[name], types, schema = parquet.Optional(parquet.Leaf(stored)), append(types, kind), schema+fmt.Sprintf("optional %s %s;", kind, name)
	}
	var file bytes.Buffer
	w := parquet.NewGenericWriter[any](&file, parquet.NewSchema("schema", group), parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain),
		parquet.KeyValueMetadata("hawq.schema", "message hawqschema {"+schema+"}"))
	for _, text := range rows {
		var row parquet.Row
		for i, cell := range strings.Split(text, "|") {
			if cell == "" {
				row = append(row, parquet.NullValue().Level(0, 0, i))
			} else {
				row = append(row, value(t, types[i], cell).Level(0, 1, i))
			}
		}
		if _, err := w.WriteRows([]parquet.Row{row}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func value(t testing.TB, kind, text string) parquet.Value {
	const micros2000 = 946684800 * 1_000_000
	switch kind {
	case "int2", "int4":
		n, _ := strconv.ParseInt(text, 10, 32)
		return parquet.Int32Value(int32(n))
	case "date", "timestamp", "timestamptz":
		at, err := time.Parse(time.DateTime[:min(len(text), len(time.DateTime))], text)
		if err != nil {
			t.Fatal(err)
		}
		if kind == "date" {
			return parquet.Int32Value(int32((at.UnixMicro() - micros2000) / 86400e6))
		}
		return parquet.Int64Value(at.UnixMicro() - micros2000)
	case "numeric":
		return parquet.ByteArrayValue(Numeric(text))
	}
	return parquet.ByteArrayValue([]byte(text))
}

// Numeric packs a decimal number as PostgreSQL 8 does.
func Numeric(text string) []byte {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	flags := uint16(len(fraction))
	if negative {
		flags |= 0x4000
	}
	if text == "NaN" {
		whole, flags = "", 0xc000
	}
	whole = strings.Repeat("0", -len(whole)&3) + whole
	digits = whole + fraction + strings.Repeat("0", -len(fraction)&3)
	b := binary.BigEndian.AppendUint32(nil, uint32(8+len(digits)/2))
	b = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(b, uint16(len(whole)/4-1)), flags)
	for ; digits != ""; digits = digits[4:] {
		group, _ := strconv.Atoi(digits[:4])
		b = binary.LittleEndian.AppendUint16(b, uint16(group))
	}
	return b
}

package format_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/rows"
	"skep/internal/shared"
)

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

// source makes a table without partitions over files in memory, read in the order of their names.
func source(name string, columns []catalog.Column, settings map[string]string, files map[string][]byte) format.Source {
	classes, _ := catalog.NamedFormat(name)
	table := &catalog.Table{Storage: catalog.Storage{Columns: columns, Location: "/t", Format: classes, SerdeProperties: settings}}
	part := format.Part{Storage: table.Storage}
	for name, data := range files {
		part.Files = append(part.Files, format.File{Location: "/t/" + name, Size: int64(len(data))})
	}
	slices.SortFunc(part.Files, func(a, b format.File) int { return cmp.Compare(a.Location, b.Location) })
	return format.Source{Table: table, Generation: 2, Parts: []format.Part{part}, Open: func(_ context.Context, location string) (format.Handle, error) {
		return memoryFile{bytes.NewReader(files[strings.TrimPrefix(location, "/t/")])}, nil
	}}
}

func (s sample) source() format.Source {
	return source(s.format, s.columns, nil, map[string][]byte{s.name: s.data})
}

func eachBatch(source format.Source, use func(*rows.Batch) error) error {
	scan, err := format.NewScan(source)
	if err != nil {
		return err
	}
	splits, err := scan.Splits(context.Background())
	reader := scan.NewReader()
	for i := 0; err == nil && i < len(splits); i++ {
		err = reader.Read(context.Background(), splits[i], use)
	}
	return err
}

// tryRead gives each row as its values with | between them.
func tryRead(source format.Source) (lines []string, err error) {
	err = eachBatch(source, func(b *rows.Batch) (err error) {
		for row := range b.Len {
			var line []byte
			for _, v := range b.Columns {
				if line = append(line, '|'); v.Nulls[row] {
					line = append(line, "NULL"...)
				} else if line, err = v.AppendText(line, row); err != nil {
					return err
				}
			}
			lines = append(lines, string(line[1:]))
		}
		return nil
	})
	return lines, err
}

func expect(t *testing.T, source format.Source, want ...string) {
	t.Helper()
	if got, err := tryRead(source); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func expectError(t *testing.T, source format.Source, want string) {
	t.Helper()
	if _, err := tryRead(source); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func series(layout string, from, to int) (lines []string) {
	for i := from; i <= to; i++ {
		lines = append(lines, fmt.Sprintf(layout, i))
	}
	return lines
}

// stated are the answers that SOURCES.md gives in words.
var stated = func() map[string][]string {
	gap := []string{"1582-10-04", "1582-10-15", "1582-10-16", "1582-10-15", "1582-10-16"}
	dates := series("1001-01-01|1001-01-0%d", 1, 8)
	times := series("1001-01-01 01:02:03.123456|1001-01-0%d 01:02:03.123456", 1, 8)
	return map[string][]string{
		"hive2_pre_gregorian.orc": gap, "hive2_pre_gregorian.parquet": gap,
		"before_1582_date_v2_4_5.snappy.parquet": dates, "before_1582_date_v2_4_6.snappy.parquet": dates,
		"before_1582_date_v3_2_0.snappy.parquet":                  dates,
		"before_1582_timestamp_int96_plain_v2_4_6.snappy.parquet": times,
		"before_1582_timestamp_micros_v3_2_0.snappy.parquet":      times,
		"NestedMap.parquet":                      {`{"a":{"b":1},"b":{"a":-1,"b":-2}}`},
		"employee_hive_3_1_3_us_pacific.parquet": {"1|1880-01-01 00:00:00", "2|1884-01-01 00:00:00", "3|1990-01-01 00:00:00"},
		"hive_kuala_lumpur_legacy.parquet": {
			"1900-01-01 00:00:00", "1910-01-01 00:00:00", "1935-01-01 00:00:00", "1940-01-01 00:00:00",
			"1942-01-01 00:00:00", "1944-01-01 00:00:00", "1969-01-29 00:00:00", "2000-01-01 00:00:00",
		},
		"int96_from_spark.parquet": {
			"2024-01-01 20:34:56.123456", "2024-01-01 01:00:00", "9999-12-31 03:00:00", "2024-12-30 23:00:00", "NULL",
			"290000-12-30 23:00:00",
		},
	}
}()

// sums are those of the integer columns of the files that are too long to list.
var sums = map[string]map[int]int64{
	"TestVectorOrcFile.testZstd.0.12.orc": {0: -29723113824, 1: 49995000},
	"demo-12-zlib.orc":                    {0: 1844737280400, 4: 10084200000, 6: 5762400, 7: 5762400, 8: 5762400},
}

func TestKnownAnswers(t *testing.T) {
	for _, s := range append(samples(t, "orc"), samples(t, "parquet")...) {
		t.Run(s.name, func(t *testing.T) {
			source := s.source()
			if strings.HasPrefix(s.name, "before_1582") {
				source.Zone, _ = time.LoadLocation("America/Los_Angeles")
			}
			if want, ok := stated[s.name]; ok {
				expect(t, source, want...)
				return
			}
			check := checkSums(t, sums[s.name])
			if sums[s.name] == nil {
				check = checkUpstream(t, s)
			}
			var count int64
			err := eachBatch(source, func(b *rows.Batch) error {
				if b.FirstRow != count {
					t.Errorf("a batch starts at row %d, not %d", b.FirstRow, count)
				}
				count += int64(b.Len)
				return check(b)
			})
			if err != nil || count != s.rows {
				t.Errorf("read %d of %d rows: %v", count, s.rows, err)
			}
		})
	}
}

func checkSums(t *testing.T, want map[int]int64) func(*rows.Batch) error {
	got := map[int]int64{}
	t.Cleanup(func() {
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("the sums are %v, want %v", got, want)
		}
	})
	return func(b *rows.Batch) error {
		for column := range want {
			var sum int64
			for _, n := range b.Columns[column].Ints {
				sum += n
			}
			got[column] += sum
		}
		return nil
	}
}

func checkUpstream(t *testing.T, s sample) func(*rows.Batch) error {
	stem := shared.Path(t, s.format, "expected") + "/" + strings.TrimSuffix(strings.TrimSuffix(s.name, "."+s.format), ".parq")
	var answers io.Reader
	if data, err := os.ReadFile(stem + ".jsonl"); err == nil {
		answers = bytes.NewReader(data)
	} else if data, err = os.ReadFile(stem + ".jsn.gz"); err != nil {
		t.Fatal(err)
	} else if answers, err = gzip.NewReader(bytes.NewReader(data)); err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(answers)
	decoder.UseNumber()
	return func(b *rows.Batch) error {
		for row := range b.Len {
			var want any
			if err := decoder.Decode(&want); err != nil {
				return err
			}
			for i, v := range b.Columns {
				value := member(want, b.Names[i])
				// That answer shows this column at only six places.
				cut := b.Names[i] == "decimal1" && strings.HasPrefix(string(v.AppendPrimitive(nil, row)), fmt.Sprint(value))
				if !cut && !same(v, row, value) {
					got, _ := v.AppendJSON(nil, row)
					return fmt.Errorf("%s: got %s, want %v", b.Place(row, i), got, value)
				}
			}
		}
		return nil
	}
}

// member returns the value itself where the answer has no such level.
func member(value any, name string) any {
	object, _ := value.(map[string]any)
	for key, member := range object {
		if strings.EqualFold(key, name) {
			return member
		}
	}
	return value
}

// same compares a value with the way that ORC's tools or pyarrow print it.
func same(v *rows.Vector, row int, want any) bool {
	if v.Nulls[row] || want == nil {
		return v.Nulls[row] == (want == nil)
	}
	items, _ := want.([]any)
	switch v.Type.Kind {
	case catalog.Struct:
		for i, field := range v.Type.Fields {
			if !same(v.Children[i], row, member(want, field.Name)) {
				return false
			}
		}
		return true
	case catalog.Union:
		return fmt.Sprint(member(want, "tag")) == fmt.Sprint(v.Ints[row]) && same(v.Children[v.Ints[row]], row, member(want, "value"))
	case catalog.Array, catalog.Map:
		equal := len(items) == v.Offsets[row+1]-v.Offsets[row]
		for i := 0; equal && i < len(items); i++ {
			at := v.Offsets[row] + i
			if pair, isPair := items[i].([]any); v.Type.Kind == catalog.Array {
				equal = same(v.Children[0], at, items[i])
			} else if isPair {
				equal = same(v.Children[0], at, pair[0]) && same(v.Children[1], at, pair[1])
			} else {
				equal = same(v.Children[0], at, member(items[i], "key")) && same(v.Children[1], at, member(items[i], "value"))
			}
		}
		return equal
	case catalog.Binary:
		return fmt.Sprintf("%d", v.Bytes[row]) == fmt.Sprint(items)
	default:
		return samePrimitive(v, row, fmt.Sprint(want))
	}
}

func samePrimitive(v *rows.Vector, row int, want string) bool {
	got := string(v.AppendPrimitive(nil, row))
	switch {
	case v.Layout == rows.Floats:
		f, err := strconv.ParseFloat(want, 64)
		// ORC's tools print seven digits of a float.
		return err == nil && (f == v.Floats[row] || v.Type.Kind == catalog.Float && fmt.Sprintf("%.7g", f) == fmt.Sprintf("%.7g", v.Floats[row]))
	case v.Layout == rows.Decimals:
		a, _ := new(big.Rat).SetString(got)
		b, ok := new(big.Rat).SetString(want)
		return ok && a.Cmp(b) == 0
	case v.Layout == rows.Times:
		return got == strings.TrimSuffix(strings.TrimRight(want, "0Z"), ".")
	case v.Type.Kind == catalog.Char:
		return got == strings.TrimRight(want, " ")
	}
	return got == want
}

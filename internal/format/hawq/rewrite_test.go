package hawq

import (
	"bytes"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/format/hawq/hawqtest"
	"skep/internal/format/input"
	"skep/internal/format/parquet"
	"skep/internal/rows"
	"skep/internal/shared"
)

// rewritten returns the types and the rows of a file's new form.
func rewritten(file []byte, columns ...string) ([]string, error) {
	return rewrittenIn(time.UTC, file, columns...)
}

func rewrittenIn(zone *time.Location, file []byte, columns ...string) (lines []string, err error) {
	var table []catalog.Column
	for _, column := range columns {
		name, kind, _ := strings.Cut(column, " ")
		table = append(table, catalog.Column{Name: name, Type: kind})
	}
	var out bytes.Buffer
	if err := Rewrite(&out, bytes.NewReader(file), int64(len(file)), table, zone); err != nil {
		return nil, err
	}
	in := input.Bytes{ReaderAt: bytes.NewReader(out.Bytes()), Size: int64(out.Len())}
	f := parquet.Open(in, zone)
	lines = []string{catalog.Type{Kind: catalog.Struct, Fields: f.Fields()}.String()}
	var all []int
	for i := range f.Fields() {
		all = append(all, i)
	}
	for section := range f.Sections() {
		batch := rows.NewBatch(f.Fields())
		for row := range f.Read(in, section, all, new(input.Memory))(batch.Columns) {
			cells := make([]string, len(all))
			for i, v := range batch.Columns {
				if !v.Nulls[row] {
					cells[i] = string(v.AppendPrimitive(nil, row))
				}
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	return lines, nil
}

func sample(t testing.TB, path string) []byte {
	return read(t, shared.Path(t, "hawq", "extract-1.2/test-data/hawq-data", path))
}

// The values are those in the answer file of HAWQ's own test.
func TestRewriteOfHAWQsTableOfAllTypes(t *testing.T) {
	file := sample(t, "gpseg0/16385/24576/40966.1")
	for column, want := range map[string]string{
		"c0 boolean": ",true", "c4 smallint": ",-128,-32768,0,128,32767", "c7 decimal(5,4)": ",0.0001,6.5400",
		"c8 string": ",123456789a,aaaa      ,bbccddeeff",
		"c6 bigint": ",-128,-2147483648,-32768,-9223372036854775808,0,128,2147483647,32767,9223372036854775807",
	} {
		lines, err := rewritten(file, column)
		if err != nil {
			t.Fatal(err)
		}
		values := map[string]bool{}
		for _, line := range lines[1:] {
			values[line] = true
		}
		if got := strings.Join(slices.Sorted(maps.Keys(values)), ","); got != want || len(lines) != 61 || lines[0] != "struct<"+strings.Replace(column, " ", ":", 1)+">" {
			t.Errorf("%s: got %s, %d rows of %s", column, got, len(lines)-1, lines[0])
		}
	}
	// It has dates of 4713 BC.
	if _, err := Survey(bytes.NewReader(file), int64(len(file)), time.UTC); err == nil || !strings.Contains(err.Error(), `column "c11": a date is infinite, before 1582`) {
		t.Errorf("got %v", err)
	}
	if lines, err := rewritten(sample(t, "gpseg1/16385/179545/180001.1"), "c0 date"); err != nil || !slices.Equal(lines[1:], []string{"2014-03-02", "4277-12-31"}) {
		t.Errorf("got %q, %v", lines, err)
	}
}

func TestRewriteKeepsValuesAndTheTablesOrder(t *testing.T) {
	file := hawqtest.File(t, "a date, b timestamp, c numeric", "1999-12-31|1999-12-31 23:59:59.999999|-12345.60", "||", "1582-10-15|2000-01-01 00:00:00|0.00")
	got, err := rewritten(file, "c decimal(38,2)", "new int", "a date", "b timestamp")
	want := []string{"struct<c:decimal(38,2),a:date,b:timestamp>", "-12345.60|1999-12-31|1999-12-31 23:59:59.999999", "||", "0.00|1582-10-15|2000-01-01 00:00:00"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if digits, err := Survey(bytes.NewReader(file), int64(len(file)), time.UTC); err != nil || digits["c"] != (Digits{5, 1, 2}) {
		t.Errorf("got %v, %v", digits, err)
	}
	for value, want := range map[string]string{"1.005": "does not fit decimal(4,2)", "100": "does not fit decimal(4,2)", "NaN": "is NaN"} {
		if _, err := rewritten(hawqtest.File(t, "c numeric", value), "c decimal(4,2)"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestTimestampsKeepTheirClockOrAreRefused(t *testing.T) {
	zone := clock.Zone("Europe/Berlin")
	for _, value := range []string{"2020-07-01 00:30:00.000001", "2020-10-25 02:30:00", "1969-12-31 23:59:59.5", "1900-01-01 00:00:00", "9999-12-31 23:59:59"} {
		if got, err := rewrittenIn(zone, hawqtest.File(t, "a timestamp", value), "a timestamp"); err != nil || got[1] != value {
			t.Errorf("%s: got %q, %v", value, got, err)
		}
	}
	for _, value := range []string{"2020-03-29 02:30:00", "1800-01-01 00:00:00"} {
		file := hawqtest.File(t, "a timestamp", value)
		if _, err := Survey(bytes.NewReader(file), int64(len(file)), zone); err == nil || !strings.Contains(err.Error(), value+" as another time in Europe/Berlin") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestNumericsKeepEveryDigit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[1-9][0-9]{0,19}\.[0-9]{1,18}|0\.[0-9]{1,38}`).Draw(t, "number")
		packed := hawqtest.Numeric(text)
		if rapid.Bool().Draw(t, "short header") {
			packed = append([]byte{byte(0x80 + len(packed) - 3)}, packed[4:]...)
		}
		n, err := readNumeric(packed)
		if err != nil {
			t.Fatal(err)
		}
		d, err := n.unscaled(rows.MaxPrecision, n.shown)
		if got := string(d.AppendText(nil, n.shown)); err != nil || got != text {
			t.Fatalf("got %s, %v", got, err)
		}
	})
}

func TestDamagedLengthsAllocateLittle(t *testing.T) {
	file := hawqtest.File(t, "a date, c numeric, d text", "2020-01-01|1.5|x", "||")
	for at := range file {
		// As a varint and as four bytes, this is a length of a gigabyte or more.
		damaged := slices.Clone(file)
		copy(damaged[at:], "\xfe\xff\xff\xff\x07")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, surveyed := Survey(bytes.NewReader(damaged), int64(len(damaged)), time.UTC)
		_, err := rewritten(damaged, "a date", "c decimal(9,2)", "d string")
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 32<<20 {
			t.Errorf("byte %d: allocated %d bytes (%v, %v)", at, used, surveyed, err)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add(hawqtest.File(f, "a date, b timestamp, c numeric", "2020-01-01|2020-01-01 00:00:01|1.5", "||"))
	f.Fuzz(func(t *testing.T, file []byte) {
		digits, err := Survey(bytes.NewReader(file), int64(len(file)), time.UTC)
		if err != nil {
			return
		}
		lines, err := rewritten(file, "a date", "b timestamp", "c decimal(9,2)")
		if tooLong := digits["c"].Whole > 7 || digits["c"].Fraction > 2; tooLong && err == nil {
			t.Errorf("%+v were rounded to %q", digits, lines)
		}
	})
}

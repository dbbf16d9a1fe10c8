package format_test

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/shared"
)

// sample is a line of a SOURCES.md in the shared data.
type sample struct {
	format, name string
	data         []byte
	rows         int64
	columns      []catalog.Column
}

func samples(t testing.TB, name string) (list []sample) {
	for line := range strings.Lines(string(sharedFile(t, name, "SOURCES.md"))) {
		cells := strings.Split(line, " | ")
		if len(cells) < 6 || !strings.HasPrefix(cells[4], "`") {
			continue
		}
		s := sample{format: name, name: cells[0][2:], columns: columns(strings.Replace(strings.Trim(cells[4], "`"), "(root)", "_col0", 1))}
		s.data = sharedFile(t, name, s.name)
		s.rows, _ = strconv.ParseInt(cells[3], 10, 64)
		list = append(list, s)
	}
	if len(list) < 20 {
		t.Fatalf("found only %d %s samples", len(list), name)
	}
	return list
}

func sharedFile(t testing.TB, path ...string) []byte {
	data, err := os.ReadFile(shared.Path(t, path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func columns(list string) (columns []catalog.Column) {
	for column := range strings.SplitSeq(list, ", ") {
		name, typ, _ := strings.Cut(column, " ")
		columns = append(columns, catalog.Column{Name: name, Type: typ})
	}
	return columns
}

func TestDescribe(t *testing.T) {
	// Where the file's own type is not the one that its table declares.
	own := map[string]string{"decimal.orc": "decimal(38,18)", "concatenated_gzip_members.parquet": "decimal(20,0)"}
	for _, s := range append(samples(t, "orc"), samples(t, "parquet")...) {
		r := bytes.NewReader(s.data)
		if name, err := format.Detect(r, r.Size()); name != s.format {
			t.Errorf("%s: detected %q, %v", s.name, name, err)
		}
		got, err := format.Describe(s.format, r, r.Size())
		if err != nil || got.Rows != s.rows || len(got.Columns) != len(s.columns) {
			t.Errorf("%s: got %v, %v", s.name, got, err)
			continue
		}
		for i, want := range s.columns {
			column := got.Columns[i]
			unmarked := s.format == "parquet" && want.Type == "string" && column.Type == "binary"
			if !strings.EqualFold(column.Name, want.Name) || !catalog.SameType(column.Type, want.Type) && column.Type != own[s.name] && !unmarked {
				t.Errorf("%s: got %v, want %v", s.name, column, want)
			}
		}
	}
}

// Package format reads the files of Hive tables, and gives the values that Hive gets from them.
package format

import (
	"fmt"
	"io"
	"strings"
	"time"

	"skep/internal/catalog"
	"skep/internal/format/avro"
	"skep/internal/format/input"
	"skep/internal/format/orc"
	"skep/internal/format/parquet"
)

// UnknownRows is the row count where a file states none.
const UnknownRows = input.UnknownRows

// selfDescribing are the formats whose files hold their own schema.
var selfDescribing = map[string]struct {
	magic string
	open  func(input.Bytes, *time.Location) input.File
}{
	"orc":     {orc.Magic, func(in input.Bytes, zone *time.Location) input.File { return orc.Open(in, zone) }},
	"parquet": {parquet.Magic, func(in input.Bytes, zone *time.Location) input.File { return parquet.Open(in, zone) }},
	"avro":    {avro.Magic, func(in input.Bytes, zone *time.Location) input.File { return avro.Open(in, zone) }},
}

// Detect tells from a file's first bytes whether it is "orc", "parquet", "avro" or none of them: "".
func Detect(r io.ReaderAt, size int64) (name string, err error) {
	defer input.Catch(&err)
	start := input.Bytes{ReaderAt: r, Size: size}.At(0, min(size, 4))
	for name, format := range selfDescribing {
		if strings.HasPrefix(string(start), format.magic) {
			return name, nil
		}
	}
	return "", nil
}

// Description is what a file says of itself.
type Description struct {
	// Columns keep the file's letter case. A file of no bytes has none.
	Columns []catalog.Column
	// Rows is UnknownRows for Avro.
	Rows int64
	// Metadata is what the writer of a Parquet or Avro file noted in it.
	Metadata map[string]string
}

// Describe reads the footer or header of an "orc", "parquet" or "avro" file.
func Describe(name string, r io.ReaderAt, size int64) (d Description, err error) {
	defer input.Catch(&err)
	format, ok := selfDescribing[name]
	if !ok {
		return d, fmt.Errorf("files of format %q hold no schema", name)
	}
	if size == 0 {
		return d, nil
	}
	file := format.open(input.Bytes{ReaderAt: r, Size: size}, time.UTC)
	for _, field := range file.Fields() {
		d.Columns = append(d.Columns, catalog.Column{Name: field.Name, Type: field.Type.String()})
	}
	if noted, ok := file.(interface{ Metadata() map[string]string }); ok {
		d.Metadata = noted.Metadata()
	}
	for _, section := range file.Sections() {
		d.Rows = max(d.Rows+section.Rows, UnknownRows)
	}
	return d, nil
}

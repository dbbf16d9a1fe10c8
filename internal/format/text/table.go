// Package text reads the files of LazySimpleSerDe, OpenCSVSerde and the JSON serdes.
package text

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/format/codec"
	"skep/internal/format/input"
	"skep/internal/rows"
)

const rangeBytes = 32 << 20

// Table is how the files of a table or partition are laid out.
type Table struct {
	fields         []catalog.Field
	header, footer int
	charset        encoding.Encoding // nil for UTF-8
	newParser      func() parser
}

// parser appends a line's values to the targets, one for each field, that are not nil.
type parser func(line []byte, targets []*rows.Vector) error

// NewTable reads the serde's settings. The format is "text", "csv" or "json".
func NewTable(format string, fields []catalog.Field, settings map[string]string, cluster *time.Location) (t *Table, err error) {
	for _, key := range []string{"timestamp.formats", "textinputformat.record.delimiter", "hive.lazysimple.extended_boolean_literal"} {
		if value := settings[key]; value != "" && value != "false" {
			return nil, fmt.Errorf("only Hive applies the setting %s", key)
		}
	}
	t = &Table{fields: fields}
	if t.header, err = lineCount(settings, "skip.header.line.count"); err != nil {
		return nil, err
	}
	if t.footer, err = lineCount(settings, "skip.footer.line.count"); err != nil {
		return nil, err
	}
	if t.charset, err = charset(settings["serialization.encoding"]); err != nil {
		return nil, err
	}
	switch format {
	case "csv":
		t.newParser, err = newCSV(settings)
	case "json":
		t.newParser = newJSON(fields, settings, cluster)
	default:
		t.newParser, err = newDelimited(fields, settings, cluster)
	}
	return t, err
}

func lineCount(settings map[string]string, key string) (int, error) {
	n, err := strconv.ParseInt(cmp.Or(settings[key], "0"), 10, 32)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("the setting %s is %q, which is no number of lines", key, settings[key])
	}
	return int(n), nil
}

// javaCharsets turns Java's older names into the registered ones.
var javaCharsets = strings.NewReplacer("ISO8859_", "ISO-8859-", "ISO8859-", "ISO-8859-", "ISO_8859_", "ISO-8859-", "CP125", "WINDOWS-125", "UTF8", "UTF-8", "SJIS", "SHIFT_JIS")

func charset(name string) (encoding.Encoding, error) {
	found, err := ianaindex.IANA.Encoding(javaCharsets.Replace(strings.ToUpper(cmp.Or(name, "UTF-8"))))
	if err != nil || found == nil {
		return nil, fmt.Errorf("skep does not know the encoding %q", name)
	}
	if found == unicode.UTF8 {
		found = nil
	}
	return found, nil
}

// File is one file of a table.
type File struct {
	*Table
	codec    codec.Stream
	sections []input.Section
}

// Open reads nothing. The name tells the compression.
func (t *Table) Open(name string, size int64) *File { return t.open(name, size, rangeBytes) }

func (t *Table) open(name string, size, each int64) *File {
	f := &File{Table: t, codec: codec.BySuffix(name)}
	// One line of header always starts in the first range; more may not.
	if f.codec != nil || t.header > 1 || t.footer > 0 {
		each = size
	}
	f.sections = input.Ranges(size, each)
	return f
}

// Fields implements input.File.
func (f *File) Fields() []catalog.Field { return f.fields }

// Sections implements input.File. A range owns the lines that start in it.
func (f *File) Sections() []input.Section { return f.sections }

// Read implements input.File.
func (f *File) Read(in input.Bytes, section int, columns []int, memory *input.Memory) input.Cursor {
	where := f.sections[section]
	l := &lines{buffer: memory.Buffer(), footer: f.footer, end: where.Start + where.Bytes}
	skip := f.header
	if where.Start > 0 {
		// The line that holds the byte before the range belongs to an earlier one.
		l.position, skip = where.Start-1, 1
	}
	l.start(in, f.codec, memory)
	if f.codec != nil {
		l.end = math.MaxInt64
	}
	for skip > 0 {
		skip -= cmp.Or(len(l.next(min(skip, rows.BatchRows))), skip)
	}
	parse, targets := f.newParser(), make([]*rows.Vector, len(f.fields))
	var done int
	return func(vectors []*rows.Vector) int {
		for i, index := range columns {
			targets[index] = vectors[i]
		}
		n := 0
		for n == 0 {
			batch := l.next(rows.BatchRows)
			if len(batch) == 0 {
				break
			}
			for _, line := range batch {
				switch err := f.parseLine(parse, line, targets); {
				case err == nil:
					n++
				case errors.Is(err, errBlank):
				case where.Start == 0:
					input.Fail("row %d: %w", done+n+1, err)
				default:
					input.Fail("row %d after byte %d: %w", done+n+1, where.Start, err)
				}
			}
		}
		done += n
		return n
	}
}

func (f *File) parseLine(parse parser, line []byte, targets []*rows.Vector) (err error) {
	if f.charset != nil {
		if line, err = f.charset.NewDecoder().Bytes(line); err != nil {
			return err
		}
	}
	return parse(line, targets)
}

// primitives reads values that all text formats spell alike.
type primitives struct {
	cluster *time.Location
	base64  bool
}

func (p primitives) append(v *rows.Vector, text []byte) {
	if v.Layout == rows.Bytes && p.base64 && v.Type.Kind == catalog.Binary {
		if decoded, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("=")), []byte("="))); err == nil {
			text = decoded
		}
	}
	if v.Layout == rows.Times && bytes.IndexByte(text, ':') < 0 {
		v.AppendNull() // unlike a cast, the serde takes no bare date
		return
	}
	clock.AppendParsed(v, text, p.cluster)
}

// Package orc reads ORC files of versions 0.11 and 0.12.
package orc

import (
	"cmp"
	"time"

	"skep/internal/catalog"
	"skep/internal/format/codec"
	"skep/internal/format/input"
)

// Magic starts every ORC file.
const Magic = "ORC"

// A chunk's header has 23 bits for its length.
const maxChunk = 1 << 23

var codecs = []codec.Block{nil, codec.Deflate, codec.Snappy, codec.LZO, codec.LZ4, codec.Zstd, codec.Brotli}

// File is the footer of an ORC file.
type File struct {
	codec     codec.Block // nil without compression
	chunkSize int
	root      *node
	rows      int64
	stripes   []message
	sections  []input.Section
	totals    []message // statistics by column id

	cluster *time.Location
	byJava  bool
	version int64 // of the writer
	hybrid  bool

	// The stripes' statistics are read when first needed.
	metadataStart, metadataLength int64
	metadata                      []message
}

// node is a column. Ids count the type tree in pre-order.
type node struct {
	id       int
	typ      catalog.Type
	children []*node
}

// Open reads the footer. Timestamps of stripes that name no zone are in cluster.
func Open(in input.Bytes, cluster *time.Location) *File {
	tail := input.ReadTail(in)
	scriptLength := int64(tail.Before(0, 1)[0])
	// The first writers put the magic only at the start.
	if string(tail.Before(1, 3)) != Magic && string(in.At(0, 3)) != Magic {
		input.Fail("this is not an ORC file")
	}
	script := message(tail.Before(1, scriptLength))
	if version := script.numbers(4); len(version) > 0 && version[0] > 0 {
		input.Fail("the file has ORC version %v, and skep reads 0.11 and 0.12", version)
	}
	f := &File{cluster: cluster, version: script.count(6), metadataLength: script.count(5)}
	if kind := script.count(2); kind >= int64(len(codecs)) {
		input.Fail("the file uses the unknown compression %d", kind)
	} else if f.codec = codecs[kind]; f.codec != nil {
		f.chunkSize = int(min(cmp.Or(script.count(3), 256<<10), maxChunk))
	}
	footerLength := script.count(1)
	f.metadataStart = in.Size - 1 - scriptLength - footerLength - f.metadataLength
	footer := f.inflate(tail.Before(1+scriptLength, footerLength))
	if _, encrypted := footer.find(10); encrypted {
		input.Fail("the file has encrypted columns: export a view of the table, which Hive reads")
	}
	const javaWriter, julianGregorian = 0, 1
	calendar := footer.count(11)
	f.byJava = footer.count(9) == javaWriter
	f.hybrid = calendar == julianGregorian || calendar == 0 && f.byJava
	f.root = (&typeList{types: footer.list(4)}).next(1)
	f.stripes, f.totals = footer.list(3), footer.list(7)

	for _, stripe := range f.stripes {
		section := input.Section{Start: stripe.count(1), Bytes: stripe.count(2) + stripe.count(3), Rows: stripe.count(5)}
		in.Check(section.Start, section.Bytes+stripe.count(4))
		f.sections, f.rows = append(f.sections, section), f.rows+section.Rows
	}
	if f.rows != footer.count(6) {
		input.Damaged("its footer counts %d rows and its stripes %d", footer.count(6), f.rows)
	}
	return f
}

// Fields implements input.File. A file whose root is no struct has one column.
func (f *File) Fields() []catalog.Field {
	if f.root.typ.Kind != catalog.Struct {
		return []catalog.Field{{Name: "_col0", Type: f.root.typ}}
	}
	return f.root.typ.Fields
}

func (f *File) column(index int) *node {
	if f.root.typ.Kind != catalog.Struct {
		return f.root
	}
	return f.root.children[index]
}

// Sections implements input.File with the stripes.
func (f *File) Sections() []input.Section { return f.sections }

func (f *File) inflate(data []byte) message {
	if f.codec == nil {
		return data
	}
	var all []byte
	for s := (stream{file: f, raw: input.Over(data), buffer: new([]byte)}); s.raw.Left() > 0; {
		s.fill()
		all = append(all, s.data...)
		input.Limited(int64(len(all)))
	}
	return all
}

var kinds = []catalog.TypeKind{
	catalog.Boolean, catalog.TinyInt, catalog.SmallInt, catalog.Int, catalog.BigInt, catalog.Float, catalog.Double,
	catalog.String, catalog.Binary, catalog.Timestamp, catalog.Array, catalog.Map, catalog.Struct, catalog.Union,
	catalog.Decimal, catalog.Date, catalog.Varchar, catalog.Char, catalog.TimestampLocalTZ,
}

type typeList struct {
	types []message
	taken int
}

func (l *typeList) next(depth int) *node {
	if l.taken == len(l.types) || depth > catalog.MaxTypeDepth {
		input.Damaged("its types end too early, or nest deeper than %d levels", catalog.MaxTypeDepth)
	}
	n, m := &node{id: l.taken}, l.types[l.taken]
	l.taken++
	if m.count(1) >= int64(len(kinds)) {
		input.Fail("the file has a column of the unknown type %d", m.count(1))
	}
	t := catalog.Type{Kind: kinds[m.count(1)]}
	names, ids := m.list(3), m.numbers(2)
	valid := len(ids) == 0
	switch t.Kind {
	case catalog.Decimal:
		t.Precision, t.Scale = int(m.count(5)), int(m.count(6))
		if t.Precision == 0 { // before Hive 0.13
			t.Precision, t.Scale = 38, 18
		}
		valid = valid && t.Precision <= 38 && t.Scale <= t.Precision
	case catalog.Char, catalog.Varchar:
		if t.Length = int(m.count(4)); t.Length == 0 || t.Length > 65535 {
			t = catalog.Type{Kind: catalog.String}
		}
	case catalog.Array:
		valid = len(ids) == 1
	case catalog.Map:
		valid = len(ids) == 2
	case catalog.Struct:
		valid = len(ids) == len(names)
	case catalog.Union:
		valid = len(ids) > 0
	default:
	}
	if !valid {
		input.Damaged("its column %d is no valid %s", n.id, t.Kind)
	}
	for i, id := range ids {
		if id != uint64(l.taken) {
			input.Damaged("its types are out of order")
		}
		child := l.next(depth + 1)
		n.children, t.Fields = append(n.children, child), append(t.Fields, catalog.Field{Type: child.typ})
		if t.Kind == catalog.Struct {
			t.Fields[i].Name = string(names[i])
		}
	}
	n.typ = t
	return n
}

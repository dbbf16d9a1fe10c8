package hawq

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"skep/internal/catalog"
	"skep/internal/format/input"
	"skep/internal/format/parquet"
	"skep/internal/rows"
)

// source is one of HAWQ's own Parquet files.
type source struct {
	bytes   input.Bytes
	file    *parquet.File
	columns []catalog.Column
}

func open(r io.ReaderAt, size int64) source {
	s := source{bytes: input.Bytes{ReaderAt: r, Size: size}}
	s.file = parquet.Open(s.bytes, time.UTC)
	s.columns = FileColumns(s.file.Metadata()[SchemaKey])
	if !slices.EqualFunc(s.columns, s.file.Fields(), func(c catalog.Column, f catalog.Field) bool {
		t, known := columnTypes[c.Type]
		return !known || t.stored == f.Type.Kind
	}) {
		input.Damaged("its columns differ from those in %s", SchemaKey)
	}
	return s
}

// each hands the raw values of some columns to visit, a batch at a time, and ends each row group with done.
func (s source) each(columns []int, visit func(column int, values *rows.Vector) error, done func()) {
	vectors, memory := make([]*rows.Vector, len(columns)), new(input.Memory)
	for i, column := range columns {
		vectors[i] = rows.NewVector(s.file.Fields()[column].Type)
	}
	for section := range s.file.Sections() {
		for next := s.file.Read(s.bytes, section, columns, memory); next(vectors) > 0; {
			for i, column := range columns {
				if err := visit(column, vectors[i]); err != nil {
					input.Fail("column %q: %w: in HAWQ, change those values or cast the column to text, and extract again", s.columns[column].Name, err)
				}
				vectors[i].Reset()
			}
		}
		done()
	}
}

// Survey checks that every date, timestamp and numeric in the first size bytes
// of a file can be converted, and returns the digits of each numeric column that has values.
func Survey(r io.ReaderAt, size int64, zone *time.Location) (digits map[string]Digits, err error) {
	defer input.Catch(&err)
	s, digits := open(r, size), map[string]Digits{}
	var private []int
	timelines := map[int]*timeline{}
	for i, column := range s.columns {
		if columnTypes[column.Type].private {
			private, timelines[i] = append(private, i), newTimeline(column, zone)
		}
	}
	if private == nil {
		return digits, nil
	}
	s.each(private, func(i int, v *rows.Vector) (err error) {
		name, kind := s.columns[i].Name, columnTypes[s.columns[i].Type].hive
		for row := 0; row < v.Len() && err == nil; row++ {
			switch {
			case v.Nulls[row]:
			case kind == catalog.Date:
				_, err = unixDay(v.Ints[row])
			case kind == catalog.Timestamp:
				_, _, err = timelines[i].instant(v.Ints[row])
			default:
				var n numeric
				if n, err = readNumeric(v.Bytes[row]); err == nil {
					digits[name] = digits[name].Max(n.digits())
				}
			}
		}
		return err
	}, func() {})
	return digits, nil
}

// Rewrite writes the rows in the first size bytes of a file as standard Parquet,
// with those of the table's columns that the file has. Servers in zone show its timestamps as HAWQ did.
func Rewrite(w io.Writer, r io.ReaderAt, size int64, table []catalog.Column, zone *time.Location) (err error) {
	defer input.Catch(&err)
	s := open(r, size)
	var wanted []int
	schema, encoders, places := orderedGroup{Group: library.Group{}}, map[int]encoder{}, map[int]int{}
	for _, column := range table {
		at := catalog.ColumnIndex(s.columns, column.Name)
		if at < 0 {
			continue
		}
		t, err := catalog.ParseType(column.Type)
		if err != nil {
			return err
		}
		var node library.Node
		if node, encoders[at] = newEncoder(s.columns[at], t, zone); node == nil {
			return fmt.Errorf("column %q cannot be converted from %s to %s", column.Name, s.columns[at].Type, column.Type)
		}
		if node.Type().Kind() != library.FixedLenByteArray {
			node = library.Leaf(withoutLength{node.Type()})
		}
		places[at], wanted = len(wanted), append(wanted, at)
		schema.Group[column.Name], schema.order = library.Optional(node), append(schema.order, column.Name)
	}
	// Hive 2 reads only the first version of pages, and Spark only these encodings.
	writer := library.NewGenericWriter[any](w, library.NewSchema("hive_schema", schema), library.DataPageVersion(1),
		library.Compression(&library.Snappy), library.DefaultEncoding(&library.Plain),
		// Spark takes INT96 for instants. Hive does so only from a writer whose name starts like this.
		library.CreatedBy("parquet-mr-compatible-skep", "1", "hawq"), library.KeyValueMetadata("writer.time.zone", zone.String()))
	var values []library.Value
	s.each(wanted, func(column int, v *rows.Vector) error {
		values = values[:0]
		for row, null := range v.Nulls {
			if null {
				values = append(values, library.NullValue().Level(0, 0, places[column]))
				continue
			}
			value, err := encoders[column](v, row)
			if err != nil {
				return err
			}
			values = append(values, value.Level(0, 1, places[column]))
		}
		if _, err := writer.ColumnWriters()[places[column]].WriteRowValues(values); err != nil {
			input.Fail("%w", err)
		}
		return nil
	}, func() {
		if err := writer.Flush(); err != nil {
			input.Fail("%w", err)
		}
	})
	return writer.Close()
}

// withoutLength keeps the library from stating a number's width in the footer, as
// HAWQ does too. Hive takes such a column for one that the file lacks, and fails.
type withoutLength struct{ library.Type }

func (withoutLength) Length() int { return 0 }

// orderedGroup keeps the table's order of columns, where the library would sort them.
type orderedGroup struct {
	library.Group
	order []string
}

func (g orderedGroup) Fields() []library.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b library.Field) int { return slices.Index(g.order, a.Name()) - slices.Index(g.order, b.Name()) })
	return fields
}

type encoder func(v *rows.Vector, row int) (library.Value, error)

// newEncoder writes values of a column as Hive does. Only a decimal takes its type from the table.
func newEncoder(column catalog.Column, table catalog.Type, zone *time.Location) (library.Node, encoder) {
	plain := func(node library.Node, value func(*rows.Vector, int) library.Value) (library.Node, encoder) {
		return node, func(v *rows.Vector, row int) (library.Value, error) { return value(v, row), nil }
	}
	bytes := func(v *rows.Vector, row int) library.Value { return library.ByteArrayValue(v.Bytes[row]) }
	switch kind := columnTypes[column.Type].hive; kind {
	case catalog.Boolean:
		return plain(library.Leaf(library.BooleanType), func(v *rows.Vector, row int) library.Value { return library.BooleanValue(v.Ints[row] != 0) })
	case catalog.SmallInt, catalog.Int:
		bits := map[catalog.TypeKind]int{catalog.SmallInt: 16, catalog.Int: 32}[kind]
		return plain(library.Int(bits), func(v *rows.Vector, row int) library.Value { return library.Int32Value(int32(v.Ints[row])) })
	case catalog.BigInt:
		return plain(library.Int(64), func(v *rows.Vector, row int) library.Value { return library.Int64Value(v.Ints[row]) })
	case catalog.Float:
		return plain(library.Leaf(library.FloatType), func(v *rows.Vector, row int) library.Value { return library.FloatValue(float32(v.Floats[row])) })
	case catalog.Double:
		return plain(library.Leaf(library.DoubleType), func(v *rows.Vector, row int) library.Value { return library.DoubleValue(v.Floats[row]) })
	case catalog.String:
		return plain(library.String(), bytes)
	case catalog.Binary:
		return plain(library.Leaf(library.ByteArrayType), bytes)
	case catalog.Date:
		return library.Date(), func(v *rows.Vector, row int) (library.Value, error) {
			day, err := unixDay(v.Ints[row])
			return library.Int32Value(int32(day)), err
		}
	case catalog.Timestamp:
		return library.Leaf(library.Int96Type), newTimeline(column, zone).encode
	case catalog.Decimal:
		if table.Kind == catalog.Decimal {
			return decimalEncoder(table)
		}
	default:
	}
	return nil, nil
}

// encode writes INT96, the one form that Hive 2 reads.
func (t *timeline) encode(v *rows.Vector, row int) (library.Value, error) {
	const julianDayOf1970 = 2440588
	day, nanos, err := t.instant(v.Ints[row])
	return library.Int96Value(deprecated.Int96{uint32(nanos), uint32(nanos >> 32), uint32(day + julianDayOf1970)}), err
}

func decimalEncoder(t catalog.Type) (library.Node, encoder) {
	width := int(math.Ceil((float64(t.Precision)*math.Log2(10) + 1) / 8))
	return library.Decimal(t.Scale, t.Precision, library.FixedLenByteArrayType(width)), func(v *rows.Vector, row int) (library.Value, error) {
		n, err := readNumeric(v.Bytes[row])
		if err != nil {
			return library.Value{}, err
		}
		d, err := n.unscaled(t.Precision, t.Scale)
		var b [16]byte
		binary.BigEndian.PutUint64(b[:], uint64(d.Hi))
		binary.BigEndian.PutUint64(b[8:], d.Lo)
		return library.FixedLenByteArrayValue(v.Keep(b[16-width:])), err
	}
}

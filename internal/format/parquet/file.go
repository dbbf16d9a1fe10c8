// Package parquet reads Parquet files.
package parquet

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/format/input"
	"skep/internal/rows"
)

// Magic starts and ends every Parquet file.
const Magic = "PAR1"

// These are the parts of the footer that skep needs. The library's own types
// cannot tell a count of no NULLs from no count.
type (
	footer struct {
		Schema    []format.SchemaElement `thrift:"2,required"`
		RowGroups []rowGroup             `thrift:"4,required"`
		Metadata  []keyValue             `thrift:"5,optional"`
		CreatedBy string                 `thrift:"6,optional"`
	}
	keyValue struct {
		Key   string `thrift:"1,required"`
		Value string `thrift:"2,optional"`
	}
	rowGroup struct {
		Chunks []chunk `thrift:"1,required"`
		Rows   int64   `thrift:"3,required"`
	}
	chunk struct {
		Path       string        `thrift:"1,optional"`
		Metadata   chunkMetadata `thrift:"3,optional"`
		Encryption *struct{}     `thrift:"8,optional"`
	}
	chunkMetadata struct {
		Codec           format.CompressionCodec `thrift:"4,required"`
		Values          int64                   `thrift:"5,required"`
		Size            int64                   `thrift:"6,required"`
		StoredSize      int64                   `thrift:"7,required"`
		DataStart       int64                   `thrift:"9,required"`
		DictionaryStart int64                   `thrift:"11,optional"`
		Statistics      statistics              `thrift:"12,optional"`
	}
	statistics struct {
		SignedMax []byte             `thrift:"1,optional"`
		Nulls     thrift.Null[int64] `thrift:"3,optional"`
		Max       []byte             `thrift:"5,optional"`
	}
)

// File is the footer of a Parquet file.
type File struct {
	root     *node
	groups   []rowGroup
	sections []input.Section
	writer   clock.Writer
	int96    clock.Rules
	metadata map[string]string
}

// Open reads the footer. Instants are shown in cluster unless the file names a zone.
func Open(in input.Bytes, cluster *time.Location) *File {
	tail := input.ReadTail(in)
	end := tail.Before(0, min(8, in.Size))
	if strings.HasSuffix(string(end), "PARE") {
		input.Fail("the file is encrypted: export a view of the table, which Hive reads")
	} else if len(end) < 8 || string(end[4:]) != Magic {
		input.Fail("this is not a Parquet file, or its end is missing")
	}
	var footer footer
	if _, err := decode(tail.Before(8, int64(binary.LittleEndian.Uint32(end))), &footer); err != nil {
		input.Damaged("its footer cannot be decoded: %w", err)
	}
	schema := schema{elements: footer.Schema}
	f := &File{root: schema.root(), groups: footer.RowGroups}
	for _, group := range f.groups {
		if len(group.Chunks) != schema.leaves || group.Rows < 0 {
			input.Damaged("a row group has %d rows and %d of %d columns", group.Rows, len(group.Chunks), schema.leaves)
		}
		section := input.Section{Rows: group.Rows}
		for _, chunk := range group.Chunks {
			section.Bytes += chunk.Metadata.StoredSize
		}
		f.sections = append(f.sections, section)
	}
	f.metadata = map[string]string{}
	for _, pair := range footer.Metadata {
		f.metadata[pair.Key] = pair.Value
	}
	f.learnClock(&footer, cluster)
	return f
}

func decode(data []byte, into any) (size int, err error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err = thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

func (f *File) learnClock(footer *footer, cluster *time.Location) {
	if !strings.HasPrefix(footer.CreatedBy, "parquet-mr") {
		// Impala and Arrow count proleptically, and keep wall clocks in INT96.
		f.writer.Times.Zone = cluster
		return
	}
	metadata := f.metadata
	f.writer = clock.FromMetadata(metadata, cluster)
	f.int96 = f.writer.Times
	// Hive's INT96 is a true Julian day, whichever calendar its dates use.
	f.int96.Hybrid = true
	if f.writer.IsSpark3 {
		_, legacy := metadata["org.apache.spark.legacyINT96"]
		// Spark 3.0 had no such mark yet, and always wrote INT96 the old way.
		legacy = legacy || strings.HasPrefix(metadata["org.apache.spark.version"], "3.0.")
		f.int96.Hybrid, f.int96.OldJava = legacy, legacy
	} else if metadata["writer.time.zone"] != "" {
		f.writer.Times.Hybrid = false
	}
}

// Fields implements input.File.
func (f *File) Fields() []catalog.Field { return f.root.typ.Fields }

// Metadata returns the footer's keys and values.
func (f *File) Metadata() map[string]string { return f.metadata }

// Sections implements input.File with the row groups.
func (f *File) Sections() []input.Section { return f.sections }

// Ceiling implements input.Bounded.
func (f *File) Ceiling(_ input.Bytes, section, column int) *rows.Vector {
	n := f.root.children[column]
	if n.typ.IsNested() {
		return nil
	}
	statistics := f.groups[section].Chunks[n.chunk].Metadata.Statistics
	if n.defined > 0 && (!statistics.Nulls.Valid || statistics.Nulls.V != 0) {
		return nil
	}
	most, v := statistics.Max, rows.NewVector(n.typ)
	switch {
	case n.typ.Kind == catalog.String && len(most) > 0:
		v.AppendBytes(most)
		return v
	case n.physical != format.Int32 && n.physical != format.Int64, n.unsigned:
		// NaN is left out of statistics, and writers have ordered the other types wrongly.
		return nil
	case len(most) == 0:
		most = statistics.SignedMax
	}
	if len(most) != n.width {
		return nil
	}
	v.Resize(1)
	f.newDecoder(n, n.typ).plain(v, 0, 1, most)
	if v.Layout == rows.Times && n.instant && f.writer.Times.Zone != time.UTC {
		// An earlier instant may show a later wall clock.
		v.Ints[0] += rows.SecondsPerDay
	}
	if v.Layout == rows.Times || n.typ.Kind == catalog.Date {
		v.Ints[0] = max(v.Ints[0], 0) // keeps clear of old calendars
	}
	return v
}

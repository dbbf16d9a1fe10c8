package format_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hamba/avro/v2/ocf"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/rows"
)

func sharedTable(t *testing.T, name, file, list string) format.Source {
	return source(name, columns(list), nil, map[string][]byte{file: sharedFile(t, name, file)})
}

func expectFirst(t *testing.T, source format.Source, want ...string) {
	t.Helper()
	if got, err := tryRead(source); err != nil || len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
		t.Errorf("got %q, %v\nwant %q", got[:min(len(got), len(want))], err, want)
	}
}

func TestEvolution(t *testing.T) {
	// facebookincubator/velox#18020: names such as _col0 match by position.
	expectFirst(t, sharedTable(t, "orc", "orc_index_int_string.orc", "n bigint, s char(1), added date"), "1|1|NULL", "2|2|NULL")
	// apache/auron#1780: the file's names are not lower case.
	expectFirst(t, sharedTable(t, "orc", "nullable.orc", "nested_struct struct<new:int,a:string>, id double"), `{"new":null,"a":"1"}|1`)
	expectFirst(t, sharedTable(t, "parquet", "dec.parq", "value decimal(4,1)"), "234.8", "77.3", "55.7", "4.3", "6.0")
	expectFirst(t, sharedTable(t, "parquet", "dec.parq", "value decimal(3,1)"), "NULL", "77.3")
	expectError(t, sharedTable(t, "parquet", "dec.parq", "value array<int>"), "dec.parq: column value: the file holds decimal(5,2), which cannot be read as array<int>")
	byIndex := sharedTable(t, "parquet", "hadoop_lz4_compressed.parquet", "x string, y string")
	expectFirst(t, byIndex, "NULL|NULL")
	byIndex.Table.SetProperty("parquet.column.index.access", "true")
	expectFirst(t, byIndex, "1593604800|abc")
}

func TestMovedORCColumns(t *testing.T) {
	s := sharedTable(t, "orc", "timestamp_with_local_timezone.orc", "id int, action string, renamed string")
	expect(t, s, "1|view|NULL")
	s.Generation = 4
	expect(t, s, "1|Alex|view")
	s.Generation = 3
	expectError(t, s, "set the table property orc.force.positional.evolution")
	s.Table.SetProperty("orc.force.positional.evolution", "false")
	expect(t, s, "1|view|NULL")
}

func TestListing(t *testing.T) {
	// trinodb/trino#6485: UNION ALL leaves its rows in sub-directories.
	expect(t, source("text", columns("n int"), nil, map[string][]byte{
		"1/000000_0": []byte("1\n"), "2/000000_0": []byte("2\n"), "_SUCCESS": []byte("3\n"), ".staging/x": []byte("4\n"), "empty.gz": nil,
	}), "1", "2")
	expect(t, sharedTable(t, "orc", "zero.orc", "n int"))
}

func TestPartitions(t *testing.T) {
	s := source("text", columns("n bigint, added string"), nil, map[string][]byte{
		"text": []byte("n\n1\x01unknown to the partition\n"), "orc": sharedFile(t, "orc", "timestamp_with_local_timezone.orc"),
	})
	s.Table.PartitionKeys = columns("day date")
	// StarRocks/starrocks#59502: the table's header setting holds in its partitions.
	s.Table.SetProperty("skip.header.line.count", "1")
	old, orc := s.Parts[0], s.Parts[0]
	old.Storage.Columns, old.Files, old.Values = columns("n int"), old.Files[1:], []string{"2020-01-01"}
	orc.Storage.Format, _ = catalog.NamedFormat("orc")
	orc.Files, orc.Values = orc.Files[:1], []string{"2020-01-02"}
	null := old
	null.Values = []string{catalog.DefaultPartitionValue}
	s.Parts = []format.Part{old, null, orc}
	expect(t, s, "1|NULL|2020-01-01", "1|NULL|NULL", "NULL|NULL|2020-01-02")
	s.Columns, s.From = []string{"day"}, &format.Bound{Column: "day", Value: "2020-01-02"}
	expect(t, s, "NULL", "2020-01-02")
}

// alibaba/DataX#527 read only a file's first split.
func TestBoundKeepsEveryWantedRow(t *testing.T) {
	s := sharedTable(t, "orc", "over1k_bloom.orc", "a tinyint, b smallint, c int, d bigint, e float, f double, g boolean, h string")
	all, _ := tryRead(s)
	for bound, want := range map[format.Bound]int{
		// One stripe has only -10000, and the other ends at 65791.
		{Column: "c", Value: "-10000"}: len(all), {Column: "c", Value: "65791"}: len(all) / 2, {Column: "c", Value: "65792"}: 0,
		{Column: "e", Value: "1e9"}: len(all),
	} {
		s.From = &bound
		if got, err := tryRead(s); err != nil || len(got) != want || len(all) != 2098 {
			t.Errorf("from %v: %d rows, want %d: %v", bound, len(got), want, err)
		}
	}
}

func TestWhyNotPlain(t *testing.T) {
	property := func(key, value string) func(*format.Source) {
		return func(s *format.Source) { s.Table.SetProperty(key, value) }
	}
	file := func(name string) func(*format.Source) {
		return func(s *format.Source) { s.Parts[0].Files = []format.File{{Location: "/t/" + name, Size: 1}} }
	}
	for want, change := range map[string]func(*format.Source){
		"it is a view":        func(s *format.Source) { s.Table.SetKind(catalog.View) },
		"it is transactional": func(s *format.Source) { s.Table.SetKind(catalog.InsertOnly) },
		"RCFileInputFormat":   func(s *format.Source) { s.Parts[0].Storage.Format, _ = catalog.NamedFormat("rcfile") },
		"Iceberg":             property("table_type", "ICEBERG"),
		"Delta":               property(catalog.SparkProviderProperty, "delta"),
		"CarbonData":          property(catalog.SparkProviderProperty, "carbondata"),
		"its source jdbc":     property(catalog.SparkProviderProperty, "jdbc"),
		"storage handler":     property(catalog.StorageHandlerProperty, "HBaseStorageHandler"),
		"timestamp.formats":   property("timestamp.formats", "millis"),
		"Hudi":                file(".hoodie/hoodie.properties"),
		// trinodb/trino#31302 and #8208 got the merging of such folders wrong.
		"delete_delta_0000003_0000003_0000": file("delete_delta_0000003_0000003_0000/bucket_00000_0"),
		"base_0000005_v0000012":             file("base_0000005_v0000012/bucket_00000"),
		"":                                  file("delta_force/base_1"),
	} {
		s := textTable("text", "n int", nil, "1")
		change(&s)
		_, err := format.NewScan(s)
		if got := format.WhyNotPlain(s.Table, s.Parts); !strings.Contains(got, want) || (got == "") != (want == "") || (err == nil) != (want == "") {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
	// alibaba/DataX#1995 exported the events of such a file as rows.
	events := sharedFile(t, "acid", "acid5k", "delta_0000012_0000012_0000", "bucket_00000")
	expectError(t, source("orc", columns("i int"), nil, map[string][]byte{"bucket_00000": events}), "events of a transactional table")
}

type countedFile struct {
	format.Handle
	reads *int
}

func (f countedFile) ReadAt(dst []byte, offset int64) (int, error) {
	*f.reads++
	return f.Handle.ReadAt(dst, offset)
}

func TestSmallFileIsReadOnce(t *testing.T) {
	s, reads := sharedTable(t, "orc", "TestOrcFile.testMemoryManagementV11.orc", "int1 int"), 0
	open := s.Open
	s.Open = func(ctx context.Context, location string) (format.Handle, error) {
		file, err := open(ctx, location)
		return countedFile{file, &reads}, err
	}
	if lines, err := tryRead(s); err != nil || len(lines) != 2500 || reads != 2 {
		t.Errorf("%d rows in %d reads, want the footer and the file: %v", len(lines), reads, err)
	}
}

func TestErrors(t *testing.T) {
	s, stop := textTable("text", "n int", nil, "1\n"), errors.New("stop")
	if err := eachBatch(s, func(*rows.Batch) error { return stop }); fmt.Sprint(err) != "stop" {
		t.Errorf("got %v", err)
	}
	s.Parts[0].Files[0].Size++
	expectError(t, s, "/t/data: the file has become shorter")
	s.Open = func(context.Context, string) (format.Handle, error) { return nil, stop }
	if _, err := tryRead(s); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
	expectError(t, textTable("orc", "n int", nil, "1,2,3\n"), "not an ORC file")
	expectError(t, textTable("parquet", "n int", nil, "1,2,3\n"), "not a Parquet file")
	expectError(t, textTable("avro", "n int", nil, "1,2,3\n"), "not an Avro file")
}

func avroFile(t testing.TB, codec ocf.CodecName, count int, text string) []byte {
	var file bytes.Buffer
	encoder, err := ocf.NewEncoder(`{"type":"record","name":"r","fields":[
		{"name":"N","type":"long"}, {"name":"text","type":"string"}, {"name":"tags","type":["null",{"type":"array","items":"int"}]},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
		{"name":"suit","type":{"type":"enum","name":"e","symbols":["A","B"]}}]}`, &file, ocf.WithCodec(codec))
	for n := 0; n < count && err == nil; n++ {
		err = encoder.Encode(map[string]any{
			"N": int64(n), "text": text, "tags": map[string]any{"array": []int{n}}, "at": time.UnixMicro(-1), "suit": "B",
		})
	}
	if err != nil || encoder.Close() != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestAvro(t *testing.T) {
	for _, codec := range []ocf.CodecName{ocf.Null, ocf.Deflate, ocf.Snappy, ocf.ZStandard} {
		s := source("avro", columns("suit string, n int, tags array<bigint>, at timestamp, added int"), nil, map[string][]byte{"a": avroFile(t, codec, 3000, "x")})
		s.Zone = time.FixedZone("", 3600)
		expect(t, s, series("B|%d|[%[1]d]|1970-01-01 00:59:59.999999|NULL", 0, 2999)...)
	}
	data := avroFile(t, ocf.Null, 3500, strings.Repeat("x", 10_000))
	expect(t, source("avro", columns("n int"), nil, map[string][]byte{"two ranges": data}), series("%d", 0, 3499)...)
	d, err := format.Describe("avro", bytes.NewReader(data), int64(len(data)))
	if want := columns("N bigint, text string, tags array<int>, at timestamp, suit string"); !slices.Equal(d.Columns, want) || d.Rows != format.UnknownRows {
		t.Errorf("got %v, %v", d, err)
	}
	expectError(t, source("avro", columns("n int"), nil, map[string][]byte{"cut": data[:len(data)-20]}), "damaged")
}

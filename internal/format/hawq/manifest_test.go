package hawq

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"skep/internal/catalog"
	"skep/internal/shared"
)

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse(text string) (*Manifest, error) { return Parse("m.yml", strings.NewReader(text)) }

func TestHAWQsOwnTestManifests(t *testing.T) {
	for name, want := range map[string]string{
		"register/missing_bucketnum.yml":                                   "the manifest has no Bucketnum",
		"register/missing_pagesize.yml":                                    "Parquet_FileLocations has no PageSize",
		"register/missing_filesize.yml":                                    "a file has no size",
		"register/wrong_schema.yml":                                        "a column has no type",
		"register/files_incomplete.yml":                                    "5 files are not a multiple of Bucketnum 6",
		"register/usage2case1/zero_eof_tpl.yml":                            "",
		"register/usage2case1/float_eof_tpl.yml":                           `size must be a whole number, 0 or more, and is "270.0"`,
		"register/usage2case1/bucket0_tpl.yml":                             "Bucketnum must be a whole number, 1 or more",
		"register/usage2case1/contain_error_symbol_tpl.yml":                "has *, . or .. in it",
		"register/usage2case1/error_encoding_tpl.yml":                      `Encoding is "Unicode"`,
		"register/usage2case1/error_format_tpl.yml":                        "Parquet_Schema must be a list",
		"register/usage2case2/normal_yaml_config_tpl.yml":                  "",
		"register/usage2case2/t_tpl_3.yml":                                 "",
		"register/partition/table_exists_list_partition_tpl.yml":           "",
		"register/partition/table_exists_range_partition_tpl.yml":          "",
		"extract-1.2/test-data/test_parquet_empty/test_parquet_empty.yaml": "",
	} {
		_, err := parse(strings.ReplaceAll(string(read(t, shared.Path(t, "hawq", name))), "@", ""))
		if (err == nil) != (want == "") || err != nil && !regexp.MustCompile(`m\.yml:\d+: .*`+regexp.QuoteMeta(want)).MatchString(err.Error()) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestParse(t *testing.T) {
	text := string(read(t, "testdata/orders.yml"))
	want := &Manifest{
		Table: "shop.orders", Format: "Parquet", Buckets: 2, PartitionColumn: "zone",
		Columns: []catalog.Column{{Name: "id", Type: "int8"}, {Name: "zone", Type: "text"}},
		Partitions: []Partition{{Name: "orders_1_prt_east", Values: []string{"O'E"},
			Files: []File{{"hdfs://nn:8020/hawq/1/1", 4096, 120}, {"hdfs://nn:8020/hawq/1/2", 0, -1}}}},
	}
	for name, variant := range map[string]string{
		"clean": text, "crlf": strings.ReplaceAll(text, "\n", "\r\n"), "bom": "\ufeff" + text, "markers": "---\n" + text + "---\n",
		"case":  strings.NewReplacer("FileFormat: Parquet", "fileformat: PARQUET", "int8", "INT8", "DISTRIBUTED BY (id)", `distributed by ("ID")`).Replace(text),
		"alias": strings.Replace(strings.Replace(text, "CompressionLevel: 0", "CompressionLevel: &z 0", 1), "size: 0", "size: *z", 1),
	} {
		if got, err := parse(variant); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	for _, c := range [][3]string{
		{"BY (id)", "BY (nope)", `m.yml:4: Distribution_Policy names "nope", which is not a column`},
		{"list (zone)", "list (zone) SUBPARTITION BY range (id)", "one level on one column"},
		{"/hawq/1/2", "/hawq//1/1", "is listed twice"},
		{"size: 0", "size: -1", "size must be a whole number"},
		{"size: 0", "size: 0\n      size: 1", "has size twice"},
		{"name: zone", "name: ID", "two columns are called"},
		{"TableName: shop.orders\n", "", "the manifest has no TableName"},
		{"TableName", "---\nTableName", "more than one YAML document"},
		{"Parquet\n", "ORC\n", "HAWQ has Parquet and AO"},
		{text, "# nothing\n", "m.yml is empty"},
	} {
		if _, err := parse(strings.Replace(text, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestOnlySingleValuesAreHivePartitions(t *testing.T) {
	for constraint, want := range map[string]string{
		"VALUES(2020) WITH (a=b)": "[2020]", "PARTITION p VALUES('2020-01-01'::date)": "[2020-01-01]", "PARTITION p VALUES('a', 'b')": "[]",
		"PARTITION p VALUES('')": "[]", "PARTITION p VALUES(NULL)": "[]", "DEFAULT PARTITION p": "[]", "PARTITION p START (1) END (2)": "[]",
	} {
		m, err := parse(strings.Replace(string(read(t, "testdata/orders.yml")), "PARTITION east VALUES('O''E') WITH (appendonly=true)", constraint, 1))
		if err != nil || fmt.Sprint(m.Partitions[0].Values) != want {
			t.Errorf("%s: got %+v, %v", constraint, m, err)
		}
	}
}

func TestLimits(t *testing.T) {
	text := string(read(t, "testdata/orders.yml"))
	partitions := func(more string) string { return strings.Replace(text, "  Partitions:\n", "  Partitions:\n"+more, 1) }
	for name, c := range map[string][2]string{
		"size":           {text + strings.Repeat("\n", MaxManifestSize), "m.yml is larger than 64 MiB"},
		"nesting":        {text + "x: " + strings.Repeat("[", 32) + strings.Repeat("]", 32), "m.yml:32: it nests deeper than 32"},
		"deeper nesting": {text + "x: " + strings.Repeat("[", 1<<20), "exceeded max depth"},
		"a cycle":        {"&top {<<: *top, Hive: *top}", "it nests deeper than 32"},
		"keys":           {text + "Hive: {Properties: {" + strings.Repeat("k: v,", maxKeys+1) + "}}", "a map has more than 10000 keys"},
		"aliases of maps": {
			partitions("  - &p {Name: x, Files: [&f {path: /a, size: 1}" + strings.Repeat(",*f", 3000) + "]}\n" + strings.Repeat("  - *p\n", 3000)),
			"its aliases repeat too much",
		},
		"aliases of text": {text + "x: [&s " + strings.Repeat("s", 1<<16) + strings.Repeat(",*s", 1<<10) + "]", "its aliases repeat too much"},
		"faults":          {partitions(strings.Repeat("  - x\n", 1000)), "m.yml has more faults than these 100"},
	} {
		if _, err := parse(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) || strings.Count(err.Error(), "\n") > maxFaults {
			t.Errorf("%s: got %.200v", name, err)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.SampledFrom([]string{"\x01", "\t", "null", "1", "~", "a: b", " x ", "\n", "*"}))
		value := text.Draw(t, "value")
		keys := []catalog.Column{{Name: "k", Type: "string"}}
		want := &Manifest{
			Table: "a.b", Format: "Text", Columns: []catalog.Column{{Name: "c", Type: "struct<A:int>", Comment: text.Draw(t, "comment")}},
			Hive: &Hive{Storage: Storage{Serde: "s", InputFormat: "i", OutputFormat: "o", SerdeProperties: map[string]string{"field.delim": text.Draw(t, "delimiter")}}, PartitionKeys: NewColumns(keys)},
			Partitions: []Partition{{Name: catalog.PartitionName(keys, []string{value}), Values: []string{value},
				Files: []File{{"hdfs://nn/t/" + catalog.EscapePathName("k"+value), 7, -1}, {"s3a://bucket/x", 0, -1}}}},
		}
		var file bytes.Buffer
		if err := want.Write(&file, "hdfs://nn/t"); err != nil {
			t.Fatal(err)
		}
		if got, err := parse(file.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v from\n%s", got, err, &file)
		}
		cut := rapid.IntRange(0, bytes.LastIndex(file.Bytes(), []byte("TableName"))).Draw(t, "cut")
		if _, err := parse(file.String()[:cut]); err == nil {
			t.Fatalf("accepted\n%s", file.String()[:cut])
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(string(read(f, "testdata/orders.yml")))
	f.Add("{TableName: a.b, FileFormat: ORC, DFS_URL: 'file://', Encoding: UTF8, Distribution_Policy: DISTRIBUTED RANDOMLY, ORC_Schema: [{name: a, type: int}], " +
		"Hive: {Serde: s, InputFormat: i, OutputFormat: o, PartitionKeys: [{name: k, type: int}]}, ORC_FileLocations: {Files: [], Partitions: [{Name: k=1, Files: [{path: /a, size: 1}]}]}}")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parse(text)
		if err != nil {
			return
		}
		files := m.Files
		for _, p := range m.Partitions {
			files = append(files, p.Files...)
			if m.Hive != nil && len(p.Values) != len(m.Hive.PartitionKeys) {
				t.Errorf("partition %q has the keys %v", p.Values, m.Hive.PartitionKeys)
			}
		}
		for _, file := range files {
			if file.Size < 0 || file.Location == "" {
				t.Errorf("accepted %+v", file)
			}
		}
	})
}

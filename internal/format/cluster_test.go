//go:build cluster

package format_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/format/alltypes"
	"skep/internal/rows"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/hdfs"
	"skep/providers/hive"
)

// warehouse is a database of a test's own.
type warehouse struct {
	*testcluster.Cluster
	database  string
	storage   providers.Storage
	metastore providers.Metastore
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWarehouse(t testing.TB, c *testcluster.Cluster) *warehouse {
	namenode := catalog.ParseLocation(c.Filesystem).Authority
	storage := hdfs.New(hdfs.Options{Authority: namenode, Addresses: []string{namenode}, User: c.User})
	metastore := must(hive.Open(hive.Options{Addresses: []string{strings.TrimPrefix(c.Metastore, "thrift://")}, User: c.User}))
	t.Cleanup(func() { _, _ = storage.Close(), metastore.Close() })
	return &warehouse{c, c.Database(t, "formats"), storage, metastore}
}

func (w *warehouse) source(name string) format.Source {
	ctx := context.Background()
	table := must(w.metastore.Tables(ctx, w.database, []string{name}))[0]
	source := format.Source{Table: table, Generation: must(w.metastore.Describe(ctx)).Generation, Open: func(ctx context.Context, location string) (format.Handle, error) {
		return w.storage.Open(ctx, location)
	}}
	partitions := []*catalog.Partition{{Storage: table.Storage}}
	if len(table.PartitionKeys) > 0 {
		partitions = must(w.metastore.Partitions(ctx, table.Name, must(w.metastore.PartitionNames(ctx, table.Name))))
	}
	for _, partition := range partitions {
		part := format.Part{Storage: partition.Storage, Values: partition.Values}
		must(0, providers.WalkData(ctx, w.storage, part.Storage.Location, func(file providers.FileInfo) error {
			part.Files = append(part.Files, format.File{Location: file.Location, Size: file.Size})
			return nil
		}))
		source.Parts = append(source.Parts, part)
	}
	return source
}

// cells reads a table as text, sorted by its first column.
func cells(t *testing.T, source format.Source) (table [][]string) {
	err := eachBatch(source, func(b *rows.Batch) error {
		for row := range b.Len {
			var line []string
			for _, v := range b.Columns {
				line = append(line, cell(v, row))
			}
			table = append(table, line)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(table, slices.Compare)
	return table
}

func cell(v *rows.Vector, row int) string {
	if v.Nulls[row] {
		return testcluster.Null
	}
	return string(must(v.AppendText(nil, row)))
}

// agree compares each value that skep reads with what an engine does.
func (w *warehouse) agree(t *testing.T, name string, spark bool, except ...string) {
	t.Helper()
	source := w.source(name)
	source.Columns = slices.DeleteFunc(catalog.ColumnNames(source.Table.Storage.Columns), func(name string) bool { return slices.Contains(except, name) })
	fields, got := must(format.NewScan(source)).Fields(), cells(t, source)
	var selected []string
	for _, field := range fields {
		expression := field.Name
		if spark && field.Type.IsNested() {
			expression = "to_json(" + expression + ", map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSS'))"
		} else if rows.LayoutOf(field.Type.Kind) == rows.Times || field.Type.Kind == catalog.Date {
			expression = "cast(" + expression + " as string)" // past JDBC's own calendar
		}
		selected = append(selected, expression)
	}
	query := w.Hive
	if spark {
		query = w.Spark
	}
	want := query(t, fmt.Sprintf("SELECT %s FROM %s.%s", strings.Join(selected, ", "), w.database, name))
	slices.SortFunc(want, slices.Compare)
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%s: read %d rows, the engine %d", name, len(got), len(want))
	}
	for row := range want {
		for i, field := range fields {
			ours, theirs := got[row][i], respell(want[row][i], field.Type)
			if field.Type.IsNested() { // Hive quotes only the keys that are strings
				ours, theirs = strings.ReplaceAll(ours, `"`, ""), strings.ReplaceAll(theirs, `"`, "")
			}
			if ours != theirs {
				t.Errorf("%s, row %s, %s: read %.80q, the engine %.80q", name, got[row][0], field.Name, ours, want[row][i])
			}
		}
	}
}

// respell gives an engine's text as skep spells the same value.
func respell(text string, t catalog.Type) string {
	v := rows.NewVector(t)
	switch {
	case text == testcluster.Null:
	case t.Kind == catalog.Binary:
		return string(must(hex.DecodeString(text)))
	case t.Kind == catalog.Char:
		return strings.TrimRight(text, " ")
	case v.Layout == rows.Floats, v.Layout == rows.Decimals, v.Layout == rows.Times:
		if v.AppendParsed([]byte(strings.TrimSuffix(text, " UTC"))); !v.Nulls[0] {
			return cell(v, 0)
		}
	}
	return text
}

func TestEveryType(t *testing.T) {
	t.Parallel()
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		t.Parallel()
		w := newWarehouse(t, c)
		for _, stored := range []string{"orc", "parquet", "avro", "text"} {
			w.checkAllTypes(t, "hive_"+stored, alltypes.New(alltypes.Engine(c.Name), stored))
			if !c.HasSpark() {
				continue
			}
			table := alltypes.New(alltypes.Spark, stored)
			w.checkAllTypes(t, "spark_"+stored, table)
			if table.Rebase = "LEGACY"; stored == "parquet" || stored == "avro" {
				w.checkAllTypes(t, "spark_legacy_"+stored, table)
			}
		}
	})
}

func (w *warehouse) checkAllTypes(t *testing.T, name string, table alltypes.Table) {
	t.Run(name, func(t *testing.T) {
		write := w.Hive
		if table.Engine == alltypes.Spark {
			write = w.Spark
		}
		write(t, table.Statements(w.database+"."+name)...)
		for row, line := range cells(t, w.source(name)) {
			for i, column := range table.Columns {
				want := testcluster.Null
				if row < len(column.Values) {
					want = column.Values[row]
				}
				if line[i] != want {
					t.Errorf("row %d, %s: read %.80q, want %.80q", row, column.Name, line[i], want)
				}
			}
		}
		var except []string
		if table.Engine == alltypes.Hive2 {
			except = []string{"c_union"} // which its JDBC driver does not know
			if table.Format == "orc" {
				// Before 1970, it reads a second less than it wrote where the fraction is under a millisecond.
				except = append(except, "c_micros", "c_nanos")
			}
		}
		w.agree(t, name, table.Engine == alltypes.Spark, except...)
	})
}

func TestClusterZone(t *testing.T) {
	w := newWarehouse(t, testcluster.Get(t, "hive2"))
	for _, rebase := range []string{"CORRECTED", "LEGACY"} {
		table := alltypes.New(alltypes.Spark, "parquet")
		times := table.Columns[slices.IndexFunc(table.Columns, func(c alltypes.Column) bool { return c.Name == "c_timestamp" })]
		table.Rebase, table.Columns = rebase, []alltypes.Column{table.Columns[0], times}
		w.Spark(t, append([]string{"SET TIME ZONE 'Europe/Berlin'"}, table.Statements(w.database+"."+rebase)...)...)
		source := w.source(strings.ToLower(rebase))
		source.Columns, source.Zone = []string{times.Name}, must(time.LoadLocation("Europe/Berlin"))
		expect(t, source, slices.Concat(times.Values, []string{"NULL"})...)
	}
}

func TestUntidyText(t *testing.T) {
	values := []string{
		"", " ", `\N`, "NULL", "1", " 1", "1 ", "+1", "-0", "1.9", "-1.5", "1.", ".5", ".", "-", "1e2", "1E-2", "128", "99999999999",
		"9223372036854775808", "0x10", "1f", "1.005", "999.995", "NaN", "Infinity", "inf", "1_0", "TRUE", "False", "t", "abcdef", "YWJj", "YQ==",
		"2020-01-02", "2020-1-2", "2020-01-02 03:04:05", "2020-01-02 03:04:05.123456789", "2020/01/02",
	}
	var scalars strings.Builder
	for i, value := range values {
		fmt.Fprintf(&scalars, "%d%s\n", i, strings.Repeat("|"+value, 11))
	}
	tables := map[string][2]string{
		"scalars": {
			`(id int, a boolean, b tinyint, c bigint, d float, e double, f decimal(5,2), g varchar(3), h char(3), i string, j date, k timestamp)
			ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'`, scalars.String(),
		},
		"nested": {
			`(id int, a array<int>, m map<string,int>, s struct<x:string,y:int>) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'
			ESCAPED BY '~' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':' NULL DEFINED AS 'nil'`,
			"\ufeff0|1,,x,nil|a:1,a:2,b,nil:3,:4|p,1,extra|more\r\n1|||\r2\n\n3|nil|nil|nil\n4|,|a~:b:5|~|~,~~,2",
		},
		"quoted": {
			`(id int, a string, b int) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' TBLPROPERTIES ('skip.header.line.count' = '1')`,
			"id,a,b\n" + `0,"a,b",1` + "\n" + `1,"say ""hi""",` + "\n" + `2,a\"b,\N` + "\n" + `3, "x" ,a"b"c` + "\n4\n" + `5,"",c:\dir\\x,extra` + "\n",
		},
		"objects": {
			`(id int, s string, d decimal(5,2), t timestamp, a array<bigint>, m map<int,string>, o struct<x:double,y:boolean>) STORED AS JSONFILE`,
			`{"id":0,"S":"\u00e9","d":1.005,"t":"2020-01-02 03:04:05.6","a":[9007199254740993,null],"m":{"1":"x"},"o":{"y":true,"x":1.5}}` + "\n" +
				`{"other":{"id":7},"id":1,"s":5,"a":[],"m":{},"o":{}}` + "\n" + `{"id":2,"s":null,"o":null}` + "\n",
		},
	}
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		t.Parallel()
		w := newWarehouse(t, c)
		for name, table := range tables {
			// Hive 2 has no JSON serde of its own, and gives NULL for a date with a time or a decimal with spaces.
			if c.Name == "hive2" && (name == "objects" || name == "scalars") {
				continue
			}
			t.Run(name, func(t *testing.T) {
				c.Hive(t, "CREATE TABLE "+w.database+"."+name+table[0])
				file := catalog.Join(w.source(name).Table.Storage.Location, "data")
				must(0, providers.WriteFile(t.Context(), w.storage, file, []byte(table[1]), providers.CreateOptions{}))
				w.agree(t, name, false)
			})
		}
	})
}

// Each format's files are read through a second table, which declares other types.
func TestChangedTypes(t *testing.T) {
	const stored = `1 id, 7 a, 300 b, 5 c, cast(0.1 as float) d, cast(123.456 as decimal(6,3)) e, cast(123.456 as decimal(6,3)) f, 'abcdef' g,
		named_struct('x', 1) h, 12 i, 1.0E10 j, cast(1.50 as decimal(4,2)) k, true l, '12' m, cast('2020-01-02 03:04:05' as timestamp) n, cast(-2.7 as double) o`
	const common = "id int, a bigint, b tinyint, c double, d double, e decimal(5,2), f decimal(4,2), g varchar(3), h struct<x:bigint,added:int>"
	declared := map[string]string{
		"orc":     common + ", i string, j string, k string, l string, m int, n date, o int, missing int",
		"parquet": common + ", missing int, i decimal(4,1)",
	}
	w := newWarehouse(t, testcluster.Get(t, "hive4"))
	for format, columns := range declared {
		w.Hive(t, fmt.Sprintf("CREATE TABLE %s.old_%s STORED AS %[2]s AS SELECT %s", w.database, format, stored))
		w.Hive(t, fmt.Sprintf("CREATE EXTERNAL TABLE %s.new_%s (%s) STORED AS %[2]s LOCATION '%[4]s'",
			w.database, format, columns, w.source("old_"+format).Table.Storage.Location))
		w.agree(t, "new_"+format, false)
	}
}

func TestAlteredTables(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		t.Parallel()
		w := newWarehouse(t, c)
		for _, stored := range []string{"orc", "parquet", "avro", "textfile"} {
			c.Hive(t, "USE "+w.database, strings.ReplaceAll("CREATE TABLE @ (a string, b string) PARTITIONED BY (p int) STORED AS @", "@", stored),
				"INSERT INTO "+stored+" PARTITION (p = 1) VALUES ('1,x', '2')", "ALTER TABLE "+stored+" CHANGE a renamed string",
				"ALTER TABLE "+stored+" ADD COLUMNS (added int)", "ALTER TABLE "+stored+" SET SERDEPROPERTIES ('field.delim' = ',')",
				"INSERT INTO "+stored+" PARTITION (p = 1) VALUES ('3', '4', 5)")
			w.agree(t, stored, false)
		}
	})
}

func TestORCPositionProperty(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		w := newWarehouse(t, c)
		w.Hive(t, "USE "+w.database, "CREATE EXTERNAL TABLE written (a string, b string) STORED AS ORC", "INSERT INTO written VALUES ('a', 'b')")
		for _, value := range []string{"true", "false"} {
			w.Hive(t, "CREATE EXTERNAL TABLE "+w.database+".swapped_"+value+" (b string, a string) STORED AS ORC LOCATION '"+
				w.source("written").Table.Folder()+"' TBLPROPERTIES ('orc.force.positional.evolution' = '"+value+"')")
			w.agree(t, "swapped_"+value, false)
		}
	})
}

func TestPartitionsOfOtherShapes(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		t.Parallel()
		w := newWarehouse(t, c)
		c.Hive(t, "USE "+w.database, "SET hive.exec.dynamic.partition.mode=nonstrict",
			"CREATE TABLE t (id int, n int) PARTITIONED BY (day date, region string)",
			"INSERT INTO t PARTITION (day, region) VALUES (1, 10, '2020-01-01', 'a/b=c'), (2, 20, NULL, '')",
			"ALTER TABLE t SET FILEFORMAT orc", "ALTER TABLE t CHANGE n n bigint", "ALTER TABLE t ADD COLUMNS (added string)",
			"INSERT INTO t PARTITION (day = '2020-01-02', region = 'x') VALUES (3, 5000000000, 'new')")
		want := [][]string{
			{"1", "10", testcluster.Null, "2020-01-01", "a/b=c"},
			{"2", "20", testcluster.Null, testcluster.Null, testcluster.Null},
			{"3", "5000000000", "new", "2020-01-02", "x"},
		}
		if got := cells(t, w.source("t")); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("read %q, want %q", got, want)
		}
	})
}

func TestSparkCodecsAndStatistics(t *testing.T) {
	w := newWarehouse(t, testcluster.Get(t, "hive2"))
	for i, using := range []string{
		"orc OPTIONS (compression 'zstd')", "parquet OPTIONS (compression 'gzip', 'parquet.writer.version' 'v2', 'parquet.page.size' '2000')",
	} {
		name := fmt.Sprint("t", i)
		w.Spark(t, "SET spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS", fmt.Sprintf(`CREATE TABLE %s.%s USING %s AS
			SELECT id, format_string('%%05d', id) s, date_add('2020-01-01', cast(id as int)) d, timestamp_micros(id * 1000001) t,
			cast(id / 100 as decimal(9,2)) m, if(id = 7, NULL, id) holed, if(id %% 50 = 0, id * id * id * id, id %% 9) patched, id %% 3 = 0 b,
			if(id %% 7 = 0, NULL, slice(array(id, NULL, -id), 1, cast(id %% 4 as int))) a FROM range(0, 6000, 1, 2)`, w.database, name, using))
		w.agree(t, name, true)
		// The first file ends at id 2999.
		for bound, want := range map[format.Bound]int{
			{Column: "id", Value: "2999"}: 2, {Column: "id", Value: "3000"}: 1, {Column: "id", Value: "6000"}: 0, {Column: "s", Value: "02999"}: 2, {Column: "s", Value: "03000"}: 1,
			{Column: "d", Value: "2028-03-18"}: 2, {Column: "d", Value: "2028-03-19"}: 1, {Column: "m", Value: "29.99"}: 2, {Column: "m", Value: "30"}: 1,
			{Column: "t", Value: "1970-01-01 00:49:59.002999"}: 2, {Column: "t", Value: "1970-01-01 00:50:00"}: 1, {Column: "holed", Value: "6000"}: 1,
		} {
			source := w.source(name)
			source.From = &bound
			if splits := must(must(format.NewScan(source)).Splits(t.Context())); len(splits) != want {
				t.Errorf("%s from %v: %d splits, want %d", using, bound, len(splits), want)
			}
		}
	}
}

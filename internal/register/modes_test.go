package register_test

import (
	"os"
	"testing"

	"skep/internal/catalog"
	"skep/internal/format/hawq/hawqtest"
	"skep/internal/shared"
	"skep/providers"
)

// scenarios run on the embedded cluster, and on each real one.
var scenarios = map[string]func(*world){
	"create": create, "append": appendFiles, "force": force, "repair": repair, "cut": cut, "rewrite": rewrite,
	"list partitions": listPartitions, "range partitions": rangePartitions, "files": plainFiles, "avro": avroFiles,
	"second copy": secondCopy, "counts": countsOfFilesInPlace,
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) { scenario(embedded(t)) })
	}
}

func (w *world) sample(path string) []byte {
	data, err := os.ReadFile(shared.Path(w.t, "hawq", path))
	w.check(err)
	return data
}

func create(w *world) {
	w.put("in/a/1", ids(1, 2))
	w.put("in/b/1", ids(3))
	w.put("in/b/_2", ids(4))
	w.put("in/b/3", nil)
	w.manifest("id int4", w.entries("in/a/1", "in/b/1", "in/b/_2", "in/b/3"), "RANDOMLY", "BY (id)\nBucketnum: 2")
	w.register("t", "append")
	w.roundTrip(func(output string) {
		w.says(output, "1 to add", "append: 3 files of", "with 4 rows", "$ROOT/in/a/1 to", "not declared as bucketed")
		w.wantRows("t", "1", "2", "3", "4")
		w.wantFiles("db/t", "1", "1_copy_1", "part_2")
		w.wantFiles("in", "b/3")
		w.equal(w.table("t").Kind(), catalog.External)
		w.equal(w.table("t").Storage.Bucketing.Count, 0)
	})
}

func appendFiles(w *world) {
	w.put("db/t/part-0.parquet", ids(1))
	w.create("t", func(t *catalog.Table) { t.SetProperty("numRows", "1") }, "id int")
	w.put("in/part-0.parquet", ids(2))
	w.manifest("id int4", w.entries("in/part-0.parquet"))
	w.register("t", "append")
	w.roundTrip(func(output string) {
		w.says(output, "Plan: 0 to add, 1 to change, 0 to destroy.")
		w.wantRows("t", "1", "2")
		w.wantFiles("db/t", "copy1-part-0.parquet", "part-0.parquet")
		w.equal(w.table("t").Properties["numRows"], "")
	})
	w.wantRows("t", "1")
}

func force(w *world) {
	w.create("t", nil, "id int")
	w.put("db/t/2", ids(2))
	w.put("db/t/1", ids(1))
	w.put("in/1", ids(3))
	w.register("t", "force")
	w.manifest("id int4", w.entries("in/1", "db/t/2"))
	w.refuses("$ROOT/db/t/1 is in the table's folder and not in the manifest")
	w.manifest("id int4", w.entries("in/1", "db/t/2", "db/t/1"))
	w.roundTrip(func(string) {
		w.wantRows("t", "1", "2", "3")
		w.wantFiles("db/t", "1", "1_copy_1", "2")
	})
	w.wantRows("t", "1", "2")
}

// secondCopy follows a table that gains a column and a partition, and then loses a partition.
func secondCopy(w *world) {
	w.create("first", nil, "id int", "day string key")
	w.configure("registration \"r\" {\n table = \"$DB.second\"\n manifest {\n file = \"m.yml\"\n mode = \"force\"\n locations = { \"$ROOT/db/first\" = \"$ROOT/db/second\" }\n }\n}")
	load := func(partition string, file []byte) {
		w.put("db/first/"+partition+"/a", file)
		w.put("db/second/"+partition+"/a", file)
		w.addPartition("first", partition)
		w.extract("first")
	}
	load("day=1", ids(1))
	w.Apply()
	first := w.table("first")
	first.Storage.Columns = append(first.Storage.Columns, catalog.Column{Name: "name", Type: "string"})
	w.check(w.Metastore.AlterTable(w.t.Context(), first.Name, first))
	load("day=2", parquetOf(namedRow{2, "two"}))
	w.roundTrip(func(string) { w.wantRows("second", "1||1", "2|two|2") })
	w.wantRows("second", "1|1")

	w.Apply()
	w.check(w.Metastore.DropPartitions(w.t.Context(), first.Name, []string{"day=1"}))
	w.remove("db/second/day=1")
	w.extract("first")
	w.roundTrip(func(string) {
		w.wantRows("second", "2|two|2")
		w.wantPartitions("second", "day=2")
	})
}

// countsOfFilesInPlace moves no file. Hive would answer count(*) from the old count.
func countsOfFilesInPlace(w *world) {
	w.create("t", nil, "id int", "day string key")
	w.put("db/t/day=1/a", ids(1))
	w.addPartition("t", "day=1")
	partitions := func() []*catalog.Partition {
		all, err := providers.AllPartitions(w.t.Context(), w.Metastore, w.table("t"))
		w.check(err)
		return all
	}
	for _, mode := range []string{"force", "repair"} {
		counted := partitions()
		counted[0].Properties = map[string]string{"numRows": "1", "COLUMN_STATS_ACCURATE": `{"BASIC_STATS":"true"}`}
		w.check(w.Metastore.AlterPartitions(w.t.Context(), w.name("t"), counted))
		w.equal(partitions()[0].Properties["numRows"], "1")
		w.put("db/t/day=1/"+mode, ids(2))
		w.extract("t")
		w.register("t", mode)
		w.Apply()
		w.equal(partitions()[0].Properties["numRows"], "")
	}
}

func repair(w *world) {
	w.create("t", nil, "id int", "day string key")
	w.put("db/t/day=1/a", ids(1))
	w.addPartition("t", "day=1")
	w.put("db/t/day=2/a", ids(2))
	w.addPartition("t", "day=2")
	w.extract("t")
	w.put("db/t/day=1/bad", ids(8))
	w.put("db/t/day=3/bad", ids(9))
	w.addPartition("t", "day=3")
	w.check(w.Metastore.DropPartitions(w.t.Context(), w.name("t"), []string{"day=2"}))
	w.register("t", "repair")
	w.roundTrip(func(output string) {
		w.says(output, "quarantine", "day=1/bad")
		w.wantRows("t", "1|1", "2|2")
		w.wantFiles("db/t", "day=1/a", "day=2/a")
		w.wantPartitions("t", "day=1", "day=2")
	})
	w.wantRows("t", "1|1", "8|1", "9|3")
}

// cut uses a real file of HAWQ's, which is whole at 186, 404 and 657 bytes.
func cut(w *world) {
	file := w.sample("register/test_hawq_register_hawq.paq")
	w.create("t", nil, "i int")
	w.put("db/t/1", file)
	w.put("db/t/2", file)
	w.put("in/3", file)
	w.register("t", "force")
	w.manifest("i int4", w.entries("db/t/1@404", "db/t/2@0", "in/3@200"))
	w.refuses("$ROOT/in/3, up to its recorded size of 200 bytes")
	w.manifest("i int4", w.entries("db/t/1@404", "db/t/2@0", "in/3@186"))
	w.roundTrip(func(output string) {
		w.says(output, "the first 404 of 657 bytes", "with 3 rows")
		w.wantRows("t", "1", "2", "1")
		w.wantFiles("db/t", "1", "3")
	})
	if !w.hiveReads {
		w.wantRows("t", "1", "2", "3", "1", "2", "3")
	}
}

func rewrite(w *world) {
	w.put("in/1", hawqtest.File(w.t, "a date, b timestamp, c numeric, d text, e int2", "2014-03-02|1999-01-08 04:05:06.000007|-6.54|é|-7", "||||"))
	w.put("in/2", hawqtest.File(w.t, "a date, b timestamp, c numeric, d text, e int2", "1969-12-31|2038-01-19 03:14:08.25|12345678901234567890.0001|x|7"))
	w.manifest("d text, a date, b timestamp, c numeric, e int2", w.entries("in/1", "in/2"))
	w.register("t", "append")
	w.roundTrip(func(output string) {
		w.says(output, "rewritten with standard types", "the original goes to quarantine")
		w.equal(w.columns("t"), "d string, a date, b timestamp, c decimal(38,4), e smallint")
		w.wantRows("t", "é|2014-03-02|1999-01-08 04:05:06.000007|-6.5400|-7", "||||", "x|1969-12-31|2038-01-19 03:14:08.25|12345678901234567890.0001|7")
	})
}

func listPartitions(w *world) {
	w.put("in/1/1", hawqtest.File(w.t, "id int4, zone text", "1|a/b"))
	w.put("in/2/1", hawqtest.File(w.t, "id int4, zone text", "2|W", "3|W"))
	w.manifest("id int4, zone text", "Files: [], PartitionBy: PARTITION BY list (zone), Partitions: ["+
		w.partition("east", "PARTITION east VALUES('a/b') WITH (appendonly=true)", "in/1/1")+", "+w.partition("west", "VALUES('W')", "in/2/1")+"]")
	w.register("t", "append")
	w.roundTrip(func(string) {
		w.equal(w.columns("t"), "id int, zone string key")
		w.wantRows("t", "1|a/b", "2|W", "3|W")
	})
}

func rangePartitions(w *world) {
	w.put("in/1/1", hawqtest.File(w.t, "id int4, zone text", "1|E", "2|W"))
	w.put("in/2/1", hawqtest.File(w.t, "id int4, zone text", "50|E", "|W"))
	w.manifest("id int4, zone text", "Files: [], PartitionBy: PARTITION BY range (id), Partitions: ["+
		w.partition("low", "START (1) END (41) EVERY (40)", "in/1/1")+", "+w.partition("other", "DEFAULT PARTITION other", "in/2/1")+"]")
	w.register("t", "append")
	w.roundTrip(func(output string) {
		w.says(output, `"id" stays a column`)
		w.wantRows("t", "1|E", "2|W", "50|E", "|W")
		w.wantFiles("db/t", "low_1", "other_1")
	})
}

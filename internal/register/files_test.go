package register_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/hamba/avro/v2/ocf"

	"skep/internal/catalog"
	"skep/internal/format/hawq/hawqtest"
)

type namedRow struct {
	ID   int32  `parquet:"id"`
	Name string `parquet:"Name"`
}

const filesBlock = "registration \"r\" {\n table = \"$DB.t\"\n files { path = \"$ROOT/in\" }\n}\n"

func plainFiles(w *world) {
	w.put("in/Day=1/zone=a%2Fb/x.parquet", ids(1))
	w.put("in/Day=007/zone=__HIVE_DEFAULT_PARTITION__/x.parquet", ids(2))
	w.put("in/_SUCCESS", nil)
	w.put("in/_temporary/junk", []byte("junk"))
	w.configure(filesBlock)
	w.roundTrip(func(output string) {
		w.says(output, "2 parquet files with 2 rows")
		w.equal(w.columns("t"), "id int, day string key, zone string key")
		w.wantRows("t", "1|1|a/b", "2|007|")
		found, err := w.Metastore.Partitions(w.t.Context(), w.name("t"), []string{"day=1/zone=a%2Fb"})
		w.check(err)
		w.equal(found[0].Properties["numFiles"]+" "+found[0].Properties["totalSize"], fmt.Sprint("1 ", len(ids(1))))
	})
	w.Apply()
	w.put("in/Day=2/zone=c/x.parquet", parquetOf(namedRow{3, "three"}))
	w.roundTrip(func(output string) {
		w.says(output, "1 parquet file with 1 row")
		w.wantRows("t", "1||1|a/b", "2||007|", "3|three|2|c")
	})
	w.wantRows("t", "1|1|a/b", "2|007|")
}

func (w *world) putAvro(name, fields string, row map[string]any) {
	var file bytes.Buffer
	encoder, err := ocf.NewEncoder(`{"type":"record","name":"Click","fields":[`+fields+`]}`, &file)
	w.check(err)
	w.check(encoder.Encode(row))
	w.check(encoder.Close())
	w.put(name, file.Bytes())
}

func avroFiles(w *world) {
	const kind = `{"name":"kind","type":{"type":"enum","name":"Kind","symbols":["A","B"]}}`
	w.putAvro("in/k=1/a.avro", `{"name":"id","type":"int"},`+kind, map[string]any{"id": 1, "kind": "B"})
	w.configure(filesBlock)
	w.Apply()
	w.wantRows("t", "1|B|1")
	w.putAvro("in/k=2/b.avro", `{"name":"note","type":"string"},{"name":"id","type":"long"}`, map[string]any{"id": int64(1 << 40), "note": "n"})
	w.roundTrip(func(string) {
		w.equal(w.columns("t"), "id bigint, kind string, note string, k string key")
		w.wantRows("t", "1|B||1", "1099511627776||n|2")
	})
	w.wantRows("t", "1|B|1")
}

func TestLaterPlansReadOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"in", "in/k=1"} {
		t.Run(folder, func(t *testing.T) {
			w := embedded(t)
			w.put(folder+"/a", ids(1))
			w.put(folder+"/growing", nil)
			w.configure("registration \"r\" {\n table = \"$DB.t\"\n on_apply = false\n files { path = \"$ROOT/in\" }\n}\n")
			w.Settled()
			w.Must("run", "registration.r")

			// Filling a file leaves the time of its folder as it is.
			w.Write("data/"+folder+"/growing", string(parquetOf(namedRow{2, "two"})))
			w.Must("run", "registration.r")
			w.says(w.columns("t"), "id int, name string")

			info, err := w.Storage.Stat(t.Context(), w.path(folder+"/a"))
			w.check(err)
			w.Write("data/"+folder+"/a", string(make([]byte, info.Size)))
			w.check(w.Storage.SetModTime(t.Context(), info.Location, info.Modified))
			w.says(w.Must("run", "registration.r"), "No changes")
			output, _ := w.Run("plan", "-replace=registration.r")
			w.says(output, folder+"/a: this is not a Parquet file")
		})
	}
}

func TestFilesAreMergedWhereNothingIsLost(t *testing.T) {
	type narrow struct {
		ID    int32 `parquet:"id"`
		Price int32 `parquet:"price,decimal(2:5)"`
		Place struct {
			City string `parquet:"city"`
		} `parquet:"place"`
	}
	type wide struct {
		Place struct {
			Zip int32 `parquet:"zip"`
		} `parquet:"place"`
		ID    int64 `parquet:"ID"`
		Price int64 `parquet:"price,decimal(2:12)"`
	}
	w := embedded(t)
	w.put("in/a", parquetOf(narrow{ID: 1}))
	w.configure(filesBlock)
	w.Apply()
	w.put("in/b", parquetOf(wide{ID: 2}))
	w.roundTrip(func(output string) {
		w.says(output, "merged as bigint")
		w.equal(w.columns("t"), "id bigint, price decimal(12,2), place struct<city:string,zip:int>")
	})
}

func TestFilesThatDoNotFitAreNamed(t *testing.T) {
	t.Parallel()
	type text struct {
		ID string `parquet:"id"`
	}
	for i, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"k=2/b", parquetOf(text{"x"}), `column "id" is int in file:$ROOT/in/k=1/a, and string in file:$ROOT/in/k=2/b, and no type reads these without loss`},
		{"k=2/b", []byte("Obj\x01 and so on"), "$ROOT/in/k=2/b: it is avro, not parquet"},
		{"k=2/b", hawqtest.File(t, "d date", "2020-01-01"), `whose date column "d" Hive would misread`},
		{"loose", ids(2), "$ROOT/in/loose lies where folders named k=VALUE are expected"},
		{"other=1/b", ids(2), "$ROOT/in/other=1 lies where"},
		{"k=1/deeper/b", ids(2), "$ROOT/in/k=1/deeper is a folder where data files are expected"},
		{"K=1/b", ids(2), "are both partition k=1"},
		{"_delta_log/0.json", nil, "is a Delta table"},
		{"_spark_metadata/0", nil, "is a sink of Spark's streaming"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			w := embedded(t)
			w.put("in/k=1/a", ids(1))
			w.put("in/"+c.name, c.data)
			w.configure(filesBlock)
			w.refuses(c.want)
		})
	}
}

func TestFilesUnderATableThatExists(t *testing.T) {
	w := embedded(t)
	w.configure(filesBlock)
	w.put("in/_SUCCESS", nil)
	w.refuses("has no data files")
	w.put("in/k=1/a", parquetOf(namedRow{1, "one"}))
	w.create("t", nil, "id int", "k int key")
	w.refuses("$DB.t exists over")
	w.check(w.Metastore.DropTable(t.Context(), w.name("t")))
	w.create("t", func(t *catalog.Table) { t.Storage.Location, t.Storage.Columns[0].Comment = w.path("in"), "Theirs" }, "id int", "k int key")
	w.roundTrip(func(output string) {
		w.says(output, "Plan: 0 to add, 1 to change")
		w.wantRows("t", "1|one|1")
		w.equal(w.table("t").Storage.Columns[0].Comment, "Theirs")
	})
	w.configure(filesBlock + "table \"$DB\" \"t\" {\n column \"id\" { type = \"int\" }\n}")
	w.refuses("table.$DB.t declares")
}

// addPartitionAt adds one whose folder is not named after it.
func (w *world) addPartitionAt(table, value, folder string) {
	p := &catalog.Partition{Values: []string{value}, Storage: w.table(table).Storage}
	p.Storage.Location = w.path(folder)
	w.check(w.Metastore.AddPartitions(w.t.Context(), w.name(table), []*catalog.Partition{p}))
}

func TestAFolderBecomesOnlyOnePartition(t *testing.T) {
	w := embedded(t)
	w.put("in/month=01/a", ids(1))
	w.put("in/month=02/a", ids(2))
	w.create("t", func(t *catalog.Table) { t.Storage.Location = w.path("in") }, "id int", "month int key")
	w.addPartitionAt("t", "1", "in/month=01")
	w.configure(filesBlock)
	w.roundTrip(func(string) { w.wantRows("t", "1|1", "2|2") })

	w.configure("table \"$DB\" \"t\" {\n format = \"parquet\"\n location = \"$ROOT/in\"\n discover_partitions = true\n" +
		" column \"id\" { type = \"int\" }\n partition_key \"month\" { type = \"int\" }\n}")
	w.roundTrip(func(string) { w.wantRows("t", "1|1", "2|2") })

	w.manifest("id int4, month int4", "Files: [], PartitionBy: PARTITION BY list (month), Partitions: ["+
		w.partition("a", "VALUES('01')", "in/month=01/a")+", "+w.partition("b", "VALUES('02')", "in/month=02/a")+"]")
	w.register("t", "force")
	w.refuses("partition month=01 would get file:$ROOT/in/month=01, which is the folder of month=1")
}

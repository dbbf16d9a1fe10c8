//go:build cluster

package run_test

import (
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers"
)

func sparkWorld(t *testing.T) (*world, func(...string) [][]string, func(...string) [][]string) {
	t.Parallel()
	c := testcluster.Get(t, "hive2")
	w := realWorld(t, c, "")
	w.apply(database)
	return w, engine(t, c, w, true), engine(t, c, w, false)
}

func TestSparkSourceTablesStayReadable(t *testing.T) {
	// Spark stores a JSON table with placeholders for its columns.
	for _, using := range []string{"parquet", "json"} {
		t.Run(using, func(t *testing.T) {
			w, spark, _ := sparkWorld(t)
			spark("CREATE TABLE t (Id INT, s STRUCT<Inner: INT>, day STRING) USING "+using+" PARTITIONED BY (day)", "INSERT INTO t VALUES (1, struct(2), 'mon')")
			w.apply(database + table("t", "id:int s:struct<inner:int>", managed, day))
			before := w.snapshot()
			w.apply(database + table("u", "id:int s:struct<inner:int,more:date> c:varchar(5)", managed, day, from("t")))
			sameRows(t, spark("SELECT id, s.inner, s.more, c, day FROM u"), "1 2 NULL NULL mon")
			sameRows(t, spark("SHOW COLUMNS IN u"), "Id", "c", "day", "s")
			w.do(undo)
			w.expect(before, "after the rollback")
			w.apply(database)
			w.do(undo)
			sameRows(t, spark("REFRESH TABLE t", "SELECT id, s.inner, day FROM t"), "1 2 mon")
		})
	}
}

func TestSparkViewStaysReadable(t *testing.T) {
	w, spark, _ := sparkWorld(t)
	spark("CREATE TABLE t (a INT, b INT) USING parquet", "INSERT INTO t VALUES (1, 2)", "CREATE VIEW v AS SELECT a FROM t")
	w.apply(database + view("v", "SELECT a FROM t"))
	w.apply(database + strings.Replace(view("v", "SELECT a, b FROM t"), "}\n}", "}\ncolumn \"b\" { type = \"int\" }\n}", 1))
	sameRows(t, spark("SELECT * FROM v"), "1 2")
	w.do(undo)
	sameRows(t, spark("SELECT * FROM v"), "1")
}

func TestOddPartitionsKeepTheirPlaceAndFormat(t *testing.T) {
	w, spark, hive := sparkWorld(t)
	spark("CREATE TABLE t (a INT, b STRING) PARTITIONED BY (day STRING) STORED AS TEXTFILE",
		"ALTER TABLE t ADD PARTITION (day = 'far') LOCATION 'WAREHOUSE/DB.db/t_old/x'", "INSERT INTO t PARTITION (day = 'far') VALUES (1, 'x')")
	hive("ALTER TABLE t SET FILEFORMAT SEQUENCEFILE")
	spark("REFRESH TABLE t", "INSERT INTO t PARTITION (day = 'near') VALUES (2, 'y')")
	w.apply(database + table("t", ab, managed, day))
	before := w.snapshot()
	w.apply(database + table("n", ab+" c:int", managed, day, from("t")))
	sameRows(t, hive("SELECT * FROM n"), "1 x NULL far", "2 y NULL near")
	w.apply(database)
	w.do(undo)
	w.do(undo)
	w.expect(before, "after two rollbacks")
	sameRows(t, spark("REFRESH TABLE t", "SELECT * FROM t"), "1 x far", "2 y near")
}

func (w *world) refused(text, reason string) {
	w.t.Helper()
	w.configure(text)
	if _, err := w.plan(apply); err == nil || !strings.Contains(err.Error(), reason) {
		w.t.Fatalf("the plan gives %v, want a refusal with %q", err, reason)
	}
}

func TestAvroSchemaURLKeepsTheColumns(t *testing.T) {
	w, _, hive := sparkWorld(t)
	url := catalog.Join(w.other.Server.DatabaseFolder(w.db), "t.avsc")
	schema := `{"type":"record","name":"t","fields":[{"name":"a","type":"int"}]}`
	must(t, providers.WriteFile(ctx, w.other.Storage, url, []byte(schema), providers.CreateOptions{}))
	hive("CREATE EXTERNAL TABLE t STORED AS AVRO TBLPROPERTIES ('avro.schema.url' = '"+url+"')", "INSERT INTO t VALUES (1)")
	properties := `properties = { "avro.schema.url" = "` + url + `" }`
	w.apply(database + table("t", "", properties))
	w.refused(database+table("t", "a:int b:int", properties), "Avro schema")
	w.apply(database + table("u", "", properties, `comment = "renamed"`, from("t")))
	sameRows(t, hive("SELECT * FROM u"), "1")
	w.do(undo)
	sameRows(t, hive("SELECT * FROM t"), "1")
}

func TestIcebergPointerIsNeverSetBack(t *testing.T) {
	w, spark, _ := sparkWorld(t)
	spark("CREATE TABLE iceberg.DB.t (a INT) USING iceberg", "INSERT INTO iceberg.DB.t VALUES (1)")
	w.apply(database + table("t", "a:int"))
	w.refused(database+table("t", "a:int b:int"), "Iceberg metadata")
	w.refused(database+table("t", "a:int", `properties = { k = "v" }`), "Iceberg metadata")
	owned := w.apply(database + table("t", "a:int", `owner = "ann"`))
	spark("INSERT INTO iceberg.DB.t VALUES (2)")
	w.apply(database)
	w.do(rollbackTo(owned))
	sameRows(t, spark("REFRESH TABLE iceberg.DB.t", "SELECT * FROM iceberg.DB.t"), "1", "2")
	w.apply(database + table("t", "a:int", `owner = "ann"`))
	spark("INSERT INTO iceberg.DB.t VALUES (3)")
	w.do(undo)
	sameRows(t, spark("REFRESH TABLE iceberg.DB.t", "SELECT * FROM iceberg.DB.t"), "1", "2", "3")
}

func TestDeltaKeepsItsDefinition(t *testing.T) {
	w, spark, _ := sparkWorld(t)
	spark("CREATE TABLE t (a INT) USING delta", "INSERT INTO t VALUES (1)")
	w.configure(database + table("t", "", managed, `properties = { "spark.sql.sources.provider" = "delta" }`))
	w.do(apply)
	w.refused(database+table("t", "a:int b:int", managed), "Delta metadata")
	w.apply(database)
	w.do(undo)
	sameRows(t, spark("REFRESH TABLE t", "SELECT * FROM t"), "1")
}

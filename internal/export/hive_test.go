//go:build cluster

package export_test

import (
	"fmt"
	"testing"

	"skep/internal/testcluster"
)

func TestTransactionalIncrements(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		if c.HiveServer == "" {
			t.Skip("no HiveServer2")
		}
		w := newWarehouse(t, c, sqlite(t))
		w.hive("CREATE TABLE acid (id int, seen timestamp, note varchar(5)) CLUSTERED BY (id) INTO 1 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional' = 'true')",
			"INSERT INTO acid VALUES (1, '2026-01-01 00:00:00', 'a'), (2, '2026-01-02 00:00:00.5', 'b'), (3, '2026-01-01 00:00:00', 'gone')",
			"DELETE FROM acid WHERE id = 3")
		w.export("acid", keyed)
		w.holds(w.Apply(), "because it is transactional")
		const first = "1,2026-01-01 00:00:00,a 2,2026-01-02 00:00:00.5,b"
		w.expect(first)
		w.hive("UPDATE acid SET seen = '2026-01-03 00:00:00', note = 'new' WHERE id = 1")
		w.holds(w.Apply(), "1 row past the watermark", "1 at the old watermark")
		w.expect("1,2026-01-03 00:00:00,new 2,2026-01-02 00:00:00.5,b")
		w.rollback()
		w.expect(first)
		w.expectNoTemporaryTable()
	})
}

func TestViewsFiltersAndSerdes(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		if c.HiveServer == "" || !isFull() && c.Name != "hive4" {
			t.Skip("not on this cluster")
		}
		w := newWarehouse(t, c, sqlite(t))
		w.hive("CREATE TABLE packed (id int, note string) STORED AS SEQUENCEFILE", "INSERT INTO packed VALUES (1, 'a'), (2, 'it\\'s')")
		w.export("packed", `where = "note <> 'a' -- but not the first"`)
		w.holds(w.Apply(), "skep has no reader")
		w.expect("2,it's")

		// Hive finds this view's columns only during the apply.
		w.export("doubled", "")
		w.configure(w.text + `view "` + w.database + `" "doubled" { query = "SELECT id * 2 AS id, note FROM packed" }`)
		w.holds(w.Apply(), "Hive works out the source's columns")
		w.expect("2,a 4,it's")
		w.hive("INSERT INTO packed VALUES (3, NULL)")
		w.Apply()
		w.expect("2,a 4,it's 6,-")

		w.set(`where = "no_such_column > 1"`)
		w.refuses(apply, "Hive could not copy the rows", "no_such_column")
		w.edit("no_such_column > 1", "id > year(current_date)")
		w.holds(w.Must("plan"), "It runs every time, because its rows depend on current_date")
		w.expect("2,a 4,it's 6,-")
		w.expectNoTemporaryTable()
	})
}

func TestAnAvroSchemaAtAURL(t *testing.T) {
	c := testcluster.Get(t, "hive2")
	w := newWarehouse(t, c, sqlite(t))
	w.Write("schema.avsc", `{"type":"record","name":"r","fields":[{"name":"id","type":"int"}]}`)
	w.hive("CREATE TABLE described STORED AS AVRO TBLPROPERTIES ('avro.schema.url' = 'file://"+w.Dir+"/schema.avsc')", "INSERT INTO described VALUES (1)")
	w.Write("schema.avsc", `{"type":"record","name":"r","fields":[{"name":"id","type":"int"},{"name":"note","type":"string","default":"none"}]}`)
	w.export("described", "")
	w.Apply()
	w.expect("1,none")
}

func TestAKillLeavesNoTemporaryTable(t *testing.T) {
	w := newWarehouse(t, testcluster.Get(t, "hive2"), sqlite(t))
	w.hive("CREATE TABLE base AS SELECT 1 AS id", "CREATE VIEW one AS SELECT id, NULL AS nothing, CAST('1969-12-31 23:59:59.5' AS timestamp) AS moved FROM base")
	w.export("one", "")
	w.kill("apply", "loading")
	if left := w.hive("SHOW TABLES LIKE 'skep*'"); len(left) != 1 {
		t.Fatalf("the kill left %v", left)
	}
	w.Apply()
	w.expect("1,-,1969-12-31 23:59:59.5")
	w.expectNoTemporaryTable()
}

func TestTimeZone(t *testing.T) {
	w := newWarehouse(t, testcluster.Get(t, "hive2"), sqlite(t))
	w.spark("CREATE TABLE instants USING parquet AS SELECT timestamp '2026-07-01 12:00:00' AS seen")
	w.export("instants", "")
	w.Apply()
	w.expect(w.hive("SELECT CAST(seen AS string) FROM instants")[0][0])
	const cluster = "cluster \"c\" {\nmetastore = %q\n%s\n}\n"
	w.Write("cluster.hcl", fmt.Sprintf(cluster, w.c.Metastore, ""))
	w.refuses("plan", "a time_zone")
	w.Write("cluster.hcl", fmt.Sprintf(cluster, w.c.Metastore, `time_zone = "Asia/Tokyo"`))
	w.Apply()
	w.expect(w.spark("SET spark.sql.session.timeZone=Asia/Tokyo", "SELECT CAST(seen AS string) FROM instants")[0][0])
}

func TestIncrementsSkipByStatistics(t *testing.T) {
	w := newWarehouse(t, testcluster.Get(t, "hive2"), sqlite(t))
	for _, format := range []string{"orc", "parquet"} {
		w.db.Query(t, "DROP TABLE IF EXISTS orders")
		insert := func(from, to string) {
			w.spark("INSERT INTO " + format + " SELECT /*+ COALESCE(1) */ id, id FROM range(" + from + ", " + to + ")")
		}
		w.spark("CREATE TABLE " + format + " (id bigint, seen bigint) USING " + format)
		insert("0", "5000")
		insert("5000", "5010")
		w.export(format, keyless)
		w.Apply()
		insert("5010", "5030")
		w.holds(w.Apply(), "up to 30 rows in 2 files", "20 rows past the watermark")
		if got := w.query("SELECT count(*), count(DISTINCT id) FROM orders"); got != "5030,5030" {
			t.Errorf("%s: got %s", format, got)
		}
	}
}

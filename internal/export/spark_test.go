//go:build cluster

package export_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"skep/internal/format/alltypes"
	"skep/internal/testcluster"
)

// withSpark returns the arguments for a Spark that logs its events, and its own arguments, to the folder log.
func (w *warehouse) withSpark() string {
	w.Write("log/.keep", "")
	return fmt.Sprintf("engine = \"spark\"\nspark_command = [\"sh\", \"-c\", %q, %q, \"--conf\", \"spark.eventLog.enabled=true\", \"--conf\", \"spark.eventLog.dir=file:%s\"]\n",
		`echo "$@" >log/arguments; exec "$0" "$@"`, w.c.SparkShell(), filepath.Join(w.Dir, "log"))
}

func TestSparkIncrements(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testcluster.Get(t, "hive2"), testcluster.NewTarget(t, "postgres"))
	w.spark("CREATE TABLE events (id int, seen timestamp, note string) USING parquet", "INSERT INTO events VALUES (1, timestamp '2026-01-01 00:00:00', 'a')")
	w.export("events", keyed)
	w.Apply()
	w.set(w.withSpark())
	w.spark("INSERT INTO events VALUES (1, timestamp '2026-01-02 00:00:00.5', 'it\\'s'), (2, timestamp '2026-01-01 00:00:00', 'late'), (3, NULL, NULL), (4, timestamp '2025-01-01 00:00:00', 'old')")
	w.holds(w.Apply(), "Spark loads the rows", "watermark 2026-01-01 00:00:00 -> 2026-01-02 00:00:00.5", "counted 4 rows; 3 at the old watermark")
	w.expect("1,2026-01-02 00:00:00.5,it's 2,2026-01-01 00:00:00,late 3,-,-")
	if logs, _ := os.ReadDir(filepath.Join(w.Dir, "log")); len(logs) != 3 {
		t.Errorf("Spark has logged %v", logs)
	}
	expectNoFileHolds(t, w.Dir, w.db.Password)
	w.rollback()
	w.expect("1,2026-01-01 00:00:00,a")
}

func TestSparkLoadsEveryType(t *testing.T) {
	if !isFull() {
		t.Skip("set SKEP_TEST_FULL=1")
	}
	for _, kind := range servers {
		t.Run(kind, func(t *testing.T) {
			w := newWarehouse(t, testcluster.Get(t, "hive2"), testcluster.NewTarget(t, kind))
			table := alltypes.New(alltypes.Spark, "orc").Without(alltypes.Unportable...).Without("c_struct") // Spark pads its timestamp
			w.spark(table.Statements("files")...)
			w.export("files", w.withSpark())
			w.Apply()
			expectValues(t, w.db, "orders", table)
		})
	}
}

func TestSparkLoadsWhatHiveCopied(t *testing.T) {
	if !isFull() {
		t.Skip("set SKEP_TEST_FULL=1")
	}
	w := newWarehouse(t, testcluster.Get(t, "hive2"), testcluster.NewTarget(t, "postgres"))
	w.hive("CREATE TABLE lines (id int, seen date) STORED AS TEXTFILE", "INSERT INTO lines VALUES (1, '2026-01-01'), (2, '2026-01-02'), (3, '2026-01-03')")
	w.export("lines", keyless+w.withSpark()+`where = "id < 3"`)
	w.holds(w.Apply(), "watermark 2026-01-02")
	w.expect("1,2026-01-01 2,2026-01-02")
	w.expectNoTemporaryTable()
}

func TestSparkReadsDelta(t *testing.T) {
	if !isFull() {
		t.Skip("set SKEP_TEST_FULL=1")
	}
	w := newWarehouse(t, testcluster.Get(t, "hive2"), testcluster.NewTarget(t, "postgres"))
	w.spark("CREATE TABLE lake USING delta AS SELECT id FROM range(4)", "DELETE FROM lake WHERE id = 1")
	w.export("lake", `where = "id < 3"`)
	w.refuses(apply, "Delta's metadata", `set engine = "spark"`)
	w.set(w.withSpark())
	w.edit(`"--conf", "spark.eventLog.enabled=true"`, `"--conf", "spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension", `+
		`"--conf", "spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog", "--conf", "spark.databricks.delta.snapshotPartitions=1"`)
	w.Apply()
	w.expect("0 2")
	w.spark("DELETE FROM lake WHERE id = 0")
	w.holds(w.Must("plan"), "1 to change")
}

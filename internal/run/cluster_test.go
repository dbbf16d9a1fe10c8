//go:build cluster

package run_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

// realWorld is a world on a real metastore and HDFS, which it cleans up.
func realWorld(t tester, c *testcluster.Cluster, hiveServer string) *world {
	w := openWorld(t, tempDir(t), testcluster.UniqueName("run"), connect.Settings{Name: "c", Metastore: c.Metastore, HiveServer: hiveServer})
	t.Cleanup(func() {
		m := w.other.Metastore
		for _, db := range []string{w.db, w.db + "_2"} {
			names, _ := m.TableNames(ctx, db)
			for _, name := range names {
				_ = m.DropTable(ctx, catalog.Name{Database: db, Table: name})
			}
			_ = m.DropDatabase(ctx, db)
			for _, root := range []string{w.other.Server.Warehouse, w.other.Server.ManagedWarehouse} {
				_ = w.other.Storage.RemoveAll(ctx, catalog.Join(root, db+".db"))
			}
		}
		// What is left in quarantine goes the way a user would delete it.
		w.configure("")
		r := w.open()
		defer r.Close()
		if r.Lock(ctx) == nil {
			if garbage, err := r.PlanGC(ctx, 0, nil); err == nil {
				must(t, r.Collect(ctx, garbage))
			}
		}
	})
	return w
}

// onRealClusters runs a test on every cluster, side by side.
func onRealClusters(t *testing.T, test func(t *testing.T, c *testcluster.Cluster)) {
	t.Parallel()
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		t.Parallel()
		test(t, c)
	})
}

func TestEveryChangeOnRealClusters(t *testing.T) {
	onRealClusters(t, func(t *testing.T, cluster *testcluster.Cluster) {
		for i, c := range changes {
			// A quick run gives each change to one of the clusters, unless it takes many steps.
			if isFull() || (i%2 == 0) == (cluster.Name == "hive2") || c.since > 0 || slices.Contains(manySteps, c.name) {
				t.Run(c.name, func(t *testing.T) { c.check(t, realWorld(t, cluster, "")) })
			}
		}
	})
}

func TestRandomHistoriesOnRealClusters(t *testing.T) {
	draws(t, 2, 30)
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		rapid.Check(t, func(t *rapid.T) { tell(t, realWorld(t, c, "")) })
	})
}

func TestKillOnRealClusters(t *testing.T) {
	if !isFull() {
		t.Skip("needs SKEP_TEST_FULL=1")
	}
	onRealClusters(t, func(t *testing.T, cluster *testcluster.Cluster) {
		for _, c := range changes {
			for _, forward := range []bool{true, false} {
				if slices.Contains(manySteps, c.name) || c.name == "reorder" {
					t.Run(fmt.Sprint(c.name, " ", forward), func(t *testing.T) {
						t.Logf("%d kills", c.survive(t, func() *world { return realWorld(t, cluster, "") }, "kill", false, forward))
					})
				}
			}
		}
	})
}

// engine returns the quickest independent client of a cluster.
func engine(t *testing.T, c *testcluster.Cluster, w *world, spark bool) func(...string) [][]string {
	return func(statements ...string) [][]string {
		t.Helper()
		statements = append([]string{"USE DB"}, statements...)
		for i := range statements {
			statements[i] = strings.NewReplacer("DB", w.db, "WAREHOUSE", w.other.Server.Warehouse).Replace(statements[i])
		}
		if spark {
			return c.Spark(t, statements...)
		}
		return c.Hive(t, statements...)
	}
}

func sameRows(t *testing.T, got [][]string, want ...string) {
	t.Helper()
	var rows []string
	for _, row := range got {
		rows = append(rows, strings.ReplaceAll(strings.Join(row, " "), testcluster.Null, "NULL"))
	}
	slices.Sort(rows)
	if diff := cmp.Diff(want, rows); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}

func TestHiveWritesAndReadsEveryFormat(t *testing.T) {
	onRealClusters(t, func(t *testing.T, c *testcluster.Cluster) {
		w := realWorld(t, c, "")
		hive := engine(t, c, w, false)
		text, insert := database, "FROM (SELECT 1 AS a, 'x y' AS b) one"
		for _, format := range catalog.FormatNames {
			text += table("t_"+format, ab, fmt.Sprintf("format = %q", format))
			insert += " INSERT INTO t_" + format + " SELECT a, b"
		}
		w.apply(text)
		hive("SET hive.stats.autogather=false", insert)
		for _, format := range catalog.FormatNames {
			sameRows(t, hive("SELECT * FROM t_"+format), "1 x y")
		}
	})
}

func TestDroppedTablesComeBackWithRowsAndStatistics(t *testing.T) {
	onRealClusters(t, func(t *testing.T, c *testcluster.Cluster) {
		w := realWorld(t, c, c.HiveServer)
		hive := engine(t, c, w, false)
		w.apply(database + table("t", ab, managed, parquet, day) + table("u", ab, acid) +
			"view \"DB\" \"v\" { query = \"SELECT * FROM t WHERE a > 1\" }\n")
		hive("SET hive.exec.dynamic.partition.mode=nonstrict", "INSERT INTO t PARTITION (day) VALUES (1, 'x', 'mon'), (2, 'y', 'tue')",
			"ANALYZE TABLE t PARTITION (day) COMPUTE STATISTICS FOR COLUMNS",
			"INSERT INTO u VALUES (1, 'old'), (2, 'gone')", "UPDATE u SET b = 'new' WHERE a = 1", "DELETE FROM u WHERE a = 2")
		statistics := func() [][]string { return hive("DESCRIBE FORMATTED t PARTITION (day = 'tue') a") }
		before, counted := w.snapshot(), statistics()
		if text := fmt.Sprint(counted); strings.Count(text, " 2") < 2 {
			t.Fatalf("Hive shows no minimum and maximum: %s", text)
		}
		w.apply(database)
		sameRows(t, hive("SHOW TABLES"))
		w.do(undo)
		w.expect(before, "after the rollback")
		if diff := cmp.Diff(counted, statistics()); diff != "" {
			t.Errorf("statistics (-want +got):\n%s", diff)
		}
		sameRows(t, hive("SELECT * FROM t"), "1 x mon", "2 y tue")
		sameRows(t, hive("SELECT * FROM v"), "2 y tue")
		sameRows(t, hive("INSERT INTO u VALUES (3, 'later')", "SELECT * FROM u"), "1 new", "3 later")
	})
}

func TestHiveDerivesViews(t *testing.T) {
	onRealClusters(t, func(t *testing.T, c *testcluster.Cluster) {
		w := realWorld(t, c, c.HiveServer)
		hive := engine(t, c, w, false)
		w.apply(database + table("t", "x:int y:int") + view("v", "SELECT x FROM t"))
		must(t, providers.WriteFile(ctx, w.other.Storage, catalog.Join(w.table("t").Folder(), "f"), []byte("1\x012\n"), providers.CreateOptions{}))
		before := w.snapshot()
		w.apply(database + table("t", "x:int y:int") + view("v", "SELECT y FROM t"))
		sameRows(t, hive("USE default", "SELECT a FROM DB.v"), "2")
		w.do(undo)
		w.expect(before, "after the rollback")
		w.configure(database + table("t", "x:int y:int") + view("v", "SELECT nope FROM t"))
		if _, _, err := w.try(apply); err == nil || !strings.Contains(err.Error(), "nope") {
			t.Errorf("a bad query gives %v", err)
		}
		w.expect(before, "after a bad query")
	})
}

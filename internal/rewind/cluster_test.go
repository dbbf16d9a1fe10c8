//go:build cluster

package rewind_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/skeptest"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

// warehouse is a database with a table of Parquet files and one of text. Spark
// loads and reads them, or Hive where the cluster has no Spark.
type warehouse struct {
	*skeptest.Folder
	t        *testing.T
	c        *testcluster.Cluster
	db, root string
}

const tables = `
cluster "c" { metastore = %[1]q }
database %[2]q { location = "%[3]s/db" }
table %[2]q "orders" {
  kind   = "managed"
  format = "parquet"
  column "id" { type = "int" }
  partition_key "day" { type = "string" }
}
table %[2]q "log" {
  column "id" { type = "int" }
}
`

func newWarehouse(t *testing.T, c *testcluster.Cluster) *warehouse {
	w := &warehouse{Folder: skeptest.New(t), t: t, c: c, db: testcluster.UniqueName("rewind")}
	w.root = catalog.Join(c.Filesystem, "/tmp", w.db)
	t.Cleanup(func() {
		c.Hive(t, "DROP DATABASE IF EXISTS "+w.db+" CASCADE")
		c.RunHadoop(t, "fs", "-rm", "-r", "-skipTrash", w.root)
	})
	w.Write("main.hcl", fmt.Sprintf(tables, c.Metastore, w.db, w.root))
	w.Apply()
	w.sql("INSERT INTO orders PARTITION (day='1') VALUES (1)", "INSERT INTO orders PARTITION (day='2') VALUES (2)")
	w.appendTo("db/log/a", "10\n")
	return w
}

func (w *warehouse) sql(statements ...string) [][]string {
	w.t.Helper()
	if w.c.HasSpark() {
		return w.c.Spark(w.t, append([]string{"USE " + w.db}, statements...)...)
	}
	return w.c.Hive(w.t, append([]string{"USE " + w.db}, statements...)...)
}

func (w *warehouse) appendTo(path, text string) {
	w.Write("rows", text)
	w.c.RunHadoop(w.t, "fs", "-appendToFile", filepath.Join(w.Dir, "rows"), catalog.Join(w.root, path))
}

func (w *warehouse) expect(table, want string) {
	w.t.Helper()
	var got []string
	for _, row := range w.sql("SELECT id FROM " + table) {
		got = append(got, row[0])
	}
	slices.Sort(got)
	if strings.Join(got, " ") != want {
		w.t.Fatalf("%s has the rows %q, want %s", table, got, want)
	}
}

func (w *warehouse) says(output, want string) {
	w.t.Helper()
	if !strings.Contains(output, want) {
		w.t.Fatalf("no %q in:\n%s", want, output)
	}
}

func (w *warehouse) rollBack() {
	w.t.Helper()
	w.Must("rollback", "-data", "-auto-approve")
	w.Settled("-rollback=good", "-data")
	w.expect("orders", "1 2")
	w.expect("log", "10")
}

func TestBadLoadWithoutSnapshots(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		w := newWarehouse(t, c)
		w.says(w.Must("checkpoint", "-data", "good"), "No snapshot covers 2 tables")
		w.sql("INSERT INTO orders PARTITION (day='1') VALUES (3)", "INSERT INTO orders PARTITION (day='3') VALUES (4)")
		w.appendTo("db/log/a", "11\n")
		c.Hive(t, "ANALYZE TABLE "+w.db+".log COMPUTE STATISTICS")
		w.rollBack()
		// Hive answers this from statistics, where there are any.
		if got := c.Hive(t, "SET hive.compute.query.using.stats=true", "SELECT count(*) FROM "+w.db+".log"); got[0][0] != "1" {
			t.Errorf("Hive counts %s rows, want 1", got[0][0])
		}
		w.Must("rollback", "-to=3", "-auto-approve")
		w.expect("orders", "1 2 3 4")
		w.expect("log", "10 11")
		w.rollBack()

		// The copy that was cut back grows again, and gc keeps the original that vouches for it.
		w.appendTo("db/log/a", "12\n")
		w.Must("gc", "-older-than=0s", "-auto-approve")
		w.rollBack()

		// A file that was truncated and has grown again is not the one recorded.
		w.Must("checkpoint", "-data", "later")
		c.RunHadoop(t, "fs", "-truncate", "-w", "0", catalog.Join(w.root, "db/log/a"))
		w.appendTo("db/log/a", "13\n14\n")
		w.sql("INSERT OVERWRITE TABLE orders PARTITION (day='2') VALUES (5)")
		output, status := w.Run("rollback", "-data", "-auto-approve")
		w.says(fmt.Sprint(status, output), "/db/log/a has been rewritten")
		w.says(output, "/db/orders/day=2/")
		w.expect("orders", "1 5")
	})
}

func TestBadLoadWithSnapshots(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		w := newWarehouse(t, c)
		c.RunHadoop(t, "dfsadmin", "-allowSnapshot", w.root)
		w.says(w.Must("checkpoint", "-data", "good"), "Took the snapshot")
		// HDFS refuses to delete the folder unless gc has released its snapshot.
		defer w.Must("gc", "good", "-auto-approve")

		w.sql("INSERT OVERWRITE TABLE orders PARTITION (day='1') VALUES (3)", "ALTER TABLE orders DROP PARTITION (day='2')")
		w.appendTo("db/log/a", "11\n")
		renamed := strings.Replace(fmt.Sprintf(tables, c.Metastore, w.db, w.root), `"orders" {`, "\"sales\" {\n renamed_from = \"orders\"", 1)
		w.Write("main.hcl", renamed)
		w.Apply()
		w.rollBack()
		w.Must("rollback", "-to=4", "-auto-approve")
		w.expect("sales", "3")
		w.expect("log", "10 11")

		w.Must("destroy", "-auto-approve", "-target="+w.db+".sales")
		w.sql("DROP TABLE log")
		c.RunHadoop(t, "fs", "-rm", "-r", "-skipTrash", catalog.Join(w.root, "db/log"))
		w.rollBack()
	})
}

func TestOpenFilesAndACLs(t *testing.T) {
	c := testcluster.Get(t, "hive2")
	w, storage := newWarehouse(t, c), connect.StorageOf(connect.Settings{})
	defer storage.Close()
	log := catalog.Join(w.root, "db/log")
	c.RunHadoop(t, "dfsadmin", "-allowSnapshot", w.root)
	file, err := storage.Create(t.Context(), log+"/b", providers.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := file.Write([]byte("11\n")); errors.Join(err, file.Sync()) != nil {
		t.Fatal("the file cannot be written")
	}
	w.says(w.Must("checkpoint", "-data", "early"), "log, because a job is still writing "+log+"/b.")
	output, _ := w.Run("extract", w.db+".log")
	w.says(output, "a job is still writing "+log+"/b")
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	w.Must("rollback", "-data", "-auto-approve")
	w.expect("log", "10 11")
	w.Must("gc", "early", "-auto-approve")

	// The mask lets the group read, and the group's own entry does not. b has no ACL, and must inherit none.
	c.RunHadoop(t, "fs", "-setfacl", "-m", "user:bee:r--,group::---,other::---", log+"/a")
	c.RunHadoop(t, "fs", "-setfacl", "-m", "default:user:wasp:rwx", w.root)
	before := c.RunHadoop(t, "fs", "-getfacl", "-R", log)
	w.says(before, "user:bee:r--")
	w.Must("checkpoint", "-data", "good")
	defer w.Must("gc", "good", "-auto-approve")
	w.appendTo("db/log/a", "12\n")
	if err := storage.Remove(t.Context(), log+"/b"); err != nil {
		t.Fatal(err)
	}
	w.Must("rollback", "-data", "-auto-approve")
	w.expect("log", "10 11")
	if after := c.RunHadoop(t, "fs", "-getfacl", "-R", log); after != before {
		t.Errorf("the ACLs were:\n%s\nand are:\n%s", before, after)
	}
}

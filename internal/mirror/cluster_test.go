//go:build cluster

package mirror_test

import (
	"context"
	"errors"
	"fmt"
	"os"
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

// pair is a world on two real clusters.
type pair struct {
	*world
	from, to *testcluster.Cluster
	// root is a folder on both that goes with the test.
	root string
}

func onlyFull(t *testing.T) {
	if os.Getenv("SKEP_TEST_FULL") == "" {
		t.Skip("set SKEP_TEST_FULL=1")
	}
}

// newPair makes a database on from, and runs the statements in it.
func newPair(t *testing.T, from, to string, statements ...string) *pair {
	p := &pair{world: &world{Folder: skeptest.New(t), t: t}, from: testcluster.Get(t, from), to: testcluster.Get(t, to)}
	db := testcluster.UniqueName("mirror")
	p.root = "/tmp/" + db
	open := func(name string, c *testcluster.Cluster, db string) *side {
		p.clusters += fmt.Sprintf("cluster %q {\nconf_dir = %q\nmetastore = %q\nhiveserver = %q\nquarantine = %q\n}\n", name, c.ConfDir, c.Metastore, c.HiveServer, p.root+"/quarantine")
		s := openSide(t, connect.Settings{ConfDir: c.ConfDir, Metastore: c.Metastore, Quarantine: p.root + "/quarantine"}, db)
		t.Cleanup(func() { s.clear(c.Filesystem + p.root) })
		return s
	}
	p.source, p.far = open("prod", p.from, db), open("dr", p.to, db)
	if from == to {
		p.far.db += "_far"
	}
	p.from.Hive(t, "CREATE DATABASE "+db)
	p.onSource(statements...)
	return p
}

// clear drops the database, the one in which its dropped transactional tables wait, and their files.
func (s *side) clear(root string) {
	ctx := context.Background()
	databases, err := s.Metastore.DatabaseNames(ctx)
	must(s.t, err)
	for _, name := range databases {
		if name != s.db && !strings.HasPrefix(name, "skep_quarantine_") {
			continue
		}
		if d, err := s.Metastore.Database(ctx, name); err != nil || name != s.db && !catalog.Within(d.Location, root) {
			continue
		}
		tables, err := s.Metastore.TableNames(ctx, name)
		must(s.t, err)
		for _, table := range tables {
			must(s.t, s.Metastore.DropTable(ctx, catalog.Name{Database: name, Table: table}))
		}
		must(s.t, s.Metastore.DropDatabase(ctx, name))
	}
	if managed := s.Server.ManagedWarehouse; managed != "" {
		must(s.t, s.Storage.RemoveAll(ctx, catalog.Join(managed, s.db+".db")))
	}
	must(s.t, s.Storage.RemoveAll(ctx, s.path("")))
	must(s.t, s.Storage.RemoveAll(ctx, root))
}

// hive runs statements in a database, with $ROOT as the test's folder.
func (p *pair) hive(c *testcluster.Cluster, db string, statements []string) [][]string {
	p.t.Helper()
	all := []string{"USE " + db, "SET hive.stats.autogather=false"}
	for _, statement := range statements {
		all = append(all, strings.ReplaceAll(statement, "$ROOT", c.Filesystem+p.root))
	}
	return c.Hive(p.t, all...)
}

func (p *pair) onSource(statements ...string) [][]string {
	p.t.Helper()
	return p.hive(p.from, p.source.db, statements)
}

func (p *pair) onFar(statements ...string) [][]string {
	p.t.Helper()
	return p.hive(p.to, p.far.db, statements)
}

func (p *pair) rows(on func(...string) [][]string, table string) (lines []string) {
	p.t.Helper()
	for _, row := range on("SELECT * FROM " + table) {
		lines = append(lines, strings.Join(row, ","))
	}
	slices.Sort(lines)
	return lines
}

// sameRows has Hive read the tables on both sides.
func (p *pair) sameRows(tables ...string) {
	p.t.Helper()
	for _, table := range tables {
		want := p.rows(p.onSource, table)
		if len(want) == 0 {
			p.t.Fatalf("%s has no rows", table)
		}
		p.same("in "+table, p.rows(p.onFar, table), want)
	}
}

// noHelpers looks for helper tables and folders on both sides.
func (p *pair) noHelpers() {
	p.t.Helper()
	for _, s := range []*side{p.source, p.far} {
		found := s.names()
		for _, folder := range []string{s.path(""), catalog.Join(s.Server.ManagedWarehouse, s.db+".db"), s.Filesystem + p.root + "/via"} {
			entries, _ := s.Storage.List(p.t.Context(), folder)
			for _, e := range entries {
				found = append(found, e.Location)
			}
		}
		p.equal(slices.DeleteFunc(found, func(name string) bool { return !strings.Contains(name, "skep_mirror") }), "[]")
	}
}

// addOrders makes a text table without running a job. One partition lies elsewhere, and one is spelled 01.
func (p *pair) addOrders() {
	p.onSource("CREATE TABLE orders (id INT) PARTITIONED BY (day STRING)",
		"ALTER TABLE orders ADD PARTITION (day='01') PARTITION (day='a b:c') PARTITION (day='empty') PARTITION (day='odd') LOCATION '$ROOT/odd'")
	p.source.put("orders/day=01/a", "1\n2\n")
	p.source.put("orders/day=a b%3Ac/a", "3\n")
	p.source.put(p.from.Filesystem+p.root+"/odd/a", "4\n")
}

func (p *pair) addAvro() {
	p.source.put(p.from.Filesystem+p.root+"/a.avsc", `{"type":"record","name":"r","fields":[{"name":"id","type":"int"}]}`)
	p.onSource("CREATE EXTERNAL TABLE avro STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='$ROOT/a.avsc')", "INSERT INTO avro VALUES (5)")
}

const createACID = "CREATE TABLE acid (id INT, note STRING) PARTITIONED BY (day STRING) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional'='true')"

var filledACID = []string{
	createACID, "INSERT INTO acid PARTITION (day) VALUES (1, 'a', 'x'), (2, 'b', 'x'), (3, 'c', 'y')",
	"UPDATE acid SET note = 'new' WHERE id = 1", "DELETE FROM acid WHERE id = 2",
}

func TestRealLinkedThenCopy(t *testing.T) {
	p := newPair(t, "hive2", "hive4", "CREATE TABLE buckets (id INT) CLUSTERED BY (id) INTO 4 BUCKETS STORED AS ORC",
		"INSERT INTO buckets VALUES (1), (2), (3), (4), (5), (6)")
	p.addOrders()
	p.addAvro()
	p.onSource("CREATE VIEW big AS SELECT orders.id FROM orders")
	p.far.db += "_dr"
	rename := fmt.Sprintf("rename = { %s = %q }", p.source.db, p.far.db)
	p.mirror(`strategy = "linked"`, rename)
	p.apply()
	p.sameRows("orders", "big", "avro")
	source := p.source.picture()
	p.to.Hive(t, "DROP DATABASE "+p.far.db+" CASCADE") // D46
	p.same("after the cascade", p.source.picture(), source)
	p.apply()

	p.mirror(`strategy = "copy"`, rename, "sync = true")
	p.roundTrip()
	p.inStep()
	p.sameRows("orders", "big", "avro", "buckets", "buckets TABLESAMPLE (BUCKET 2 OUT OF 4 ON id) s")
	p.equal(p.far.table("avro").Setting(catalog.AvroURLProperty), p.to.Filesystem+p.root+"/a.avsc")

	p.onSource("ALTER TABLE orders ADD COLUMNS (note STRING)", "ALTER TABLE orders DROP PARTITION (day='01')", "ALTER TABLE orders ADD PARTITION (day='new')",
		"ALTER TABLE orders SET TBLPROPERTIES ('a'='b')", "DROP VIEW big", "DROP TABLE buckets") // C81
	p.source.put("orders/day=new/a", "5\x01five\n")
	p.roundTrip()
	p.inStep()
	p.sameRows("orders")
	p.to.Hive(t, "DROP DATABASE "+p.far.db+" CASCADE")
	p.equal(len(p.rows(p.onSource, "orders")), 3)
}

func TestRealCopyToHive2(t *testing.T) {
	onlyFull(t)
	p := newPair(t, "hive4", "hive2", "CREATE EXTERNAL TABLE buckets (id INT) CLUSTERED BY (id) INTO 4 BUCKETS STORED AS PARQUET",
		"INSERT INTO buckets VALUES (1), (2), (3), (4), (5), (6)")
	p.addOrders()
	p.mirror(`strategy = "copy"`)
	p.says(p.roundTrip(), "is not bucketed on the far side")
	p.sameRows("orders", "buckets")
	p.equal(p.to.Spark(t, "SELECT SUM(id) FROM "+p.far.db+".orders"), "[[10]]")
}

func TestRealSparkTables(t *testing.T) {
	onlyFull(t)
	p := newPair(t, "hive2", "hive2")
	tables := map[string]string{"parquet": "USING parquet PARTITIONED BY (Day)", "json": "USING json", "delta": "USING delta"}
	for name, clause := range tables {
		p.from.Spark(t, fmt.Sprintf("CREATE TABLE %s.%s_t %s AS SELECT 1 AS Id, 'x' AS Day", p.source.db, name, clause))
	}
	p.mirror(`strategy = "copy"`, fmt.Sprintf("rename = { %s = %q }", p.source.db, p.far.db))
	p.roundTrip()
	p.source.remove("")
	for name := range tables {
		p.equal(p.to.Spark(t, fmt.Sprintf("SELECT * FROM %s.%s_t", p.far.db, name)), "[[1 x]]")
	}
}

func (p *pair) useHadoop() {
	p.Env = append(p.Env, "PATH="+filepath.Dir(p.to.Hadoop)+":"+os.Getenv("PATH"))
}

func TestRealReadOnly(t *testing.T) {
	p := newPair(t, "hive2", "hive4")
	p.addOrders()
	p.mirror("read_only = true", "sync = true")
	p.says(p.apply(), "waits")
	p.equal(p.far.stat("").Location, "")

	if os.Getenv("SKEP_TEST_FULL") != "" {
		p.useHadoop()
		script := p.Command()
		script.Path, script.Args = "/bin/sh", []string{"sh", "-c", p.Must("distcp", "mirror.m")}
		if output, err := script.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		p.apply()
		p.sameRows("orders")
		p.onSource("ALTER TABLE orders ADD PARTITION (day='late')")
	}
	p.far.put("orders/day=late/a", "7\n")
	p.onSource("ALTER TABLE orders ADD IF NOT EXISTS PARTITION (day='late') PARTITION (day='later')", "ALTER TABLE orders DROP PARTITION (day='01')")
	folders := func() (all []string) {
		must(t, providers.Walk(t.Context(), p.far.Storage, p.to.Filesystem+"/warehouse", func(e providers.FileInfo) (bool, error) {
			ours := strings.Contains(e.Location, p.far.db)
			if ours {
				all = append(all, e.Location)
			}
			return ours || catalog.Base(catalog.Parent(e.Location)) == "warehouse", nil
		}))
		slices.Sort(all)
		return all
	}
	before := folders()
	p.says(p.roundTrip(), "waiting for a folder")
	p.equal(p.rows(p.onFar, "orders WHERE day = 'late'"), "[7,late]")
	p.same("on the far file system", folders(), before)
}

func TestRealKilledCopyFromSnapshot(t *testing.T) {
	p := newPair(t, "hive2", "hive4", "CREATE EXTERNAL TABLE plain (id INT)")
	p.source.put("plain/a", "1\n")
	p.from.RunHadoop(t, "dfsadmin", "-allowSnapshot", p.source.path(""))
	snapshots := func() int {
		entries, err := p.source.Storage.List(t.Context(), p.source.path(".snapshot"))
		must(t, err)
		return len(entries)
	}
	p.mirror(`strategy = "copy"`)
	p.says(p.apply(), "read from a snapshot")
	testKilledCopy(p.world)
	p.equal(snapshots(), 0)

	// A load that runs during the copy does not show on the far side.
	p.mirror(`strategy = "copy"`, `bandwidth = "50kB"`)
	want, cmd := p.source.files(p.source.path("")), p.Command("run", "mirror.m")
	ended := p.startUntil(cmd, func() bool { return snapshots() == 1 })
	p.source.remove("plain/99")
	p.source.put("plain/98", "torn\n")
	must(t, <-ended)
	p.same("on the far side", p.far.files(p.far.path("")), want)
}

func TestRealOpenFile(t *testing.T) {
	p := newPair(t, "hive2", "hive4", "CREATE EXTERNAL TABLE plain (id INT)")
	job, err := p.source.Storage.Create(t.Context(), p.source.path("plain/a"), providers.CreateOptions{})
	must(t, err)
	_, err = job.Write([]byte("1\n"))
	must(t, errors.Join(err, job.Sync()))
	_, err = job.Write([]byte("2\n"))
	must(t, errors.Join(err, job.Sync()))

	p.mirror(`strategy = "copy"`)
	p.says(p.Must("plan"), "gets the end of .*plain/a in a later sync")
	p.mirror(`strategy = "copy"`, "once = true")
	p.says(p.apply(), "waits, because a job is still writing .*plain/a")
	p.equal(p.far.names(), "[]")
	must(t, job.Close())
	p.apply()
	p.equal(p.rows(p.onFar, "plain"), "[1 2]")
}

func TestRealDistCp(t *testing.T) {
	p := newPair(t, "hive2", "hive4", "CREATE TABLE orders (id INT) PARTITIONED BY (day STRING)", "ALTER TABLE orders ADD PARTITION (day='1') PARTITION (day='a b:c')")
	p.source.put("orders/day=1/a", "1\n")
	p.source.put("orders/day=1/_temporary/a", "9\n")
	p.source.put("orders/day=a b%3Ac/a", "2\n")
	p.source.put("orders/no_partition/a", "9\n")
	p.useHadoop()
	p.mirror(`strategy = "copy"`, `engine = "distcp"`)
	p.says(p.apply(), "with DistCp", "verified 2 files")
	p.equal(len(p.far.files(p.far.path(""))), 2)
	p.source.remove("orders/no_partition")
	p.source.remove("orders/day=1/_temporary")
	p.inStep()
	p.sameRows("orders")
	if os.Getenv("SKEP_TEST_FULL") == "" {
		return
	}
	p.from.RunHadoop(t, "dfsadmin", "-allowSnapshot", p.source.path(""))
	p.source.put("orders/day=1/b", "3\n")
	p.source.put("orders/day=1/c", "4\n")
	p.source.put("orders/day=a b%3Ac/b", "5\n")
	p.mirror(`strategy = "copy"`, `engine = "distcp"`, `bandwidth = "10MB"`)
	p.says(p.roundTrip(), "read from a snapshot", "verified 3 files")
	p.inStep()
}

package export_test

import (
	"fmt"
	"strings"
	"testing"

	"skep/internal/testcluster"
)

// scenarios hold on every kind of database.
var scenarios = map[string]func(t *testing.T, db *testcluster.Target){
	"full": func(t *testing.T, db *testcluster.Target) {
		w := newWorld(t, db, full)
		first := w.add("1,1,a 2,2,b")
		w.holds(w.roundTrip("1,1,a 2,2,b"), "load all rows of sales.orders into orders", "CREATE TABLE", "2 rows into orders")
		db.Query(t, "CREATE INDEX by_note ON orders (seen); CREATE VIEW newest AS SELECT max(id) AS id FROM orders")
		w.remove(first)
		w.add("3,3,c")
		w.add("4,-,-")
		w.holds(w.roundTrip("3,3,c 4,-,-"), "2 rows in 2 files")
		if got := w.query("SELECT id FROM newest"); got != "4" {
			t.Errorf("the view has %s", got)
		}
		w.holds(w.Must("history"), "export.orders: 2 rows into orders, in full", "both counted 2 rows")
	},
	"increments with a key": func(t *testing.T, db *testcluster.Target) {
		w := newWorld(t, db, keyed)
		first := w.add("1,1,a 2,2,b")
		w.Apply()
		w.remove(first) // the target keeps what the source lets go
		w.add("1,3,new 1,4,newer 3,2,late 4,-,undated 5,1,before")
		w.holds(w.roundTrip("1,4,newer 2,2,b 3,2,late 4,-,undated"), "seen from 2 on", "watermark 2 -> 4", "2 at the old watermark or NULL")
		w.holds(w.roundTrip("1,4,newer 3,2,late 4,-,undated 5,1,before", "-replace=export.orders"), "because replacement was requested")
	},
	"increments without a key": func(t *testing.T, db *testcluster.Target) {
		w := newWorld(t, db, keyless)
		w.Apply()
		w.expect("")
		w.add("1,-,x")
		w.Apply()
		w.add("1,1,a 2,2,b 2,2,b")
		w.roundTrip("1,-,x 1,1,a 2,2,b 2,2,b")
		w.add("2,2,b 1,-,x 3,10,c")
		w.roundTrip("1,-,x 1,-,x 1,1,a 2,2,b 2,2,b 2,2,b 3,10,c")
		w.add("9,1,old")
		w.holds(w.Apply(), "0 rows past the watermark")
	},
	"columns": func(t *testing.T, db *testcluster.Target) {
		w := newWorld(t, db, keyed)
		w.add("1,1,a,x")
		w.Apply()
		w.edit(`column "seen" { type = "int" }`, "column \"changed\" {\ntype = \"bigint\"\nrenamed_from = \"seen\"\n}", `"seen"`+"\nkey", `"changed"`+"\nkey",
			`column "note" { type = "string" }`, `column "note" { type = "string" }`+"\n"+`column "extra" { type = "string" }`)
		w.add("2,5000000000,b,y")
		w.holds(w.Apply(), "add the rows of sales.orders with changed from 1 on")
		if got := w.query("SELECT id, changed, extra FROM orders"); got != "1,1,x 2,5000000000,y" {
			t.Errorf("got %s", got)
		}
		w.rollback("-allow=type_change", "-allow=others_data")
		if got := w.query("SELECT id, seen, note FROM orders"); got != "1,1,a" {
			t.Errorf("after the rollback: %s", got)
		}
	},
	"a table of someone else": func(t *testing.T, db *testcluster.Target) {
		w := newWorld(t, db, "keep = 1\n")
		db.Query(t, "CREATE TABLE orders (id INTEGER, seen INTEGER, note TEXT); INSERT INTO orders VALUES (9, 9, 'theirs')")
		w.add("1,1,a")
		w.refuses(apply, "hazard overwrite", "rows that skep did not write")
		w.expect("9,9,theirs")
		w.Must("apply", "-auto-approve", "-allow=overwrite")
		for range 3 {
			w.add("2,2,b")
			w.Must("run", "export.orders")
		}
		w.expectCopies(2)
		w.rollback("-to=1", "-target=export.orders")
		w.expect("9,9,theirs")
	},
	"a foreign key that cascades": func(t *testing.T, db *testcluster.Target) {
		w := newWorld(t, db, keyed)
		w.add("1,1,a")
		w.Apply()
		w.add("2,2,b")
		w.Apply()
		db.Query(t, "CREATE TABLE items (id INTEGER, FOREIGN KEY (id) REFERENCES orders (id) ON DELETE CASCADE); INSERT INTO items VALUES (2)")
		w.refuses("rollback -auto-approve", "hazard irreversible")
		w.refuses(apply+" -replace=export.orders", "hazard irreversible")
	},
	"a value that does not fit": func(t *testing.T, db *testcluster.Target) {
		w := newWorld(t, db, "key = [\"id\"]\n")
		w.add("1,1,a")
		w.Apply()
		bad := w.add("2,2,b -,3,c")
		w.refuses(apply, bad+", row 2, column id")
		w.expect("1,1,a")
		w.expectCopies(0)
	},
}

func sqlite(t *testing.T) *testcluster.Target {
	t.Parallel()
	return testcluster.NewTarget(t, "sqlite")
}

func TestScenarios(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) { scenario(t, sqlite(t)) })
	}
}

func TestKeepAndGC(t *testing.T) {
	w := newWorld(t, sqlite(t), full)
	last := w.add("0,0,a")
	export := func(n int) {
		w.remove(last)
		last = w.add(fmt.Sprintf("%d,0,a", n))
		w.Must("run", "export.orders")
	}
	w.Apply()
	w.Must("checkpoint", "named")
	for n := 1; n <= 5; n++ {
		export(n)
	}
	w.expectCopies(3)
	w.refuses("rollback -auto-approve -to=5", "no longer kept", "-exclude=export.orders")
	w.rollback("-to=named")
	w.expect("0,0,a")
	w.rollback("-to=8")
	w.expect("5,0,a")
	w.holds(w.Must("gc", "-older-than=0s", "-auto-approve"), "of orders on target.t")
	w.expectCopies(1)
	w.rollback("-to=named")
	w.expect("0,0,a")
	w.Must("gc", "-target=export.orders", "-auto-approve")
	w.expectCopies(0)
	w.expect("0,0,a")
}

func TestTheTargetsWatermarkCounts(t *testing.T) {
	w := newWorld(t, sqlite(t), keyless)
	w.add("1,1,a")
	w.Apply()
	backup := w.db.Name + ".backup"
	w.db.Query(t, "VACUUM INTO '"+backup+"'")
	w.add("2,2,b")
	w.Apply()
	w.db.Query(t, ".restore '"+backup+"'\n")
	w.holds(w.Apply(), "seen from 1 on")
	w.expect("1,1,a 2,2,b")

	w.remove("skep.state")
	if output := w.Apply(); strings.Contains(output, "export.orders") {
		t.Errorf("a lost state exports again:\n%s", output)
	}

	// Only the table comes back, and not its watermark.
	w.db.Query(t, "DELETE FROM orders WHERE seen = 2")
	w.add("3,3,c")
	w.refuses(apply, "has no row at its watermark", "-replace=export.orders")
	w.Must("run", "-replace=export.orders", "export.orders")
	w.expect("1,1,a 2,2,b 3,3,c")
	for _, loss := range []string{"DELETE FROM orders", "DROP TABLE orders"} {
		w.db.Query(t, loss)
		w.Apply()
		w.expect("1,1,a 2,2,b 3,3,c")
	}
}

func TestHazards(t *testing.T) {
	w := newWorld(t, sqlite(t), keyless)
	only := w.add("1,1,a")
	w.Apply()
	w.edit(`= "seen"`, `= "id"`)
	w.refuses("run export.orders", "hazard overwrite", "increments have gathered")
	w.edit(`mode = "incremental"`, "", `incremental_column = "id"`, "")
	w.Must("apply", "-auto-approve", "-allow=overwrite")
	w.remove(only)
	w.refuses("run export.orders", "hazard mass_drop", "sales.orders has no data")
	w.expect("1,1,a")

	other := newWorld(t, w.db, full)
	other.add("2,2,b")
	other.refuses(apply, "hazard overwrite", "rows of another export")
	other.Must("apply", "-auto-approve", "-allow=overwrite")
	w.add("1,1,a")
	w.refuses("run export.orders", "rows of another export")
	w.expect("2,2,b")
}

func TestSavedPlan(t *testing.T) {
	w := newWorld(t, sqlite(t), full)
	w.add("1,1,a")
	w.db.Query(t, "CREATE TABLE orders (id INTEGER, seen INTEGER, note TEXT)")
	w.Must("plan", "-out=first.plan")
	w.db.Query(t, "INSERT INTO orders VALUES (9, 9, 'theirs')")
	w.refuses("apply first.plan", "overwrite", "since the plan")
	w.expect("9,9,theirs")

	w.db.Query(t, "DELETE FROM orders")
	w.Must("plan", "-out=second.plan")
	w.add("2,2,b")
	w.Must("apply", "second.plan")
	w.expect("1,1,a 2,2,b")
	w.Settled()

	w.add("3,3,c")
	w.Must("plan", "-out=third.plan")
	w.db.Query(t, "ALTER TABLE orders DROP COLUMN note")
	w.refuses("apply third.plan", "since the plan")
}

func TestBlocksComeAndGo(t *testing.T) {
	w := newWorld(t, sqlite(t), "on_apply = false\ncolumns = [\"NOTE\", \"id\"]\nrename = { Note = \"it's \\\"x\\\"\" }\ntypes = { id = \"TEXT\" }\n")
	w.add("1,1,a")
	w.Apply()
	w.expect(absent)
	w.Must("run", "export.orders")
	if got := w.query(`SELECT "it's ""x""", typeof(id) FROM orders`); got != "a,text" {
		t.Errorf("got %s", got)
	}
	w.edit(`export "orders"`, `export "moved"`, "on_apply = false", "")
	w.holds(w.Apply(), "No changes")
	w.holds(w.Must("state", "list"), "export.moved")
	w.set(`table = "second"`)
	w.holds(w.Apply(), "released")
	w.configure(orders)
	w.holds(w.Apply(), "released")
	if got := w.query("SELECT id FROM orders UNION ALL SELECT id FROM second"); got != "1 1" {
		t.Errorf("got %s", got)
	}
}

func TestPartitionsArriveInTheSameApply(t *testing.T) {
	w := newWorld(t, sqlite(t), "mode = \"incremental\"\nincremental_column = \"day\"\n")
	w.edit(`delimiter = ","`, "delimiter = \",\"\ndiscover_partitions = true\npartition_key \"day\" { type = \"date\" }")
	w.Write("data/day=2026-01-01/a", "1,1,a\n")
	w.Write("data/day=2026-01-02/sub/a", "2,2,b\n")
	w.Write("data/day=2026-01-02/_temporary/a", "7,7,hidden\n")
	w.Apply()
	w.Write("data/day=2026-01-01/a.gz", "not gzip, and not read")
	w.Write("data/day=2026-01-03/a", "3,3,c\n")
	w.Write("data/day=__HIVE_DEFAULT_PARTITION__/a", "4,4,d\n")
	w.holds(w.Apply(), "The source changes first")
	w.expect("1,1,a,2026-01-01 2,2,b,2026-01-02 3,3,c,2026-01-03 4,4,d,-")
}

func TestARenamedSourceKeepsItsWatermark(t *testing.T) {
	w := newWorld(t, sqlite(t), keyless+"table = \"orders\"\n")
	first := w.add("1,1,a")
	w.Apply()
	w.remove(first)
	w.add("2,2,b")
	w.edit(`"sales" "orders" {`, `"sales" "sold" {`+"\nrenamed_from = \"orders\"", "table.sales.orders", "table.sales.sold")
	w.Apply()
	w.expect("1,1,a 2,2,b")
	w.edit(`renamed_from = "orders"`, "")
	w.Settled()
}

func TestEstimateOfText(t *testing.T) {
	w := newWorld(t, sqlite(t), "on_apply = false\n")
	w.Apply()
	w.Write("data/a", strings.Repeat("1,2,"+strings.Repeat("x", 95)+"\n", 150_000))
	var rows int
	_, after, _ := strings.Cut(w.Must("plan", "-target=export.orders"), "about ")
	if _, err := fmt.Sscanf(strings.ReplaceAll(after, ",", ""), "%d rows", &rows); err != nil || rows < 135_000 || rows > 165_000 {
		t.Errorf("the estimate is %d (%v)", rows, err)
	}
}

func TestRefusals(t *testing.T) {
	for want, prepare := range map[string]func(w *world){
		`key names "ib", which is no column`: func(w *world) { w.set(`key = ["ib"]`) },
		"not exported: add it to columns":    func(w *world) { w.set(keyless + `columns = ["id"]`) },
		"column seen is a double":            func(w *world) { w.set(keyless); w.edit(`"seen" { type = "int"`, `"seen" { type = "double"`) },
		"in which 9 comes after 10":          func(w *world) { w.set(keyless); w.edit(`delimiter = ","`, `format = "csv"`) },
		"has a where: give cluster":          func(w *world) { w.set(`where = "id > 1"`) },
		"has no table sales.order":           func(w *world) { w.edit("= table.sales.orders", `= "sales.order"`) },
		"holds Delta's metadata":             func(w *world) { w.Write("data/_delta_log/0.json", "{}") },
		"holds the transactional folder":     func(w *world) { w.Write("data/delta_0000001_0000001/bucket_0", "1,1,a") },
		`"Mars/Olympus", is not known`: func(w *world) {
			w.edit(`{ metastore = "embedded:.sandbox" }`, "{\nmetastore = \"embedded:.sandbox\"\ntime_zone = \"Mars/Olympus\"\n}")
		},
		"needs incremental_column":       func(w *world) { w.set(`mode = "incremental"`) },
		`It needs mode = "incremental"`:  func(w *world) { w.set(`incremental_column = "id"`) },
		"It takes a target":              func(w *world) { w.edit("to = target.t", `to = "t"`) },
		`It needs engine = "spark"`:      func(w *world) { w.set(`spark_command = ["x"]`) },
		"declare the export into orders": func(w *world) { w.Write("more.hcl", "export \"b\" {\nfrom = \"x.Orders\"\nto = target.t\n}") },
		"set engine = \"spark\"": func(w *world) {
			w.edit(`delimiter = ","`, `properties = { "spark.sql.sources.provider" = "delta" }`)
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, sqlite(t), full)
			w.add("1,1,a")
			prepare(w)
			w.refuses(apply, want)
			w.expect(absent)
		})
	}
}

func TestABrokenURLIsNotShown(t *testing.T) {
	t.Parallel()
	for _, url := range []string{"postgres//u:hunter2@h/d", "postgres://u:hunter2/x@h/d", "nosql://u:hunter2@h/d", "jdbc:postgresql://h/d?password=hunter2"} {
		w := newWorld(t, &testcluster.Target{}, full)
		w.Write("target.hcl", fmt.Sprintf(`target "t" { url = %q }`, url))
		for _, command := range []string{"plan", "plan -json", "doctor"} {
			if output := w.refuses(command, "target"); strings.Contains(output, "hunter2") {
				t.Errorf("skep %s shows the password:\n%s", command, output)
			}
		}
	}
}

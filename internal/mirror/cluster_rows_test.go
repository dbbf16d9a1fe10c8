//go:build cluster

package mirror_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/run"
	"skep/plan"
	"skep/providers"
	"skep/providers/connect"
)

// rowTrip applies and checks the rows; rolls back to the same as before; and redoes that.
func (p *pair) rowTrip(tables ...string) string {
	p.t.Helper()
	source, before := p.source.definitions(), p.far.picture()
	output := p.apply()
	p.noHelpers()
	p.sameRows(tables...)
	p.same("on the source", p.source.definitions(), source)
	undo := undoOf(p.Must("rollback", "-auto-approve"))
	p.same("after the rollback", p.far.picture(), before)
	p.Must("rollback", "-auto-approve", undo)
	p.sameRows(tables...)
	p.Settled()
	return output
}

func TestRealHybrid(t *testing.T) {
	p := newPair(t, "hive2", "hive4", filledACID...)
	p.addOrders()
	p.onSource("CREATE TABLE plain (id INT)")
	p.source.put("plain/a", "1\n")
	p.mirror(`strategy = "export_import"`, `acid = "include"`, "export_import_partition_limit = 2")
	p.says(p.Must("plan"), "acid: is left out, because EXPORT and IMPORT cannot", "orders: is left out, because its 4 partitions") // D15

	p.mirror(`strategy = "hybrid"`, `acid = "include"`, "export_import_partition_limit = 2")
	p.says(p.rowTrip("acid", "orders", "plain"), // H63, H191
		"by EXPORT and IMPORT, because it has 0 partitions", "SELECT, because its 4 partitions", "SELECT, because EXPORT and IMPORT cannot", "_transfer")
	p.equal(p.far.table("acid").Kind(), catalog.Transactional)
	p.equal(len(p.far.partitions("orders")), 4)

	// A commit to another table moves nothing, although Hive 2 counts them together.
	p.from.Hive(t, "USE "+p.from.Database(t, "mirror_other"), createACID, "INSERT INTO acid PARTITION (day='x') VALUES (1, 'a')")
	p.Settled()
}

func TestRealSyncOfRows(t *testing.T) {
	onlyFull(t)
	p := newPair(t, "hive2", "hive4", filledACID...)
	p.addOrders()
	p.addAvro()
	p.onSource("CREATE EXTERNAL TABLE headed (id INT) TBLPROPERTIES ('skip.header.line.count'='1')", "CREATE TABLE nothing (id INT)")
	p.source.put("headed/a", "id\n1\n2\n")
	p.mirror(`strategy = "sql"`, `acid = "include"`, "sync = true")
	p.apply()
	p.sameRows("acid", "orders", "avro", "headed")
	old := p.rows(p.onFar, "acid")
	// HiveServer2 caches this answer.
	count := []string{"SET hive.compute.query.using.stats=false", "SELECT COUNT(*) FROM acid"}
	p.equal(p.onFar(count...), "[[2]]")

	p.onSource("ALTER TABLE acid SET TBLPROPERTIES ('comment'='New')")
	p.says(p.apply(), "0 to add, 1 to change")
	p.onSource("DELETE FROM acid WHERE id = 3", "ALTER TABLE orders DROP PARTITION (day='01')")
	p.says(p.rowTrip("acid", "orders"), "acid will be replaced")
	p.equal(p.onFar(count...), "[[1]]")
	p.Must("rollback", "-auto-approve", "-to=3")
	p.same("in the earlier sync", p.rows(p.onFar, "acid"), old)
	p.apply()

	p.onFar("UPDATE acid SET note = 'theirs'")
	p.equal(p.rows(p.onFar, "acid"), "[1,theirs,x]")
	p.refused("hazard overwrite", "run", "mirror.m")
	p.apply("-allow=overwrite")
	p.sameRows("acid")
	p.onSource("DROP TABLE acid")
	p.apply()
	p.equal(p.far.names(), "[avro headed nothing orders]")
}

func TestRealStrategies(t *testing.T) {
	onlyFull(t)
	for _, c := range []struct{ name, from, to, arguments string }{
		{"export", "hive2", "hive4", `strategy = "export_import"`},
		{"export back", "hive4", "hive2", `strategy = "export_import"`},
		{"export of acid", "hive4", "hive4", "strategy = \"export_import\"\nacid = \"include\""},
		{"sql back", "hive4", "hive2", "strategy = \"sql\"\nacid = \"include\""},
		{"downgrade", "hive2", "hive4", "strategy = \"copy\"\nacid = \"include\"\ndowngrade = true"},
		{"downgrade back", "hive4", "hive2", "strategy = \"sql\"\nacid = \"include\"\ndowngrade = true"},
		{"intermediate", "hive2", "hive4", "strategy = \"hybrid\"\nexport_import_partition_limit = 1\nintermediate_storage = \"$VIA\""}, // D47
		{"common", "hive2", "hive4", "strategy = \"sql\"\ncommon_storage = \"$VIA\""},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, tables := newPair(t, c.from, c.to), []string{"orders"}
			p.addOrders()
			if strings.Contains(c.arguments, "acid") {
				p.onSource(filledACID...)
				tables = append(tables, "acid")
			} else {
				p.addAvro()
				tables = append(tables, "avro")
			}
			p.far.db = p.source.db + "_far" // H174
			via := p.from.Filesystem + p.root + "/via"
			p.mirror(strings.ReplaceAll(c.arguments, "$VIA", via), fmt.Sprintf("rename = { %s = %q }", p.source.db, p.far.db))
			p.rowTrip(tables...)
			p.equal(catalog.Within(p.far.table("orders").Folder(), via), c.name == "common")
			if acid := p.far.table("acid"); strings.Contains(c.name, "downgrade") {
				p.equal([]any{acid.Kind(), acid.OwnsFiles()}, []any{map[string]catalog.Kind{"hive2": catalog.Managed, "hive4": catalog.External}[c.to], true})
			}
		})
	}
}

func (p *pair) replaceInPlace() { // H84
	p.Write("main.hcl", fmt.Sprintf("%smirror \"m\" {\nfrom = cluster.prod\ndatabases = [%q]\nacid = \"only\"\ndowngrade = true\nreplace = true\n}\n", p.clusters, p.source.db))
}

func TestRealReplace(t *testing.T) {
	for _, name := range []string{"hive2", "hive4"} {
		t.Run(name, func(t *testing.T) {
			if name == "hive2" {
				onlyFull(t)
			}
			p := newPair(t, name, name, filledACID...)
			p.replaceInPlace()
			p.Must("plan", "-out=saved")
			p.onSource("INSERT INTO acid PARTITION (day='x') VALUES (4, 'late')")
			p.refused("has been written to since the plan", "apply", "saved")
			p.noHelpers()

			want, before := p.rows(p.onSource, "acid"), p.source.picture()
			p.apply()
			p.noHelpers()
			p.equal([]bool{p.source.table("acid").Kind().IsTransactional(), p.source.table("acid").OwnsFiles()}, "[false true]")
			p.same("in the plain table", p.rows(p.onSource, "acid"), want)
			p.Must("rollback", "-auto-approve")
			p.same("after the rollback", p.source.picture(), before)
			p.same("in the original", p.rows(p.onSource, "acid"), want)
		})
	}
}

func TestRealDowngradeAndReplace(t *testing.T) {
	onlyFull(t)
	p := newPair(t, "hive2", "hive4", filledACID...)
	want := p.rows(p.onSource, "acid")
	p.mirror(`strategy = "hybrid"`, `acid = "only"`, "downgrade = true", "replace = true")
	p.apply()
	p.same("on the source", p.rows(p.onSource, "acid"), want)
	p.sameRows("acid")
	p.equal(p.from.Spark(t, "SELECT COUNT(*) FROM "+p.source.db+".acid"), "[[2]]")
	p.onSource("INSERT INTO acid PARTITION (day='z') VALUES (9, 'later')")
	p.apply()
	p.sameRows("acid")
	p.Must("rollback", "-auto-approve")
	p.onSource("ALTER TABLE acid DROP PARTITION (day='z')")
	p.Must("rollback", "-auto-approve")
	p.equal(p.source.table("acid").Kind(), catalog.Transactional)
	p.same("in the original", p.rows(p.onSource, "acid"), want)
}

func TestRealRowsThatFail(t *testing.T) {
	onlyFull(t)
	// The far side cannot write this format.
	p := newPair(t, "hive2", "hive4", `CREATE TABLE logs (id STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe' WITH SERDEPROPERTIES ('input.regex'='(.*)')`)
	p.source.put("logs/a", "1\n")
	p.mirror(`strategy = "sql"`)
	if output, status := p.Run("run", "mirror.m"); status != 1 {
		t.Fatal(output)
	}
	p.noHelpers()

	// Written as text, the line break makes two rows of one.
	p.onSource("DROP TABLE logs", "CREATE TABLE mixed (note STRING) PARTITIONED BY (day STRING) STORED AS ORC",
		`INSERT INTO mixed PARTITION (day='1') SELECT concat('a', decode(unhex('0A'), 'UTF-8'), 'b')`)
	p.source.alter("mixed", func(t *catalog.Table) { t.Storage.Format, _ = catalog.NamedFormat("text") })
	output, _ := p.Run("run", "mirror.m")
	p.says(output, "has 1 rows, but 2 have arrived")
	p.noHelpers()
	p.equal(p.far.names(), "[]")
}

func TestRealKilledRows(t *testing.T) {
	onlyFull(t)
	p := newPair(t, "hive2", "hive4", filledACID...)
	p.mirror(`strategy = "sql"`, `acid = "include"`)
	p.killWhen(func() bool {
		return slices.ContainsFunc(p.far.names(), func(name string) bool { return strings.HasSuffix(name, "_result") })
	}, "run", "mirror.m")
	p.apply()
	p.sameRows("acid")
	p.noHelpers()
}

// meddling runs a function before each table is created or altered.
type meddling struct {
	providers.Metastore
	before func(*catalog.Table) error
}

func (m meddling) CreateTable(ctx context.Context, t *catalog.Table) error {
	if err := m.before(t); err != nil {
		return err
	}
	return m.Metastore.CreateTable(ctx, t)
}

func (m meddling) AlterTable(ctx context.Context, name catalog.Name, t *catalog.Table) error {
	if err := m.before(t); err != nil {
		return err
	}
	return m.Metastore.AlterTable(ctx, name, t)
}

// applyMeddled applies in this process, and returns the failures of its actions.
func (p *pair) applyMeddled(before func(*catalog.Table) error) (failures string) {
	ctx := p.t.Context()
	cfg, _ := config.Load(p.Dir, config.Inputs{})
	r := run.Open(cfg, run.Options{Connect: func(ctx context.Context, block config.Cluster) (*providers.Cluster, error) {
		c, err := connect.Cluster(ctx, connect.Settings{Name: block.Name, ConfDir: block.ConfDir, HiveServer: block.HiveServer, Quarantine: block.Quarantine})
		if err == nil {
			c.Metastore = meddling{c.Metastore, before}
		}
		return c, err
	}})
	defer r.Close()
	must(p.t, r.Lock(ctx))
	planned, err := r.Plan(ctx, run.Request{Command: plan.Apply})
	must(p.t, err)
	result, err := r.Apply(ctx, planned, nil)
	must(p.t, err)
	for _, outcome := range result.Outcomes {
		failures += fmt.Sprintln(outcome.Err)
	}
	return failures
}

func TestRealSwapIsGuardedAndResumed(t *testing.T) {
	onlyFull(t)
	for _, name := range []string{"hive2", "hive4"} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, name, name, filledACID[:2]...)
			p.replaceInPlace()
			insert := func(id int) error {
				_, err := p.from.TryHive("SET hive.lock.numretries=1", fmt.Sprintf("INSERT INTO %s.acid PARTITION (day='x') VALUES (%d, 'late')", p.source.db, id))
				return err
			}
			p.says(p.applyMeddled(func(*catalog.Table) error { return insert(4) }), "written to while its rows were read")
			p.noHelpers()
			want := p.rows(p.onSource, "acid")
			p.equal(len(want), 4)

			var lockedOut error
			cutOff := func(t *catalog.Table) error {
				if t.Kind().IsTransactional() {
					lockedOut = insert(5)
				} else if t.Name.Table == "acid" {
					return errors.New("cut off")
				}
				return nil
			}
			p.says(p.applyMeddled(cutOff), "cut off")
			p.says(fmt.Sprint(lockedOut), "(?i)lock")
			p.Must("rollback", "-auto-approve")
			p.same("after half a swap and a rollback", p.rows(p.onSource, "acid"), want)
			p.says(p.applyMeddled(cutOff), "cut off")
			p.apply()
			p.same("after the swap", p.rows(p.onSource, "acid"), want)
			p.noHelpers()
			p.Must("rollback", "-auto-approve")
			p.equal(p.source.table("acid").Kind(), catalog.Transactional)
			p.same("in the original", p.rows(p.onSource, "acid"), want)
		})
	}
}

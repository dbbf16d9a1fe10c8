// The contract of providers.Target. All reading is by each database's own client.
package targets_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/internal/rows"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/sqltarget"
	"skep/providers/targets"
)

var full = os.Getenv("SKEP_TEST_FULL") != ""

// world is one table of a target.
type world struct {
	*testing.T
	db     *testcluster.Target
	target providers.Target
	ctx    context.Context
	want   providers.TargetTable
}

// each runs test on every kind of database.
func each(t *testing.T, test func(w *world)) {
	on(t, []string{"sqlite", "postgres", "mysql", "mariadb"}, test)
}

// eachLoader runs test on every way to load rows.
func eachLoader(t *testing.T, test func(w *world)) { on(t, kinds, test) }

func on(t *testing.T, wanted []string, test func(w *world)) {
	for _, kind := range kinds {
		if !slices.Contains(wanted, kind) {
			continue
		}
		t.Run(kind, func(t *testing.T) {
			server, inserts := strings.CutSuffix(kind, "_insert")
			w := &world{T: t, db: testcluster.NewTarget(t, server), ctx: t.Context()}
			if inserts {
				w.db.URL += "?local_infile=false"
			}
			w.target = w.open(w.db.URL)
			w.table("t", "id int", "v string")
			test(w)
		})
	}
}

func (w *world) open(url string) providers.Target {
	target, err := targets.Open(url)
	w.must(err)
	w.Cleanup(func() { target.Close() })
	return target
}

func (w *world) is(kinds ...string) bool { return slices.Contains(kinds, w.db.Kind) }

// table sets the wanted table. A column is "NAME TYPE", or "NAME TYPE as TARGET_TYPE".
func (w *world) table(name string, columns ...string) {
	w.want = providers.TargetTable{Name: name}
	w.columns(columns...)
}

func (w *world) columns(columns ...string) {
	w.want.Columns = nil
	for _, column := range columns {
		column, as, _ := strings.Cut(column, " as ")
		name, kind, _ := strings.Cut(column, " ")
		w.want.Columns = append(w.want.Columns, providers.TargetColumn{Source: catalog.Column{Name: name, Type: kind}, Name: name, Type: as})
	}
}

// split takes rows like "1|a", where - is NULL.
func split(lines []string) (cells [][]string) {
	for _, line := range lines {
		row := strings.Split(line, "|")
		for i := range row {
			if row[i] == "-" {
				row[i] = testcluster.Null
			}
		}
		cells = append(cells, row)
	}
	return cells
}

func (w *world) batch(cells [][]string) *rows.Batch {
	var fields []catalog.Field
	for _, c := range w.want.Columns {
		kind, err := catalog.ParseType(c.Source.Type)
		w.must(err)
		fields = append(fields, catalog.Field{Name: c.Source.Name, Type: kind})
	}
	b := rows.NewBatch(fields)
	b.File, b.Len = "part-0", len(cells)
	for _, row := range cells {
		for i, v := range b.Columns {
			if row[i] == testcluster.Null {
				v.AppendNull()
			} else if v.AppendParsed([]byte(row[i])); v.Nulls[v.Len()-1] {
				w.Fatalf("%q is no %s", row[i], v.Type)
			}
		}
	}
	return b
}

// load plans a load of the batches, each over a connection of its own.
func (w *world) load(increment bool, version string, batches ...*rows.Batch) (providers.Load, error) {
	survey, err := w.target.Survey(w.ctx, w.want.Name)
	if err != nil {
		return providers.Load{}, err
	}
	ddl, err := w.target.Design(w.ctx, w.want, increment)
	return providers.Load{
		Table: w.want, Increment: increment, Base: survey.Mark.Generation, DDL: ddl, Mark: providers.Mark{Version: version},
		Fill: func(ctx context.Context, sink providers.Sink) (providers.Filled, error) {
			filled := providers.Filled{Watermark: &version}
			var writers errgroup.Group
			for _, b := range batches {
				filled.Rows += int64(b.Len)
				writers.Go(func() error {
					return sink.Write(ctx, func(emit func(*rows.Batch) error) error { return emit(b) })
				})
			}
			return filled, writers.Wait()
		},
	}, err
}

func (w *world) tryStage(increment bool, lines ...string) (providers.Loaded, error) {
	cells := split(lines)
	load, err := w.load(increment, fmt.Sprintf("%.200q", strings.Join(lines, " ")), w.batch(cells[:len(cells)/2]), w.batch(cells[len(cells)/2:]))
	if err != nil {
		return providers.Loaded{}, err
	}
	return w.target.Stage(w.ctx, load)
}

func (w *world) try(increment bool, lines ...string) (string, error) {
	loaded, err := w.tryStage(increment, lines...)
	if err == nil {
		err = w.target.Switch(w.ctx, w.want.Name, loaded.Generation, false)
	}
	return loaded.Generation, err
}

func (w *world) export(lines ...string) string { w.Helper(); return w.settled(w.try(false, lines...)) }

func (w *world) increment(lines ...string) string {
	w.Helper()
	return w.settled(w.try(true, lines...))
}

func (w *world) exportBatches(batches ...*rows.Batch) string {
	w.Helper()
	load, err := w.load(false, "", batches...)
	w.must(err)
	loaded, err := w.target.Stage(w.ctx, load)
	w.must(err)
	return w.settled(loaded.Generation, w.target.Switch(w.ctx, w.want.Name, loaded.Generation, false))
}

// settled checks that an export has left nothing to plan.
func (w *world) settled(generation string, err error) string {
	w.Helper()
	w.must(err)
	ddl, err := w.target.Design(w.ctx, w.want, false)
	if w.must(err); len(ddl) > 0 {
		w.Fatalf("the second plan is not empty: %q", ddl)
	}
	return generation
}

func (w *world) revert(generation string) {
	w.Helper()
	w.must(w.target.CheckSwitch(w.ctx, w.want.Name, generation, true))
	w.must(w.target.Switch(w.ctx, w.want.Name, generation, true))
}

func (w *world) publish(generation string) {
	w.Helper()
	w.must(w.target.Switch(w.ctx, w.want.Name, generation, false))
}

func (w *world) survey() providers.Survey {
	w.Helper()
	survey, err := w.target.Survey(w.ctx, w.want.Name)
	w.must(err)
	return survey
}

func (w *world) quote(name string) string {
	if w.is("mysql", "mariadb") {
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	return sqltarget.Quote(name)
}

// sql returns sorted rows, as split takes them.
func (w *world) sql(statements string) (lines []string) {
	w.Helper()
	for _, row := range w.db.Query(w, statements) {
		lines = append(lines, strings.ReplaceAll(strings.Join(row, "|"), testcluster.Null, "-"))
	}
	slices.Sort(lines)
	return lines
}

func (w *world) rows() []string { w.Helper(); return w.sql("SELECT * FROM " + w.quote(w.want.Name)) }

func (w *world) holds(lines ...string) { w.Helper(); w.equal(w.rows(), lines...) }

func (w *world) equal(got []string, want ...string) {
	w.Helper()
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		w.Fatalf("got  %.300q\nwant %.300q", got, want)
	}
}

// shape lists the table's columns, comments, indexes and grants.
func (w *world) shape() []string {
	w.Helper()
	query := "SHOW CREATE TABLE %s"
	if w.is("sqlite") {
		query = `SELECT name, type, "notnull", pk FROM pragma_table_info('%s'); SELECT sql FROM sqlite_schema WHERE tbl_name = '%[1]s' AND type <> 'table' AND sql NOTNULL`
	} else if w.is("postgres") {
		query = `SELECT attname, format_type(atttypid, atttypmod), attnotnull, col_description(attrelid, attnum), attacl FROM pg_attribute
WHERE attrelid = '%s'::regclass AND attnum > 0 AND NOT attisdropped; SELECT indexdef FROM pg_indexes WHERE tablename = '%[1]s';
SELECT obj_description(oid), relowner, (SELECT array_agg(g::text ORDER BY g::text) FROM unnest(relacl) g) FROM pg_class WHERE relname = '%[1]s'`
	}
	return w.sql(fmt.Sprintf(query, w.want.Name))
}

// sideTables lists what skep keeps besides its ledger.
func (w *world) sideTables() []string {
	w.Helper()
	query := map[string]string{"sqlite": "SELECT name FROM sqlite_schema WHERE type = 'table'", "postgres": "SELECT tablename FROM pg_tables"}[w.db.Kind]
	if query == "" {
		query = "SHOW TABLES"
	}
	return slices.DeleteFunc(w.sql(query), func(name string) bool { return !strings.HasPrefix(name, "skep_") || name == sqltarget.LedgerTable })
}

func (w *world) releaseAll() {
	w.Helper()
	ids := []string{"unknown"}
	for _, g := range w.survey().Generations {
		ids = append(ids, g.ID)
	}
	w.must(w.target.Release(w.ctx, w.want.Name, ids))
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *world) refuses(err error, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			w.Errorf("want an error with %q, got: %v", part, err)
		}
	}
}

func second[T any](_ T, err error) error { return err }

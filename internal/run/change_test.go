package run_test

import (
	"slices"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

const (
	database = `database "DB" {}` + "\n"
	day      = `partition_key "day" { type = "string" }`
	managed  = `kind = "managed"`
	acid     = "kind = \"transactional\"\nformat = \"orc\"\nbucketing {\ncolumns = [\"a\"]\ncount = 2\n}"
	parquet  = `format = "parquet"`
)

// table writes a block with columns like "a:int" or "b:string←a", which is renamed from a.
func table(name, columns string, more ...string) string {
	lines := []string{`table "DB" "` + name + `" {`}
	for column := range strings.FieldsSeq(columns) {
		column, former, renamed := strings.Cut(column, "←")
		name, kind, _ := strings.Cut(column, ":")
		lines = append(lines, `column "`+name+`" {`, `type = "`+kind+`"`)
		if renamed {
			lines = append(lines, `renamed_from = "`+former+`"`)
		}
		lines = append(lines, "}")
	}
	return strings.Join(slices.Concat(lines, more), "\n") + "\n}\n"
}

func view(name, query string) string {
	return `view "DB" "` + name + `" {` + "\nquery = \"" + query + "\"\ncolumn \"a\" { type = \"int\" }\n}\n"
}

func partition(value string, more ...string) string {
	return "partition {\nvalues = { day = \"" + value + "\" }\n" + strings.Join(more, "\n") + "\n}"
}

func from(name string) string { return `renamed_from = "` + name + `"` }

const (
	ab         = "a:int b:string"
	primaryKey = `primary_key { columns = ["a"] }`
	foreignKey = "foreign_key {\ncolumns = [\"a\"]\nreferences = \"DB.t\"\nreferenced_columns = [\"a\"]\n}"
)

// change is one kind of change, made to tables that have rows.
type change struct {
	name, before, after string
	hazards             []string
	// since is the first generation of Hive that can do it.
	since int
	// arrange, if set, lays out what the change needs outside skep, and returns its configuration.
	arrange func(*world) string
}

var changes = []change{
	{name: "create", after: table("t", ab, day, partition("1")) + view("v", "SELECT a FROM DB.t") + view("a", "SELECT a FROM v")},
	{name: "create a database", after: `database "DB_2" { properties = { k = "v" } }`},
	{name: "change a database", before: `database "DB_2" { properties = { k = "v" } }`, after: "database \"DB_2\" {\nowner = \"ann\"\nproperties = { l = \"w\" }\n}"},
	{name: "comment on a database", before: `database "DB_2" {}`, after: `database "DB_2" { comment = "new" }`, since: 3},
	{name: "drop a database with a managed location", before: `database "DB_2" { managed_location = "WAREHOUSE/DB.db/managed" }`, since: 4},
	{name: "drop a database", before: `database "DB_2" {}` + "\n" + strings.ReplaceAll(table("t", ab, managed), "DB", "DB_2")},
	{name: "add a column", before: table("t", ab, day), after: table("t", ab+" c:date", day)},
	{name: "drop the last column", before: table("t", ab), after: table("t", "a:int")},
	{name: "drop a middle column by name", before: table("t", "a:int c:date b:string", parquet), after: table("t", ab, parquet)},
	{name: "drop a middle column by position", before: table("t", "a:int c:date b:string"), after: table("t", ab), hazards: []string{"column_shift:c"}},
	{name: "reorder", before: table("t", ab, day), after: table("t", "b:string a:int", day), hazards: []string{"column_shift:b"}},
	{name: "rename a column by position", before: table("t", ab, day), after: table("t", "a:int c:string←b", day)},
	{name: "rename a column by name", before: table("t", ab, parquet), after: table("t", "a:int c:string←b", parquet), hazards: []string{"column_rename:c"}},
	{name: "widen", before: table("t", ab, day), after: table("t", "a:bigint b:string", day)},
	{name: "narrow", before: table("t", ab), after: table("t", "a:smallint b:string"), hazards: []string{"type_change:a"}},
	{name: "grow a struct", before: table("t", "s:struct<x:int>", parquet), after: table("t", "s:struct<y:date,x:int>", parquet)},
	{name: "properties", before: table("t", ab, `comment = "old"`, `properties = { k = "1", l = "2" }`), after: table("t", ab, `owner = "ann"`, `properties = { k = "3", m = "" }`)},
	{name: "format", before: table("t", ab), after: table("t", ab, `format = "orc"`), hazards: []string{"format_change"}},
	{name: "delimiter", before: table("t", ab), after: table("t", ab, `delimiter = "\t"`), hazards: []string{"format_change"}},
	{name: "bucketing", before: table("t", ab), after: table("t", ab, "bucketing {\ncolumns = [\"a\"]\ncount = 4\n}"), hazards: []string{"format_change"}},
	{name: "skew", before: table("t", ab), after: table("t", ab, "skew {\ncolumns = [\"b\"]\nvalues = [\"x\"]\n}")},
	{name: "location", before: table("t", ab), after: table("t", ab, `location = "WAREHOUSE/DB.db/elsewhere"`), hazards: []string{"location_change"}},
	{name: "external to managed", before: table("t", ab), after: table("t", ab, managed)},
	{name: "managed to external", before: table("t", ab, managed), after: table("t", ab)},
	{name: "partition keys", before: table("t", ab, managed), after: table("t", ab, managed, day), hazards: []string{"format_change"}},
	{name: "table to view", before: table("t", ab) + table("u", ab, managed), after: table("t", ab) + view("u", "SELECT a FROM DB.t"), hazards: []string{"format_change"}},
	{name: "rename external", before: table("t", ab, day), after: table("u", ab, day, from("t"))},
	{name: "rename managed", before: table("t", ab, managed, day), after: table("u", ab+" c:int", managed, day, from("t"))},
	{name: "rename and reuse the name", before: table("t", ab, managed), after: table("u", ab, managed, from("t")) + table("t", "z:int", managed)},
	{name: "rename transactional", before: table("t", ab, acid, day), after: table("u", ab, acid, day, from("t"))},
	{name: "rename across databases", before: table("t", ab, managed), after: `database "DB_2" {}` + "\n" + strings.Replace(table("t", ab, managed, from("DB.t")), "DB", "DB_2", 1)},
	{name: "drop external", before: table("t", ab, day)},
	{name: "drop managed", before: table("t", ab, managed, day, partition("far", `location = "WAREHOUSE/DB.db/far"`), primaryKey) + view("v", "SELECT a FROM DB.t")},
	{name: "drop transactional", before: table("t", ab, acid, day)},
	{name: "change a view", before: table("t", ab) + view("v", "SELECT a FROM DB.t"), after: table("t", ab) + view("v", "SELECT a FROM t WHERE a > 1")},
	{name: "add and drop partitions", before: table("t", ab, managed, day, partition("1"), partition("a/b")), after: table("t", ab, managed, day, partition("a/b"), partition("2"))},
	{name: "move a partition", before: table("t", ab, day, partition("1")), after: table("t", ab, day, partition("1", `location = "WAREHOUSE/DB.db/far"`)), hazards: []string{"location_change"}},
	{name: "add constraints", before: table("t", ab) + table("u", ab), after: table("t", ab, primaryKey) + table("u", ab, foreignKey)},
	{name: "drop constraints", before: table("t", ab, primaryKey) + table("u", ab, foreignKey), after: table("t", ab) + table("u", ab)},
	{name: "add a column under constraints", before: table("t", ab, primaryKey) + table("u", ab, foreignKey), after: table("t", ab+" c:int", primaryKey) + table("u", ab, foreignKey)},
	{name: "drop both ends of a key", before: table("t", ab, primaryKey) + table("u", ab, foreignKey)},
	{name: "newer constraints", before: table("t", ab, `unique { columns = ["b"] }`), after: table("t", ab, `not_null { column = "a" }`), since: 3},
}

// prepare applies the change's first configuration and fills its tables.
func (c change) prepare(w *world) {
	w.apply(database + c.before)
	for _, db := range []string{w.db, w.db + "_2"} {
		tables, err := providers.AllTables(ctx, w.other.Metastore, db)
		must(w.t, err)
		for _, t := range tables {
			if !t.IsView() {
				w.alter(t, func(t *catalog.Table) { t.SetProperty("theirs", "1") })
				for _, value := range []string{"1", "far"} {
					w.load(t, value)
				}
			}
		}
	}
	if c.arrange != nil {
		c.after = c.arrange(w)
	}
	w.configure(database + c.after)
	w.options.Allow = nil
	for _, hazard := range c.hazards {
		name, _, _ := strings.Cut(hazard, ":")
		w.options.Allow = append(w.options.Allow, name)
	}
}

// check applies the change, undoes it, and undoes that, with no hazard on the way back.
func (c change) check(t *testing.T, w *world) {
	if w.other.Server.Generation < c.since {
		t.Skipf("needs Hive %d", c.since)
	}
	c.prepare(w)
	before := w.snapshot()
	p, err := w.plan(apply)
	must(w.t, err)
	if got := hazardNames(p.Actions...); !slices.Equal(got, c.hazards) || p.Empty() {
		w.t.Fatalf("hazards are %v, want %v:\n%s", got, c.hazards, describe(p))
	}
	w.expect(before, "after the plan")
	w.do(apply)
	after := w.snapshot()
	w.options.Allow = nil
	rollback := w.do(undo)
	w.expect(before, "after the rollback")
	w.do(rollbackTo(rollback))
	w.expect(after, "after undoing the rollback")
}

func TestEveryChangeAppliesAndRollsBack(t *testing.T) {
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.check(t, newWorld(t))
		})
	}
}

func TestEmptyTablesHaveNoHazards(t *testing.T) {
	for _, c := range changes {
		if len(c.hazards) == 0 {
			continue
		}
		w := newWorld(t)
		w.apply(database + c.before)
		w.configure(database + c.after)
		p, err := w.plan(apply)
		must(t, err)
		if got := hazardNames(p.Actions...); len(got) > 0 || !slices.ContainsFunc(p.Actions, func(a *plan.Action) bool { return len(a.Assumed) > 0 }) {
			t.Errorf("%s: hazards are %v, want them waived", c.name, got)
		}
	}
}

func TestNewColumnNeverSilentlyReadsADroppedOne(t *testing.T) {
	for _, c := range []struct{ format, added, hazard string }{
		{"text", "c:string", "column_shift:c"},
		{"text", "b:string c:string", ""},
		{"text", "b:int", "type_change:b"},
		{"orc", "c:string", "column_shift:c"},
		{"parquet", "c:string", ""},
		{"parquet", "c:string b:string", ""},
		{"parquet", "c:string b:int", "type_change:b"},
	} {
		w, format := newWorld(t), `format = "`+c.format+`"`
		w.apply(database + table("t", ab, format))
		w.load(w.table("t"), "")
		w.apply(database + table("t", "a:int", format))
		w.apply(database + table("t", "a:int", format, `comment = "later"`))
		w.configure(database + table("t", "a:int "+c.added, format))
		p, err := w.plan(apply)
		must(t, err)
		if got := strings.Join(hazardNames(p.Actions...), " "); got != c.hazard {
			t.Errorf("adding %s in %s: hazards are %q, want %q", c.added, c.format, got, c.hazard)
		}
	}
}

func TestReferencedKeyGoesOnlyAfterItsForeignKey(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("t", ab, primaryKey) + table("u", ab, foreignKey))
	w.configure(database + table("t", ab) + table("u", ab))
	p, err := w.plan(apply)
	if must(t, err); p.Actions[0].Key.Name != "u" || !slices.Equal(p.Actions[1].Needs, []int{0}) {
		t.Errorf("t does not wait for u:\n%s", describe(p))
	}
	w.configure(database + table("t", ab) + `removed { from = table.DB.u }`)
	if _, _, err := w.try(apply); err == nil || !strings.Contains(err.Error(), "remove that one first") {
		t.Errorf("with the foreign key in place, the apply gives %v", err)
	}
}

func TestDatabaseThatATableIsRenamedIntoStays(t *testing.T) {
	w := newWorld(t)
	w.apply(database + `database "DB_2" {}` + "\n" + table("t", ab))
	w.configure(database + strings.Replace(table("t", ab, from("DB.t")), "DB", "DB_2", 1))
	if _, err := w.plan(apply); err == nil || !strings.Contains(err.Error(), "while it holds t") {
		t.Errorf("the plan gives %v", err)
	}
}

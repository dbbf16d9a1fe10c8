package targets_test

import (
	"strings"
	"testing"
)

func TestColumnsFollowTheSource(t *testing.T) {
	each(t, func(w *world) {
		w.columns("id int", "gone int", "old string", "n int", "s varchar(2)", "d decimal(4,2)")
		w.export("1|2|a|3|ab|1.25")
		shape := w.shape()
		w.columns("id bigint", "added date", "new string", "n string", "s varchar(9)", "d decimal(9,2)")
		w.want.Columns[2].RenamedFrom, w.want.Columns[0].Source.Comment, w.want.Comment = "old", "the number", "the table"
		const row = "9000000000|2024-02-29|b|x|abcdefghi|1234567.25"
		changed := w.export(row)
		w.equal(w.sql("SELECT id, added, new, n, s, d, gone FROM t"), row+"|-")
		if got := strings.Join(w.shape(), ""); !w.is("sqlite") && !(strings.Contains(got, "the number") && strings.Contains(got, "the table")) {
			w.Errorf("the comments are missing: %s", got)
		}
		w.revert(changed)
		w.equal(w.sql("SELECT id, gone, old, n, s, d FROM t"), "1|2|a|3|ab|1.25")
		w.equal(w.shape(), shape...)
		w.publish(changed)
		w.export("1|-|c|y|z|0.25")
		w.equal(w.sql("SELECT id, new, gone FROM t"), "1|c|-")
	})
}

func TestAnIncrementChangesColumnsAndKeepsRows(t *testing.T) {
	each(t, func(w *world) {
		for name, key := range map[string][]string{"keyed": {"id"}, "plain": nil} {
			w.want.Name = name
			w.incremental(key...)
			w.export("1|a|1")
			shape := w.shape()
			w.columns("id int", "renamed string", "at int", "added int")
			w.want.Columns[1].RenamedFrom = "v"
			added := w.increment("1|a|1|-", "2|b|2|7")
			w.equal(w.sql("SELECT id, renamed, at, added FROM "+name), "1|a|1|-", "2|b|2|7")
			w.revert(added)
			w.holds("1|a|1")
			w.equal(w.shape(), shape...)
			w.publish(added)
			w.columns("id bigint", "at bigint", "added int")
			w.increment("2|2|7", "9000000000|9000000000|8")
			w.counted("1|a|1|-", "2|b|2|7", "9000000000|-|9000000000|8")
		}
	})
}

func TestAKeyIsAddedAndTakenBack(t *testing.T) {
	each(t, func(w *world) {
		w.incremental()
		w.export("1|a|1", "1|b|1", "-|c|1")
		shape := w.shape()
		w.incremental("id")
		if _, err := w.try(true, "2|d|2"); err == nil {
			w.Fatal("a key was added over repeated rows")
		}
		keyed := w.export("1|b|1")
		if _, err := w.db.Try("INSERT INTO t VALUES (1, 'again', 1)"); err == nil {
			w.Error("the table has no key")
		}
		w.incremental("at")
		w.refuses(second(w.try(false)), "primary key is (id), not (at)")
		w.revert(keyed)
		w.holds("1|a|1", "1|b|1", "-|c|1")
		w.equal(w.shape(), shape...)

		w.incremental()
		w.export("1|a|1")
		w.incremental("id")
		w.revert(w.increment("1|b|2"))
		w.holds("1|a|1")
		w.equal(w.shape(), shape...)
	})
}

func TestWhatOwnersMadeOfAColumnStays(t *testing.T) {
	on(t, []string{"postgres", "mysql", "mariadb"}, func(w *world) {
		w.columns("id int", "v varchar(3)")
		w.export("1|a")
		if w.is("postgres") {
			w.sql("ALTER TABLE t ALTER id TYPE bigint, ALTER v SET DEFAULT 'a''b'")
		} else {
			w.sql("ALTER TABLE t MODIFY id bigint, ALTER v SET DEFAULT 'a''b'")
		}
		w.columns("id int", "v varchar(9)")
		w.export("2|abcdefghi")
		w.sql("INSERT INTO t (id) VALUES (9000000000)")
		w.holds("2|abcdefghi", "9000000000|a'b")
	})
}

func TestAViewHoldsATypeInPostgreSQL(t *testing.T) {
	on(t, []string{"postgres"}, func(w *world) {
		w.export("1|a")
		w.sql("CREATE VIEW seen AS SELECT id FROM t")
		w.columns("id bigint", "v string")
		w.refuses(second(w.target.Design(w.ctx, w.want, false)), "the view seen uses it")
	})
}

func TestATableInAnotherSchema(t *testing.T) {
	on(t, []string{"postgres"}, func(w *world) {
		w.sql(`CREATE SCHEMA "Sales"`)
		w.want.Name = "Sales.t"
		w.export("1|a")
		w.sql(`CREATE INDEX i ON "Sales".t (v); CREATE VIEW seen AS TABLE "Sales".t`)
		w.export("2|b")
		w.equal(w.sql("TABLE seen"), "2|b")
	})
}

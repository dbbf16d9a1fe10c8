package targets_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"skep/internal/testcluster"
	"skep/providers"
)

func TestPlanningWritesNothing(t *testing.T) {
	each(t, func(w *world) {
		load, err := w.load(false, "")
		if w.must(err); len(load.DDL) != 1 || w.survey().Exists {
			w.Errorf("the plan is %q", load.DDL)
		}
		if _, err := os.Stat(w.db.Name); w.is("sqlite") && err == nil {
			w.Error("the file was created")
		}
		w.refuses(second(w.db.Try("SELECT * FROM skep_exports")), "skep_exports")
	})
}

func TestFullLoadsGoBackAndForth(t *testing.T) {
	each(t, func(w *world) {
		first := w.export("1|a", "2|-")
		mark := w.survey().Mark
		next, empty := w.export("3|c"), w.export()
		if survey := w.survey(); !survey.Empty || len(survey.Generations) != 3 {
			w.Errorf("the survey is %+v", survey)
		}
		w.revert(empty)
		w.holds("3|c")
		w.revert(next)
		w.revert(next)
		w.holds("1|a", "2|-")
		if got := w.survey().Mark; got.Generation != first || got.Rows != 2 || *got.Watermark != *mark.Watermark {
			w.Errorf("the mark is %+v, want %+v", got, mark)
		}
		w.revert(first)
		if _, err := w.db.Try("SELECT * FROM t"); err == nil || w.survey().Exists {
			w.Error("the table is still there")
		}
		w.publish(first)
		w.publish(next)
		w.holds("3|c")

		w.releaseAll()
		w.equal(w.sideTables())
		w.holds("3|c")
		if err := w.target.CheckSwitch(w.ctx, "t", next, true); !errors.Is(err, providers.ErrNotFound) {
			w.Errorf("a released generation gives %v", err)
		}
	})
}

func TestStagedRowsAreOutOfSightAndResumed(t *testing.T) {
	each(t, func(w *world) {
		w.export("1|a")
		staged, err := w.tryStage(false, "2|b")
		w.must(err)
		w.holds("1|a")
		if again, err := w.tryStage(false, "2|b"); !again.Resumed || again.Generation != staged.Generation || again.Rows != 1 {
			w.Errorf("got %+v, %v", again, err)
		}
		w.sql("DELETE FROM skep_" + staged.Generation + "_new")
		if again, err := w.tryStage(false, "2|b"); again.Resumed || err != nil {
			w.Errorf("a generation that lost its rows gives %+v, %v", again, err)
		}
		last := w.export("3|c")
		w.equal(w.sideTables(), "skep_"+last+"_old")
	})
}

func TestAFailedLoadPublishesNothing(t *testing.T) {
	eachLoader(t, func(w *world) {
		w.want.Key = []string{"id"}
		w.export("1|a")
		w.refuses(second(w.try(false, "7|a", "2|b", "7|c")), "several rows have the key", "7")
		w.refuses(second(w.try(false, "-|a")), "row 1, column id", "NULL")

		load, err := w.load(false, "", w.batch(split([]string{"2|b"})))
		w.must(err)
		short := load
		short.Fill = func(ctx context.Context, sink providers.Sink) (providers.Filled, error) {
			return providers.Filled{Rows: 2}, second(load.Fill(ctx, sink))
		}
		w.refuses(second(w.target.Stage(w.ctx, short)), "has 2 rows, but 1 arrived")
		w.holds("1|a")
		w.equal(w.sideTables())

		w.export("3|c")
		w.refuses(second(w.target.Stage(w.ctx, load)), "plan again")
	})
}

func TestRowsOfOthersArePreciousAndComeBack(t *testing.T) {
	each(t, func(w *world) {
		w.sql("CREATE TABLE t (v varchar(9), note varchar(9) DEFAULT 'none' NOT NULL, id bigint); INSERT INTO t VALUES ('theirs', 'n', 1)")
		before := w.shape()
		if survey := w.survey(); !survey.Exists || survey.Empty || survey.Mark.Generation != "" {
			w.Errorf("the survey is %+v", survey)
		}
		first := w.export("2|ours")
		w.holds("ours|none|2")
		next := w.export("3|ours")
		if g := w.survey().Generations; !g[0].Precious || g[1].Precious {
			w.Errorf("the generations are %+v", g)
		}
		w.revert(next)
		w.revert(first)
		w.holds("theirs|n|1")
		w.equal(w.shape(), before...)

		w.sql("CREATE VIEW seen AS SELECT id FROM t")
		w.want.Name = "seen"
		w.refuses(second(w.try(false)), "export to another table")
	})
}

// identity changes when another table takes the name.
func (w *world) identity() []string {
	return w.db.Admin().Query(w, map[string]string{
		"sqlite":   "SELECT 1",
		"postgres": "SELECT 't'::regclass::oid",
		"mysql":    "SELECT table_id FROM information_schema.innodb_tables WHERE name = CONCAT(DATABASE(), '/t')",
		"mariadb":  "SELECT table_id FROM information_schema.innodb_sys_tables WHERE name = CONCAT(DATABASE(), '/t')",
	}[w.db.Kind])[0]
}

func TestIndexesKeysGrantsAndViewsSurvive(t *testing.T) {
	each(t, func(w *world) {
		w.columns("id int", "v varchar(9)")
		w.want.Key, w.want.Comment, w.want.Columns[1].Source.Comment = []string{"id"}, "of the table", "of v"
		w.export("1|a")
		w.sql("CREATE INDEX by_v ON t (v); CREATE UNIQUE INDEX by_both ON t (v, id); CREATE VIEW seen AS SELECT v FROM t; CREATE VIEW above AS SELECT * FROM seen")
		reader := *w.db
		if !w.is("sqlite") {
			other := testcluster.NewTarget(w, w.db.Kind)
			reader.User, reader.Password = other.User, other.Password
			if w.is("postgres") {
				w.Cleanup(func() { w.db.Admin().Query(w, "DROP OWNED BY "+other.User) })
			}
			w.sql("GRANT SELECT ON t TO " + reader.User + "; GRANT SELECT ON above TO " + reader.User + "; GRANT UPDATE (v) ON t TO " + reader.User)
		}
		if w.is("postgres") {
			w.sql(`CREATE INDEX partial ON t (lower(v)) WHERE id > 0; ALTER TABLE t ADD CONSTRAINT one UNIQUE (v), ADD CHECK (id > 0);
ALTER VIEW seen SET (security_barrier); ALTER DEFAULT PRIVILEGES GRANT DELETE ON TABLES TO PUBLIC`)
		}
		shape, identity := w.shape(), w.identity()
		check := func(v string) {
			w.Helper()
			w.equal(w.shape(), shape...)
			if got := reader.Query(w, "SELECT t.v FROM above JOIN t ON t.v = above.v"); len(got) != 1 || got[0][0] != v {
				w.Errorf("the reader sees %q", got)
			}
		}
		next := w.export("2|b")
		// Another test's long transaction on the same server may stand in the way of a rename.
		for tries := 0; !w.is("sqlite") && slices.Equal(w.identity(), identity); tries++ {
			if tries == 5 {
				w.Fatal("the rows were copied, where a rename would do")
			}
			w.revert(next)
			w.publish(next)
		}
		check("b")
		w.revert(next)
		check("a")
		w.publish(next)
		check("b")
		w.releaseAll()
		check("b")
		if w.is("postgres") {
			w.equal(w.sql("SELECT reloptions FROM pg_class WHERE relname = 'seen'"), "{security_barrier=true}")
		}

		// An index that comes between staging and the switch.
		staged, err := w.tryStage(false, "3|c")
		w.must(err)
		w.sql("CREATE INDEX late ON t (id, v)")
		shape = w.shape()
		w.publish(staged.Generation)
		check("c")
	})
}

func TestForeignKeysSurvive(t *testing.T) {
	each(t, func(w *world) {
		w.want.Key = []string{"id"}
		first := w.export("1|a", "2|b")
		w.sql("CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id)); INSERT INTO child VALUES (1)")
		next := w.export("1|new", "3|c")
		w.holds("1|new", "3|c")
		if _, err := w.try(false, "3|c"); err == nil {
			w.Error("a row that another refers to was deleted")
		}
		w.revert(next)
		w.holds("1|a", "2|b")
		w.refuses(w.target.CheckSwitch(w.ctx, "t", first, true), "child")
		if w.survey().Cascades {
			w.Error("nothing cascades")
		}
		w.sql("CREATE TABLE follower (id int, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO follower VALUES (2)")
		w.export("1|a", "2|kept")
		if w.equal(w.sql("SELECT * FROM follower"), "2"); !w.survey().Cascades {
			w.Error("the cascade is not seen")
		}
	})
}

func TestAForeignKeyFromAHiddenDatabaseSurvives(t *testing.T) {
	on(t, []string{"mysql", "mariadb"}, func(w *world) {
		w.want.Key = []string{"id"}
		w.export("1|a")
		hidden := testcluster.NewTarget(w, w.db.Kind).Admin()
		hidden.Query(w, "CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES "+w.db.Name+".t (id))")
		w.export("2|b")
		hidden.Query(w, "INSERT INTO child VALUES (2)")
	})
}

func TestTriggersSurvive(t *testing.T) {
	each(t, func(w *world) {
		w.export("1|a")
		trigger := "CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (NEW.id)"
		if w.is("sqlite") {
			trigger = "CREATE TRIGGER note AFTER INSERT ON t BEGIN INSERT INTO log VALUES (NEW.id); END"
		} else if w.is("postgres") {
			trigger = `CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (NEW.id); RETURN NEW; END';
CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note()`
		}
		w.sql("CREATE TABLE log (id int); " + trigger)
		w.export("2|b")
		if w.is("mysql", "mariadb") { // the trigger is now hidden from skep
			w.db.Admin().Query(w, "REVOKE TRIGGER ON "+w.db.Name+".* FROM "+w.db.User)
			w.target = w.open(w.db.URL)
			_, _ = w.try(false, "4|d") // its definer may no longer run it
			w.db.Admin().Query(w, "GRANT TRIGGER ON "+w.db.Name+".* TO "+w.db.User)
		}
		w.equal(w.sql("INSERT INTO t VALUES (3, 'c'); SELECT * FROM log WHERE id < 4"), "2", "3")
	})
}

func TestWhatARenameWouldLoseStaysInPostgreSQL(t *testing.T) {
	on(t, []string{"postgres"}, func(w *world) {
		for _, tie := range []string{
			"CREATE MATERIALIZED VIEW m AS TABLE t",
			"CREATE POLICY p ON t USING (true)",
			"ALTER TABLE t ENABLE ROW LEVEL SECURITY",
			"ALTER TABLE t SET (fillfactor = 50)",
			"CREATE STATISTICS s ON id, v FROM t",
			"CREATE FUNCTION f(t) RETURNS int LANGUAGE sql AS 'SELECT 1'",
			"CREATE PUBLICATION p FOR TABLE t; ALTER TABLE t REPLICA IDENTITY FULL",
			"CREATE TABLE parent (id int, v text) PARTITION BY LIST (id); ALTER TABLE parent ATTACH PARTITION t DEFAULT",
			"CREATE TABLE up (id int PRIMARY KEY); INSERT INTO up VALUES (1), (2); ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES up",
			"ALTER TABLE t ALTER id SET NOT NULL, ALTER id ADD GENERATED ALWAYS AS IDENTITY",
			"CREATE INDEX i ON t (id); COMMENT ON INDEX i IS 'mine'",
		} {
			w.export("1|a")
			w.sql(tie)
			identity := w.identity()
			w.revert(w.export("2|b"))
			w.holds("1|a")
			if w.export("2|b"); !slices.Equal(w.identity(), identity) {
				w.Errorf("the table was renamed away after: %s", tie)
			}
			w.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
		}
	})
}

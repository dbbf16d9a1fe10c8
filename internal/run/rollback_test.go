package run_test

import (
	"strings"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// writeOld fills a folder as if that had been done long ago.
func (w *world) writeOld(folder string) (file string) {
	file = catalog.Join(folder, w.write(folder))
	for _, location := range []string{file, folder} {
		must(w.t, w.other.Storage.SetModTime(ctx, location, time.Now().Add(-time.Hour)))
	}
	return file
}

func TestUndoingACreateLeavesOlderFilesInPlace(t *testing.T) {
	const there = `location = "WAREHOUSE/older"`
	for name, steps := range map[string][]string{
		"partition":       {table("t", ab, managed, day, partition("1", there))},
		"later partition": {table("t", ab, managed, day), table("t", ab, managed, day, partition("1", there))},
		"later location":  {table("t", ab, managed), table("t", ab, managed, there)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			file := w.writeOld(catalog.Join(w.other.Server.Warehouse, "older"))
			first := w.apply(database) + 1
			for _, step := range steps {
				w.apply(database + step)
			}
			created := w.snapshot()
			rollback := w.do(rollbackTo(first))
			if exists, err := providers.Exists(ctx, w.other.Storage, file); !exists {
				t.Fatalf("%s has been taken away (%v)", file, err)
			}
			w.do(rollbackTo(rollback))
			w.expect(created, "after undoing the rollback")
		})
	}
}

func TestOldFilesThatOthersMovedInAreTheirData(t *testing.T) {
	w := newWorld(t)
	landing := catalog.Join(w.other.Server.Warehouse, "landing")
	w.writeOld(landing)
	w.apply(database + table("t", ab, managed, day))
	must(t, w.other.Storage.Move(ctx, landing, catalog.Join(w.table("t").Folder(), "day=1")))
	must(t, w.other.Metastore.AddPartitions(ctx, w.name("t"), []*catalog.Partition{{Values: []string{"1"}}}))
	w.expectHazards(undo, "others_data")
}

func TestNewColumnNeverSilentlyReadsOneThatARollbackDropped(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("t", "a:int"))
	w.load(w.table("t"), "")
	start := w.apply(database + table("t", "a:int", `comment = "later"`))

	// No file holds this one.
	w.apply(database + table("t", "a:int typo:string"))
	w.do(undo)
	w.apply(database + table("t", ab))

	// The kernel's clock for files lags by up to a tick, which can date this one before the apply.
	file := catalog.Join(w.table("t").Folder(), w.load(w.table("t"), ""))
	must(t, w.other.Storage.SetModTime(ctx, file, time.Now()))
	w.options.Allow = []string{"others_data"}
	w.do(undo)
	w.do(rollbackTo(start))
	w.configure(database + table("t", "a:int c:string"))
	w.expectHazards(apply, "column_shift:c")
	w.configure(database + table("t", ab))
	w.expectHazards(apply)
}

func TestPartitionsComeBackWithoutALostSecret(t *testing.T) {
	secret := `serde { properties = { "db.password" = "hunter2" } }`
	for name, after := range map[string]string{"table": "", "partition": table("t", ab, day, secret)} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(database + table("t", ab, day, secret, partition("1")))
			if after != "" {
				after = strings.Replace(after, "hunter2", "hunter3", 1)
				w.apply(database + table("t", ab, day, strings.Replace(secret, "hunter2", "hunter3", 1), partition("1")))
				w.configure(database + after)
				w.expectHazards(apply, "irreversible")
				w.options.Allow = []string{"irreversible"}
			}
			w.apply(database + after)
			w.expectHazards(undo, "irreversible")
			w.options.Allow = []string{"irreversible"}
			_, _, err := w.try(undo)
			must(t, err)
			if back := w.partitionsOf(w.table("t")); len(back) != 1 || back[0].Storage.SerdeProperties["db.password"] != "" {
				t.Errorf("the partitions are %v", raw(t, back))
			}
		})
	}
}

func TestRollbackSaysThatOnlyTheDefinitionOfALostTableReturns(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("t", ab, day))
	w.load(w.table("t"), "1")
	checkpoint := w.checkpoint("before")
	must(t, w.other.Metastore.DropTable(ctx, w.name("t")))
	p, err := w.plan(rollbackTo(checkpoint))
	if must(t, err); p.Actions[0].Op != plan.Create || !strings.Contains(describe(p), "only its definition") {
		t.Errorf("the plan is:\n%s", describe(p))
	}
}

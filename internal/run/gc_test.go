package run_test

import (
	"fmt"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

func (w *world) expectEmptyQuarantine() {
	w.t.Helper()
	w.walk(catalog.Join(w.other.Server.Warehouse, ".skep-quarantine"), func(file string) { w.t.Fatalf("gc has left %s", file) })
}

// A rollback returns files to where they came from, which may be the quarantine of a much older run.
func TestGCKeepsWhatALaterRollbackPutInAnOldQuarantine(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("t", ab))
	good := w.checkpointData("good")
	w.load(w.table("t"), "")
	loaded := w.snapshot()
	out := w.rewind(good)
	back := w.do(rollbackTo(out))
	outAgain := w.do(rollbackTo(back))

	w.collectGarbage("1", "good", fmt.Sprint(out), fmt.Sprint(back))
	w.expectEveryFile()
	last := w.do(rollbackTo(outAgain))
	w.expect(loaded, "after undoing the rollback")

	w.do(rollbackTo(last))
	w.collectGarbage()
	w.expectEmptyQuarantine()
}

func TestGCKeepsAQuarantineThatATableReads(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("u", ab, acid))
	w.load(w.table("u"), "")
	w.apply(database)
	databases, err := w.other.Metastore.DatabaseNames(ctx)
	must(t, err)
	parked, err := providers.AllTables(ctx, w.other.Metastore, databases[len(databases)-1])
	must(t, err)
	rescued := parked[0].Clone()
	rescued.Name = w.name("rescued")
	must(t, w.other.Metastore.AlterTable(ctx, parked[0].Name, rescued))

	w.collectGarbage()
	w.expectEveryFile()

	must(t, w.other.Metastore.DropTable(ctx, rescued.Name))
	w.collectGarbage()
	w.expectEmptyQuarantine()
}

func TestGCCountsAgeFromWhenARunWasResumed(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("t", ab, managed))
	w.load(w.table("t"), "")
	w.configure(database)
	if _, err := w.strike(apply, faults["rights revoked"](), 0); err == nil {
		t.Fatal("the drop was not refused")
	}
	between := time.Now()
	if resumed := w.do(apply); resumed != 2 {
		t.Fatalf("the drop was done by run %d", resumed)
	}
	r := w.open()
	defer r.Close()
	_, err := r.History(ctx) // loads the state, so that gc looks at the clock at once
	must(t, err)
	garbage, err := r.PlanGC(ctx, time.Since(between), nil)
	if must(t, err); len(garbage.Checkpoints) != 1 || len(garbage.Items) > 0 {
		t.Errorf("gc takes %d checkpoints and %v, want only the first checkpoint", len(garbage.Checkpoints), garbage.Items)
	}
}

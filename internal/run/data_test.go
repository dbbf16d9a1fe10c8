package run_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	execute "skep/internal/apply"
	"skep/internal/catalog"
	"skep/internal/run"
	"skep/plan"
)

// badLoad prepares a data checkpoint, and then a load and an apply that need every kind of undoing.
func badLoad(w *world) (checkpoint int, good snapshot) {
	w.apply(database + table("t", ab, managed, day) + table("u", ab) + table("v", ab, managed))
	for _, value := range []string{"1", "2"} {
		w.load(w.table("t"), value)
		w.load(w.table("u"), value)
		w.load(w.table("v"), value)
	}
	w.allowSnapshots(w.other.Server.Warehouse)
	checkpoint, good = w.checkpointData("good"), w.snapshot()

	t := w.table("t")
	w.grow(w.filesIn(t.Folder())[0])
	w.load(t, "3")
	must(w.t, w.other.Metastore.DropPartitions(ctx, t.Name, []string{"day=2"}))
	must(w.t, w.other.Storage.RemoveAll(ctx, catalog.Join(t.Folder(), "day=2")))
	w.overwrite(w.filesIn(w.table("u").Folder())[0])
	w.load(w.table("v"), "")
	for _, name := range []string{"t", "u", "v"} {
		w.analyze(w.table(name))
	}
	w.options.Allow = catalog.Hazards
	w.apply(database + table("renamed", ab+" c:int", managed, day, from("t")) + table("u", ab))
	w.options.Allow = nil
	return checkpoint, good
}

func TestFaultAtEveryWriteOfADataRollback(t *testing.T) {
	for fault, kind := range faults {
		for _, forward := range []bool{true, false} {
			if (fault != "kill" || !forward) && !isFull() {
				continue
			}
			t.Run(fmt.Sprintf("%s/forward=%t", fault, forward), func(t *testing.T) {
				t.Parallel()
				for strikes := 0; ; strikes++ {
					w := newWorld(t)
					checkpoint, good := badLoad(w)
					bad, when := w.snapshot(), fmt.Sprint("after a fault at write ", strikes)
					r := w.open()
					must(t, r.Lock(ctx))
					start, err := r.Checkpoint(ctx, "bad")
					must(t, errors.Join(err, r.Close()))
					if struck, err := w.strike(dataTo(checkpoint), kind(), strikes); !struck {
						if must(t, err); strikes < 10 {
							t.Errorf("only %d writes were struck", strikes)
						}
						t.Logf("%d faults", strikes)
						return
					}
					if forward {
						// An action that was being taken back needs a plan of its own afterwards.
						if _, _, err := w.try(dataTo(checkpoint)); !errors.Is(err, execute.ErrStale) {
							must(t, err)
						}
						w.rewind(checkpoint)
						w.expectRows(good, when+" and another rollback")
					}
					w.do(rollbackTo(start))
					w.expectRows(bad, when+" and its undoing")
				}
			})
		}
	}
}

func TestKilledDataCheckpointLeavesNoSnapshotBehind(t *testing.T) {
	for strikes := 0; ; strikes++ {
		w := newWorld(t)
		w.apply(database + table("t", ab))
		w.load(w.table("t"), "")
		w.allowSnapshots(w.other.Server.Warehouse)
		good := w.snapshot()
		f := faults["kill"]()
		f.left, w.options.StateStorage = strikes, fusedStorage{f.state, f}
		_, err := w.tryCheckpointData("good")
		w.options.StateStorage = nil
		must(t, os.RemoveAll(w.dir+"/skep.state/lock"))

		w.overwrite(w.filesIn(w.table("t").Folder())[0])
		_, _, failure := w.try(run.Request{Command: plan.Rollback, Data: true})
		if failure == nil {
			w.expectRows(good, fmt.Sprint("after a kill at write ", strikes))
		} else if err == nil || !strings.Contains(failure.Error(), "was not finished") && !strings.Contains(failure.Error(), "no checkpoint with data") {
			t.Fatalf("after a kill at write %d (%v): %v", strikes, err, failure)
		}
		if failure == nil || strings.Contains(failure.Error(), "skep gc good") {
			w.collectGarbage("good")
		}
		if left, _ := os.ReadDir(localPath(w.other.Server.Warehouse) + "/.snapshot"); len(left) > 0 {
			t.Fatalf("a kill at write %d left %v", strikes, left)
		}
		if f.left >= 0 {
			return
		}
	}
}

func TestRollbackOfDataNeedsNoHazardAllowed(t *testing.T) {
	w := newWorld(t)
	checkpoint, good := badLoad(w)
	w.load(w.table("renamed"), "1")
	w.rewind(checkpoint)
	w.expectRows(good, "after the rollback")
}

func TestSteppingFurtherBackLeavesABadLoadOut(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("t", ab, day))
	w.load(w.table("t"), "1")
	good := w.snapshot()
	w.apply(database + table("t", ab, day, `comment = "later"`))
	checkpoint := w.checkpointData("good")
	w.grow(w.filesIn(w.table("t").Folder())[0])
	w.load(w.table("t"), "2")
	w.do(rollbackTo(w.rewind(checkpoint)))
	w.rewind(checkpoint)
	w.do(rollbackTo(checkpoint - 1))
	w.expectRows(good, "after undoing the apply before the checkpoint")
}

func TestTableDroppedOutsideReturnsFromASnapshot(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("t", ab, managed, day))
	w.load(w.table("t"), "1")
	w.allowSnapshots(w.other.Server.Warehouse)
	checkpoint, good, folder := w.checkpointData("good"), w.snapshot(), w.table("t").Folder()
	must(t, errors.Join(w.other.Metastore.DropTable(ctx, w.name("t")), w.other.Storage.RemoveAll(ctx, folder)))
	dropped := w.snapshot()
	undo := w.rewind(checkpoint)
	w.expectRows(good, "after the rollback")
	w.do(rollbackTo(undo))
	w.expectRows(dropped, "after its undoing")
}

func TestPartitionsOutsideTheTable(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("t", ab, managed, day, partition("1", `location = "WAREHOUSE/outside"`)))
	w.load(w.table("t"), "1")
	checkpoint, good := w.checkpointData("good"), w.snapshot()
	w.load(w.table("t"), "1")
	landing := &catalog.Partition{Values: []string{"2"}, Storage: w.table("t").Storage}
	landing.Storage.Location = catalog.Join(w.other.Server.Warehouse, "landing")
	w.write(landing.Storage.Location)
	must(t, w.other.Metastore.AddPartitions(ctx, w.name("t"), []*catalog.Partition{landing}))
	w.alter(w.table("t"), func(t *catalog.Table) { t.Storage.Location += "_v2" })
	w.rewind(checkpoint)
	w.expectRows(good, "after the rollback")
	if len(w.filesIn(landing.Storage.Location)) != 1 {
		t.Error("a folder that the checkpoint does not know has lost its file")
	}
}

func TestNoSnapshotOfATablesOwnFolder(t *testing.T) {
	w := newWorld(t)
	w.apply(database + table("t", ab, managed))
	w.allowSnapshots(w.table("t").Folder())
	done, err := w.tryCheckpointData("good")
	if must(t, err); len(done.Snapshots) > 0 || done.Exposed != 1 {
		t.Errorf("got %+v", done)
	}
}

func TestErasureNamesTheSnapshotsThatStay(t *testing.T) {
	w := newWorld(t)
	badLoad(w)
	w.options.Targets = []string{"db.v"}
	r := w.open()
	defer r.Close()
	garbage, err := r.PlanGC(ctx, 0, nil)
	if must(t, err); len(garbage.Notes) != 1 || !strings.Contains(garbage.Notes[0], "skep gc good") {
		t.Errorf("got %q", garbage.Notes)
	}
}

// The folder that an external table returns to holds, until it is dropped, the files of a namesake.
func TestDataReturnsToAFolderThatANamesakeLeaves(t *testing.T) {
	t.Run("which displaced its files", func(t *testing.T) {
		w := newWorld(t)
		w.options.Allow = catalog.Hazards
		w.apply(database + table("t", ab, managed))
		w.load(w.table("t"), "")
		first := w.checkpointData("first")
		w.apply(database)
		w.apply(database + table("t", ab))
		w.load(w.table("t"), "")
		second, want := w.checkpointData("second"), w.snapshot()
		w.load(w.table("t"), "")
		w.rewind(first)
		w.rewind(second)
		w.expectRows(want, "after the second rollback")
	})
	t.Run("which found it empty", func(t *testing.T) {
		w := newWorld(t)
		w.options.Allow = catalog.Hazards
		w.apply(database + table("t", ab))
		empty, want := w.checkpointData("empty"), w.snapshot()
		w.apply(database)
		w.apply(database + table("t", ab, managed))
		w.load(w.table("t"), "")
		w.rewind(empty)
		w.expectRows(want, "after the rollback")
	})
}

func TestUndoingARenameReturnsWhatItDisplaced(t *testing.T) {
	for _, data := range []bool{false, true} {
		w := newWorld(t)
		w.options.Allow = catalog.Hazards
		w.apply(database + table("t", ab, managed))
		w.load(w.table("t"), "")
		first := w.checkpointData("first")
		w.apply(database + table("r", ab, managed, from("t")))
		w.apply(database + table("r", ab, managed) + table("t", ab))
		w.load(w.table("t"), "")
		second, want := w.checkpointData("second"), w.snapshot()
		w.do(rollbackTo(first))
		if data {
			w.rewind(second)
		} else {
			w.do(rollbackTo(second))
		}
		w.expectRows(want, fmt.Sprint("after the second rollback, with data: ", data))
	}
}

func TestDataReturnsToAFolderThatANamesakeHasRewound(t *testing.T) {
	w := newWorld(t)
	w.options.Allow = catalog.Hazards
	w.apply(database + table("t", ab, day))
	w.load(w.table("t"), "1")
	first := w.checkpointData("first")
	w.apply(database)
	w.apply(database + table("t", ab, day, partition("1")))
	w.grow(w.filesIn(w.table("t").Folder())[0])
	w.load(w.table("t"), "1")
	w.load(w.table("t"), "2")
	second, want := w.checkpointData("second"), w.snapshot()
	w.load(w.table("t"), "2")
	w.rewind(first)
	w.rewind(second)
	w.expectRows(want, "after the second rollback")
}

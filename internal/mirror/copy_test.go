package mirror_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

func TestCopy(t *testing.T) {
	w := newSales(t)
	ctx := t.Context()
	w.source.partition("orders", "a b/c:%", "")
	w.source.partition("orders", "9", w.source.path("elsewhere")) // C212
	w.source.put("plain/sub/empty", "")
	w.source.put("plain/_SUCCESS", "")
	must(t, w.source.Storage.Chmod(ctx, w.source.path("plain/a"), 0o640))
	for _, folder := range []string{"", "orders", "plain"} {
		must(t, w.source.Storage.Chmod(ctx, w.source.path(folder), 0o750))
	}
	w.mirror(`strategy = "copy"`)
	w.roundTrip()
	w.inStep()
	for _, folder := range []string{"", "orders", "plain"} {
		w.equal(w.far.stat(folder).Mode, "-rwxr-x---")
	}

	untouched := []uint64{w.far.stat("orders").ID, w.far.stat("orders/day=2/a").ID, w.far.stat("plain/a").ID}
	for _, change := range []struct {
		make func()
		want string
	}{
		{func() { w.source.put("plain/b", "22\n") }, `copy 1 file \(3 B\)`},
		{func() { w.source.put("orders/day=1/b", "1\n"); w.source.put("orders/day=1/c", "1\n") }, `copy 2 files \(4 B\).*verified 2 files`},
		{func() { w.source.put("orders/day=1/a", "88\n") }, `copy 1 file \(3 B\)`},
		{func() { w.source.remove("orders/day=1/b") }, `copy 0 files`},
		{func() { must(t, w.source.Storage.Chmod(ctx, w.source.path("orders/day=1/c"), 0o600)) }, `copy 0 files`},
		{func() { w.source.remove("elsewhere/a") }, `copy 0 files`},
	} {
		change.make()
		w.says(w.roundTrip(), change.want)
		w.inStep()
	}
	w.equal([]uint64{w.far.stat("orders").ID, w.far.stat("orders/day=2/a").ID, w.far.stat("plain/a").ID}, untouched) // C116

	w.source.put("plain/.hive-staging_1/part", "half")
	w.source.remove("orders/day=2")
	must(t, w.far.Storage.MkdirAll(ctx, w.far.path("plain/made/by/hive"), 0o755))
	w.says(w.apply(), "No changes", "day=2 is missing on the source")
	w.says(w.apply("-replace=mirror.m.sales.plain"), "copy 4 files")

	// Back over all those syncs at once, and forth again.
	latest := w.far.picture()
	output := w.Must("rollback", "-auto-approve", "-to=1")
	w.equal(w.far.picture(), "[]")
	w.Must("rollback", "-auto-approve", undoOf(output))
	w.same("after undoing the rollback", w.far.picture(), latest)
}

func TestCopyOfSharedFoldersAndSchemas(t *testing.T) {
	w := newSales(t)
	w.source.create("twin", func(t *catalog.Table) { t.Storage.Location = w.source.path("plain") })
	w.source.create("all_days", func(t *catalog.Table) { t.Storage.Location = w.source.path("orders") })
	w.source.put("schemas/a.avsc", `{"type":"record","name":"r","fields":[{"name":"id","type":"int"}]}`)
	for _, name := range []string{"avro1", "avro2"} {
		w.source.create(name, func(t *catalog.Table) {
			t.Storage.Format, _ = catalog.NamedFormat("avro")
			t.PartitionKeys, t.Storage.SerdeProperties[catalog.AvroURLProperty] = byDay, w.source.path("schemas/a.avsc")
		})
		w.source.partition(name, "1", "")
		w.source.partition(name, "2", "")
	}
	w.mirror(`include = "avro.*"`)
	w.equal(strings.Count(w.roundTrip(), "copy 1 file"), 1)                                      // C203
	w.equal(w.far.table("avro2").Setting(catalog.AvroURLProperty), w.far.path("schemas/a.avsc")) // C131
	w.mirror(`strategy = "copy"`)
	w.roundTrip()
	w.inStep()
}

func TestFarSideWrites(t *testing.T) {
	for name, write := range map[string]func(*world){
		"file":      func(w *world) { w.far.put("orders/day=1/theirs", "5\n") },
		"partition": func(w *world) { w.far.partition("orders", "8", "") },
		"location": func(w *world) {
			w.far.dropPartition("orders", "1")
			w.far.partition("orders", "1", w.far.path("corrected"))
		},
		"location of what the source has dropped": func(w *world) {
			w.far.dropPartition("orders", "1")
			w.far.partition("orders", "1", w.far.path("corrected"))
			w.source.dropPartition("orders", "1")
		},
		"column": func(w *world) {
			w.far.alter("plain", func(t *catalog.Table) { t.Storage.Columns = append(t.Storage.Columns, byDay...) })
		},
		"dropped on the source": func(w *world) { w.far.put("plain/theirs", "5\n"); w.source.drop("plain") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newSales(t)
			w.mirror(`strategy = "copy"`, "sync = true")
			w.apply()
			write(w)
			w.refused("hazard overwrite", "run", "mirror.m")
			w.roundTrip("-allow=overwrite")
		})
	}
}

func TestWritesAfterThePlanOrTheSync(t *testing.T) {
	w := newSales(t)
	w.mirror(`strategy = "copy"`)
	w.apply()
	w.source.put("plain/a", "22\n")
	w.Must("plan", "-out=saved")
	w.far.put("plain/theirs", "5\n")
	w.refused("has been written to since the plan", "apply", "saved")

	w.far.remove("plain/theirs")
	w.apply()
	w.far.put("plain/theirs", "5\n")
	must(t, w.far.Storage.SetModTime(t.Context(), w.far.path("plain/theirs"), time.Now().Add(time.Second)))
	w.refused("others_data", "rollback", "-auto-approve")
}

// testKilledCopy needs a mirrored table plain.
func testKilledCopy(w *world) {
	const files = 100
	for i := range files {
		w.source.put(fmt.Sprint("plain/", i), strings.Repeat("1\n", 500))
	}
	w.mirror(`strategy = "copy"`, `bandwidth = "20kB"`)
	before, marker := w.far.picture(), w.source.stat("plain/0").Modified
	w.killWhen(func() bool {
		verified := false
		_ = providers.Walk(w.t.Context(), w.far.Storage, cmp.Or(w.far.Quarantine, catalog.Join(w.far.Server.Warehouse, ".skep-quarantine")), func(e providers.FileInfo) (bool, error) {
			verified = verified || !e.IsDir && e.Modified.UnixMilli() == marker.UnixMilli() && e.Size == 1000
			return true, nil
		})
		return verified
	}, "run", "mirror.m")
	w.same("after the kill", w.far.picture(), before)

	w.mirror(`strategy = "copy"`)
	w.says(w.apply(), `copied and verified \d\d files`)
	w.inStep()
	w.Must("rollback", "-auto-approve")
	w.same("after the rollback", w.far.picture(), before)
}

func TestKilledCopyGoesOn(t *testing.T) {
	w := newSales(t)
	w.mirror(`strategy = "copy"`)
	w.apply()
	testKilledCopy(w)
}

package run_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/run"
	"skep/plan"
	"skep/providers"
	"skep/providers/connect"
)

func dataTo(checkpoint int) run.Request {
	return run.Request{Command: plan.Rollback, To: fmt.Sprint(checkpoint), Data: true}
}

func localPath(location string) string { return catalog.ParseLocation(location).Path }

// linkedSnapshots gives one local folder snapshots, made of hard links.
type linkedSnapshots struct {
	providers.Storage
	folder string
}

func (s linkedSnapshots) Stat(ctx context.Context, location string) (providers.FileInfo, error) {
	info, err := s.Storage.Stat(ctx, location)
	info.AllowsSnapshots = catalog.SameLocation(location, s.folder)
	return info, err
}

func (s linkedSnapshots) CreateSnapshot(ctx context.Context, folder, name string) error {
	root := catalog.Join(folder, ".snapshot", name)
	return errors.Join(os.MkdirAll(localPath(root), 0o755), providers.Walk(ctx, s, folder, func(entry providers.FileInfo) (bool, error) {
		link := localPath(catalog.Rebase(entry.Location, folder, root))
		if catalog.IsHidden(catalog.Base(entry.Location)) {
			return false, nil
		} else if entry.IsDir {
			return true, os.Mkdir(link, 0o755)
		}
		return false, os.Link(localPath(entry.Location), link)
	}))
}

func (s linkedSnapshots) DeleteSnapshot(ctx context.Context, folder, name string) error {
	return s.RemoveAll(ctx, catalog.Join(folder, ".snapshot", name))
}

// allowSnapshots lets the next runs take snapshots of a folder of the embedded cluster.
func (w *world) allowSnapshots(folder string) {
	w.options.Connect = func(ctx context.Context, _ config.Cluster) (*providers.Cluster, error) {
		c, err := connect.Cluster(ctx, w.settings)
		if err == nil {
			c.Storage = linkedSnapshots{c.Storage, folder}
		}
		return c, err
	}
}

func (w *world) tryCheckpointData(name string) (*run.DataCheckpoint, error) {
	r := w.open()
	defer r.Close()
	if err := r.Lock(ctx); err != nil {
		return nil, err
	}
	return r.CheckpointData(ctx, name)
}

func (w *world) checkpointData(name string) int {
	w.t.Helper()
	done, err := w.tryCheckpointData(name)
	must(w.t, err)
	return done.Number
}

// rewind is do for a rollback of data.
func (w *world) rewind(to int) int {
	w.t.Helper()
	p, checkpoint, err := w.try(dataTo(to))
	must(w.t, err)
	w.t.Logf("rollback of data to %d made checkpoint %d:\n%s", to, checkpoint, describe(p))
	second, err := w.plan(dataTo(to))
	if must(w.t, err); !second.Empty() {
		w.t.Fatalf("the second plan is not empty:\n%s", describe(second))
	}
	return checkpoint
}

// collectGarbage deletes those checkpoints, or else all without a name.
func (w *world) collectGarbage(names ...string) {
	w.t.Helper()
	r := w.open()
	defer r.Close()
	must(w.t, r.Lock(ctx))
	garbage, err := r.PlanGC(ctx, 0, names)
	must(w.t, err)
	must(w.t, r.Collect(ctx, garbage))
}

func (w *world) partitionsOf(t *catalog.Table) []*catalog.Partition {
	partitions, err := providers.AllPartitions(ctx, w.other.Metastore, t)
	must(w.t, err)
	slices.SortFunc(partitions, catalog.ComparePartitions)
	return partitions
}

func (w *world) filesIn(folder string) (files []string) {
	must(w.t, providers.WalkData(ctx, w.other.Storage, folder, func(file providers.FileInfo) error {
		files = append(files, file.Location)
		return nil
	}))
	slices.Sort(files)
	return files
}

func (w *world) grow(file string) {
	f, err := os.OpenFile(localPath(file), os.O_APPEND|os.O_WRONLY, 0)
	must(w.t, err)
	w.rows++
	_, err = fmt.Fprintf(f, "more_%d\n", w.rows)
	must(w.t, errors.Join(err, f.Close()))
}

// overwrite replaces a file as Hive does: by another of the same name.
func (w *world) overwrite(file string) {
	name := w.write(catalog.Parent(file))
	must(w.t, os.Rename(filepath.Join(filepath.Dir(localPath(file)), name), localPath(file)))
}

func (w *world) rowsIn(folder string) string {
	rows := 0
	for _, file := range w.filesIn(folder) {
		data, err := os.ReadFile(localPath(file))
		must(w.t, err)
		rows += strings.Count(string(data), "\n")
	}
	return fmt.Sprint(rows)
}

// analyze counts the rows of a table or of its partitions, as a job does after a load.
func (w *world) analyze(t *catalog.Table) {
	partitions := w.partitionsOf(t)
	for _, p := range partitions {
		p.Properties = map[string]string{"numRows": w.rowsIn(p.Storage.Location)}
	}
	if len(partitions) > 0 {
		must(w.t, w.other.Metastore.AlterPartitions(ctx, t.Name, partitions))
	} else if len(t.PartitionKeys) == 0 {
		w.alter(t, func(t *catalog.Table) { t.SetProperty("numRows", w.rowsIn(t.Folder())) })
	}
}

// expectRows is expect, except that a count of rows may be missing. One that is there must be right.
func (w *world) expectRows(want snapshot, when string) {
	w.t.Helper()
	tables, err := providers.AllTables(ctx, w.other.Metastore, w.db)
	must(w.t, err)
	check := func(properties map[string]string, folder string) {
		if count, ok := properties["numRows"]; ok && count != w.rowsIn(folder) {
			w.t.Fatalf("%s: %s has %s rows, and statistics that say %s", when, folder, w.rowsIn(folder), count)
		}
	}
	for _, t := range tables {
		check(t.Properties, t.Folder())
		for _, p := range w.partitionsOf(t) {
			check(p.Properties, p.Storage.Location)
		}
	}
	if diff := cmp.Diff(want.uncounted(), w.snapshot().uncounted()); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

func (s snapshot) uncounted() snapshot {
	s = s.without("property numRows")
	for key, value := range s {
		if fields, ok := value.(map[string]any); ok && strings.Contains(key, " partition ") {
			fields = maps.Clone(fields)
			delete(fields, "properties")
			s[key] = fields
		}
	}
	return s
}

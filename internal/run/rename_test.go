package run_test

import (
	"context"
	"errors"
	"testing"

	"skep/internal/catalog"
	"skep/providers"
)

// watchedPartitions counts the partitions that are read, and lets a job in after the first alter of some.
type watchedPartitions struct {
	providers.Metastore
	job  func()
	read int
}

func (m *watchedPartitions) Partitions(ctx context.Context, table catalog.Name, names []string) ([]*catalog.Partition, error) {
	m.read += len(names)
	return m.Metastore.Partitions(ctx, table, names)
}

func (m *watchedPartitions) AllPartitions(ctx context.Context, table catalog.Name) ([]*catalog.Partition, error) {
	all, err := m.Metastore.AllPartitions(ctx, table)
	m.read += len(all)
	return all, err
}

func (m *watchedPartitions) AlterPartitions(ctx context.Context, table catalog.Name, partitions []*catalog.Partition) error {
	err := m.Metastore.AlterPartitions(ctx, table, partitions)
	if job := m.job; job != nil {
		m.job, m.read = nil, 0
		job()
	}
	return err
}

func TestRenameRereadsOnlyThePartitionsThatAJobMayHaveTouched(t *testing.T) {
	for name, c := range map[string]struct {
		job    func(w *world, stale *catalog.Partition)
		reread int
	}{
		"no job": {func(*world, *catalog.Partition) {}, 0},
		"one is added": {func(w *world, stale *catalog.Partition) {
			stale.Values = []string{"3"}
			must(w.t, w.other.Metastore.AddPartitions(ctx, w.name("u"), []*catalog.Partition{stale}))
			must(w.t, w.other.Storage.RemoveAll(ctx, catalog.Parent(stale.Storage.Location)))
		}, 1},
		"one is written and pointed back": {func(w *world, stale *catalog.Partition) {
			w.write(stale.Storage.Location)
			must(w.t, w.other.Metastore.AlterPartitions(ctx, w.name("u"), []*catalog.Partition{stale}))
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.apply(database + table("t", ab, managed, day, partition("1"), partition("2")))
			stale := w.partitionsOf(w.table("t"))[0]
			watched := &watchedPartitions{job: func() { c.job(w, stale) }}
			w.wrapMetastore(func(m providers.Metastore) providers.Metastore {
				watched.Metastore = m
				return watched
			})
			w.configure(database + table("u", ab, managed, day, partition("1"), partition("2"), from("t")))
			_, _, err := w.try(apply)
			if must(t, err); watched.read != c.reread {
				t.Errorf("%d partitions were read again, want %d", watched.read, c.reread)
			}
			for _, p := range w.partitionsOf(w.table("u")) {
				if !catalog.Within(p.Storage.Location, w.table("u").Folder()) {
					t.Errorf("%v is left in %s", p.Values, p.Storage.Location)
				}
			}
		})
	}
}

// refusingPartitions fails a rename at its partitions, and lets a job in just before the table's location is set back.
type refusingPartitions struct {
	providers.Metastore
	job     func()
	refused bool
}

func (m *refusingPartitions) AlterPartitions(ctx context.Context, table catalog.Name, partitions []*catalog.Partition) error {
	if !m.refused {
		m.refused = true
		return providers.ErrPermission
	}
	return m.Metastore.AlterPartitions(ctx, table, partitions)
}

func (m *refusingPartitions) AlterTable(ctx context.Context, name catalog.Name, table *catalog.Table) error {
	if job := m.job; m.refused && job != nil {
		m.job = nil
		job()
	}
	return m.Metastore.AlterTable(ctx, name, table)
}

func TestRenameThatIsTakenBackTakesNewPartitionsAlong(t *testing.T) {
	for _, kind := range []string{managed, `kind = "transactional"` + "\nformat = \"orc\""} {
		w := newWorld(t)
		w.apply(database + table("t", ab, kind, day, partition("1")))
		w.wrapMetastore(func(m providers.Metastore) providers.Metastore {
			return &refusingPartitions{Metastore: m, job: func() { w.load(w.table("u"), "late") }}
		})
		w.configure(database + table("u", ab, kind, day, partition("1"), from("t")))
		if _, _, err := w.try(apply); !errors.Is(err, providers.ErrPermission) {
			t.Fatalf("got %v", err)
		}
		home, late := w.table("t").Folder(), w.partitionsOf(w.table("t"))[1].Storage.Location
		if !catalog.Within(late, home) || len(w.filesIn(late)) != 1 {
			t.Errorf("%s: the job's partition is in %s, with %v", kind, late, w.filesIn(late))
		}
	}
}

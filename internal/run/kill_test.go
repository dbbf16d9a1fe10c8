package run_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/run"
	"skep/providers"
	"skep/providers/connect"
	"skep/providers/localfs"
	"skep/providers/storagetest"
)

var errKilled = errors.New("killed")

// fuse stands in front of every write, to the state and to the cluster.
type fuse struct {
	mutex sync.Mutex
	// left is how many writes go through before the fault.
	left   int
	blown  bool
	onBlow func()
	// fault, if set, decides what becomes of that one write, and later ones go through. Otherwise all fail.
	fault func(write func() error) error
}

func (f *fuse) pass(write func() error) error {
	f.mutex.Lock()
	f.left--
	left := f.left
	if left == -1 {
		f.blown = true
		if f.onBlow != nil {
			f.onBlow()
		}
	}
	f.mutex.Unlock()
	switch {
	case left == -1 && f.fault != nil:
		return f.fault(write)
	case left < 0 && f.fault == nil:
		return errKilled
	}
	return write()
}

type fusedStorage struct {
	providers.Storage
	*fuse
}

func (s fusedStorage) Create(ctx context.Context, location string, options providers.CreateOptions) (w providers.Writer, err error) {
	err = s.pass(func() error {
		w, err = s.Storage.Create(ctx, location, options)
		return err
	})
	return fusedWriter{w, s.fuse}, err
}

func (s fusedStorage) Move(ctx context.Context, from, to string) error {
	return s.pass(func() error { return s.Storage.Move(ctx, from, to) })
}

func (s fusedStorage) Chmod(ctx context.Context, location string, mode fs.FileMode) error {
	return s.pass(func() error { return s.Storage.Chmod(ctx, location, mode) })
}

type fusedWriter struct {
	providers.Writer
	*fuse
}

func (w fusedWriter) Write(data []byte) (n int, err error) {
	err = w.pass(func() error {
		n, err = w.Writer.Write(data)
		return err
	})
	return n, err
}

func (w fusedWriter) Sync() error { return w.pass(w.Writer.Sync) }

type fusedMetastore struct {
	providers.Metastore
	*fuse
}

func (m fusedMetastore) CreateDatabase(ctx context.Context, d *catalog.Database) error {
	return m.pass(func() error { return m.Metastore.CreateDatabase(ctx, d) })
}

func (m fusedMetastore) AlterDatabase(ctx context.Context, d *catalog.Database) error {
	return m.pass(func() error { return m.Metastore.AlterDatabase(ctx, d) })
}

func (m fusedMetastore) DropDatabase(ctx context.Context, name string) error {
	return m.pass(func() error { return m.Metastore.DropDatabase(ctx, name) })
}

func (m fusedMetastore) CreateTable(ctx context.Context, t *catalog.Table) error {
	return m.pass(func() error { return m.Metastore.CreateTable(ctx, t) })
}

func (m fusedMetastore) AlterTable(ctx context.Context, name catalog.Name, t *catalog.Table) error {
	return m.pass(func() error { return m.Metastore.AlterTable(ctx, name, t) })
}

func (m fusedMetastore) DropTable(ctx context.Context, name catalog.Name) error {
	return m.pass(func() error { return m.Metastore.DropTable(ctx, name) })
}

// inHalves lets a fault fall between two batches of partitions.
func inHalves[T any](f *fuse, items []T, write func([]T) error) error {
	for half := range slices.Chunk(items, len(items)/2+1) {
		if err := f.pass(func() error { return write(half) }); err != nil {
			return err
		}
	}
	return nil
}

func (m fusedMetastore) AddPartitions(ctx context.Context, name catalog.Name, all []*catalog.Partition) error {
	return inHalves(m.fuse, all, func(some []*catalog.Partition) error { return m.Metastore.AddPartitions(ctx, name, some) })
}

func (m fusedMetastore) AlterPartitions(ctx context.Context, name catalog.Name, all []*catalog.Partition) error {
	return inHalves(m.fuse, all, func(some []*catalog.Partition) error { return m.Metastore.AlterPartitions(ctx, name, some) })
}

func (m fusedMetastore) DropPartitions(ctx context.Context, name catalog.Name, all []string) error {
	return inHalves(m.fuse, all, func(some []string) error { return m.Metastore.DropPartitions(ctx, name, some) })
}

func (m fusedMetastore) AddConstraint(ctx context.Context, c catalog.Constraint) error {
	return m.pass(func() error { return m.Metastore.AddConstraint(ctx, c) })
}

func (m fusedMetastore) DropConstraint(ctx context.Context, table catalog.Name, name string) error {
	return m.pass(func() error { return m.Metastore.DropConstraint(ctx, table, name) })
}

// faultKind makes the fuse for one try, and the storage of the state.
type faultKind func(writes int) (*fuse, providers.Storage)

var faults = map[string]faultKind{
	"kill": func(writes int) (*fuse, providers.Storage) {
		f := &fuse{left: writes}
		return f, fusedStorage{localfs.New(), f}
	},
	"power cut": func(writes int) (*fuse, providers.Storage) {
		power := storagetest.NewPowerCut(localfs.New())
		f := &fuse{left: writes, onBlow: func() { _ = power.CutTorn(func(unsynced int) int { return unsynced / 2 }) }}
		return f, fusedStorage{power, f}
	},
	"refusal": func(writes int) (*fuse, providers.Storage) {
		f := &fuse{left: writes, fault: func(func() error) error { return providers.ErrPermission }}
		return f, fusedStorage{localfs.New(), f}
	},
	"lost answer": func(writes int) (*fuse, providers.Storage) {
		return &fuse{left: writes, fault: func(write func() error) error { return errors.Join(write(), providers.ErrUnknownOutcome) }}, nil
	},
}

// strike runs a request with a fault at one write. It reports whether there were that many.
func (w *world) strike(request run.Request, kind faultKind, writes int) (bool, error) {
	options := w.options
	defer func() { w.options = options }()
	var f *fuse
	f, w.options.StateStorage = kind(writes)
	w.options.Parallelism = 1
	w.options.Connect = func(ctx context.Context, _ config.Cluster) (*providers.Cluster, error) {
		c, err := connect.Cluster(ctx, w.settings)
		if err == nil {
			c.Metastore, c.Storage = fusedMetastore{c.Metastore, f}, fusedStorage{c.Storage, f}
		}
		return c, err
	}
	_, _, err := w.try(request)
	// The holder is this very process, so it does not look dead.
	must(w.t, os.RemoveAll(filepath.Join(w.dir, "skep.state", "lock")))
	return f.blown, err
}

// survive strikes the change, or its rollback, at every write in turn, and then goes forward or back.
func (c change) survive(t *testing.T, newWorld func() *world, fault string, strikeRollback, forward bool) (strikes int) {
	for ; ; strikes++ {
		w := newWorld()
		c.prepare(w)
		w.options.Allow = catalog.Hazards
		before := w.snapshot()
		r := w.open()
		must(t, r.Lock(ctx))
		start, err := r.Checkpoint(ctx, "start")
		must(t, errors.Join(err, r.Close()))
		// What the change should come to is found by making it once and going back.
		w.do(apply)
		after, request := w.snapshot(), rollbackTo(start)
		if !strikeRollback {
			w.do(request)
			request = apply
		}
		struck, err := w.strike(request, faults[fault], strikes)
		if !struck {
			must(t, err)
			return strikes
		}
		when := fmt.Sprintf("after a %s at write %d (%v)", fault, strikes, err)
		if fault == "lost answer" {
			must(t, err)
		}
		found := w.snapshot()
		_, err = w.plan(apply)
		must(t, err)
		w.expect(found, when+" and a plan")
		switch {
		case !forward:
			w.do(rollbackTo(start))
			w.expect(before, when+" and a rollback")
		default:
			w.do(apply)
			w.expect(after, when+" and an apply")
		}
	}
}

// manySteps are the changes whose actions take the most steps.
var manySteps = []string{"create", "rename managed", "drop managed", "drop transactional", "add and drop partitions", "add a column under constraints"}

func TestFaultAtEveryWrite(t *testing.T) {
	for i, c := range changes {
		if !isFull() && !slices.Contains(manySteps, c.name) {
			continue
		}
		for _, fault := range []string{"kill", "power cut", "refusal", "lost answer"} {
			for _, way := range []struct{ strikeRollback, forward bool }{{false, true}, {false, false}, {true, false}} {
				if quick := fault == "kill" || !way.strikeRollback && (fault == "power cut" && i%2 == 0 || c.name == "rename managed"); !quick && !isFull() {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%+v", c.name, fault, way), func(t *testing.T) {
					t.Parallel()
					strikes := c.survive(t, func() *world { return newWorld(t) }, fault, way.strikeRollback, way.forward)
					if t.Logf("%d faults", strikes); strikes == 0 {
						t.Error("no write was struck")
					}
				})
			}
		}
	}
}

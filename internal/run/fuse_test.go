package run_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/run"
	"skep/providers"
	"skep/providers/connect"
	"skep/providers/localfs"
	"skep/providers/storagetest"
)

// effect is what kind of write a call is.
type effect int

const (
	other effect = iota
	// filling takes space on a disk.
	filling
	// tidying is too slight to be struck, but a lasting fault stops it too.
	tidying
)

// fuse stands in front of every write.
type fuse struct {
	// fault decides what becomes of the write that is struck, and with lasting of all later ones.
	fault   func(kind effect, write func() error) error
	lasting bool
	// state is where the state is kept; nil spares it.
	state providers.Storage

	mutex sync.Mutex
	// left is how many writes go through before the fault.
	left int
}

func (f *fuse) pass(kind effect, write func() error) error {
	f.mutex.Lock()
	if kind != tidying {
		f.left--
	}
	left := f.left
	f.mutex.Unlock()
	if left == -1 && kind != tidying || left < 0 && f.lasting {
		return f.fault(kind, write)
	}
	return write()
}

func failing(err error) func(effect, func() error) error {
	return func(effect, func() error) error { return err }
}

var errKilled = errors.New("killed")

// faults each make the fuse for one try.
var faults = map[string]func() *fuse{
	"kill": func() *fuse { return &fuse{fault: failing(errKilled), lasting: true, state: localfs.New()} },
	"power cut": func() *fuse {
		power := storagetest.NewPowerCut(localfs.New())
		cut := sync.OnceValue(func() error {
			return errors.Join(errKilled, power.CutTorn(func(unsynced int) int { return unsynced / 2 }))
		})
		return &fuse{fault: func(effect, func() error) error { return cut() }, lasting: true, state: power}
	},
	"refusal":        func() *fuse { return &fuse{fault: failing(providers.ErrPermission), state: localfs.New()} },
	"rights revoked": func() *fuse { return &fuse{fault: failing(providers.ErrPermission), lasting: true} },
	"lost call":      func() *fuse { return &fuse{fault: failing(providers.ErrUnknownOutcome)} },
	"lost answer": func() *fuse {
		return &fuse{fault: func(_ effect, write func() error) error { return errors.Join(write(), providers.ErrUnknownOutcome) }}
	},
	"full disk": func() *fuse {
		return &fuse{lasting: true, state: localfs.New(), fault: func(kind effect, write func() error) error {
			if kind == filling {
				return syscall.ENOSPC
			}
			return write()
		}}
	},
}

// strike runs a request with a fault after that many writes. It reports whether there were more.
func (w *world) strike(request run.Request, f *fuse, writes int) (bool, error) {
	options := w.options
	defer func() { w.options = options }()
	if f.left = writes; f.state != nil {
		w.options.StateStorage = fusedStorage{f.state, f}
	}
	w.options.Connect = func(ctx context.Context, block config.Cluster) (*providers.Cluster, error) {
		settings := w.settings
		if block.Name != settings.Name {
			settings = w.far.settings
		}
		c, err := connect.Cluster(ctx, settings)
		if err == nil {
			c.Metastore, c.Storage = fusedMetastore{c.Metastore, f}, fusedStorage{c.Storage, f}
		}
		return c, err
	}
	_, _, err := w.try(request)
	// The holder is this very process, so it does not look dead.
	must(w.t, os.RemoveAll(filepath.Join(w.dir, "skep.state", "lock")))
	return f.left < 0, err
}

type fusedStorage struct {
	providers.Storage
	*fuse
}

func (s fusedStorage) Create(ctx context.Context, location string, options providers.CreateOptions) (w providers.Writer, err error) {
	err = s.pass(filling, func() error {
		w, err = s.Storage.Create(ctx, location, options)
		return err
	})
	if err != nil && w != nil {
		w.Close()
	}
	return fusedWriter{w, s.fuse}, err
}

func (s fusedStorage) Move(ctx context.Context, from, to string) error {
	return s.pass(other, func() error { return s.Storage.Move(ctx, from, to) })
}

func (s fusedStorage) Chmod(ctx context.Context, location string, mode fs.FileMode) error {
	return s.pass(other, func() error { return s.Storage.Chmod(ctx, location, mode) })
}

func (s fusedStorage) MkdirAll(ctx context.Context, location string, mode fs.FileMode) error {
	return s.pass(tidying, func() error { return s.Storage.MkdirAll(ctx, location, mode) })
}

func (s fusedStorage) Remove(ctx context.Context, location string) error {
	return s.pass(tidying, func() error { return s.Storage.Remove(ctx, location) })
}

func (s fusedStorage) RemoveAll(ctx context.Context, location string) error {
	return s.pass(tidying, func() error { return s.Storage.RemoveAll(ctx, location) })
}

type fusedWriter struct {
	providers.Writer
	*fuse
}

func (w fusedWriter) Write(data []byte) (n int, err error) {
	err = w.pass(filling, func() error {
		n, err = w.Writer.Write(data)
		return err
	})
	if errors.Is(err, syscall.ENOSPC) {
		n, _ = w.Writer.Write(data[:len(data)/2]) // the space ran out midway
	}
	return n, err
}

func (w fusedWriter) Sync() error { return w.pass(filling, w.Writer.Sync) }

type fusedMetastore struct {
	providers.Metastore
	*fuse
}

func (m fusedMetastore) CreateDatabase(ctx context.Context, d *catalog.Database) error {
	return m.pass(other, func() error { return m.Metastore.CreateDatabase(ctx, d) })
}

func (m fusedMetastore) AlterDatabase(ctx context.Context, d *catalog.Database) error {
	return m.pass(other, func() error { return m.Metastore.AlterDatabase(ctx, d) })
}

func (m fusedMetastore) DropDatabase(ctx context.Context, name string) error {
	return m.pass(other, func() error { return m.Metastore.DropDatabase(ctx, name) })
}

func (m fusedMetastore) CreateTable(ctx context.Context, t *catalog.Table) error {
	return m.pass(other, func() error { return m.Metastore.CreateTable(ctx, t) })
}

func (m fusedMetastore) AlterTable(ctx context.Context, name catalog.Name, t *catalog.Table) error {
	return m.pass(other, func() error { return m.Metastore.AlterTable(ctx, name, t) })
}

func (m fusedMetastore) DropTable(ctx context.Context, name catalog.Name) error {
	return m.pass(other, func() error { return m.Metastore.DropTable(ctx, name) })
}

// inHalves lets a fault fall between two batches of partitions.
func inHalves[T any](f *fuse, items []T, write func([]T) error) error {
	for half := range slices.Chunk(items, len(items)/2+1) {
		if err := f.pass(other, func() error { return write(half) }); err != nil {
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

func (m fusedMetastore) Grant(ctx context.Context, on catalog.Name, grants []catalog.Grant) error {
	return m.pass(other, func() error { return m.Metastore.Grant(ctx, on, grants) })
}

func (m fusedMetastore) AddConstraint(ctx context.Context, c catalog.Constraint) error {
	return m.pass(other, func() error { return m.Metastore.AddConstraint(ctx, c) })
}

func (m fusedMetastore) DropConstraint(ctx context.Context, table catalog.Name, name string) error {
	return m.pass(other, func() error { return m.Metastore.DropConstraint(ctx, table, name) })
}

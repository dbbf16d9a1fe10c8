package state_test

import (
	"context"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/run"
	"skep/providers"
	"skep/providers/embedded"
	"skep/providers/localfs"
	"skep/providers/storagetest"
)

// A state holds whole locations. Those of a kept one are on a file system that
// does not exist, for which the folder "files" beside it stands in.
const sampleFS, sampleUser = "hdfs://sample", "etl"

// sample is a folder with a configuration, its state and its cluster.
type sample struct {
	*testing.T
	dir string
	// dies kills the next run just after it has moved a folder.
	dies bool
}

func (s *sample) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sample) write(name, text string) {
	path := filepath.Join(s.dir, name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(path, []byte(text), 0o644))
}

func (s *sample) connect(power *storagetest.PowerCut) (*providers.Cluster, error) {
	folder, err := embedded.Open(filepath.Join(s.dir, "metastore"))
	if err != nil {
		return nil, err
	}
	c := &providers.Cluster{Name: "sample", Filesystem: sampleFS, Metastore: sampleMetastore{folder}, Storage: sampleFiles{power, "file:" + s.dir + "/files", s.dies}}
	c.Server, err = c.Metastore.Describe(s.Context())
	return c, err
}

func (s *sample) cluster() *providers.Cluster {
	c, err := s.connect(storagetest.NewPowerCut(localfs.New()))
	s.check(err)
	s.Cleanup(func() { c.Close() })
	return c
}

// locked calls use with a run that holds the lock.
func (s *sample) locked(use func(*run.Run) error) error {
	cfg, diagnostics := config.Load(s.dir, config.Inputs{})
	if diagnostics.HasErrors() {
		return diagnostics
	}
	power := storagetest.NewPowerCut(localfs.New())
	r := run.Open(cfg, run.Options{
		Parallelism: 1, StateStorage: power,
		Connect: func(context.Context, config.Cluster) (*providers.Cluster, error) { return s.connect(power) },
		Who:     func() (string, string) { return sampleUser, "gateway" },
	})
	s.check(r.Lock(s.Context()))
	return errors.Join(use(r), r.Close())
}

// do carries out a request, and checks that nothing is then left of it.
func (s *sample) do(request run.Request) error {
	return s.locked(func(r *run.Run) error {
		p, err := r.Plan(s.Context(), request)
		if err != nil {
			return err
		}
		result, err := r.Apply(s.Context(), p, nil)
		if err != nil {
			return err
		}
		for _, outcome := range result.Outcomes {
			err = errors.Join(err, outcome.Err)
		}
		if err != nil {
			return err
		}
		if p, err = r.Plan(s.Context(), request); err == nil && !p.Empty() {
			return errors.New("the second plan is not empty")
		}
		return err
	})
}

type sampleMetastore struct{ providers.Metastore }

func (m sampleMetastore) Describe(ctx context.Context) (catalog.Server, error) {
	server, err := m.Metastore.Describe(ctx)
	server.Warehouse = sampleFS + "/warehouse"
	return server, err
}

// sampleFiles serves sampleFS from a local folder.
type sampleFiles struct {
	*storagetest.PowerCut
	root string
	dies bool
}

func (f sampleFiles) local(location string) string {
	return f.root + strings.TrimPrefix(location, sampleFS)
}

// show makes up what git does not keep of a file.
func (f sampleFiles) show(info providers.FileInfo) providers.FileInfo {
	info.Location, info.Owner, info.Group = sampleFS+strings.TrimPrefix(info.Location, f.root), sampleUser, sampleUser
	info.ID, info.Modified = uint64(crc32.ChecksumIEEE([]byte(catalog.Base(info.Location)))), time.Unix(1_700_000_000, 0)
	return info
}

func (f sampleFiles) Stat(ctx context.Context, location string) (providers.FileInfo, error) {
	info, err := f.PowerCut.Stat(ctx, f.local(location))
	return f.show(info), err
}

func (f sampleFiles) List(ctx context.Context, location string) ([]providers.FileInfo, error) {
	entries, err := f.PowerCut.List(ctx, f.local(location))
	for i, entry := range entries {
		entries[i] = f.show(entry)
	}
	return entries, err
}

func (f sampleFiles) ListOpen(ctx context.Context, location string) ([]providers.FileInfo, error) {
	return f.List(ctx, location)
}

func (f sampleFiles) Open(ctx context.Context, location string) (providers.Reader, error) {
	return f.PowerCut.Open(ctx, f.local(location))
}

func (f sampleFiles) MkdirAll(ctx context.Context, location string, mode fs.FileMode) error {
	return f.PowerCut.MkdirAll(ctx, f.local(location), mode)
}

func (f sampleFiles) Move(ctx context.Context, from, to string) error {
	err := f.PowerCut.Move(ctx, f.local(from), f.local(to))
	if f.dies && err == nil {
		return f.Cut()
	}
	return err
}

func (f sampleFiles) Remove(ctx context.Context, location string) error {
	return f.PowerCut.Remove(ctx, f.local(location))
}

func (f sampleFiles) RemoveAll(ctx context.Context, location string) error {
	return f.PowerCut.RemoveAll(ctx, f.local(location))
}

func (f sampleFiles) Chmod(ctx context.Context, location string, mode fs.FileMode) error {
	return f.PowerCut.Chmod(ctx, f.local(location), mode)
}

func (sampleFiles) Chown(context.Context, string, string, string) error { return nil }
func (sampleFiles) Zone(context.Context, string) (string, error)        { return sampleFS + "/", nil }
func (sampleFiles) User(context.Context, string) (string, error)        { return sampleUser, nil }

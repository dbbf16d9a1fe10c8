package localfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

// flush makes an inode durable, and with a folder its entries.
func flush(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		// What may be written but not read has no handle of its own to sync.
		return syncAll()
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (s *Storage) Create(_ context.Context, location string, options providers.CreateOptions) (providers.Writer, error) {
	path, err := pathOf(location)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(options.Mode, 0o666))
	if err != nil {
		return nil, err
	}
	if options.Mode != 0 {
		err = file.Chmod(options.Mode) // whatever the umask
	}
	if err = errors.Join(err, flush(filepath.Dir(path))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return writer{file}, nil
}

type writer struct{ *os.File }

func (w writer) Close() error { return errors.Join(w.Sync(), w.File.Close()) }

func (s *Storage) MkdirAll(_ context.Context, location string, mode fs.FileMode) error {
	path, err := pathOf(location)
	if err != nil {
		return err
	}
	return mkdirAll(path, mode)
}

func mkdirAll(path string, mode fs.FileMode) error {
	err := os.Mkdir(path, mode)
	if errors.Is(err, fs.ErrNotExist) {
		if err := mkdirAll(filepath.Dir(path), mode); err != nil {
			return err
		}
		err = os.Mkdir(path, mode)
	}
	if err != nil {
		if info, statErr := os.Stat(path); statErr != nil || !info.IsDir() {
			return err
		}
		return nil
	}
	if err := chmod(path, mode); err != nil {
		return err
	}
	return flush(filepath.Dir(path))
}

// chmod keeps a folder's set-group-id bit, which shared folders rely on and
// providers.FileInfo cannot express.
func chmod(path string, mode fs.FileMode) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		mode |= info.Mode() & fs.ModeSetgid
	}
	return os.Chmod(path, mode)
}

func (s *Storage) Move(_ context.Context, from, to string) error {
	source, err := pathOf(from)
	if err != nil {
		return err
	}
	target, err := pathOf(to)
	if err != nil {
		return err
	}
	err = renameExclusive(source, target)
	if errors.Is(err, syscall.ENOTSUP) || errors.Is(err, syscall.EINVAL) && !catalog.Within(to, from) {
		err = fmt.Errorf("this file system cannot rename without overwriting; use a local disk: %w", providers.ErrUnsupported)
	}
	if err != nil {
		return fmt.Errorf("move %s to %s: %w", from, to, err)
	}
	if err := flush(filepath.Dir(target)); err != nil || filepath.Dir(source) == filepath.Dir(target) {
		return err
	}
	return flushRemoval(source)
}

// flushRemoval syncs the folder that path has left, unless that has gone too.
func flushRemoval(path string) error {
	if err := flush(filepath.Dir(path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *Storage) Remove(_ context.Context, location string) error {
	path, err := pathOf(location)
	if err != nil {
		return err
	}
	err = os.Remove(path)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("remove %s: %w", location, providers.ErrNotEmpty)
	}
	if err != nil {
		return missingBelowFile(err)
	}
	return flushRemoval(path)
}

func (s *Storage) RemoveAll(ctx context.Context, location string) error {
	path, err := pathOf(location)
	if err != nil {
		return err
	}
	if path == "/" {
		return fmt.Errorf("remove %s: skep never deletes the root of a file system", location)
	}
	// A disk takes deletions side by side several times faster than in turn.
	if err := providers.Each(ctx, branches(path), func(_ int, branch string) error { return os.RemoveAll(branch) }); err != nil {
		return err
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return flushRemoval(path)
}

// branches returns the paths on the first level below a folder that has many. It follows no link.
func branches(folder string) []string {
	const many = 16
	level := []string{folder}
	for len(level) > 0 && len(level) < many {
		var next []string
		for _, path := range level {
			if info, err := os.Lstat(path); err != nil || !info.IsDir() {
				continue
			}
			entries, _ := os.ReadDir(path) // deleting it reports the same failure
			for _, entry := range entries {
				next = append(next, filepath.Join(path, entry.Name()))
			}
		}
		level = next
	}
	return level
}

// change edits an inode durably.
func change(location string, edit func(path string) error) error {
	path, err := pathOf(location)
	if err != nil {
		return err
	}
	if err := edit(path); err != nil {
		return err
	}
	return flush(path)
}

func (s *Storage) Chmod(_ context.Context, location string, mode fs.FileMode) error {
	return change(location, func(path string) error { return chmod(path, mode) })
}

func (s *Storage) Chown(_ context.Context, location, owner, group string) error {
	return change(location, func(path string) error {
		uid, gid, err := ids(owner, group)
		if err != nil {
			return fmt.Errorf("change the owner of %s: %w", location, err)
		}
		return os.Chown(path, uid, gid)
	})
}

func (s *Storage) SetModTime(_ context.Context, location string, modified time.Time) error {
	return change(location, func(path string) error { return os.Chtimes(path, time.Time{}, modified) })
}

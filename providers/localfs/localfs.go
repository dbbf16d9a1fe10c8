// Package localfs is the local file system as a providers.Storage.
package localfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"skep/internal/catalog"
	"skep/providers"
)

// Storage serves file: locations.
type Storage struct {
	users, groups sync.Map // id to name
}

// New returns the local file system.
func New() *Storage { return &Storage{} }

func pathOf(location string) (string, error) {
	l := catalog.ParseLocation(location)
	if l.Scheme != "file" || l.Authority != "" {
		return "", fmt.Errorf("%s: %w", location, providers.ErrUnreachable)
	}
	return l.Path, nil
}

// Stat follows symbolic links, as Hive does.
func (s *Storage) Stat(_ context.Context, location string) (providers.FileInfo, error) {
	path, err := pathOf(location)
	if err != nil {
		return providers.FileInfo{}, err
	}
	return s.stat(path)
}

func (s *Storage) stat(path string) (providers.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		info, err = os.Lstat(path) // a dangling link still takes up its name
	}
	if err != nil {
		return providers.FileInfo{}, missingBelowFile(err)
	}
	inode := info.Sys().(*syscall.Stat_t)
	described := providers.FileInfo{
		Location: "file:" + path,
		IsDir:    info.IsDir(),
		Mode:     info.Mode() & (fs.ModePerm | fs.ModeSticky),
		Modified: info.ModTime(),
		Owner:    s.userName(inode.Uid),
		Group:    s.groupName(inode.Gid),
		ID:       inode.Ino,
	}
	if !info.IsDir() {
		described.Size = info.Size()
	}
	return described, nil
}

// missingBelowFile reports a path that leads through a file as not found.
func missingBelowFile(err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("%w: %w", err, providers.ErrNotFound)
	}
	return err
}

func (s *Storage) List(_ context.Context, location string) ([]providers.FileInfo, error) {
	path, err := pathOf(location)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		if _, missing := s.stat(path); missing != nil {
			return nil, missing
		}
		return nil, err
	}
	infos := make([]providers.FileInfo, 0, len(entries))
	for _, entry := range entries {
		info, err := s.stat(filepath.Join(path, entry.Name()))
		if errors.Is(err, providers.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// ListOpen finds no file open. Sizes here are true even while a file is written.
func (s *Storage) ListOpen(ctx context.Context, location string) ([]providers.FileInfo, error) {
	return s.List(ctx, location)
}

func (s *Storage) Open(_ context.Context, location string) (providers.Reader, error) {
	path, err := pathOf(location)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, missingBelowFile(err)
	}
	return file, nil
}

func (s *Storage) Zone(_ context.Context, location string) (string, error) {
	path, err := pathOf(location)
	if err != nil {
		return "", err
	}
	mount, err := mountOf(path)
	for errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		path = filepath.Dir(path)
		mount, err = mountOf(path)
	}
	for ; err == nil && path != "/"; path = filepath.Dir(path) {
		var above mountID
		if above, err = mountOf(filepath.Dir(path)); above != mount {
			break
		}
	}
	if err != nil {
		return "", fmt.Errorf("find the mount of %s: %w", location, err)
	}
	return "file:" + path, nil
}

type mountID struct{ device, mount uint64 }

func (s *Storage) User(_ context.Context, location string) (string, error) {
	if _, err := pathOf(location); err != nil {
		return "", err
	}
	return s.userName(uint32(os.Geteuid())), nil
}

func (s *Storage) Checksum(_ context.Context, location string) ([]byte, error) {
	return nil, unsupported(location, "checksums")
}

func (s *Storage) CreateSnapshot(_ context.Context, folder, _ string) error {
	return unsupported(folder, "snapshots")
}

func (s *Storage) DeleteSnapshot(_ context.Context, folder, _ string) error {
	return unsupported(folder, "snapshots")
}

func unsupported(location, what string) error {
	if _, err := pathOf(location); err != nil {
		return err
	}
	return fmt.Errorf("%s: %s on a local file system: %w", location, what, providers.ErrUnsupported)
}

func (s *Storage) Close() error { return nil }

package localfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// MayWrite reports whether the user may add to a folder or, if that is missing, make it.
func MayWrite(_ context.Context, folder string) (bool, error) {
	path, err := pathOf(folder)
	if err != nil {
		return false, err
	}
	for errors.Is(unix.Access(path, unix.F_OK), fs.ErrNotExist) && path != "/" {
		path = filepath.Dir(path)
	}
	return unix.Access(path, unix.W_OK|unix.X_OK) == nil, nil
}

func (s *Storage) CopyACL(_ context.Context, from, to string) error {
	source, sourceErr := pathOf(from)
	target, err := pathOf(to)
	if err = errors.Join(sourceErr, err); err != nil {
		return err
	}
	if err := copyACL(source, target); err != nil {
		return fmt.Errorf("copy the ACL of %s to %s: %w", from, to, err)
	}
	return nil
}

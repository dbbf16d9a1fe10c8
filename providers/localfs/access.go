package localfs

import (
	"context"
	"errors"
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

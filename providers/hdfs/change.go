package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

func permission(mode fs.FileMode) fields {
	bits := uint32(mode.Perm())
	if mode&fs.ModeSticky != 0 {
		bits |= stickyBit
	}
	return fields{"perm": bits}
}

func (s *Storage) MkdirAll(ctx context.Context, location string, mode fs.FileMode) error {
	_, err := s.mkdirAll(ctx, location, mode)
	return err
}

// mkdirAll goes one folder at a time, because the NameNode gives the folders
// above another mode. It reports whether an ACL may narrow the mode of a new child.
func (s *Storage) mkdirAll(ctx context.Context, location string, mode fs.FileMode) (narrows bool, err error) {
	found, err := s.status(ctx, location)
	if err == nil && !describe(location, found).IsDir {
		return false, fmt.Errorf("%s is a file: %w", location, providers.ErrExists)
	}
	if !errors.Is(err, providers.ErrNotFound) || catalog.Base(location) == "/" {
		return hasACL(found), err
	}
	if narrows, err = s.mkdirAll(ctx, catalog.Parent(location), mode); err != nil {
		return false, err
	}
	_, err = s.call(ctx, "mkdirs", "src", location, fields{"masked": permission(mode), "createParent": false})
	if err == nil && narrows {
		err = s.Chmod(ctx, location, mode)
	}
	return narrows, err
}

func (s *Storage) Move(ctx context.Context, from, to string) error {
	target, err := s.pathOf(to)
	if err != nil {
		return err
	}
	_, err = s.call(ctx, "rename2", "src", from, fields{"dst": target, "overwriteDest": false})
	if exception(err) == "IOException" {
		// A target of the other kind has no exception of its own.
		if exists, _ := providers.Exists(ctx, s, to); exists {
			err = providers.ErrExists
		}
	}
	if err != nil {
		return fmt.Errorf("move to %s: %w", to, err)
	}
	return nil
}

func (s *Storage) remove(ctx context.Context, location string, recursive bool) error {
	if catalog.Base(location) == "/" {
		return fmt.Errorf("remove %s: skep never deletes the root of a file system", location)
	}
	reply, err := s.call(ctx, "delete", "src", location, fields{"recursive": recursive})
	if err == nil && !reply.get("result").Bool() {
		return notFound(location)
	}
	return err
}

func (s *Storage) Remove(ctx context.Context, location string) error {
	return s.remove(ctx, location, false)
}

func (s *Storage) RemoveAll(ctx context.Context, location string) error {
	if err := s.remove(ctx, location, true); !errors.Is(err, providers.ErrNotFound) {
		return err
	}
	return nil
}

func (s *Storage) Chmod(ctx context.Context, location string, mode fs.FileMode) error {
	_, err := s.call(ctx, "setPermission", "src", location, fields{"permission": permission(mode)})
	return err
}

func (s *Storage) Chown(ctx context.Context, location, owner, group string) error {
	values := fields{}
	if owner != "" {
		values["username"] = owner
	}
	if group != "" {
		values["groupname"] = group
	}
	_, err := s.call(ctx, "setOwner", "src", location, values)
	return err
}

func (s *Storage) SetModTime(ctx context.Context, location string, modified time.Time) error {
	const unchanged = uint64(math.MaxUint64) // Java's -1
	_, err := s.call(ctx, "setTimes", "src", location, fields{"mtime": uint64(modified.UnixMilli()), "atime": unchanged})
	return err
}

func (s *Storage) CreateSnapshot(ctx context.Context, folder, name string) error {
	_, err := s.call(ctx, "createSnapshot", "snapshotRoot", folder, fields{"snapshotName": name})
	return err
}

func (s *Storage) DeleteSnapshot(ctx context.Context, folder, name string) error {
	_, err := s.call(ctx, "deleteSnapshot", "snapshotRoot", folder, fields{"snapshotName": name})
	return err
}

package hdfs

import (
	"context"
	"errors"

	"skep/internal/catalog"
	"skep/providers"
)

// NameNodes returns the addresses of the file system's NameNodes.
func (s *Storage) NameNodes() []string { return s.options.Addresses }

// IsActive asks one NameNode, once, whether it serves clients.
func (s *Storage) IsActive(ctx context.Context, address string) (bool, error) {
	return s.namenodes.isActive(ctx, address)
}

// MayWrite reports whether the user may add to a folder or, if that is missing, make it.
func (s *Storage) MayWrite(ctx context.Context, folder string) (bool, error) {
	_, err := s.call(ctx, "checkAccess", "path", folder, fields{"mode": "WRITE_EXECUTE"})
	switch {
	case errors.Is(err, providers.ErrNotFound) && catalog.Base(folder) != "/":
		return s.MayWrite(ctx, catalog.Parent(folder))
	case errors.Is(err, providers.ErrPermission):
		return false, nil
	}
	return err == nil, err
}

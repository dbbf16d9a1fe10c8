package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/providers"
)

// Servers say "no such object" for other failures too, and other things for a
// missing object. A failed read must never pass for an empty one, so these look again.

func answered(err error) bool { return refused(err) || errors.Is(err, errInternal) }

// databaseIsMissing is false where it cannot tell.
func (m *Metastore) databaseIsMissing(ctx context.Context, database string) bool {
	names, err := m.DatabaseNames(ctx)
	return err == nil && !slices.Contains(names, catalog.Fold(database))
}

// blameDatabase gives a refusal the kind ErrNotFound if the database is missing.
func (m *Metastore) blameDatabase(ctx context.Context, err error, database string) error {
	switch {
	case !refused(err) || errors.Is(err, providers.ErrPermission):
		return err
	case m.databaseIsMissing(ctx, database):
		return fmt.Errorf("database %s: %w", database, providers.ErrNotFound)
	}
	return err
}

// unlessNoDatabase forgives a read's failure if its database is missing.
func (m *Metastore) unlessNoDatabase(ctx context.Context, err error, database string) error {
	return forgive(err, func() bool { return m.databaseIsMissing(ctx, database) })
}

// unlessNoTable forgives a read's failure if its table is missing.
func (m *Metastore) unlessNoTable(ctx context.Context, err error, table catalog.Name) error {
	return forgive(err, func() bool {
		_, err := m.tableRecord(ctx, fold(table))
		return errors.Is(err, providers.ErrNotFound)
	})
}

func forgive(err error, isMissing func() bool) error {
	switch {
	case !answered(err) || errors.Is(err, providers.ErrPermission):
		return err
	case isMissing():
		return nil
	case errors.Is(err, providers.ErrNotFound):
		return flat(err)
	}
	return err
}

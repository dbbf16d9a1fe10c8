package embedded

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/providers"
)

const defaultDatabase = "default"

func (m *Metastore) DatabaseNames(ctx context.Context) ([]string, error) {
	names, err := m.list(ctx, databasesBucket)
	if err != nil {
		return nil, err
	}
	names = append(names, defaultDatabase)
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (m *Metastore) Database(ctx context.Context, name string) (database *catalog.Database, err error) {
	err = m.store.view(ctx, func() error {
		database, err = m.database(catalog.Fold(name))
		return err
	})
	return database, err
}

func (m *Metastore) database(name string) (*catalog.Database, error) {
	data := m.get(databasesBucket, name)
	if data == nil && name == defaultDatabase {
		return &catalog.Database{Name: name, Comment: "Default Hive database", Location: m.server.Warehouse, Owner: "public"}, nil
	}
	if data == nil {
		return nil, fmt.Errorf("database %s: %w", name, providers.ErrNotFound)
	}
	var d catalog.Database
	err := json.Unmarshal(data, &d)
	d.Location = catalog.Rebase(d.Location, home, m.root)
	return &d, err
}

// putDatabase drops the managed location, which only Hive 4 has.
func (m *Metastore) putDatabase(t *transaction, d catalog.Database) error {
	d.Location, d.ManagedLocation = catalog.Rebase(d.Location, m.root, home), ""
	return t.putJSON(databasesBucket, d.Name, d)
}

func (m *Metastore) CreateDatabase(ctx context.Context, database *catalog.Database) error {
	d := *database
	d.Name = catalog.Fold(d.Name)
	if err := checkName(d.Name); err != nil {
		return err
	}
	d.Location = cmp.Or(qualify(d.Location), m.server.DatabaseFolder(d.Name))
	return m.store.update(ctx, func(t *transaction) error {
		if d.Name == defaultDatabase || m.get(databasesBucket, d.Name) != nil {
			return fmt.Errorf("database %s: %w", d.Name, providers.ErrExists)
		}
		return errors.Join(makeFolder(d.Location), m.putDatabase(t, d))
	})
}

func (m *Metastore) AlterDatabase(ctx context.Context, database *catalog.Database) error {
	d := *database
	d.Name = catalog.Fold(d.Name)
	return m.store.update(ctx, func(t *transaction) error {
		old, err := m.database(d.Name)
		if err != nil {
			return err
		}
		d.Location = cmp.Or(qualify(d.Location), old.Location)
		return m.putDatabase(t, d)
	})
}

func (m *Metastore) DropDatabase(ctx context.Context, name string) error {
	name = catalog.Fold(name)
	if name == defaultDatabase {
		return errors.New("the default database cannot be dropped")
	}
	return m.store.update(ctx, func(t *transaction) error {
		if len(m.store.buckets[tablesBucket(name)]) > 0 {
			return fmt.Errorf("database %s: %w", name, providers.ErrNotEmpty)
		}
		t.remove(databasesBucket, name)
		_, err := m.database(name)
		return err
	})
}

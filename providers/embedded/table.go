package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/providers"
)

func (m *Metastore) TableNames(ctx context.Context, database string) ([]string, error) {
	return m.list(ctx, tablesBucket(catalog.Fold(database)))
}

func (m *Metastore) ViewNames(ctx context.Context, database string) ([]string, error) {
	return m.list(ctx, viewsBucket(catalog.Fold(database)))
}

func (m *Metastore) Tables(ctx context.Context, database string, names []string) ([]*catalog.Table, error) {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = catalog.Fold(name)
	}
	var values [][]byte
	err := m.store.view(ctx, func() error {
		values = m.values(tablesBucket(catalog.Fold(database)), folded)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return decodeAll(values, m.decodeTable)
}

func decodeAll[T any](values [][]byte, decode func([]byte) (T, error)) ([]T, error) {
	if len(values) == 0 {
		return nil, nil
	}
	decoded := make([]T, len(values))
	var group errgroup.Group
	workers := min(runtime.GOMAXPROCS(0), len(values))
	for first := range workers {
		group.Go(func() (err error) {
			for i := first; i < len(values) && err == nil; i += workers {
				decoded[i], err = decode(values[i])
			}
			return err
		})
	}
	return decoded, group.Wait()
}

func (m *Metastore) decodeTable(data []byte) (*catalog.Table, error) {
	var table catalog.Table
	err := json.Unmarshal(data, &table)
	table.Storage.Relocate(home, m.root)
	return &table, err
}

func (m *Metastore) table(name catalog.Name) (*catalog.Table, error) {
	if err := m.needTable(name); err != nil {
		return nil, err
	}
	return m.decodeTable(m.get(tablesBucket(name.Database), name.Table))
}

func (m *Metastore) needTable(name catalog.Name) error {
	if m.get(tablesBucket(name.Database), name.Table) == nil {
		return fmt.Errorf("table %s: %w", name, providers.ErrNotFound)
	}
	return nil
}

// putTable uses the table up.
func (m *Metastore) putTable(t *transaction, table *catalog.Table) error {
	if table.IsView() {
		t.put(viewsBucket(table.Name.Database), table.Name.Table, member)
	}
	table.Storage.Relocate(m.root, home)
	return t.putJSON(tablesBucket(table.Name.Database), table.Name.Table, table)
}

// stored returns a copy of the table as Hive would store it.
func stored(table *catalog.Table) (*catalog.Table, error) {
	table = table.Clone()
	table.Name = fold(table.Name)
	table.Properties = stamped(table.Properties)
	normalize(&table.Storage)
	table.PartitionKeys = foldColumns(table.PartitionKeys)
	switch {
	case table.IsView(), table.Type == catalog.MaterializedView:
	case table.IsExternal():
		table.Type = catalog.ExternalTable
	default:
		table.Type = catalog.ManagedTable
	}
	if table.IsExternal() && table.Kind().IsTransactional() {
		return nil, fmt.Errorf("table %s cannot be both external and transactional", table.Name)
	}
	return table, checkName(table.Name.Table)
}

// vacancy returns the database in which a table can take that name.
func (m *Metastore) vacancy(name catalog.Name) (*catalog.Database, error) {
	if m.get(tablesBucket(name.Database), name.Table) != nil {
		return nil, fmt.Errorf("table %s: %w", name, providers.ErrExists)
	}
	return m.database(name.Database)
}

func (m *Metastore) CreateTable(ctx context.Context, table *catalog.Table) error {
	table, err := stored(table)
	if err != nil {
		return err
	}
	table.CreateTime = time.Now().Unix()
	return m.store.update(ctx, func(t *transaction) error {
		database, err := m.vacancy(table.Name)
		if err != nil {
			return err
		}
		if table.Storage.Location == "" && !table.IsView() {
			table.Storage.Location = m.server.TableFolder(database, table.Name.Table, table.Kind())
		}
		return errors.Join(makeFolder(table.Storage.Location), m.putTable(t, table))
	})
}

func (m *Metastore) DropTable(ctx context.Context, name catalog.Name) error {
	name = fold(name)
	return m.store.update(ctx, func(t *transaction) error {
		m.removeTable(t, name)
		return errors.Join(m.needTable(name), m.dropConstraints(t, name, name))
	})
}

func (m *Metastore) removeTable(t *transaction, name catalog.Name) {
	t.remove(tablesBucket(name.Database), name.Table)
	t.remove(viewsBucket(name.Database), name.Table)
	for _, bucket := range []string{partitionsBucket(name), statisticsBucket(name), constraintsBucket(name), childrenBucket(name)} {
		for key := range m.store.buckets[bucket] {
			t.remove(bucket, key)
		}
	}
}

// WriteID is always the same, because no engine commits writes to this metastore.
func (m *Metastore) WriteID(ctx context.Context, name catalog.Name) (string, error) {
	return "0", m.store.view(ctx, func() error { return m.needTable(fold(name)) })
}

// SeedWriteID has nothing to seed: no engine writes to these tables.
func (m *Metastore) SeedWriteID(context.Context, catalog.Name, int64) error {
	return providers.ErrUnsupported
}

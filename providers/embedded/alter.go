package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"skep/internal/catalog"
	"skep/providers"
)

func (m *Metastore) AlterTable(ctx context.Context, name catalog.Name, table *catalog.Table) error {
	return m.alterTable(ctx, fold(name), table, false)
}

// Guard protects by compare-and-swap on the metadata pointer.
func (m *Metastore) Guard(ctx context.Context, name catalog.Name, change func(providers.Metastore) error) error {
	if err := m.store.view(ctx, func() error { return m.needTable(fold(name)) }); err != nil {
		return err
	}
	return change(guarded{m})
}

type guarded struct{ *Metastore }

func (g guarded) AlterTable(ctx context.Context, name catalog.Name, table *catalog.Table) error {
	return g.alterTable(ctx, fold(name), table, true)
}

func (m *Metastore) alterTable(ctx context.Context, name catalog.Name, table *catalog.Table, samePointer bool) error {
	table, err := stored(table)
	if err != nil {
		return err
	}
	return m.store.update(ctx, func(t *transaction) error {
		old, err := m.table(name)
		if err != nil {
			return err
		}
		sameKey := func(a, b catalog.Column) bool { return a.Name == b.Name && a.Type == b.Type }
		switch {
		case samePointer && old.Properties[catalog.IcebergPointerProperty] != table.Properties[catalog.IcebergPointerProperty]:
			return fmt.Errorf("table %s has been modified since it was read", name)
		case !old.IsView() && !slices.EqualFunc(old.PartitionKeys, table.PartitionKeys, sameKey):
			return fmt.Errorf("the partition keys of table %s cannot be changed", name)
		case old.Kind().IsTransactional() && !table.Kind().IsTransactional():
			return fmt.Errorf("table %s is transactional, which cannot be unset", name)
		}
		table.CreateTime = old.CreateTime
		if err := m.dropStaleStatistics(t, old, table); err != nil {
			return err
		}
		t.remove(viewsBucket(name.Database), name.Table)
		if table.Name != name {
			if err := m.rename(t, old, table); err != nil {
				return err
			}
		}
		if !slices.Equal(old.Storage.Columns, table.Storage.Columns) {
			if err := m.dropConstraints(t, name, table.Name); err != nil {
				return err
			}
		}
		return m.putTable(t, table)
	})
}

func (m *Metastore) rename(t *transaction, old, table *catalog.Table) error {
	database, err := m.vacancy(table.Name)
	if err != nil {
		return err
	}
	oldDatabase, err := m.database(old.Name.Database)
	if err != nil {
		return err
	}
	from, to := old.Storage.Location, old.Storage.Location
	if !old.IsView() && !old.IsExternal() && (table.Storage.Location == "" || table.Storage.Location == from) &&
		catalog.SameLocation(from, catalog.Join(oldDatabase.Location, old.Name.Table)) {
		to = catalog.Join(database.Location, table.Name.Table)
		table.Storage.Location = to
	}
	// Changes that are already collected for the old name go to the new one too.
	pending := slices.Clone(t.changes)
	m.removeTable(t, old.Name)
	for key, value := range m.store.buckets[statisticsBucket(old.Name)] {
		t.put(statisticsBucket(table.Name), key, value)
	}
	for _, c := range pending {
		if c.bucket == statisticsBucket(old.Name) {
			t.put(statisticsBucket(table.Name), c.key, c.value)
		}
	}
	decode := m.partitionDecoder()
	for key, value := range m.store.buckets[partitionsBucket(old.Name)] {
		partition, err := decode(value)
		if err != nil {
			return err
		}
		partition.Storage.Location = catalog.Rebase(partition.Storage.Location, from, to)
		if err := m.putPartition(t, table.Name, key, partition); err != nil {
			return err
		}
	}
	if err := m.renameConstraints(t, old.Name, table.Name); err != nil || from == to {
		return err
	}
	return moveFolder(from, to)
}

func moveFolder(from, to string) error {
	source, target := catalog.ParseLocation(from), catalog.ParseLocation(to)
	if source.Scheme != "file" || target.Scheme != "file" {
		return fmt.Errorf("cannot move %s to %s: %w", from, to, providers.ErrUnreachable)
	}
	if _, err := os.Lstat(target.Path); err == nil {
		return fmt.Errorf("the table's new location %s: %w", to, providers.ErrExists)
	}
	if err := makeFolder(catalog.Parent(to)); err != nil {
		return err
	}
	if err := os.Rename(source.Path, target.Path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

package run

import (
	"context"
	"errors"

	"skep/internal/catalog"
	"skep/providers"
)

// sealedMetastore lets no secret property value out, and puts the values back on the way in.
type sealedMetastore struct {
	providers.Metastore
	vault *vault
}

func (m sealedMetastore) Database(ctx context.Context, name string) (*catalog.Database, error) {
	d, err := m.Metastore.Database(ctx, name)
	if err == nil {
		d.Properties = m.vault.seal(d.Properties)
	}
	return d, err
}

func (m sealedMetastore) Tables(ctx context.Context, database string, names []string) ([]*catalog.Table, error) {
	tables, err := m.Metastore.Tables(ctx, database, names)
	for _, t := range tables {
		t.Properties, t.Storage.SerdeProperties = m.vault.seal(t.Properties), m.vault.seal(t.Storage.SerdeProperties)
	}
	return tables, err
}

func (m sealedMetastore) Partitions(ctx context.Context, table catalog.Name, names []string) ([]*catalog.Partition, error) {
	return m.sealPartitions(m.Metastore.Partitions(ctx, table, names))
}

func (m sealedMetastore) AllPartitions(ctx context.Context, table catalog.Name) ([]*catalog.Partition, error) {
	return m.sealPartitions(m.Metastore.AllPartitions(ctx, table))
}

func (m sealedMetastore) sealPartitions(partitions []*catalog.Partition, err error) ([]*catalog.Partition, error) {
	for _, p := range partitions {
		p.Properties, p.Storage.SerdeProperties = m.vault.seal(p.Properties), m.vault.seal(p.Storage.SerdeProperties)
	}
	return partitions, err
}

func (m sealedMetastore) Guard(ctx context.Context, name catalog.Name, change func(providers.Metastore) error) error {
	return m.Metastore.Guard(ctx, name, func(guarded providers.Metastore) error { return change(sealedMetastore{guarded, m.vault}) })
}

// unsealed calls write once the maps hold their real values.
func (m sealedMetastore) unsealed(write func() error, all ...*map[string]string) error {
	var err error
	for _, properties := range all {
		plain, unsealErr := m.vault.unseal(*properties)
		*properties, err = plain, errors.Join(err, unsealErr)
	}
	if err != nil {
		return err
	}
	return write()
}

func (m sealedMetastore) CreateDatabase(ctx context.Context, database *catalog.Database) error {
	d := *database
	return m.unsealed(func() error { return m.Metastore.CreateDatabase(ctx, &d) }, &d.Properties)
}

func (m sealedMetastore) AlterDatabase(ctx context.Context, database *catalog.Database) error {
	d := *database
	return m.unsealed(func() error { return m.Metastore.AlterDatabase(ctx, &d) }, &d.Properties)
}

func (m sealedMetastore) CreateTable(ctx context.Context, table *catalog.Table) error {
	t := *table
	return m.unsealed(func() error { return m.Metastore.CreateTable(ctx, &t) }, &t.Properties, &t.Storage.SerdeProperties)
}

func (m sealedMetastore) AlterTable(ctx context.Context, name catalog.Name, table *catalog.Table) error {
	t := *table
	return m.unsealed(func() error { return m.Metastore.AlterTable(ctx, name, &t) }, &t.Properties, &t.Storage.SerdeProperties)
}

func (m sealedMetastore) AddPartitions(ctx context.Context, table catalog.Name, partitions []*catalog.Partition) error {
	return m.writePartitions(ctx, m.Metastore.AddPartitions, table, partitions)
}

func (m sealedMetastore) AlterPartitions(ctx context.Context, table catalog.Name, partitions []*catalog.Partition) error {
	return m.writePartitions(ctx, m.Metastore.AlterPartitions, table, partitions)
}

func (m sealedMetastore) writePartitions(ctx context.Context, write func(context.Context, catalog.Name, []*catalog.Partition) error,
	table catalog.Name, partitions []*catalog.Partition,
) error {
	var copies []*catalog.Partition
	var all []*map[string]string
	for _, partition := range partitions {
		p := new(*partition)
		copies, all = append(copies, p), append(all, &p.Properties, &p.Storage.SerdeProperties)
	}
	return m.unsealed(func() error { return write(ctx, table, copies) }, all...)
}

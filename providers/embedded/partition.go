package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"skep/internal/catalog"
	"skep/providers"
)

func (m *Metastore) PartitionNames(ctx context.Context, table catalog.Name) ([]string, error) {
	return m.list(ctx, partitionsBucket(fold(table)))
}

func (m *Metastore) Partitions(ctx context.Context, table catalog.Name, names []string) ([]*catalog.Partition, error) {
	var values [][]byte
	err := m.store.view(ctx, func() error {
		values = m.values(partitionsBucket(fold(table)), names)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return decodeAll(values, m.partitionDecoder())
}

func (m *Metastore) AllPartitions(ctx context.Context, table catalog.Name) ([]*catalog.Partition, error) {
	names, err := m.PartitionNames(ctx, table)
	if err != nil {
		return nil, err
	}
	return m.Partitions(ctx, table, names)
}

// partitionDecoder decodes only once each storage that differs from others in no more than its location.
func (m *Metastore) partitionDecoder() func([]byte) (*catalog.Partition, error) {
	var storages sync.Map // by their text without the location
	return func(data []byte) (*catalog.Partition, error) {
		var p catalog.Partition
		storage := gjson.GetBytes(data, "storage")
		location := storage.Get("location")
		if !location.Exists() {
			return &p, json.Unmarshal(data, &p)
		}
		start, end := storage.Index, storage.Index+len(storage.Raw)
		text := string(data[start:location.Index]) + `""` + string(data[location.Index+len(location.Raw):end])
		shared, known := storages.Load(text)
		if !known {
			if err := json.Unmarshal([]byte(text), &p.Storage); err != nil {
				return nil, err
			}
			shared, _ = storages.LoadOrStore(text, p.Storage)
		}
		p.Storage = shared.(catalog.Storage).At(strings.Clone(location.Str))
		p.Storage.Relocate(home, m.root)
		return &p, json.Unmarshal(slices.Concat(data[:start], []byte("null"), data[end:]), &p)
	}
}

// putPartition uses the partition up.
func (m *Metastore) putPartition(t *transaction, table catalog.Name, name string, partition *catalog.Partition) error {
	partition.Storage.Relocate(m.root, home)
	return t.putJSON(partitionsBucket(table), name, partition)
}

// editPartitions hands edit a copy of each partition as Hive would store it, with its name.
func (m *Metastore) editPartitions(ctx context.Context, name catalog.Name, partitions []*catalog.Partition,
	edit func(*transaction, *catalog.Table, string, *catalog.Partition) error,
) error {
	if len(partitions) == 0 {
		return nil
	}
	return m.store.update(ctx, func(t *transaction) error {
		table, err := m.table(fold(name))
		if err != nil {
			return err
		}
		for _, p := range partitions {
			if len(p.Values) != len(table.PartitionKeys) || len(p.Values) == 0 {
				return fmt.Errorf("table %s has %d partition keys, but a partition has the values %q", name, len(table.PartitionKeys), p.Values)
			}
			p = p.Clone()
			p.Properties = stamped(p.Properties)
			normalize(&p.Storage)
			if err := edit(t, table, catalog.PartitionName(table.PartitionKeys, p.Values), p); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *Metastore) AddPartitions(ctx context.Context, table catalog.Name, partitions []*catalog.Partition) error {
	return m.editPartitions(ctx, table, partitions, func(t *transaction, table *catalog.Table, name string, p *catalog.Partition) error {
		if m.get(partitionsBucket(table.Name), name) != nil {
			return nil
		}
		p.CreateTime = time.Now().Unix()
		if p.Storage.Location == "" && table.Storage.Location != "" {
			p.Storage.Location = catalog.Join(table.Storage.Location, name)
		}
		return errors.Join(makeFolder(p.Storage.Location), m.putPartition(t, table.Name, name, p))
	})
}

func (m *Metastore) AlterPartitions(ctx context.Context, table catalog.Name, partitions []*catalog.Partition) error {
	return m.editPartitions(ctx, table, partitions, func(t *transaction, table *catalog.Table, name string, p *catalog.Partition) error {
		if err := m.needPartition(table.Name, name); err != nil {
			return err
		}
		return m.putPartition(t, table.Name, name, p)
	})
}

func (m *Metastore) needPartition(table catalog.Name, name string) error {
	if m.get(partitionsBucket(table), name) == nil {
		return fmt.Errorf("partition %s of table %s: %w", name, table, providers.ErrNotFound)
	}
	return nil
}

func (m *Metastore) DropPartitions(ctx context.Context, table catalog.Name, names []string) error {
	if len(names) == 0 {
		return nil
	}
	table = fold(table)
	return m.store.update(ctx, func(t *transaction) error {
		for _, name := range names {
			if m.get(partitionsBucket(table), name) != nil {
				t.remove(partitionsBucket(table), name)
				t.remove(statisticsBucket(table), name)
			}
		}
		return m.needTable(table)
	})
}

package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"skep/internal/catalog"
)

// statistics returns those of a partition, or of the table for "", by column.
func (m *Metastore) statistics(table catalog.Name, partition string) (map[string]catalog.Extra, error) {
	columns := map[string]catalog.Extra{}
	if data := m.get(statisticsBucket(table), partition); data != nil {
		return columns, json.Unmarshal(data, &columns)
	}
	return columns, nil
}

func (m *Metastore) Statistics(ctx context.Context, table *catalog.Table, partitions []string) (all []catalog.Statistics, err error) {
	if len(partitions) == 0 {
		partitions = []string{""}
	}
	err = m.store.view(ctx, func() error {
		for _, partition := range slices.Sorted(slices.Values(partitions)) {
			columns, err := m.statistics(fold(table.Name), partition)
			if err != nil {
				return err
			}
			for _, column := range slices.Sorted(maps.Keys(columns)) {
				if catalog.ColumnIndex(table.Storage.Columns, column) >= 0 {
					all = append(all, catalog.Statistics{Partition: partition, Column: column, Data: columns[column]})
				}
			}
		}
		return nil
	})
	return all, err
}

func (m *Metastore) SetStatistics(ctx context.Context, name catalog.Name, statistics []catalog.Statistics) error {
	if len(statistics) == 0 {
		return nil
	}
	name = fold(name)
	return m.store.update(ctx, func(t *transaction) error {
		table, err := m.table(name)
		if err != nil {
			return err
		}
		changed := map[string]map[string]catalog.Extra{}
		for _, s := range statistics {
			if err := m.needPartition(name, s.Partition); err != nil && s.Partition != "" {
				return err
			}
			if catalog.ColumnIndex(table.Storage.Columns, s.Column) < 0 {
				return fmt.Errorf("table %s has no column %s to keep statistics for", name, s.Column)
			}
			if changed[s.Partition] == nil {
				if changed[s.Partition], err = m.statistics(name, s.Partition); err != nil {
					return err
				}
			}
			changed[s.Partition][catalog.Fold(s.Column)] = s.Data
		}
		for partition, columns := range changed {
			if err := t.putJSON(statisticsBucket(name), partition, columns); err != nil {
				return err
			}
		}
		return nil
	})
}

// dropStaleStatistics forgets, as Hive does, those of columns that go or change their type.
func (m *Metastore) dropStaleStatistics(t *transaction, old, table *catalog.Table) error {
	columns, err := m.statistics(old.Name, "")
	if err != nil || len(columns) == 0 {
		return err
	}
	for _, column := range old.Storage.Columns {
		if i := catalog.ColumnIndex(table.Storage.Columns, column.Name); i < 0 || table.Storage.Columns[i].Type != column.Type {
			delete(columns, column.Name)
		}
	}
	return t.putJSON(statisticsBucket(old.Name), "", columns)
}

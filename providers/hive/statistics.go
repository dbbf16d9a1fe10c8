package hive

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"skep/internal/catalog"
	"skep/providers"
)

// engine says whose statistics Hive 4 is asked for. It keeps Impala's apart.
const engine = "hive"

func decodeStatistics(partition string, columns []record) []catalog.Statistics {
	return decodeEach(columns, func(r record) catalog.Statistics {
		column := take[string](r, columnName)
		return catalog.Statistics{Partition: partition, Column: column, Data: r.extra()}
	})
}

func (m *Metastore) Statistics(ctx context.Context, table *catalog.Table, partitions []string) (all []catalog.Statistics, err error) {
	name, columns := fold(table.Name), catalog.ColumnNames(table.Storage.Columns)
	switch {
	case len(columns) == 0:
	case len(partitions) == 0:
		var result record
		result, err = m.ask(ctx, getTableStatistics, record{1: name.Database, 2: name.Table, 3: columns, 6: engine}.text(4, m.Catalog))
		all = append(all, decodeStatistics("", get[[]record](result, 1))...)
	default:
		all, err = inBatches(ctx, m.Connections, distinct(partitions), func(ctx context.Context, batch []string) (found []catalog.Statistics, _ error) {
			result, err := m.ask(ctx, getPartitionStatistics, record{1: name.Database, 2: name.Table, 3: columns, 4: batch, 7: engine}.text(5, m.Catalog))
			byPartition := get[mapping](result, 1)
			for i, key := range byPartition.keys {
				partition, _ := key.(string)
				records, _ := byPartition.values[i].([]record)
				found = append(found, decodeStatistics(partition, records)...)
			}
			return found, err
		})
	}
	slices.SortFunc(all, func(a, b catalog.Statistics) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Column, b.Column))
	})
	return all, during(err, "read the statistics of", name)
}

// SetStatistics undoes the server's marking of the columns as accurate, which they may not be.
func (m *Metastore) SetStatistics(ctx context.Context, table catalog.Name, statistics []catalog.Statistics) error {
	return during(m.setStatistics(ctx, fold(table), statistics), "write the statistics of", table)
}

func (m *Metastore) setStatistics(ctx context.Context, table catalog.Name, statistics []catalog.Statistics) error {
	byPartition := map[string][]record{}
	for _, s := range statistics {
		r, err := fromExtra(s.Data)
		if err != nil {
			return err
		}
		byPartition[s.Partition] = append(byPartition[s.Partition], r.text(columnName, s.Column))
	}
	if len(byPartition) == 0 {
		return nil
	}
	before, err := m.tableRecord(ctx, table)
	if err != nil {
		return err
	}
	if columns, ok := byPartition[""]; ok {
		delete(byPartition, "")
		if err := m.setTableStatistics(ctx, table, before, columns); err != nil {
			return err
		}
	}
	keys := takeColumns(before, tableKeys)
	// One batch at a time, as the server locks the table's row for each.
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(byPartition)), largestBatch) {
		if err := m.setPartitionStatistics(ctx, table, keys, batch, byPartition); err != nil {
			return err
		}
	}
	return nil
}

func (m *Metastore) setTableStatistics(ctx context.Context, table catalog.Name, before record, columns []record) error {
	if err := m.putStatistics(ctx, table, "", statisticsWriteID(before, tableWriteID), columns); err != nil {
		return err
	}
	after, err := m.tableRecord(ctx, table)
	if err != nil || !restoreStatistics(after, tableParameters, get[map[string]string](before, tableParameters)) {
		return err
	}
	if pointer := get[map[string]string](after, tableParameters)[catalog.IcebergPointerProperty]; pointer != "" {
		return m.Guard(ctx, table, func(guarded providers.Metastore) error {
			if after, err = m.tableRecord(ctx, table); err != nil {
				return err
			}
			restoreStatistics(after, tableParameters, get[map[string]string](before, tableParameters))
			return guarded.AlterTable(ctx, table, decodeTable(after))
		})
	}
	return m.alterRecord(ctx, table, after, nil)
}

func (m *Metastore) setPartitionStatistics(ctx context.Context, table catalog.Name, keys []catalog.Column, names []string, columns map[string][]record) error {
	nameOf := func(p record) string { return catalog.PartitionName(keys, get[[]string](p, partitionValues)) }
	records, err := m.partitionRecords(ctx, table, names)
	if err != nil {
		return err
	}
	before := map[string]record{}
	for _, p := range records {
		before[nameOf(p)] = p
	}
	for _, name := range names {
		if before[name] == nil {
			return fmt.Errorf("partition %s: %w", name, providers.ErrNotFound)
		}
	}
	err = inParallel(m.Connections, len(names), func(i int) error {
		return m.putStatistics(ctx, table, names[i], statisticsWriteID(before[names[i]], partitionWriteID), columns[names[i]])
	})
	if err != nil {
		return err
	}
	if records, err = m.partitionRecords(ctx, table, names); err != nil {
		return err
	}
	return m.alterRecords(ctx, table, slices.DeleteFunc(records, func(p record) bool {
		return !restoreStatistics(p, partitionParameters, get[map[string]string](before[nameOf(p)], partitionParameters))
	}))
}

func (m *Metastore) putStatistics(ctx context.Context, table catalog.Name, partition string, writeID int64, columns []record) error {
	plain, transactional := setPartitionStatistics, setPartitionStatisticsReq
	if partition == "" {
		plain, transactional = setTableStatistics, setTableStatisticsReq
	}
	subject := record{1: partition == "", 2: table.Database, 3: table.Table}.text(4, partition).text(6, m.Catalog)
	statistics := record{1: subject, 2: columns, 4: engine}
	if _, err := m.ask(ctx, plain, statistics); !needsWriteState(err) {
		return err
	}
	ids, err := m.writeIDs(ctx, table)
	if err == nil {
		_, err = m.ask(ctx, transactional, record{1: []record{statistics}, 3: writeID, 4: ids.list(table), 5: engine})
	}
	return err
}

package hive

import (
	"context"
	"maps"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// Fields of Partition.
const (
	partitionValues, partitionDatabase, partitionTable, partitionCreated, partitionAccessed = 1, 2, 3, 4, 5
	partitionStorage, partitionParameters, partitionCatalog, partitionWriteID               = 6, 7, 9, 10
)

var (
	usualPartition = record{partitionAccessed: int32(0)}
	// As with a table; 11 to 13 are the state of the statistics and the files.
	assignedToPartition = []int16{partitionDatabase, partitionTable, partitionCatalog, partitionWriteID, 11, 12, 13}
)

func decodePartition(r record) *catalog.Partition {
	r.drop(assignedToPartition...)
	p := &catalog.Partition{
		Values:     take[[]string](r, partitionValues),
		CreateTime: int64(take[int32](r, partitionCreated)),
		Storage:    decodeStorage(take[record](r, partitionStorage)),
		Properties: take[map[string]string](r, partitionParameters),
	}
	p.Extra = r.without(usualPartition).extra()
	return p
}

func (m *Metastore) encodePartitions(table catalog.Name, partitions []*catalog.Partition) ([]record, error) {
	records := make([]record, len(partitions))
	for i, p := range partitions {
		r, err := fromExtra(p.Extra)
		if err != nil {
			return nil, err
		}
		if r[partitionStorage], err = encodeStorage(p.Storage); err != nil {
			return nil, err
		}
		records[i] = record{
			partitionValues: p.Values, partitionDatabase: table.Database, partitionTable: table.Table,
			partitionCreated: int32(p.CreateTime), partitionParameters: p.Properties,
		}.with(r).with(usualPartition).text(partitionCatalog, m.Catalog)
	}
	return records, nil
}

func (m *Metastore) PartitionNames(ctx context.Context, table catalog.Name) ([]string, error) {
	const all = int16(-1)
	reply, err := m.call(ctx, getPartitionNames, record{1: m.inCatalog(table.Database), 2: catalog.Fold(table.Table), 3: all})
	return distinct(get[[]string](reply, 0)), during(m.unlessNoTable(ctx, err, table), "list the partitions of", table)
}

// connectionsFor keeps calls few: each costs the server some ten queries, however few partitions it has.
func (m *Metastore) connectionsFor(partitions int) int { return min(m.Connections, partitions/100+1) }

func (m *Metastore) Partitions(ctx context.Context, table catalog.Name, names []string) ([]*catalog.Partition, error) {
	partitions, err := inBatches(ctx, m.connectionsFor(len(names)), distinct(names), func(ctx context.Context, names []string) ([]*catalog.Partition, error) {
		records, err := m.partitionRecords(ctx, fold(table), names)
		return decodeEach(records, decodePartition), err
	})
	return partitions, during(err, "read the partitions of", table)
}

// firstPartitions is how many are asked for without their names.
const firstPartitions = 1000

// AllPartitions reads most tables in one call, which costs the server far less than a read by name.
func (m *Metastore) AllPartitions(ctx context.Context, table catalog.Name) ([]*catalog.Partition, error) {
	reply, err := m.call(ctx, getFirstPartitions, record{1: m.inCatalog(table.Database), 2: catalog.Fold(table.Table), 3: int16(firstPartitions)})
	if err != nil && !refusedWith(err, overRequestLimit) {
		return nil, during(m.unlessNoTable(ctx, err, table), "read the partitions of", table)
	}
	first := decodeEach(get[[]record](reply, 0), decodePartition)
	if err == nil && len(first) < firstPartitions {
		return first, nil
	}
	names, err := m.PartitionNames(ctx, table)
	if err != nil {
		return nil, err
	}
	have := map[string]bool{}
	for _, p := range first {
		have[valuesKey(p.Values)] = true
	}
	rest, err := m.Partitions(ctx, table, slices.DeleteFunc(names, func(name string) bool { return have[valuesKey(catalog.PartitionValues(name))] }))
	// A name may spell its value in another way, and bring a partition again.
	return append(first, slices.DeleteFunc(rest, func(p *catalog.Partition) bool { return have[valuesKey(p.Values)] })...), err
}

// overRequestLimit is in the refusal of a read of more than hive.metastore.limit.partition.request.
const overRequestLimit = "Number of partitions scanned"

func (m *Metastore) partitionRecords(ctx context.Context, table catalog.Name, names []string) ([]record, error) {
	reply, err := m.call(ctx, getPartitions, record{1: m.inCatalog(table.Database), 2: table.Table, 3: names})
	if half := len(names) / 2; half > 0 && refusedWith(err, overRequestLimit) {
		// Hive 4 holds a read by name to that limit too.
		first, err := m.partitionRecords(ctx, table, names[:half])
		if err != nil {
			return nil, err
		}
		rest, err := m.partitionRecords(ctx, table, names[half:])
		return append(first, rest...), err
	}
	return get[[]record](reply, 0), m.unlessNoTable(ctx, err, table)
}

// writePartitions hands write the encoded partitions, batch by batch.
func (m *Metastore) writePartitions(ctx context.Context, table catalog.Name, partitions []*catalog.Partition,
	write func(context.Context, catalog.Name, []record) error,
) error {
	_, err := inBatches(ctx, m.connectionsFor(len(partitions)), partitions, func(ctx context.Context, batch []*catalog.Partition) ([]struct{}, error) {
		records, err := m.encodePartitions(fold(table), batch)
		if err != nil {
			return nil, err
		}
		return nil, write(ctx, fold(table), records)
	})
	return err
}

// AddPartitions lets the server count the files of a partition that comes with no properties at all.
func (m *Metastore) AddPartitions(ctx context.Context, table catalog.Name, partitions []*catalog.Partition) error {
	return during(m.writePartitions(ctx, table, partitions, m.addRecords), "add partitions to", table)
}

func valuesKey(values []string) string { return strings.Join(values, "\x00") }

func (m *Metastore) addRecords(ctx context.Context, table catalog.Name, partitions []record) error {
	f, err := m.facts(ctx)
	if err != nil {
		return err
	}
	given, counts := map[string]map[string]string{}, catalog.FileCounts(f.Generation, 0, 0)
	for _, p := range partitions {
		if properties := get[map[string]string](p, partitionParameters); len(properties) > 0 && !sameKeys(properties, counts) {
			given[valuesKey(get[[]string](p, partitionValues))] = properties
		}
	}
	const ifNotExists, needResult = 4, 5
	result, err := m.ask(ctx, addPartitions, record{
		1: table.Database, 2: table.Table, 3: partitions, ifNotExists: true, needResult: len(given) > 0,
	}.text(6, m.Catalog))
	if err != nil {
		return err
	}
	// With any other properties, the server may count the files in a folder that is already there.
	recounted := slices.DeleteFunc(get[[]record](result, 1), func(added record) bool {
		properties, ok := given[valuesKey(get[[]string](added, partitionValues))]
		return !ok || !restoreStatistics(added, partitionParameters, properties)
	})
	return m.alterRecords(ctx, table, recounted)
}

func sameKeys(a, b map[string]string) bool {
	return maps.EqualFunc(a, b, func(string, string) bool { return true })
}

// restoreStatistics gives an object the statistics among the old properties, and reports whether that changed it.
func restoreStatistics(object record, id int16, old map[string]string) bool {
	now, restored := get[map[string]string](object, id), map[string]string{}
	for key, value := range now {
		if !catalog.IsStatistic(key) {
			restored[key] = value
		}
	}
	for key, value := range old {
		if catalog.IsStatistic(key) {
			restored[key] = value
		}
	}
	object[id] = restored
	return !maps.Equal(now, restored)
}

func (m *Metastore) AlterPartitions(ctx context.Context, table catalog.Name, partitions []*catalog.Partition) error {
	return during(m.writePartitions(ctx, table, partitions, m.alterRecords), "alter partitions of", table)
}

func (m *Metastore) alterRecords(ctx context.Context, table catalog.Name, partitions []record) error {
	if len(partitions) == 0 {
		return nil
	}
	_, err := m.call(ctx, alterPartitions, record{1: m.inCatalog(table.Database), 2: table.Table, 3: partitions, 4: environment(nil)})
	if !needsWriteState(err) {
		return err
	}
	ids, err := m.writeIDs(ctx, table)
	if err != nil {
		return err
	}
	for _, p := range partitions {
		p[partitionWriteID] = statisticsWriteID(p, partitionWriteID)
	}
	_, err = m.ask(ctx, alterPartitionsReq, record{
		2: table.Database, 3: table.Table, 4: partitions, 5: environment(nil), 7: ids.list(table),
	}.text(1, m.Catalog))
	return err
}

// DropPartitions sends one batch at a time: parallel drops in one table deadlock in the metastore's database.
func (m *Metastore) DropPartitions(ctx context.Context, table catalog.Name, names []string) error {
	const deleteData, ifExists, needResult = 4, 5, 8
	table = fold(table)
	for batch := range slices.Chunk(distinct(names), largestBatch) {
		_, err := m.ask(ctx, dropPartitions, record{
			1: table.Database, 2: table.Table, 3: record{1: batch}, deleteData: false, ifExists: true, needResult: false,
		}.text(9, m.Catalog))
		if err != nil {
			return during(err, "drop partitions of", table)
		}
	}
	return nil
}

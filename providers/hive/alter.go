package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/providers"
)

func (m *Metastore) AlterTable(ctx context.Context, name catalog.Name, table *catalog.Table) error {
	return m.alterTable(ctx, name, table, nil)
}

func (m *Metastore) alterTable(ctx context.Context, name catalog.Name, table *catalog.Table, conditions map[string]string) error {
	r, err := m.encodeTable(table)
	if err == nil {
		err = m.keepingStatistics(ctx, fold(name), table, func() error { return m.alterRecord(ctx, fold(name), r, conditions) })
	}
	return during(m.blameDatabase(ctx, m.blameDatabase(ctx, err, name.Database), table.Name.Database), "alter", name)
}

func (m *Metastore) alterRecord(ctx context.Context, name catalog.Name, table record, conditions map[string]string) error {
	server, err := m.Describe(ctx)
	if err != nil {
		return err
	}
	r := request{method: alterTable, arguments: record{1: m.inCatalog(name.Database), 2: name.Table, 3: table, 4: environment(conditions)}}
	if server.Generation >= 3 {
		r.first = &request{method: setMetaConf, arguments: record{1: "hive.metastore.disallow.incompatible.col.type.changes", 2: "false"}}
	}
	_, err = m.send(ctx, r)
	// Hive 4.0 hides that refusal behind this one when it concerns a partition.
	hidden := server.Generation >= 4 && refusedWith(err, "The transaction for alter partition did not commit") &&
		(&catalog.Table{Properties: get[map[string]string](table, tableParameters)}).Kind().IsTransactional()
	if !needsWriteState(err) && !hidden {
		return err
	}
	stored, err := m.tableRecord(ctx, name)
	if err != nil {
		return err
	}
	ids, err := m.writeIDs(ctx, name)
	if err != nil {
		return err
	}
	table[tableWriteID] = statisticsWriteID(stored, tableWriteID)
	r.method, r.arguments = alterTableReq, record{1: record{
		2: name.Database, 3: name.Table, 4: table, 5: environment(conditions), 6: table[tableWriteID], 7: ids.list(name),
	}.text(1, m.Catalog)}
	_, err = m.send(ctx, r)
	return err
}

// keepingStatistics runs alter and makes up for what a rename does to column statistics.
func (m *Metastore) keepingStatistics(ctx context.Context, name catalog.Name, table *catalog.Table, alter func() error) error {
	renamed := fold(table.Name)
	switch {
	case renamed == name || table.IsView():
		return alter()
	case len(table.PartitionKeys) > 0:
		return m.carryingPartitionStatistics(ctx, name, table, alter)
	}
	if err := alter(); err != nil || table.Properties[catalog.IcebergPointerProperty] != "" {
		return err
	}
	// The server has saved the statistics anew and marked them accurate.
	after, err := m.tableRecord(ctx, renamed)
	if err == nil && restoreStatistics(after, tableParameters, table.Properties) {
		err = m.alterRecord(ctx, renamed, after, nil)
	}
	return afterRename(err)
}

// carryingPartitionStatistics takes them off for the time of a rename. The server
// would leave them under the old name, out of reach, and never again drop the table.
func (m *Metastore) carryingPartitionStatistics(ctx context.Context, name catalog.Name, table *catalog.Table, alter func() error) error {
	f, err := m.facts(ctx)
	if err != nil {
		return err
	}
	// Hive 4.0 lets nobody take a transactional table's off. They show again under the old name.
	if f.renamesStatistics || f.Generation == 4 && table.Kind().IsTransactional() {
		return alter()
	}
	old, err := providers.Table(ctx, m, name)
	if err != nil {
		return err
	}
	partitions, err := m.PartitionNames(ctx, name)
	if err != nil {
		return err
	}
	if old == nil || len(partitions) == 0 {
		return alter()
	}
	statistics, err := m.Statistics(ctx, old, partitions)
	if err != nil {
		return err
	}
	partitions = partitions[:0]
	for _, s := range statistics {
		partitions = append(partitions, s.Partition)
	}
	partitions = slices.Compact(partitions)
	err = inParallel(1, len(partitions), func(i int) error {
		_, err := m.call(ctx, dropPartitionStatistics, record{1: m.inCatalog(name.Database), 2: name.Table, 3: partitions[i], 5: engine})
		return err
	})
	if err == nil {
		err = alter()
	}
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		// If the answer was lost, the table may have either name.
		lost := m.SetStatistics(ctx, name, statistics)
		if errors.Is(err, providers.ErrUnknownOutcome) && errors.Is(lost, providers.ErrNotFound) {
			lost = m.SetStatistics(ctx, table.Name, statistics)
		}
		if lost != nil {
			return errors.Join(err, flat(lost))
		}
		return err
	}
	return afterRename(m.SetStatistics(ctx, table.Name, slices.DeleteFunc(statistics, func(s catalog.Statistics) bool {
		was, is := catalog.ColumnIndex(old.Storage.Columns, s.Column), catalog.ColumnIndex(table.Storage.Columns, s.Column)
		return was < 0 || is < 0 || old.Storage.Columns[was].Type != table.Storage.Columns[is].Type
	})))
}

// afterRename makes the caller look again, as the rename itself has happened.
func afterRename(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: the table was renamed, but then: %w", providers.ErrUnknownOutcome, flat(err))
}

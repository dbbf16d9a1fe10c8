package hive

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"

	"skep/internal/catalog"
	"skep/providers"
)

// Fields of Table.
const (
	tableName, tableDatabase, tableOwner, tableCreated, tableAccessed, tableRetention = 1, 2, 3, 4, 5, 6
	tableStorage, tableKeys, tableParameters, tableViewText, tableExpandedText        = 7, 8, 9, 10, 11
	tableType, tableTemporary, tableRewrites, tableCreation, tableCatalog             = 12, 14, 15, 16, 17
	tableOwnerType, tableWriteID                                                      = 18, 19
)

var (
	usualTable = record{tableAccessed: int32(0), tableRetention: int32(0), tableTemporary: false, tableRewrites: false, tableOwnerType: ownedByUser}
	// The server assigns these or works them out for each reader, and an alter leaves them as they are:
	// catalog, write id, state of the statistics, access type, capabilities, id, files, transaction.
	assignedToTable = []int16{tableCatalog, tableWriteID, 20, 21, 22, 23, 24, 25, 26, 28}

	// Without the first, one insert-only table fails the read of its whole batch.
	readsInsertOnly = record{1: list{thrift.LIST, thrift.I32, []any{int32(2)}}}
	writesACID      = []string{"HIVEFULLACIDWRITE", "HIVEMANAGEDINSERTWRITE"}
)

const keepStatistics = "DO_NOT_UPDATE_STATS"

// environment is an EnvironmentContext that stops the server from counting files.
func environment(more map[string]string) record {
	properties := map[string]string{keepStatistics: "true"}
	maps.Copy(properties, more)
	return record{1: properties}
}

func decodeTable(r record) *catalog.Table {
	r.drop(assignedToTable...)
	t := &catalog.Table{
		Name:          catalog.Name{Database: take[string](r, tableDatabase), Table: take[string](r, tableName)},
		Type:          take[string](r, tableType),
		Owner:         take[string](r, tableOwner),
		CreateTime:    int64(take[int32](r, tableCreated)),
		Storage:       decodeStorage(take[record](r, tableStorage)),
		PartitionKeys: takeColumns(r, tableKeys),
		Properties:    take[map[string]string](r, tableParameters),
		ViewText:      take[string](r, tableViewText),
		ExpandedText:  take[string](r, tableExpandedText),
	}
	t.Extra = r.without(usualTable).extra()
	return t
}

func (m *Metastore) encodeTable(t *catalog.Table) (record, error) {
	r, err := fromExtra(t.Extra)
	if err != nil {
		return nil, err
	}
	name := fold(t.Name)
	r = record{
		tableName: name.Table, tableDatabase: name.Database, tableCreated: int32(t.CreateTime),
		tableType: cmp.Or(t.Type, catalog.ManagedTable), tableParameters: t.Properties,
	}.with(r).with(usualTable).text(tableOwner, t.Owner).text(tableCatalog, m.Catalog).
		text(tableViewText, t.ViewText).text(tableExpandedText, t.ExpandedText)
	// Hive 4 goes by the type alone in choosing a folder.
	if t.IsExternal() && r[tableType] == catalog.ManagedTable {
		r[tableType] = catalog.ExternalTable
	} else if !t.IsExternal() && r[tableType] == catalog.ExternalTable {
		r[tableType] = catalog.ManagedTable
	}
	if creation := get[record](r, tableCreation); creation != nil {
		// A materialized view names itself a second time.
		maps.Copy(creation, record{1: cmp.Or(m.Catalog, defaultCatalog), 2: name.Database, 3: name.Table})
	}
	putColumns(r, tableKeys, t.PartitionKeys)
	r[tableStorage], err = encodeStorage(t.Storage)
	return r, err
}

func (m *Metastore) TableNames(ctx context.Context, database string) ([]string, error) {
	reply, err := m.call(ctx, getAllTables, record{1: m.inCatalog(database)})
	return distinct(get[[]string](reply, 0)), during(m.unlessNoDatabase(ctx, err, database), "list the tables of", database)
}

func (m *Metastore) ViewNames(ctx context.Context, database string) ([]string, error) {
	reply, err := m.call(ctx, getTablesByType, record{1: m.inCatalog(database), 2: "*", 3: catalog.VirtualView})
	return distinct(get[[]string](reply, 0)), during(m.unlessNoDatabase(ctx, err, database), "list the views of", database)
}

func (m *Metastore) Tables(ctx context.Context, database string, names []string) ([]*catalog.Table, error) {
	return m.tables(ctx, database, names, false)
}

// SkimTables makes the calls that Tables makes and decodes nothing. It is the
// server's limit, for benchmarks to compare with.
func (m *Metastore) SkimTables(ctx context.Context, database string, names []string) error {
	_, err := m.tables(ctx, database, names, true)
	return err
}

func (m *Metastore) tables(ctx context.Context, database string, names []string, skim bool) ([]*catalog.Table, error) {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = catalog.Fold(name)
	}
	tables, err := inBatches(ctx, m.Connections, distinct(names), func(ctx context.Context, names []string) ([]*catalog.Table, error) {
		records, err := m.tableRecords(ctx, database, names, skim)
		return decodeEach(records, decodeTable), err
	})
	slices.SortFunc(tables, func(a, b *catalog.Table) int { return cmp.Compare(a.Name.Table, b.Name.Table) })
	return tables, during(err, "read the tables of", database)
}

func decodeEach[T any](records []record, decode func(record) T) []T {
	decoded := make([]T, len(records))
	for i, r := range records {
		decoded[i] = decode(r)
	}
	return decoded
}

func (m *Metastore) tableRecords(ctx context.Context, database string, names []string, skim bool) ([]record, error) {
	argument := record{1: catalog.Fold(database), 2: names, 3: readsInsertOnly}.text(4, m.Catalog)
	reply, err := m.send(ctx, request{method: getTables, arguments: record{1: argument}, skim: skim})
	return get[[]record](get[record](reply, 0), 1), m.unlessNoDatabase(ctx, err, database)
}

func (m *Metastore) tableRecord(ctx context.Context, name catalog.Name) (record, error) {
	records, err := m.tableRecords(ctx, name.Database, []string{name.Table}, false)
	if len(records) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("table %s: %w", name, providers.ErrNotFound))
	}
	return records[0], nil
}

func (m *Metastore) CreateTable(ctx context.Context, table *catalog.Table) error {
	return during(m.createTable(ctx, table), "create", table.Name)
}

func (m *Metastore) createTable(ctx context.Context, table *catalog.Table) error {
	f, err := m.facts(ctx)
	if err != nil {
		return err
	}
	if f.Generation < 4 && f.countsFiles && !table.IsView() && len(table.PartitionKeys) == 0 {
		// These servers ignore the environment here, but obey this property and remove it.
		table = table.Clone()
		table.SetProperty(keepStatistics, "true")
	}
	r, err := m.encodeTable(table)
	switch {
	case err != nil:
	case f.Generation < 4:
		_, err = m.call(ctx, createTable, record{1: r, 2: environment(nil)})
	default:
		_, err = m.ask(ctx, createTableReq, record{1: r, 2: environment(nil), 9: writesACID, 10: "skep"})
	}
	return m.blameDatabase(ctx, err, table.Name.Database)
}

func (m *Metastore) DropTable(ctx context.Context, name catalog.Name) error {
	const deleteData = 3
	_, err := m.call(ctx, dropTable, record{1: m.inCatalog(name.Database), 2: catalog.Fold(name.Table), deleteData: false, 4: environment(nil)})
	return during(err, "drop", name)
}

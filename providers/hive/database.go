package hive

import (
	"cmp"
	"context"

	"skep/internal/catalog"
)

// Fields of Database.
const (
	databaseName, databaseComment, databaseLocation, databaseParameters = 1, 2, 3, 4
	databaseOwner, databaseOwnerType, databaseCatalog, databaseCreated  = 6, 7, 8, 9
	databaseManagedLocation, databaseType                               = 10, 11
)

const ownedByUser, nativeDatabase = int32(1), int32(1)

var usualDatabase = record{databaseOwnerType: ownedByUser, databaseType: nativeDatabase}

func decodeDatabase(r record) *catalog.Database {
	r.drop(databaseCatalog, databaseCreated)
	d := &catalog.Database{
		Name:            take[string](r, databaseName),
		Comment:         take[string](r, databaseComment),
		Location:        take[string](r, databaseLocation),
		ManagedLocation: take[string](r, databaseManagedLocation),
		Owner:           take[string](r, databaseOwner),
		Properties:      take[map[string]string](r, databaseParameters),
	}
	d.Extra = r.without(usualDatabase).extra()
	return d
}

func (m *Metastore) encodeDatabase(d *catalog.Database) (record, error) {
	r, err := fromExtra(d.Extra)
	return record{databaseName: catalog.Fold(d.Name), databaseParameters: d.Properties}.with(r).with(usualDatabase).
		text(databaseComment, d.Comment).text(databaseLocation, d.Location).text(databaseOwner, d.Owner).
		text(databaseManagedLocation, d.ManagedLocation).text(databaseCatalog, m.Catalog), err
}

func (m *Metastore) DatabaseNames(ctx context.Context) ([]string, error) {
	reply, err := m.call(ctx, getDatabases, record{1: m.inCatalog("*")})
	return distinct(get[[]string](reply, 0)), during(err, "list", "the databases")
}

func (m *Metastore) Database(ctx context.Context, name string) (*catalog.Database, error) {
	server, err := m.Describe(ctx)
	if err != nil {
		return nil, err
	}
	call, arguments := getDatabase, record{1: m.inCatalog(name)}
	if server.Generation >= 4 {
		// Without this capability Hive 4 reports another location than it has stored.
		call, arguments = getDatabaseReq, record{1: record{1: catalog.Fold(name), 2: cmp.Or(m.Catalog, defaultCatalog), 3: []string{"MANAGE_RAW_METADATA"}}}
	}
	reply, err := m.call(ctx, call, arguments)
	if err != nil {
		return nil, during(err, "read database", name)
	}
	return decodeDatabase(get[record](reply, 0)), nil
}

func (m *Metastore) CreateDatabase(ctx context.Context, database *catalog.Database) error {
	r, err := m.encodeDatabase(database)
	if err == nil {
		_, err = m.call(ctx, createDatabase, record{1: r})
	}
	return during(err, "create database", database.Name)
}

func (m *Metastore) AlterDatabase(ctx context.Context, database *catalog.Database) error {
	// Hive 2 reports success for a database that does not exist.
	if _, err := m.Database(ctx, database.Name); err != nil {
		return err
	}
	r, err := m.encodeDatabase(database)
	if err == nil {
		// Hive 3 and later keep the old comment if they are sent none.
		r[databaseComment] = database.Comment
		_, err = m.call(ctx, alterDatabase, record{1: m.inCatalog(database.Name), 2: r})
	}
	return during(err, "alter database", database.Name)
}

func (m *Metastore) DropDatabase(ctx context.Context, name string) error {
	const deleteData, cascade = 2, 3
	_, err := m.call(ctx, dropDatabase, record{1: m.inCatalog(name), deleteData: false, cascade: false})
	return during(m.blameDatabase(ctx, err, name), "drop database", name)
}

package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"skep/internal/catalog"
	"skep/providers"
)

// Fields of Database.
const (
	databaseName, databaseComment, databaseLocation, databaseParameters = 1, 2, 3, 4
	databaseOwner, databaseOwnerType, databaseCatalog, databaseCreated  = 6, 7, 8, 9
	databaseManagedLocation, databaseType                               = 10, 11
)

const ownedByUser, nativeDatabase = int32(1), int32(1)

// noComment, a no-break space, stands for a removed comment: the server keeps the old one if it is sent a blank.
const noComment = "\u00a0"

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
	if d.Comment == noComment {
		d.Comment = ""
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
	if errors.Is(err, providers.ErrNotFound) && !m.databaseIsMissing(ctx, name) {
		err = fmt.Errorf("%w: %w", providers.ErrUnavailable, flat(err))
	}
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
	if err != nil && strings.Contains(err.Error(), "Unable to create database managed directory") {
		// Hive 4 insists on making that folder, but lets an alter name one that exists.
		r.drop(databaseManagedLocation)
		if _, err = m.call(ctx, createDatabase, record{1: r}); err == nil {
			err = m.AlterDatabase(ctx, database)
		}
	}
	return during(err, "create database", database.Name)
}

// AlterDatabase looks before and after, because the server reports success whatever it has saved.
func (m *Metastore) AlterDatabase(ctx context.Context, database *catalog.Database) error {
	old, err := m.Database(ctx, database.Name)
	if err != nil {
		return err
	}
	return during(m.alterDatabase(ctx, old, database), "alter database", database.Name)
}

func (m *Metastore) alterDatabase(ctx context.Context, old, d *catalog.Database) error {
	server, err := m.Describe(ctx)
	if err != nil {
		return err
	}
	moves := d.Location != "" && !catalog.SameLocation(catalog.Qualify(d.Location, old.Location), old.Location)
	if server.Generation == 2 && (moves || d.Comment != old.Comment) {
		return fmt.Errorf("changing its comment or location is %w on Hive 2", providers.ErrUnsupported)
	}
	if old.ManagedLocation != "" && d.ManagedLocation == "" {
		return fmt.Errorf("removing its managed location is %w by Hive: name another one", providers.ErrUnsupported)
	}
	r, err := m.encodeDatabase(d)
	if err != nil {
		return err
	}
	if old.Comment != "" && d.Comment == "" {
		r[databaseComment] = noComment
	}
	if _, err := m.call(ctx, alterDatabase, record{1: m.inCatalog(d.Name), 2: r}); err != nil {
		return err
	}
	saved, err := m.Database(ctx, d.Name)
	if err != nil {
		return fmt.Errorf("%w: %w", providers.ErrUnknownOutcome, flat(err))
	}
	if saved.Comment != d.Comment || saved.Owner != d.Owner || !maps.Equal(saved.Properties, d.Properties) {
		return errors.New("the metastore did not save it as sent: a text may be too long, or have characters that its database lacks")
	}
	return nil
}

func (m *Metastore) DropDatabase(ctx context.Context, name string) error {
	const deleteData, cascade = 2, 3
	_, err := m.call(ctx, dropDatabase, record{1: m.inCatalog(name), deleteData: false, cascade: false})
	return during(m.blameDatabase(ctx, err, name), "drop database", name)
}

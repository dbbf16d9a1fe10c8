// Package metastoretest is the contract that every providers.Metastore meets.
package metastoretest

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"skep/internal/catalog"
	"skep/providers"
)

// Subject is a metastore under test, which others may be using too.
type Subject struct {
	Metastore providers.Metastore
	// Storage reaches the metastore's files.
	Storage providers.Storage
	// Scratch is a folder outside the warehouse.
	Scratch string
}

// Run runs the contract. Each case has databases and folders of its own and removes them.
func Run(t *testing.T, subject Subject) {
	for _, c := range []struct {
		name string
		run  func(*Fixture)
	}{
		{"Databases", databases}, {"MissingThings", missingThings}, {"Tables", tables}, {"DefaultFolders", defaultFolders},
		{"Views", views}, {"ManyTables", manyTables}, {"GivenStatistics", givenStatistics}, {"Partitions", partitions},
		{"GivenFileCounts", givenFileCounts}, {"ManyPartitions", manyPartitions}, {"Constraints", constraints}, {"ColumnsUnderConstraints", columnsUnderConstraints}, {"Guard", guard},
		{"DropAndRestore", dropAndRestore}, {"RenameExternal", renameExternal}, {"RenameManaged", renameManaged},
		{"RenameByWayOfExternal", renameByWayOfExternal}, {"QuarantineTransactional", quarantineTransactional},
		{"ReverseWidening", reverseWidening},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(NewFixture(t, subject)) })
	}
}

// Fixture is one test's database. Its methods end the test when a call fails.
type Fixture struct {
	testing.TB
	Subject
	Server   catalog.Server
	Database *catalog.Database

	m   providers.Metastore
	ctx context.Context
}

// NewFixture creates a database that lasts as long as the test.
func NewFixture(t testing.TB, subject Subject) *Fixture {
	f := &Fixture{TB: t, Subject: subject, m: subject.Metastore, ctx: context.WithoutCancel(t.Context())}
	f.Scratch = catalog.Join(f.Scratch, "."+uniqueName())
	t.Cleanup(func() { f.OK(f.Storage.RemoveAll(f.ctx, f.Scratch)) })
	f.Server = must(f.m.Describe(f.ctx))(f)
	f.Database = f.newDatabase(catalog.Database{})
	return f
}

func uniqueName() string { return "contract_" + strings.ToLower(rand.Text()[:10]) }

func must[T any](value T, err error) func(*Fixture) T {
	return func(f *Fixture) T {
		f.Helper()
		f.OK(err)
		return value
	}
}

// OK ends the test on an error.
func (f *Fixture) OK(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *Fixture) fails(err, kind error) {
	f.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		f.Errorf("got the error %v, want one of kind %v", err, kind)
	}
}

// Same compares all but the times of creation.
func (f *Fixture) Same(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(catalog.Table{}, "CreateTime"), cmpopts.IgnoreFields(catalog.Partition{}, "CreateTime"),
		cmpopts.SortSlices(func(a, b *catalog.Partition) bool { return strings.Join(a.Values, "/") < strings.Join(b.Values, "/") }),
	); diff != "" {
		f.Errorf("-want +got:\n%s", diff)
	}
}

func (f *Fixture) newDatabase(database catalog.Database) *catalog.Database {
	f.Helper()
	database.Name = uniqueName()
	f.OK(f.m.CreateDatabase(f.ctx, &database))
	f.Cleanup(func() {
		for _, table := range must(f.m.TableNames(f.ctx, database.Name))(f) {
			f.OK(f.m.DropTable(f.ctx, catalog.NewName(database.Name, table)))
		}
		if err := f.m.DropDatabase(f.ctx, database.Name); !errors.Is(err, providers.ErrNotFound) {
			f.OK(err)
		}
		f.OK(f.Storage.RemoveAll(f.ctx, f.Server.DatabaseFolder(database.Name)))
		if f.Server.ManagedWarehouse != "" {
			f.OK(f.Storage.RemoveAll(f.ctx, catalog.Join(f.Server.ManagedWarehouse, database.Name+".db")))
		}
	})
	return must(f.m.Database(f.ctx, database.Name))(f)
}

// Define returns an ORC table of the fixture's database, with the columns id and name.
func (f *Fixture) Define(name string, kind catalog.Kind, keys ...string) *catalog.Table {
	table := &catalog.Table{Name: catalog.NewName(f.Database.Name, name), Owner: "tester"}
	table.Storage.Columns = []catalog.Column{{Name: "id", Type: "bigint", Comment: "the key"}, {Name: "name", Type: "string"}}
	table.Storage.Format, _ = catalog.NamedFormat("orc")
	for _, key := range keys {
		table.PartitionKeys = append(table.PartitionKeys, catalog.Column{Name: key, Type: "string"})
	}
	table.SetKind(kind)
	if kind == catalog.Transactional { // Hive 2 has none without buckets.
		table.Storage.Bucketing = catalog.Bucketing{Columns: []string{"id"}, Count: 2}
	}
	return table
}

// Create returns the table as stored.
func (f *Fixture) Create(table *catalog.Table) *catalog.Table {
	f.Helper()
	f.OK(f.m.CreateTable(f.ctx, table))
	return f.Read(table.Name)
}

// Read returns a table that must exist.
func (f *Fixture) Read(name catalog.Name) *catalog.Table {
	f.Helper()
	table := must(providers.Table(f.ctx, f.m, name))(f)
	if table == nil {
		f.Fatalf("there is no table %s", name)
	}
	return table
}

// alter checks that the edited table is stored as it is sent.
func (f *Fixture) alter(table *catalog.Table, edit func(*catalog.Table)) *catalog.Table {
	f.Helper()
	edited := table.Clone()
	edit(edited)
	f.OK(f.m.AlterTable(f.ctx, table.Name, edited))
	f.Same(f.Read(edited.Name), edited)
	return edited
}

// Partition returns one like its table, in the default folder.
func Partition(table *catalog.Table, values ...string) *catalog.Partition {
	p := &catalog.Partition{Values: values, Storage: table.Storage.Clone()}
	p.Storage.Location = ""
	return p
}

func (f *Fixture) put(folder string) {
	f.Helper()
	f.OK(f.Storage.MkdirAll(f.ctx, folder, 0o755))
	f.OK(providers.WriteFile(f.ctx, f.Storage, catalog.Join(folder, "000000_0"), []byte("rows"), providers.CreateOptions{}))
}

func (f *Fixture) holdsRows(folder string, want bool) {
	f.Helper()
	if must(providers.HasData(f.ctx, f.Storage, folder))(f) != want {
		f.Errorf("%s holds rows: %v, want %v", folder, !want, want)
	}
}

func (f *Fixture) exists(location string, want bool) {
	f.Helper()
	if must(providers.Exists(f.ctx, f.Storage, location))(f) != want {
		f.Errorf("%s exists: %v, want %v", location, !want, want)
	}
}

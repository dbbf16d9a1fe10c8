package metastoretest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/providers"
)

const ddlTime = "transient_lastDdlTime"

func databases(f *Fixture) {
	f.Same(f.Database.Location, f.Server.DatabaseFolder(f.Database.Name))
	f.exists(f.Database.Location, true)
	f.Same(must(f.m.Describe(f.ctx))(f).UUID != "", f.Server.Generation > 2)
	names := must(f.m.DatabaseNames(f.ctx))(f)
	f.Same(slices.Contains(names, "default") && slices.Contains(names, f.Database.Name), true)
	f.fails(f.m.CreateDatabase(f.ctx, &catalog.Database{Name: strings.ToUpper(f.Database.Name)}), providers.ErrExists)

	want := catalog.Database{Comment: "c", Owner: "ann", Properties: map[string]string{"a": "1"}, Location: catalog.ParseLocation(f.Scratch).Path}
	d := f.newDatabase(want)
	want.Name, want.Location = d.Name, f.Scratch
	f.Same(d, &want)

	want.Owner, want.Properties = "bob", map[string]string{"b": "2"}
	moved := want
	moved.Comment, moved.Location = "", catalog.Join(f.Scratch, "new")
	if f.Server.Generation == 2 {
		f.fails(f.m.AlterDatabase(f.ctx, &moved), providers.ErrUnsupported)
	} else {
		want = moved
	}
	f.OK(f.m.AlterDatabase(f.ctx, &want))
	f.Same(must(f.m.Database(f.ctx, d.Name))(f), &want)

	table := f.Create(f.Define("t", catalog.Managed))
	f.put(table.Storage.Location)
	f.fails(f.m.DropDatabase(f.ctx, f.Database.Name), providers.ErrNotEmpty)
	f.OK(f.m.DropTable(f.ctx, table.Name))
	f.OK(f.m.DropDatabase(f.ctx, f.Database.Name))
	f.holdsRows(table.Storage.Location, true)
}

func missingThings(f *Fixture) {
	nowhere, table := uniqueName(), f.Define("t", catalog.External, "day")
	_, err := f.m.Database(f.ctx, nowhere)
	f.fails(err, providers.ErrNotFound)
	f.fails(f.m.DropDatabase(f.ctx, nowhere), providers.ErrNotFound)
	f.fails(f.m.AlterDatabase(f.ctx, &catalog.Database{Name: nowhere}), providers.ErrNotFound)
	f.Same(len(must(f.m.TableNames(f.ctx, nowhere))(f)), 0)
	f.Same(len(must(f.m.ViewNames(f.ctx, nowhere))(f)), 0)
	f.Same(len(must(f.m.Tables(f.ctx, nowhere, []string{"t"}))(f)), 0)
	for _, database := range []string{f.Database.Name, nowhere} {
		table.Name.Database = database
		f.fails(f.m.AlterTable(f.ctx, table.Name, table), providers.ErrNotFound)
		f.fails(f.m.DropTable(f.ctx, table.Name), providers.ErrNotFound)
		f.fails(f.m.AddPartitions(f.ctx, table.Name, []*catalog.Partition{Partition(table, "1")}), providers.ErrNotFound)
		f.Same(len(must(f.m.PartitionNames(f.ctx, table.Name))(f)), 0)
		f.Same(len(must(f.m.Partitions(f.ctx, table.Name, []string{"day=1"}))(f)), 0)
		f.Same(len(must(f.m.Constraints(f.ctx, table.Name))(f)), 0)
		f.Same(len(must(f.m.ReferencingKeys(f.ctx, table.Name))(f)), 0)
	}
	f.fails(f.m.CreateTable(f.ctx, table), providers.ErrNotFound)
	other := f.Create(f.Define("other", catalog.External, "day"))
	f.fails(f.m.AlterTable(f.ctx, other.Name, table), providers.ErrNotFound)
}

func tables(f *Fixture) {
	want := f.Define("orders", catalog.External, "day")
	want.SetProperty("comment", "Mixed Case")
	want.Storage.Location = f.Scratch
	want.Storage.SerdeProperties = map[string]string{"field.delim": "\x01"}
	want.Storage.Bucketing = catalog.Bucketing{Columns: []string{"id"}, Count: 4, SortedBy: []catalog.SortOrder{{Column: "name", Descending: true}, {Column: "id"}}}
	want.Storage.Skew = catalog.Skew{Columns: []string{"id", "name"}, Values: [][]string{{"2", "b"}, {"1", "a"}}, AsDirectories: true}
	for _, values := range [][]string{{"1", "a"}, {"2", "b"}} {
		want.Storage.Skew.Folders = append(want.Storage.Skew.Folders, catalog.SkewFolder{Values: values, Location: catalog.Join(f.Scratch, values...)})
	}
	sent := want.Clone()
	sent.Name.Table, sent.Storage.Columns[0].Name, sent.PartitionKeys[0].Name = "Orders", "ID", "Day"
	sent.Storage.Location, sent.Type = catalog.ParseLocation(f.Scratch).Path, catalog.ManagedTable
	untouched := sent.Clone()
	table := f.Create(sent)
	f.Same(sent, untouched)
	f.Same(table.CreateTime > 0 && table.Properties[ddlTime] != "", true)
	want.SetProperty(ddlTime, table.Properties[ddlTime])
	f.Same(table, want)
	f.exists(f.Scratch, true)
	f.fails(f.m.CreateTable(f.ctx, want), providers.ErrExists)

	table = f.alter(table, func(t *catalog.Table) {
		t.Owner, t.Storage.Location = "bob", catalog.Join(f.Scratch, "a b%20")
		t.Storage.Columns = append(t.Storage.Columns, catalog.Column{Name: "more", Type: "struct<A:int>"})
		t.PartitionKeys[0].Comment = "when"
		delete(t.Properties, "comment")
	})
	rekeyed := table.Clone()
	rekeyed.PartitionKeys[0].Name = "month"
	f.fails(f.m.AlterTable(f.ctx, table.Name, rekeyed), nil)
	taken := f.Create(f.Define("taken", catalog.External, "day"))
	f.fails(f.m.AlterTable(f.ctx, taken.Name, table), providers.ErrExists)
	f.Same(f.Read(table.Name), table)
}

func defaultFolders(f *Fixture) {
	databases := []*catalog.Database{f.Database, f.newDatabase(catalog.Database{Location: f.Scratch})}
	if f.Server.ManagedWarehouse != "" {
		inside := catalog.Join(f.Server.ManagedWarehouse, uniqueName())
		f.Cleanup(func() { f.OK(f.Storage.RemoveAll(f.ctx, inside)) })
		legacy := f.newDatabase(catalog.Database{Location: inside})
		f.Same(legacy.Location, inside)
		databases = append(databases, legacy, f.newDatabase(catalog.Database{ManagedLocation: catalog.Join(f.Scratch, "managed")}))
	}
	for _, database := range databases {
		for _, kind := range []catalog.Kind{catalog.External, catalog.Managed, catalog.Transactional, catalog.InsertOnly} {
			if kind == catalog.InsertOnly && f.Server.Generation == 2 {
				continue
			}
			table := f.Define("t_"+string(kind), kind)
			table.Name.Database = database.Name
			table = f.Create(table)
			f.Same(table.Kind(), kind)
			f.Same(table.IsExternal(), kind == catalog.External || kind == catalog.Managed && f.Server.TranslatesManaged)
			f.Same(table.Storage.Location, f.Server.TableFolder(database, table.Name.Table, kind))
			f.exists(table.Storage.Location, true)
		}
	}
}

func views(f *Fixture) {
	f.Create(f.Define("t", catalog.External))
	want := f.Define("v", catalog.View)
	want.Storage.Format = catalog.Format{}
	want.ViewText, want.ExpandedText = "select * from t", "select `id`, `name` from `t`"
	view := f.Create(want)
	want.SetProperty(ddlTime, view.Properties[ddlTime])
	f.Same(view, want)
	view = f.alter(view, func(v *catalog.Table) { v.Name.Table, v.Storage.Columns[1].Type = "w", "int" })
	f.Same(must(f.m.ViewNames(f.ctx, f.Database.Name))(f), []string{"w"})
	f.Same(must(f.m.TableNames(f.ctx, f.Database.Name))(f), []string{"t", "w"})
	f.OK(f.m.DropTable(f.ctx, view.Name))
	f.Same(must(f.m.ViewNames(f.ctx, f.Database.Name))(f), []string{})
}

func manyTables(f *Fixture) {
	var asked, want, got []string
	for i := 700; i >= 0; i-- {
		name := fmt.Sprintf("t%03d", i)
		asked = append(asked, strings.ToUpper(name), name)
		if i%175 == 0 {
			want = append([]string{f.Create(f.Define(name, catalog.External)).Name.Table}, want...)
		}
	}
	for _, table := range must(f.m.Tables(f.ctx, strings.ToUpper(f.Database.Name), asked))(f) {
		got = append(got, table.Name.Table)
	}
	f.Same(got, want)
}

// givenStatistics has files in every folder, which a server would like to count.
func givenStatistics(f *Fixture) {
	given := map[string]string{"numRows": "7", "COLUMN_STATS_ACCURATE": `{"BASIC_STATS":"true"}`, ddlTime: "1"}
	for _, keys := range [][]string{nil, {"day"}} {
		want := f.Define(fmt.Sprint("t", len(keys)), catalog.External, keys...)
		want.Storage.Location = catalog.Join(f.Scratch, want.Name.Table)
		for key, value := range given {
			want.SetProperty(key, value)
		}
		f.put(want.Storage.Location)
		f.Same(f.Create(want), want)
		f.alter(want, func(t *catalog.Table) { t.Owner = "bob" })
		if len(keys) == 0 {
			continue
		}
		p := Partition(want, "1")
		p.Properties, p.Storage.Location = given, want.Storage.Location
		for _, write := range []func() error{
			func() error { return f.m.AddPartitions(f.ctx, want.Name, []*catalog.Partition{p}) },
			func() error { return f.m.AlterPartitions(f.ctx, want.Name, []*catalog.Partition{p}) },
		} {
			f.OK(write())
			f.Same(must(providers.AllPartitions(f.ctx, f.m, want))(f), []*catalog.Partition{p})
		}
	}
}

func partitions(f *Fixture) {
	table := f.Create(f.Define("t", catalog.Managed, "day", "place"))
	var added []*catalog.Partition
	var names []string
	for i := range 18 {
		p := Partition(table, fmt.Sprintf("%02d", i), "A/b=c%20 +}")
		added, names = append(added, p), append(names, catalog.PartitionName(table.PartitionKeys, p.Values))
	}
	f.OK(f.m.AddPartitions(f.ctx, table.Name, added))
	f.Same(must(f.m.PartitionNames(f.ctx, table.Name))(f), names)
	first := must(f.m.Partitions(f.ctx, table.Name, []string{names[0], "day=no/place=no"}))(f)
	f.Same(len(first), 1)
	f.Same(first[0].Storage.Location, catalog.Join(table.Storage.Location, names[0]))
	f.put(first[0].Storage.Location)

	added[0].Storage.Location = f.Scratch
	f.OK(f.m.AddPartitions(f.ctx, table.Name, added[:1]))
	f.alter(table, func(t *catalog.Table) {
		t.Storage.Columns = append(t.Storage.Columns, catalog.Column{Name: "more", Type: "int"})
	})
	f.Same(must(f.m.Partitions(f.ctx, table.Name, names[:1]))(f), first)

	first[0].Storage.Format, _ = catalog.NamedFormat("text")
	first[0].Properties["note"] = "x"
	f.OK(f.m.AlterPartitions(f.ctx, table.Name, first))
	f.Same(must(f.m.Partitions(f.ctx, table.Name, names[:1]))(f), first)
	f.fails(f.m.AlterPartitions(f.ctx, table.Name, []*catalog.Partition{Partition(table, "no", "no")}), nil)

	f.OK(f.m.DropPartitions(f.ctx, table.Name, []string{names[0], "day=no/place=no"}))
	f.OK(f.m.DropPartitions(f.ctx, table.Name, names[:1]))
	f.Same(len(must(providers.AllPartitions(f.ctx, f.m, table))(f)), len(names)-1)
	f.holdsRows(first[0].Storage.Location, true)
}

// givenFileCounts differ from what the folder holds, to show that the server has not listed it.
func givenFileCounts(f *Fixture) {
	table := f.Create(f.Define("t", catalog.External, "day"))
	p, want := Partition(table, "1"), catalog.FileCounts(f.Server.Generation, 7, 700)
	p.Properties, p.Storage.Location = maps.Clone(want), table.Storage.Location
	f.put(p.Storage.Location)
	f.OK(f.m.AddPartitions(f.ctx, table.Name, []*catalog.Partition{p}))
	got := must(f.m.AllPartitions(f.ctx, table.Name))(f)[0].Properties
	delete(got, ddlTime)
	f.Same(got, want)
}

// manyPartitions are more than one call reads.
func manyPartitions(f *Fixture) {
	table := f.Create(f.Define("t", catalog.External, "day"))
	var added []*catalog.Partition
	for i := range 1010 {
		added = append(added, Partition(table, fmt.Sprintf("%d:%%", i)))
		added[i].Storage.Location = table.Storage.Location
	}
	f.OK(f.m.AddPartitions(f.ctx, table.Name, added))
	all := must(f.m.AllPartitions(f.ctx, table.Name))(f)
	f.Same(len(all), len(added))
	f.Same(slices.Sorted(maps.Keys(catalog.PartitionsByName(table.PartitionKeys, all))), must(f.m.PartitionNames(f.ctx, table.Name))(f))
	f.Same(len(must(f.m.AllPartitions(f.ctx, catalog.NewName(table.Name.Database, "missing")))(f)), 0)
}

func guard(f *Fixture) {
	table := f.Define("t", catalog.External)
	table.SetProperty(catalog.IcebergPointerProperty, "1.json")
	table = f.Create(table)
	f.OK(f.m.Guard(f.ctx, table.Name, func(guarded providers.Metastore) error {
		table.Owner = "bob"
		return guarded.AlterTable(f.ctx, table.Name, table)
	}))
	f.Same(f.Read(table.Name), table)

	var committed *catalog.Table
	f.fails(f.m.Guard(f.ctx, table.Name, func(guarded providers.Metastore) error {
		committed = f.alter(table, func(t *catalog.Table) { t.SetProperty(catalog.IcebergPointerProperty, "2.json") })
		return guarded.AlterTable(f.ctx, table.Name, table)
	}), nil)
	f.Same(f.Read(table.Name), committed)
}

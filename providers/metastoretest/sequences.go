package metastoretest

import (
	"fmt"

	"skep/internal/catalog"
	"skep/providers"
)

// bigintStatistics are those of a bigint column with no NULL and 3 distinct values from 1 to 9, as Hive sends them.
var bigintStatistics = catalog.Extra("\x0b\x00\x02\x00\x00\x00\x06bigint\x0c\x00\x03\x0c\x00\x02" +
	"\x0a\x00\x01\x00\x00\x00\x00\x00\x00\x00\x01\x0a\x00\x02\x00\x00\x00\x00\x00\x00\x00\x09" +
	"\x0a\x00\x03\x00\x00\x00\x00\x00\x00\x00\x00\x0a\x00\x04\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00")

// Image is all that a metastore holds of a table, but for its constraints.
type Image struct {
	Table      *catalog.Table
	Partitions []*catalog.Partition
	Statistics []catalog.Statistics
}

// Image reads one.
func (f *Fixture) Image(name catalog.Name) Image {
	f.Helper()
	table := f.Read(name)
	var names []string
	if len(table.PartitionKeys) > 0 {
		names = must(f.m.PartitionNames(f.ctx, name))(f)
	}
	return Image{table, must(f.m.Partitions(f.ctx, name, names))(f), must(f.m.Statistics(f.ctx, table, names))(f)}
}

// Restore creates a table from its image.
func (f *Fixture) Restore(image Image) {
	f.Helper()
	f.OK(f.m.CreateTable(f.ctx, image.Table))
	f.OK(f.m.AddPartitions(f.ctx, image.Table.Name, image.Partitions))
	f.OK(f.m.SetStatistics(f.ctx, image.Table.Name, image.Statistics))
}

// eachShape runs on a table of that kind with rows and statistics, without partitions and with.
func (f *Fixture) eachShape(kind catalog.Kind, run func(Image)) {
	for _, keys := range [][]string{nil, {"day"}} {
		table := f.Create(f.Define(fmt.Sprint("t", len(keys)), kind, keys...))
		statistics := catalog.Statistics{Column: "id", Data: bigintStatistics}
		if len(keys) > 0 {
			statistics.Partition = "day=1"
			f.OK(f.m.AddPartitions(f.ctx, table.Name, []*catalog.Partition{Partition(table, "1"), Partition(table, "2")}))
		}
		f.put(catalog.Join(table.Storage.Location, statistics.Partition))
		before := f.Image(table.Name)
		f.OK(f.m.SetStatistics(f.ctx, table.Name, []catalog.Statistics{statistics}))
		image := f.Image(table.Name)
		f.Same(len(image.Statistics), 1)
		before.Statistics = image.Statistics
		f.Same(image, before)
		run(image)
	}
}

func dropAndRestore(f *Fixture) {
	f.eachShape(catalog.Managed, func(image Image) {
		name := image.Table.Name
		f.OK(f.m.DropTable(f.ctx, name))
		f.holdsRows(image.Table.Storage.Location, true)
		f.Restore(Image{Table: image.Table})
		f.Same(f.Image(name), Image{Table: image.Table})
		f.OK(f.m.DropTable(f.ctx, name))
		f.Restore(image)
		f.Same(f.Image(name), image)

		image.Table.Name.Table += "_copy"
		f.Restore(image)
		f.Same(f.Image(image.Table.Name), image)
	})
}

func renameExternal(f *Fixture) {
	other := f.newDatabase(catalog.Database{})
	f.eachShape(catalog.External, func(image Image) {
		first := image.Table.Name
		for _, name := range []catalog.Name{catalog.NewName(first.Database, "new"), catalog.NewName(other.Name, "new"), first} {
			image.Table = f.alter(image.Table, func(t *catalog.Table) { t.Name = name })
			f.Same(f.Image(name), image)
			f.holdsRows(image.Table.Storage.Location, true)
		}
		// Statistics that were left under the old name would stop the drop.
		f.OK(f.m.DropTable(f.ctx, f.alter(image.Table, func(t *catalog.Table) { t.Name.Table = "last" }).Name))
	})
}

func renameManaged(f *Fixture) {
	f.eachShape(catalog.Managed, func(image Image) {
		renamed := image.Table.Clone()
		renamed.Name.Table = "new_" + renamed.Name.Table
		f.OK(f.m.AlterTable(f.ctx, image.Table.Name, renamed))
		folder := catalog.Join(f.Database.Location, renamed.Name.Table)
		f.exists(image.Table.Storage.Location, false)
		f.holdsRows(folder, true)
		image.relocate(renamed.Name, folder)
		f.Same(f.Image(renamed.Name), image)
	})
}

func (i *Image) relocate(name catalog.Name, folder string) {
	for _, p := range i.Partitions {
		p.Storage.Relocate(i.Table.Storage.Location, folder)
	}
	i.Table.Name, i.Table.Storage.Location = name, folder
}

func renameByWayOfExternal(f *Fixture) {
	f.eachShape(catalog.Managed, func(image Image) {
		from, name := image.Table.Storage.Location, catalog.NewName(f.Database.Name, "new_"+image.Table.Name.Table)
		to := f.Server.TableFolder(f.Database, name.Table, catalog.Managed)
		table := f.alter(image.Table, func(t *catalog.Table) { t.SetKind(catalog.External) })
		f.alter(table, func(t *catalog.Table) { t.Name = name })
		image.relocate(name, to)
		f.OK(f.m.AlterTable(f.ctx, name, image.Table))
		f.OK(f.m.AlterPartitions(f.ctx, name, image.Partitions))
		f.Same(f.Image(name), image)
		f.holdsRows(from, true)
		f.exists(to, false)
	})
}

// Quarantine creates a database whose folders are hidden and outside the warehouse.
func (f *Fixture) Quarantine() *catalog.Database {
	return f.newDatabase(catalog.Database{Location: f.Scratch, ManagedLocation: f.Scratch})
}

// Relocate renames a table with a new folder, checks that nothing else changes, and moves no files.
func (f *Fixture) Relocate(from, to catalog.Name, folder string) {
	f.Helper()
	image, id := f.Image(from), must(f.m.WriteID(f.ctx, from))(f)
	image.relocate(to, folder)
	f.OK(f.m.AlterTable(f.ctx, from, image.Table))
	f.OK(f.m.AlterPartitions(f.ctx, to, image.Partitions))
	now := f.Image(to)
	if len(image.Partitions) > 0 && f.Server.Generation == 4 { // Hive 4.0 shows them only under the first name.
		now.Statistics = image.Statistics
	}
	f.Same(now, image)
	if now := must(f.m.WriteID(f.ctx, to))(f); f.Server.Generation > 2 { // Hive 2 counts all tables' writes.
		f.Same(now, id)
	}
}

func quarantineTransactional(f *Fixture) {
	quarantine := f.Quarantine()
	f.eachShape(catalog.Transactional, func(image Image) {
		name, folder := image.Table.Name, image.Table.Storage.Location
		hidden, hiddenFolder := catalog.NewName(quarantine.Name, "was_"+name.Table), catalog.Join(f.Scratch, "was_"+name.Table)
		f.Relocate(name, hidden, hiddenFolder)
		f.holdsRows(folder, true)
		f.exists(hiddenFolder, false)
		f.OK(f.Storage.Move(f.ctx, folder, hiddenFolder))
		f.Relocate(hidden, name, folder)
		f.holdsRows(hiddenFolder, true)
		f.exists(folder, false)
		f.Same(f.Image(name), image)

		f.Relocate(name, hidden, hiddenFolder)
		f.OK(f.m.DropTable(f.ctx, hidden))
		f.holdsRows(hiddenFolder, true)
	})
}

func reverseWidening(f *Fixture) {
	f.eachShape(catalog.External, func(image Image) {
		narrow := image.Table.Clone()
		narrow.Storage.Columns[0].Type = "int"
		if f.Server.Generation == 2 {
			f.fails(f.m.AlterTable(f.ctx, narrow.Name, narrow), providers.ErrColumnTypes)
			bare := narrow.Clone()
			bare.Storage.Columns = nil
			f.OK(f.m.AlterTable(f.ctx, narrow.Name, bare))
		}
		f.OK(f.m.AlterTable(f.ctx, narrow.Name, narrow))
		now := f.Image(narrow.Name)
		f.Same(now.Table.Storage, narrow.Storage)
		for _, p := range now.Partitions {
			f.Same(p.Storage.Columns, image.Table.Storage.Columns)
		}
	})
}

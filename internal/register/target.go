package register

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/format/hawq"
	"skep/providers"
)

// findTable works out the table that the files go into. One that a manifest of
// HAWQ's defines gets its columns later, from the files.
func (l *load) findTable(ctx context.Context) error {
	name, mode := l.Block.Table, l.Block.Manifest.Mode
	database, err := l.database(ctx)
	if err != nil {
		return err
	}
	l.written = l.writtenTable()
	switch {
	case l.live == nil && mode == config.Repair:
		l.fail("table %s does not exist, so there is nothing to repair: use mode = \"force\"", name)
		return nil
	case l.declared != nil:
		l.table = l.declaredTable()
	case l.live == nil || mode == config.Force && l.source.Hive != nil && l.owns(name):
		l.table, l.defines = l.definition(), true
	default:
		l.table = l.live.Clone()
	}
	if l.table.Storage.Location == "" && l.live != nil {
		l.table.Storage.Location = l.live.Folder()
	}
	l.table.Storage.Location = cmp.Or(l.table.Storage.Location, l.Cluster.Server.TableFolder(database, name.Table, l.table.Kind()))
	if why := whyNotFiles(l.table); why != "" {
		l.fail("%s %s: register the files as another table, and copy the rows with INSERT … SELECT", name, why)
		return nil
	}
	if l.live == nil {
		return nil
	}
	if !catalog.SameLocation(l.live.Folder(), l.table.Folder()) || !slices.Equal(catalog.ColumnNames(l.live.PartitionKeys), catalog.ColumnNames(l.table.PartitionKeys)) {
		l.fail("%s would get another location or other partition keys together with the files: change or drop the table first", name)
		return nil
	}
	partitions, err := providers.AllPartitions(ctx, l.Cluster.Metastore, l.live)
	l.partitions, l.partitionAt = catalog.PartitionsByName(l.live.PartitionKeys, partitions), map[string]string{}
	for name, partition := range l.partitions {
		l.partitionAt[catalog.CanonicalLocation(partition.Storage.Location)] = name
	}
	return err
}

// declaredTable fills in what a table block leaves open.
func (l *load) declaredTable() *catalog.Table {
	t, base := l.declared.Spec.Table.Clone(), l.live
	if base == nil {
		base = &catalog.Table{}
		base.Storage.Format, _ = catalog.NamedFormat("text")
		if l.Cluster.Server.Generation >= 3 {
			base.SetProperty(catalog.BucketingVersionProperty, "2")
		}
		if from := l.declared.RenamedFrom; from.Name != "" && l.Applied[l.declared.Key] == nil {
			l.fail("%s is renamed from %s: apply that first, or remove renamed_from", t.Name, from)
		}
	}
	overlay := func(under, over map[string]string) map[string]string {
		out := map[string]string{}
		maps.Copy(out, under)
		maps.Copy(out, over)
		return out
	}
	t.Properties, t.Storage.SerdeProperties = overlay(base.Properties, t.Properties), overlay(base.Storage.SerdeProperties, t.Storage.SerdeProperties)
	want, have := t.Storage.Format, base.Storage.Format
	t.Storage.Format = catalog.Format{Serde: cmp.Or(want.Serde, have.Serde), Input: cmp.Or(want.Input, have.Input), Output: cmp.Or(want.Output, have.Output)}
	if t.Storage.Bucketing.Count == 0 {
		t.Storage.Bucketing = base.Storage.Bucketing
	}
	if len(t.Storage.Columns) == 0 {
		t.Storage.Columns = base.Columns()
	}
	return t
}

// writtenTable is the table that the manifest was extracted from, as far as Hive can tell.
func (l *load) writtenTable() *catalog.Table {
	t, hive := &catalog.Table{Name: l.Block.Table}, l.source.Hive
	if hive == nil {
		t.Storage.Format, _ = catalog.NamedFormat("parquet")
	} else {
		t.Storage, t.PartitionKeys, t.Properties = hive.Catalog(), hawq.CatalogColumns(hive.PartitionKeys), maps.Clone(hive.Properties)
		t.Storage.Columns = slices.Clone(l.source.Columns)
		delete(t.Storage.SerdeProperties, catalog.PathProperty)
		l.relocateSchema(t.Properties)
		l.relocateSchema(t.Storage.SerdeProperties)
	}
	// No DROP TABLE is to delete files that skep has moved in.
	delete(t.Properties, catalog.PurgeProperty)
	t.SetKind(catalog.External)
	return t
}

// relocateSchema lets an Avro schema's file follow the copy, like the data files.
func (l *load) relocateSchema(properties map[string]string) {
	if url := properties[catalog.AvroURLProperty]; strings.HasPrefix(catalog.ParseLocation(url).Path, "/") {
		properties[catalog.AvroURLProperty] = l.relocate(url)
	}
}

// definition is the table that the manifest creates.
func (l *load) definition() *catalog.Table {
	t := l.written.Clone()
	if t.Storage.Bucketing.Count > 0 && bucketingVersion(t) != "1" && l.Cluster.Server.Generation < 3 {
		t.Storage.Bucketing = catalog.Bucketing{}
		l.note("The table is not declared as bucketed: Hive 2 hashes rows with another function than the one that wrote these files.")
	}
	if l.source.Buckets > 0 {
		l.note("The table is not declared as bucketed: Hive hashes rows with another function than HAWQ.")
	}
	if l.source.PartitionColumn == "" {
		return t
	}
	if key, ok := l.hiveKey(); ok && !slices.ContainsFunc(l.source.Partitions, func(p hawq.Partition) bool { return p.Values == nil }) {
		t.PartitionKeys = []catalog.Column{key}
	} else {
		l.note("The table has no partitions, and %q stays a column: a partition of Hive holds exactly one value, and not all of these do.", l.source.PartitionColumn)
	}
	return t
}

// hiveKey returns HAWQ's partition column, and whether Hive spells its values as HAWQ does.
func (l *load) hiveKey() (catalog.Column, bool) {
	at := catalog.ColumnIndex(l.source.Columns, l.source.PartitionColumn)
	if at < 0 || len(l.source.Columns) == 1 {
		return catalog.Column{}, false
	}
	kind, _ := hawq.HiveKind(l.source.Columns[at])
	return catalog.Column{Name: l.source.PartitionColumn, Type: string(kind)},
		slices.Contains([]catalog.TypeKind{catalog.String, catalog.SmallInt, catalog.Int, catalog.BigInt, catalog.Date}, kind)
}

func bucketingVersion(t *catalog.Table) string {
	return cmp.Or(t.Properties[catalog.BucketingVersionProperty], "1")
}

var notWord = regexp.MustCompile(`\W`)

// findParts sorts the manifest's files into the table's partitions.
func (l *load) findParts(context.Context) error {
	m, keys := l.source, l.table.PartitionKeys
	root := &part{folder: l.table.Folder(), isNew: l.live == nil}
	root.add(m.Files, "")
	if !l.checkKeys() {
		return nil
	}
	if len(keys) == 0 {
		for _, partition := range m.Partitions {
			root.add(partition.Files, notWord.ReplaceAllString(partition.Name, "_")+"_")
		}
		l.parts = []*part{root}
		return nil
	}
	if at := slices.IndexFunc(m.Files, hasBytes); at >= 0 {
		l.fail("%s is in no partition, and %s is partitioned: list it under one, or register the manifest as a table of its own", m.Files[at].Location, l.table.Name)
	}
	seen := map[string]bool{}
	for _, partition := range m.Partitions {
		if partition.Values == nil {
			if slices.ContainsFunc(partition.Files, hasBytes) {
				l.fail("partition %s holds more than one value of %q, and a partition of %s holds exactly one: register the manifest as a table of its own", partition.Name, m.PartitionColumn, l.table.Name)
			}
			continue
		}
		p := &part{name: catalog.PartitionName(keys, partition.Values), values: partition.Values}
		if seen[p.name] {
			l.fail("two partitions of the manifest are %s: keep one", p.name)
		}
		seen[p.name] = true
		p.add(partition.Files, "")
		if partition.Storage != nil {
			p.written = new(partition.Storage.Catalog())
			l.relocateSchema(p.written.SerdeProperties)
		}
		if live := l.partitions[p.name]; live != nil {
			p.folder = live.Storage.Location
		} else {
			p.folder, p.isNew = l.newFolder(p), true
			if other := l.partitionAt[catalog.CanonicalLocation(p.folder)]; other != "" && !l.dropsUnlisted() {
				l.fail("partition %s would get %s, which is the folder of %s, so its rows would be read twice: name it as the table does", p.name, p.folder, other)
			}
		}
		l.parts = append(l.parts, p)
	}
	return nil
}

func hasBytes(f hawq.File) bool { return f.Size > 0 }

func (p *part) add(files []hawq.File, prefix string) {
	for _, file := range files {
		p.files = append(p.files, &listedFile{File: file, prefix: prefix})
	}
}

// newFolder leaves a new partition where a copy has put it, whatever the letter case of that folder.
func (l *load) newFolder(p *part) string {
	if len(p.files) > 0 {
		folder := catalog.Parent(p.files[0].Location)
		path, inside := catalog.Relative(folder, l.table.Folder())
		if inside && slices.Equal(catalog.PartitionValues(path), p.values) {
			return folder
		}
	}
	return catalog.Join(l.table.Folder(), p.name)
}

// checkKeys reports whether the manifest's partitions can be the table's.
func (l *load) checkKeys() bool {
	keys, written := l.table.PartitionKeys, l.written.PartitionKeys
	switch key, ok := l.hiveKey(); {
	case l.source.Hive != nil:
	case len(keys) == 0:
		return true
	case ok:
		written = []catalog.Column{key}
	}
	if !slices.EqualFunc(written, keys, func(w, k catalog.Column) bool {
		return w.Name == k.Name && (catalog.SameType(w.Type, k.Type) || catalog.SameType(k.Type, string(catalog.String)) || widensKey(w.Type, k.Type))
	}) {
		l.fail("%s is partitioned by (%s), and the manifest's partitions give (%s): register it as a table of its own", l.table.Name, spell(keys), spell(written))
		return false
	}
	return true
}

// storageOf is how a part's files will be read.
func (l *load) storageOf(p *part) catalog.Storage {
	s := l.table.Storage.Clone()
	switch live := l.partitions[p.name]; {
	case live != nil && !l.defines:
		s = live.Storage.Clone()
	case p.written != nil:
		bucketing := s.Bucketing
		if s = p.written.Clone(); bucketing.Count == 0 {
			s.Bucketing = bucketing
		}
	}
	s.Location = ""
	return s
}

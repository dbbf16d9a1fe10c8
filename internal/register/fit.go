package register

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/format/hawq"
	"skep/plan"
	"skep/providers"
)

// inspectFiles reads the schema of each file, as far as the manifest lists it.
func (l *load) inspectFiles(ctx context.Context) error {
	for _, p := range l.parts {
		for _, f := range p.files {
			// A repair that leaves a file as it is cannot make it fit less.
			if f.Size > 0 && (l.Block.Manifest.Mode != config.Repair || l.source.Hive == nil || f.isCut()) {
				f.format = ownSchema(l.writtenAs(p))
			}
		}
	}
	files := slices.DeleteFunc(l.allFiles(), func(f *listedFile) bool { return f.format == "" })
	if err := l.checkEach(ctx, files, l.inspect); err != nil {
		return err
	}
	return l.surveyHAWQ(ctx)
}

// checkEach reports what check finds wrong with each file.
func (l *load) checkEach(ctx context.Context, files []*listedFile, check func(context.Context, *listedFile) error) error {
	faults := make([]error, len(files))
	err := providers.Each(ctx, files, func(i int, f *listedFile) error {
		faults[i] = check(ctx, f)
		return nil
	})
	for i, fault := range faults {
		if f := files[i]; fault != nil && f.isCut() {
			l.fail("%s, up to its recorded size of %d bytes: %v", f.Location, f.Size, fault)
		} else if fault != nil {
			l.fail("%s: %v", f.Location, fault)
		}
	}
	return err
}

func (l *load) inspect(ctx context.Context, f *listedFile) error {
	d, err := describe(ctx, l.Cluster.Storage, f.format, f.Location, f.Size)
	if err != nil {
		return err
	}
	if f.Rows >= 0 && d.Rows >= 0 && f.Rows != d.Rows {
		return fmt.Errorf("it has %s, and the manifest's tupcount says %d: extract the table again", count(d.Rows, "row"), f.Rows)
	}
	f.columns, f.Rows = d.Columns, max(f.Rows, d.Rows)
	if schema, isHAWQ := d.Metadata[hawq.SchemaKey]; isHAWQ {
		f.columns, f.isHAWQ = hawq.FileColumns(schema), true
	}
	return nil
}

// writtenAs is the table for which a part's files were written.
func (l *load) writtenAs(p *part) *catalog.Table {
	t := *l.written
	if p.written != nil {
		t.Storage = *p.written
	}
	return &t
}

// checkSchema makes sure that the table will read the files as their writer meant them.
func (l *load) checkSchema(context.Context) error {
	if l.source.Hive == nil {
		if l.written.Storage.Columns = l.hawqColumns(); l.failed() {
			return nil
		}
		if l.defines {
			l.table.Storage.Columns = l.written.Storage.Columns
		}
	}
	for _, column := range slices.Concat(l.written.Storage.Columns, l.written.PartitionKeys) {
		if _, err := catalog.ParseType(column.Type); err != nil {
			l.fail("%s: column %q: %v", l.Block.Manifest.File, column.Name, err)
		}
	}
	checked := map[string]bool{}
	once := func(what ...any) bool {
		id := fmt.Sprint(what...)
		defer func() { checked[id] = true }()
		return !checked[id]
	}
	for _, p := range l.parts {
		written, read := l.writtenAs(p), *l.table
		read.Storage = l.storageOf(p)
		if !slices.ContainsFunc(p.files, func(f *listedFile) bool { return f.Size > 0 }) && p.values != nil {
			continue
		}
		if once(written.Storage, read.Storage.Format, read.Storage.SerdeProperties, read.Storage.Bucketing) {
			l.checkSettings(written.Clone(), read.Clone())
			l.checkColumns(written)
		}
		for _, f := range p.files {
			if f.columns != nil && !l.failed() && once(f.columns, f.isHAWQ) {
				l.checkFile(f, written)
			}
		}
	}
	return nil
}

// checkSettings compares all but the columns.
func (l *load) checkSettings(written, read *catalog.Table) {
	have, want := written.Storage.Bucketing, read.Storage.Bucketing
	if want.Count > 0 && (fmt.Sprint(have) != fmt.Sprint(want) || bucketingVersion(written) != bucketingVersion(read)) ||
		read.IsSparkSource() && sparkBuckets(read) != "" && sparkBuckets(written) != sparkBuckets(read) {
		l.fail("%s is bucketed, and the manifest's files were not hashed in the same way, so queries would miss rows: register them as another table, and copy the rows with INSERT … SELECT", read.Name)
	}
	if format := ownSchema(written); format != "" && format == ownSchema(read) {
		return
	}
	written.Storage.Bucketing, written.Storage.Skew = want, read.Storage.Skew
	written.SetProperty(catalog.BucketingVersionProperty, bucketingVersion(read))
	read.SetProperty(catalog.BucketingVersionProperty, bucketingVersion(read))
	if changes := plan.ReadingChanges(written, read); len(changes) > 0 {
		l.fail("%s would misread the manifest's %s files, as it differs in %s: register them as another table", read.Name, l.source.Format, strings.Join(changes, ", "))
	}
}

// sparkBuckets spells Spark's own bucketing, which stands in properties.
func sparkBuckets(t *catalog.Table) string {
	var settings []string
	for key, value := range t.Properties {
		if lower := strings.ToLower(key); catalog.IsSparkSchemaProperty(key) && (strings.Contains(lower, "bucket") || strings.Contains(lower, "sort")) {
			settings = append(settings, key+"="+value)
		}
	}
	slices.Sort(settings)
	return strings.Join(settings, " ")
}

// checkColumns finds each of the manifest's columns in the table.
func (l *load) checkColumns(written *catalog.Table) {
	columns, matching := l.table.Columns(), l.table.Matching()
	if l.defines {
		return
	}
	for i, column := range l.written.Columns() {
		switch at := catalog.ColumnIndex(columns, column.Name); {
		case at < 0:
			l.fail("the manifest has the column %q, and %s has only (%s): add the column first", column.Name, l.table.Name, spell(columns))
		case matching.ByPosition && at != i:
			l.fail("column %q is number %d in the manifest and %d in %s, whose files are read by position: register them as another table", column.Name, i+1, at+1, l.table.Name)
		case !catalog.SameType(column.Type, columns[at].Type) && !plan.Readable(written, column.Type, columns[at].Type):
			l.fail("column %q is %s in the manifest, which %s cannot read as %s without loss: widen the column first", column.Name, column.Type, l.table.Name, columns[at].Type)
		}
	}
	for _, column := range columns {
		if len(l.written.Columns()) > 0 && catalog.ColumnIndex(l.written.Columns(), column.Name) < 0 {
			l.note("The manifest lacks column %q, which is NULL in its rows.", column.Name)
		}
	}
}

// checkFile compares a file's own columns with the table's.
func (l *load) checkFile(f *listedFile, written *catalog.Table) {
	columns, shared := l.table.Columns(), 0
	for i, column := range f.columns {
		at := catalog.ColumnIndex(columns, column.Name)
		if at < 0 && f.format == "orc" && isPositional(f.columns) && i < len(columns) {
			at = i
		}
		switch {
		case catalog.ColumnIndex(l.table.PartitionKeys, column.Name) >= 0:
		case at < 0 && l.source.Hive != nil:
			l.note("Some files have the column %q, which neither the manifest nor the table has. It is not read.", column.Name)
		case at < 0:
			l.fail("%s has the column %q, and %s has only (%s): correct the manifest, or add the column", f.Location, column.Name, l.table.Name, spell(columns))
		case !fits(f, column, columns[at], written):
			l.fail("%s holds column %q as %s, which cannot be read as %s without loss: correct the manifest, or widen the column", f.Location, column.Name, column.Type, columns[at].Type)
			fallthrough
		default:
			shared++
		}
	}
	if f.format == "orc" {
		l.checkORC(l.table, columns, f.Location, f.columns)
	}
	if shared == 0 && !l.failed() {
		l.fail("%s has the columns (%s), and none is among those of %s, (%s): correct the manifest", f.Location, spell(f.columns), l.table.Name, spell(columns))
	}
}

func fits(f *listedFile, column, read catalog.Column, written *catalog.Table) bool {
	if f.isHAWQ {
		kind, err := hawq.HiveKind(column)
		to, _ := catalog.ParseType(read.Type)
		return err == nil && (kind == catalog.Decimal && to.Kind == kind || kind != catalog.Decimal && plan.Readable(written, string(kind), read.Type))
	}
	if plan.Readable(written, column.Type, read.Type) {
		return true
	}
	// Writers leave out what the manifest knows: that an int is a smallint, or bytes are text.
	at := catalog.ColumnIndex(written.Columns(), read.Name)
	return at >= 0 && plan.Readable(written, stored(f.format, column.Type), stored(f.format, written.Columns()[at].Type))
}

// plainKinds are what Parquet and Avro make of a kind.
var plainKinds = map[catalog.TypeKind]catalog.TypeKind{
	catalog.TinyInt: catalog.Int, catalog.SmallInt: catalog.Int, catalog.String: catalog.Binary, catalog.TimestampLocalTZ: catalog.Timestamp,
}

// stored returns a type as the files of a format may keep it, without its annotations.
func stored(format, text string) string {
	var strip func(t catalog.Type) catalog.Type
	strip = func(t catalog.Type) catalog.Type {
		if t.Kind == catalog.Varchar || t.Kind == catalog.Char {
			t = catalog.Type{Kind: catalog.String}
		}
		if format != "orc" {
			t.Kind = cmp.Or(plainKinds[t.Kind], t.Kind)
		}
		for i := range t.Fields {
			t.Fields[i].Type = strip(t.Fields[i].Type)
		}
		return t
	}
	t, _ := catalog.ParseType(text)
	return strip(t).String()
}

// widensKey reports whether every value of one type of partition key is one of the other.
func widensKey(written, read string) bool {
	text, _ := catalog.NamedFormat("text")
	return plan.Readable(&catalog.Table{Storage: catalog.Storage{Format: text}}, written, read)
}

func spell(columns []catalog.Column) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = column.Name + " " + column.Type
	}
	return strings.Join(parts, ", ")
}

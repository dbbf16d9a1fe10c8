package register

import (
	"context"
	"io"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/format/hawq"
	"skep/internal/rows"
	"skep/providers"
)

// surveyHAWQ checks that every value in HAWQ's own files can be converted.
func (l *load) surveyHAWQ(ctx context.Context) error {
	files := slices.DeleteFunc(l.allFiles(), func(f *listedFile) bool { return !f.isHAWQ })
	if slices.ContainsFunc(files, func(f *listedFile) bool { return hawq.HasTimestamps(f.columns) }) {
		name, err := l.TimeZone(ctx)
		if err != nil {
			return err
		}
		var known bool
		if l.zone, known = clock.FindZone(name); name == "" || !known {
			l.fail(`the files have timestamps, which Hive and Spark show in their servers' zone, and that is not known: give cluster %q a time_zone, such as "UTC" or "Europe/Paris"`, l.Cluster.Name)
			return nil
		}
		l.note("Timestamps are written for servers in the time zone %s.", l.zone)
	}
	return l.checkEach(ctx, files, func(ctx context.Context, f *listedFile) error {
		return providers.WithFile(ctx, l.Cluster.Storage, f.Location, func(r io.ReaderAt) (err error) {
			f.digits, err = hawq.Survey(r, f.Size, l.zone)
			return err
		})
	})
}

// hawqColumns returns the manifest's columns in Hive's types, without one that becomes a partition key.
func (l *load) hawqColumns() (columns []catalog.Column) {
	declared, files := l.source.Columns, l.allFiles()
	if at := slices.IndexFunc(files, func(f *listedFile) bool { return f.isHAWQ }); declared == nil && at >= 0 {
		declared = files[at].columns
	} else if declared == nil && l.defines {
		l.fail("%s names no columns and lists no file that does: declare the table with a table block", l.Block.Manifest.File)
	}
	for _, column := range declared {
		kind, err := hawq.HiveKind(column)
		t := string(kind)
		if err != nil {
			l.fail("%s: %v", l.Block.Manifest.File, err)
		} else if kind == catalog.Decimal {
			t = l.decimalFor(column.Name, files)
		}
		if catalog.ColumnIndex(l.table.PartitionKeys, column.Name) < 0 {
			columns = append(columns, catalog.Column{Name: column.Name, Type: t, Comment: column.Comment})
		}
	}
	return columns
}

// unknownScale is for a numeric column that has only NULLs so far.
const unknownScale = 10

// decimalFor chooses the type of a numeric, whose precision and scale no manifest gives.
func (l *load) decimalFor(name string, files []*listedFile) string {
	if at := catalog.ColumnIndex(l.table.Columns(), name); at >= 0 && strings.HasPrefix(catalog.CanonicalType(l.table.Columns()[at].Type), string(catalog.Decimal)) {
		return l.table.Columns()[at].Type
	}
	var need hawq.Digits
	hasValues := false
	for _, f := range files {
		if at := catalog.ColumnIndex(f.columns, name); at >= 0 && !f.isHAWQ {
			return f.columns[at].Type
		}
		digits, ok := f.digits[name]
		need, hasValues = need.Max(digits), hasValues || ok
	}
	if !hasValues {
		need.Shown = unknownScale
	}
	if need.Whole+need.Fraction > rows.MaxPrecision {
		l.fail("column %q needs %d digits before the point and %d after it, and Hive's decimals have %d in all: in HAWQ, round the column or cast it to text, and extract again", name, need.Whole, need.Fraction, rows.MaxPrecision)
	}
	return catalog.Type{Kind: catalog.Decimal, Precision: rows.MaxPrecision, Scale: min(need.Shown, rows.MaxPrecision-need.Whole)}.String()
}

// checkDigits makes sure that no numeric of a file that is rewritten gets rounded.
func (l *load) checkDigits(f *listedFile) {
	for _, column := range l.table.Columns() {
		need, isNumeric := f.digits[column.Name]
		if t, _ := catalog.ParseType(column.Type); isNumeric && (need.Whole > t.Precision-t.Scale || need.Fraction > t.Scale) {
			l.fail("%s: column %q needs %d digits before the point and %d after it, which %s lacks: register the files as another table", f.Location, column.Name, need.Whole, need.Fraction, column.Type)
		}
	}
}

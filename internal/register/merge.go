package register

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/rows"
	"skep/plan"
)

// variant is a schema that some files have, and the first of them.
type variant struct {
	place   string
	columns []catalog.Column
	avro    string
}

// schema merges the schemas of a table's files.
type schema struct {
	variants []variant
	seen     map[string]bool

	columns []catalog.Column
	// avro is the schema that an Avro table reads its files with.
	avro  string
	notes []string
}

func (s *schema) see(location string, d format.Description) {
	v := variant{location, d.Columns, d.Metadata["avro.schema"]}
	if id := fmt.Sprint(v.columns, v.avro); !s.seen[id] {
		if s.seen == nil {
			s.seen = map[string]bool{}
		}
		s.seen[id], s.variants = true, append(s.variants, v)
	}
}

// merge finds columns that read all variants and the table's own without loss.
// The table's keep their places; new ones follow.
func (s *schema) merge(table *catalog.Table) error {
	s.columns = slices.Clone(table.Columns())
	all := s.variants
	if len(s.columns) > 0 {
		all = append([]variant{{"the table", table.Columns(), table.Properties[catalog.AvroLiteralProperty]}}, all...)
	}
	var faults []error
	for _, v := range s.variants {
		if isPositional(v.columns) != isPositional(all[0].columns) {
			faults = append(faults, fmt.Errorf("of %s and %s, only one names its columns", all[0].place, v.place))
			continue
		}
		for i, column := range v.columns {
			if err := s.addColumn(table, column, v.columns[:i]); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", v.place, err))
			}
		}
	}
	for _, column := range s.columns {
		faults = append(faults, s.checkColumn(table, column, all))
	}
	if err := errors.Join(faults...); err != nil || len(s.variants) == 0 {
		s.avro = table.Properties[catalog.AvroLiteralProperty]
		return err
	}
	if len(s.columns) == 0 {
		return fmt.Errorf("%s has no columns beside the partition keys", s.variants[0].place)
	}
	if ownSchema(table) == "avro" {
		return s.mergeAvro(table, all)
	}
	return nil
}

// isPositional tells the ORC files of old Hives, which call their columns _col0, _col1 and so on.
func isPositional(columns []catalog.Column) bool {
	return len(columns) > 0 && !slices.ContainsFunc(columns, func(c catalog.Column) bool { return !strings.HasPrefix(c.Name, "_col") })
}

func (s *schema) addColumn(table *catalog.Table, column catalog.Column, earlier []catalog.Column) error {
	name := catalog.Fold(column.Name)
	t, err := catalog.ParseType(column.Type)
	switch at := catalog.ColumnIndex(s.columns, name); {
	case err != nil:
		return fmt.Errorf("Hive cannot spell the type of column %q: %w", column.Name, err)
	case name == "" || strings.Contains(name, ",") || len(name) != len(column.Name):
		return fmt.Errorf("Hive cannot have a column called %q", column.Name)
	case catalog.ColumnIndex(earlier, name) >= 0:
		return fmt.Errorf("two columns are called %q, as Hive ignores letter case", name)
	case catalog.ColumnIndex(table.PartitionKeys, name) >= 0:
		s.note("Column %q is also a partition key, and takes its values from the folders' names.", name)
	case at < 0:
		s.columns = append(s.columns, catalog.Column{Name: name, Type: t.String()})
	case !catalog.SameType(s.columns[at].Type, column.Type):
		if old, err := catalog.ParseType(s.columns[at].Type); err == nil {
			s.columns[at].Type = wider(table, old, t).String()
		}
	}
	return nil
}

func (s *schema) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

// wider returns a type for the values of both, or a if there is none.
func wider(table *catalog.Table, a, b catalog.Type) catalog.Type {
	switch {
	case a.Kind == catalog.Decimal && b.Kind == catalog.Decimal:
		scale := max(a.Scale, b.Scale)
		both := catalog.Type{Kind: catalog.Decimal, Precision: min(rows.MaxPrecision, max(a.Precision-a.Scale, b.Precision-b.Scale)+scale), Scale: scale}
		if plan.Readable(table, a.String(), both.String()) {
			return both
		}
	case a.IsNested() && a.Kind == b.Kind:
		a.Fields = slices.Clone(a.Fields)
		for at, field := range b.Fields {
			if a.Kind == catalog.Struct {
				at = slices.IndexFunc(a.Fields, func(f catalog.Field) bool { return strings.EqualFold(f.Name, field.Name) })
			}
			if at < 0 || at >= len(a.Fields) {
				a.Fields = append(a.Fields, field)
			} else {
				a.Fields[at].Type = wider(table, a.Fields[at].Type, field.Type)
			}
		}
	case plan.Readable(table, a.String(), b.String()):
		return b
	}
	return a
}

// checkColumn names the files whose values the merged column would lose.
func (s *schema) checkColumn(table *catalog.Table, column catalog.Column, all []variant) error {
	var holders []string
	types, lossless := map[string]bool{}, true
	for _, v := range all {
		at := catalog.ColumnIndex(v.columns, column.Name)
		if at < 0 || types[catalog.CanonicalType(v.columns[at].Type)] {
			continue
		}
		written := v.columns[at].Type
		types[catalog.CanonicalType(written)] = true
		holders = append(holders, written+" in "+v.place)
		lossless = lossless && (catalog.SameType(written, column.Type) || plan.Readable(table, written, column.Type))
	}
	if !lossless {
		return fmt.Errorf("column %q is %s, and no type reads these without loss", column.Name, strings.Join(holders, ", and "))
	}
	if len(holders) > 1 {
		s.note("Column %q is %s: merged as %s.", column.Name, strings.Join(holders, ", and "), column.Type)
		if t, _ := catalog.ParseType(column.Type); ownSchema(table) == "parquet" && !t.IsNested() {
			s.note("Spark before 4.0 reads Parquet files of a narrower type only with spark.sql.hive.convertMetastoreParquet=false.")
		}
	}
	return nil
}

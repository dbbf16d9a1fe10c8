package export

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/rows"
	"skep/providers"
)

// targetTable returns the table that the order makes of a source's columns.
func (o order) targetTable(s *source) (providers.TargetTable, error) {
	b, all := o.Block, catalog.ColumnNames(s.columns)
	t := providers.TargetTable{Name: b.Table, Comment: s.table.Properties[catalog.CommentProperty], Key: b.Key, Order: b.IncrementalColumn}
	exported := b.Columns
	if exported == nil {
		exported = all
	}
	for _, argument := range []struct {
		name    string
		columns []string
	}{
		{"columns", exported}, {"key", b.Key}, {"incremental_column", slices.DeleteFunc([]string{t.Order}, func(name string) bool { return name == "" })},
		{"rename", slices.Sorted(maps.Keys(b.Rename))}, {"types", slices.Sorted(maps.Keys(b.Types))},
	} {
		for _, name := range argument.columns {
			if !slices.Contains(all, name) {
				return t, fmt.Errorf("%s names %q, which is no column of %s (it has: %s)", argument.name, name, b.From, strings.Join(all, ", "))
			} else if !slices.Contains(exported, name) {
				return t, fmt.Errorf("%s names %q, which is not exported: add it to columns", argument.name, name)
			}
		}
	}
	for _, name := range exported {
		t.Columns = append(t.Columns, providers.TargetColumn{
			Source: s.column(name), RenamedFrom: o.ColumnRenames[name], Name: cmp.Or(b.Rename[name], name), Type: b.Types[name],
		})
	}
	if t.Order != "" {
		return t, checkOrder(s, t.Order)
	}
	return t, nil
}

// checkOrder refuses an incremental column whose order would lose rows.
func checkOrder(s *source, name string) error {
	t := s.typeOf(name)
	declared := s.table.Columns()
	switch layout := rows.LayoutOf(t.Kind); {
	case t.IsNested(), layout == rows.Floats, layout == rows.NoValues, t.Kind == catalog.Boolean, t.Kind == catalog.Binary:
		return fmt.Errorf("the incremental column %s is a %s: choose an integer, a decimal, a date, a timestamp or text", name, t)
	case layout == rows.Bytes && catalog.ColumnIndex(declared, name) >= 0:
		if stated, _ := catalog.ParseType(declared[catalog.ColumnIndex(declared, name)].Type); slices.Contains(
			[]rows.Layout{rows.Ints, rows.Decimals, rows.Floats}, rows.LayoutOf(stated.Kind)) && stated.Kind != catalog.Date {
			return fmt.Errorf("%s reads its column %s as text, in which 9 comes after 10: export a view that casts it", s.table.Name, name)
		}
	}
	return nil
}

// shapeOf changes whenever the rows of a table must be loaded again for their own sake.
func shapeOf(t providers.TargetTable) string {
	t.Columns = slices.Clone(t.Columns)
	for i := range t.Columns {
		t.Columns[i].RenamedFrom = ""
	}
	return digest(t)
}

func sourceNames(t providers.TargetTable) []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Source.Name
	}
	return names
}

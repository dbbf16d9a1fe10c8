package plan

import (
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// HintRenames notes a drop beside a create, of a table or a column, that looks like a rename.
func (p *Plan) HintRenames() {
	shape := func(key Key, t *catalog.Table) string {
		var text strings.Builder
		for _, column := range slices.Concat(t.Columns(), t.PartitionKeys) {
			text.WriteString(column.Name + " " + catalog.CanonicalType(column.Type) + ",")
		}
		return key.Cluster + " " + t.ViewText + " " + text.String()
	}
	dropped := map[string][]*Action{}
	for _, a := range p.Actions {
		if a.Op == Drop && a.Reason == "" && a.Before.Table != nil {
			dropped[shape(a.Key, a.Before.Table)] = append(dropped[shape(a.Key, a.Before.Table)], a)
		}
	}
	for _, a := range p.Actions {
		switch {
		case a.After.Table == nil || a.Object.Past != nil || a.Object.Origin != "":
		case a.Op == Create && a.Reason == "" && len(dropped) > 0:
			if alike := dropped[shape(a.Key, a.After.Table)]; len(alike) == 1 {
				a.Note(fmt.Sprintf("This looks like %s, which is dropped. To rename it instead, set renamed_from = %q.", alike[0].Address, alike[0].Key.String()))
			}
		case a.Op == Update && !a.After.Table.IsView():
			before, after := a.Before.Table.Columns(), a.After.Table.Columns()
			origins := columnOrigins(before, after, a.ColumnRenames)
			for i, origin := range origins {
				if origin < 0 && i < len(before) && !slices.Contains(origins, i) && catalog.SameType(before[i].Type, after[i].Type) {
					a.Note(fmt.Sprintf("Column %q is added where %q is dropped. To rename it instead, set renamed_from = %[2]q.", after[i].Name, before[i].Name))
				}
			}
		}
	}
}

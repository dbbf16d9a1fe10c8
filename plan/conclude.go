package plan

import (
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// MassDropLimit is how many tables with data, or partitions, an apply may drop unasked.
const MassDropLimit = 10

// Allow marks the hazards that these -allow flags accept: NAME or NAME:ADDRESS.
// It returns the flags that accepted nothing.
func (p *Plan) Allow(flags []string) (unused []string, err error) {
	for _, flag := range flags {
		name, address, _ := strings.Cut(flag, ":")
		if !slices.Contains(catalog.Hazards, name) {
			return nil, fmt.Errorf("-allow=%s names no hazard: use one of %s", flag, strings.Join(catalog.Hazards, ", "))
		}
		used := false
		for _, a := range p.Actions {
			if address == "" || a.Matches(address) {
				used = a.allow(name, "") || used
			}
		}
		if !used {
			unused = append(unused, flag)
		}
	}
	return unused, nil
}

// AllowDeclared marks the hazards that blocks accept, and warns of each allow
// that the plan does not need.
func (p *Plan) AllowDeclared(desired Layout) {
	type entry struct{ address, allow string }
	entryOf := func(o *Object, allow string) entry {
		if o.Origin != "" {
			return entry{o.Origin, allow}
		}
		return entry{o.Address, allow}
	}
	settled := map[entry]bool{}
	for _, a := range p.Actions {
		for _, allow := range a.Object.Allow {
			name, column, _ := strings.Cut(allow, ":")
			if a.allow(name, column) {
				settled[entryOf(a.Object, allow)] = true
			}
		}
	}
	for _, o := range desired.Objects {
		for _, allow := range o.Allow {
			if e := entryOf(o, allow); !settled[e] {
				settled[e] = true
				p.Warnings = append(p.Warnings, fmt.Sprintf("%s allows %q, which this plan does not need. Remove it, or it will wave a later change through.", e.address, allow))
			}
		}
	}
}

func (a *Action) allow(name, column string) (used bool) {
	for i, h := range a.Hazards {
		// A renamed column may be named by either of its names.
		if h.Name == name && (column == "" || strings.EqualFold(h.Column, column) || strings.EqualFold(a.ColumnRenames[h.Column], column)) {
			a.Hazards[i].Allowed, used = true, true
		}
	}
	return used
}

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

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
		name, address, narrowed := strings.Cut(flag, ":")
		if !slices.Contains(catalog.Hazards, name) {
			return nil, fmt.Errorf("-allow=%s names no hazard: use one of %s", flag, strings.Join(catalog.Hazards, ", "))
		}
		if narrowed && address == "" {
			return nil, fmt.Errorf("-allow=%s has no address after the colon: give one, or write -allow=%s to accept it everywhere", flag, name)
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

package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Covers reports whether pattern is the address, or names its block, module or
// database: table.sales covers table.sales.orders.
func Covers(pattern, address string) bool {
	if pattern == "" || len(address) < len(pattern) {
		return false
	}
	// Names ignore case; the keys of instances do not.
	head, rest := address[:len(pattern)], address[len(pattern):]
	same := head == pattern || !strings.Contains(pattern, "[") && strings.EqualFold(head, pattern)
	return same && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Matches reports whether pattern covers the record's address or origin, or is its table's name.
func (r *Record) Matches(pattern string) bool {
	return Covers(pattern, r.Address) || Covers(pattern, r.Origin) || r.Key.Kind == TableKind && strings.EqualFold(pattern, r.Key.String())
}

// Matches is Record.Matches, and also covers the registration that fills the object.
func (o *Object) Matches(pattern string) bool {
	return o.Record.Matches(pattern) || Covers(pattern, o.FilledBy)
}

// Matches is Record.Matches for an action.
func (a *Action) Matches(pattern string) bool {
	origin := orZero(a.Record).Origin
	take(origin == "", &origin, orZero(a.Applied).Origin)
	return (&Record{Key: a.Key, Address: a.Address, Origin: origin}).Matches(pattern)
}

// Select narrows the layout to targets, with what they need, and takes out
// excludes, with what needs them.
func (l Layout) Select(targets, excludes []string) (Layout, error) {
	if len(targets)+len(excludes) == 0 {
		return l, nil
	}
	needs, neededBy := l.edges()
	wanted, err := l.reach("-target", targets, needs)
	if err != nil {
		return l, err
	}
	unwanted, err := l.reach("-exclude", excludes, neededBy)
	l.Objects = slices.DeleteFunc(slices.Clone(l.Objects), func(o *Object) bool { return len(targets) > 0 && !wanted[o] || unwanted[o] })
	return l, err
}

func (l Layout) edges() (needs, neededBy map[*Object][]*Object) {
	needs, neededBy = map[*Object][]*Object{}, map[*Object][]*Object{}
	link := func(o, first *Object) {
		needs[o], neededBy[first] = append(needs[o], first), append(neededBy[first], o)
	}
	byKey := map[Key][]*Object{}
	for _, o := range l.Objects {
		for _, key := range slices.Compact([]Key{o.Key, o.RenamedFrom, orZero(o.Past).At}) {
			if key != (Key{}) {
				byKey[key] = append(byKey[key], o)
			}
		}
	}
	// Objects that hand a name to each other go together.
	for _, sharing := range byKey {
		for _, other := range sharing[1:] {
			link(sharing[0], other)
			link(other, sharing[0])
		}
	}
	for _, o := range l.Objects {
		keys := o.dependencies()
		if o.Key.Kind == TableKind {
			keys = append(keys, DatabaseKey(o.Key.Cluster, o.Key.Database))
		}
		for _, key := range keys {
			for _, other := range byKey[key] {
				if o.Want == Present && other.Want == Present {
					link(o, other)
				} else if o.Want == Absent && other.Want == Absent {
					link(other, o)
				}
			}
		}
	}
	return needs, neededBy
}

func (l Layout) reach(flag string, patterns []string, edges map[*Object][]*Object) (map[*Object]bool, error) {
	var pending []*Object
	for _, pattern := range patterns {
		count := len(pending)
		for _, o := range l.Objects {
			if o.Matches(pattern) {
				pending = append(pending, o)
			}
		}
		if len(pending) == count && !slices.ContainsFunc(l.Origins, func(origin string) bool { return Covers(pattern, origin) }) {
			return nil, fmt.Errorf("%s=%s matches nothing: write an address such as table.sales.orders (skep state list prints them)", flag, pattern)
		}
	}
	reached := map[*Object]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if o := pending[0]; !reached[o] {
			reached[o] = true
			pending = append(pending, edges[o]...)
		}
	}
	return reached, nil
}

// Replace marks the objects that these -replace flags name.
func (l Layout) Replace(patterns []string) error {
	for _, pattern := range patterns {
		found := slices.ContainsFunc(l.Origins, func(origin string) bool { return Covers(pattern, origin) })
		for _, o := range l.Objects {
			if o.Want == Present && o.Matches(pattern) && (o.Content != nil || o.Origin == "" && o.Key.Kind == TableKind && o.Record.Matches(pattern)) {
				o.Replace, found = true, true
			}
		}
		if !found {
			return fmt.Errorf("-replace=%s matches no table, view, registration, mirror or export of this plan", pattern)
		}
	}
	return nil
}

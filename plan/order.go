package plan

import (
	"slices"
	"strings"

	"skep/internal/catalog"
)

// Order sorts the actions so that each comes after those that it needs, and sets Needs.
func (p *Plan) Order(desired Layout) error {
	g := newGraph(p.Actions, desired)
	for _, a := range p.Actions {
		g.link(a)
	}
	slices.SortStableFunc(p.Actions, func(a, b *Action) int { return a.Key.Compare(b.Key) })
	position := make(map[*Action]int, len(p.Actions))
	ordered := make([]*Action, 0, len(p.Actions))
	cycle := walkGraph(p.Actions, func(a *Action) []*Action { return g.needs[a] }, func(a *Action) {
		position[a] = len(ordered)
		ordered = append(ordered, a)
	})
	if cycle != nil {
		return cycleProblem(cycle, func(a *Action) *Object { return a.Object })
	}
	for _, a := range ordered {
		for _, need := range g.needs[a] {
			a.Needs = append(a.Needs, position[need])
		}
		slices.Sort(a.Needs)
		a.Needs = slices.Compact(a.Needs)
	}
	p.Actions = ordered
	return nil
}

// CheckCycles reports objects that depend on each other.
func (l Layout) CheckCycles() error {
	objects := l.present()
	cycle := walkGraph(l.Objects, func(o *Object) (needs []*Object) {
		for _, key := range o.dependencies() {
			if need := objects[key]; need != nil && need != o && o.Want == Present {
				needs = append(needs, need)
			}
		}
		return needs
	}, func(*Object) {})
	if cycle != nil {
		return cycleProblem(cycle, func(o *Object) *Object { return o })
	}
	return nil
}

func (l Layout) present() map[Key]*Object {
	objects := make(map[Key]*Object, len(l.Objects))
	for _, o := range l.Objects {
		if o.Want == Present {
			objects[o.Key] = o
		}
	}
	return objects
}

func cycleProblem[T any](cycle []T, object func(T) *Object) error {
	var addresses []string
	for _, node := range cycle {
		addresses = append(addresses, object(node).Address)
	}
	var problems Problems
	problems.Add(object(cycle[0]), "these depend on each other in a cycle: %s; remove one of the references", strings.Join(addresses, " -> "))
	return problems
}

// walkGraph visits each node after those that it needs, or returns a cycle.
func walkGraph[T comparable](nodes []T, needs func(T) []T, visit func(T)) []T {
	done := map[T]bool{}
	var path []T
	var walk func(T) []T
	walk = func(node T) []T {
		if finished, seen := done[node]; finished {
			return nil
		} else if seen {
			return append(path[slices.Index(path, node):], node)
		}
		done[node], path = false, append(path, node)
		for _, need := range needs(node) {
			if cycle := walk(need); cycle != nil {
				return cycle
			}
		}
		done[node], path = true, path[:len(path)-1]
		visit(node)
		return nil
	}
	for _, node := range nodes {
		if cycle := walk(node); cycle != nil {
			return cycle
		}
	}
	return nil
}

type graph struct {
	objects map[Key]*Object
	// makes and frees find the action that leaves an object at a key, and the one that takes it away.
	makes, frees map[Key]*Action
	// vacates and directories find actions by canonical location.
	vacates, directories map[string]*Action
	needs                map[*Action][]*Action
}

func newGraph(actions []*Action, desired Layout) *graph {
	g := &graph{desired.present(), map[Key]*Action{}, map[Key]*Action{}, map[string]*Action{}, map[string]*Action{}, map[*Action][]*Action{}}
	for _, a := range actions {
		if a.Op == Drop || a.Op == Release || a.From != a.Key {
			g.frees[a.From] = a
		}
		if a.Op != Drop && a.Op != Release {
			g.makes[a.Key] = a
		}
		for _, folder := range a.Vacated() {
			g.vacates[catalog.CanonicalLocation(folder)] = a
		}
		if a.Key.Kind == DirectoryKind {
			g.directories[catalog.CanonicalLocation(a.Key.Name)] = a
		}
	}
	return g
}

// Vacated lists the folders that the action moves away.
func (a *Action) Vacated() []string {
	if a.FolderMove != nil && a.Remains == nil {
		return append(slices.Clone(a.Quarantine), a.FolderMove.From)
	}
	vacated := slices.Clone(a.Quarantine)
	if a.Op == Drop {
		for _, move := range a.Moves {
			vacated = append(vacated, move.From)
		}
	}
	return vacated
}

func (g *graph) need(a, first *Action) {
	if a != nil && first != nil && a != first {
		g.needs[a] = append(g.needs[a], first)
	}
}

func (g *graph) link(a *Action) {
	if a.From.Kind == TableKind && g.frees[a.From] == a {
		g.need(g.frees[DatabaseKey(a.From.Cluster, a.From.Database)], a)
	}
	if g.frees[a.From] == a && a.Op != Update && a.Applied != nil {
		// What an object depended on goes after it.
		for _, key := range a.Applied.DependsOn {
			if later := g.frees[key]; later != nil && later.Op == Drop {
				g.need(later, a)
			}
		}
	}
	g.linkLocation(a)
	g.linkForeignKeys(a)
	if g.makes[a.Key] != a {
		return
	}
	// A table that steps aside is freed by the action after it, not before.
	if first := g.frees[a.Key]; first != nil && first.Before.Table != a.After.Table || a.After.Table == nil {
		g.need(a, first)
	}
	if first := g.makes[a.From]; a.From != a.Key && first != nil && first.After.Table == a.Before.Table {
		g.need(a, first)
	}
	if a.Key.Kind == TableKind {
		g.need(a, g.makes[DatabaseKey(a.Key.Cluster, a.Key.Database)])
	}
	// Dependencies hold through objects that have no action.
	seen := map[Key]bool{a.Key: true}
	for pending := a.Object.dependencies(); len(pending) > 0; pending = pending[1:] {
		key := pending[0]
		if seen[key] {
			continue
		}
		seen[key] = true
		if first := g.makes[key]; first != nil {
			g.need(a, first)
		} else if o := g.objects[key]; o != nil {
			pending = append(pending, o.dependencies()...)
		}
	}
}

// linkForeignKeys has a foreign key go before the key that it references. The
// metastore would hide it from then on, and keep it.
func (g *graph) linkForeignKeys(a *Action) {
	for _, c := range MissingConstraints(a.Before.Constraints, a.After.Constraints) {
		key := TableKey(a.Key.Cluster, c.Parent)
		parent := g.makes[key]
		if c.Kind == catalog.ForeignKey && parent != nil && len(MissingConstraints(parent.Before.Constraints, parent.After.Constraints)) > 0 &&
			a.Op != Release && (a.Op == Drop || !slices.Contains(a.Object.dependencies(), key)) {
			g.need(parent, a)
		}
	}
}

// linkLocation puts an object after the directories above it and after whatever leaves its folder.
func (g *graph) linkLocation(a *Action) {
	location := orZero(a.After.Directory).Location + orZero(a.After.Database).Location + orZero(a.After.Table).Folder()
	if location == "" {
		if a.Before.Directory == nil {
			return
		}
		location = a.Before.Directory.Location
	}
	if !catalog.SameLocation(location, orZero(a.Before.Table).Folder()) {
		g.need(a, g.vacates[catalog.CanonicalLocation(location)])
	}
	if len(g.directories) == 0 {
		return
	}
	for _, folder := range catalog.Ancestry(location) {
		directory := g.directories[folder]
		if a.Op == Drop {
			g.need(directory, a)
		} else if directory != nil && directory.Op != Drop {
			g.need(a, directory)
		}
	}
}

package plan

import (
	"slices"

	"skep/internal/catalog"
)

// Needs is what rollbacks draw on: the IDs of remains, the canonical folders
// that files come back from, and receipts.
type Needs map[string]bool

// AddNeeds adds what a rollback to the history's checkpoint draws on, with or without its data.
func (h *History) AddNeeds(needs Needs, data bool) {
	for _, t := range h.tracks {
		// Files that were moved into a table must be found again even if it was dropped.
		if t.Remains != nil && (t.Image.Exists() || len(t.Moves) > 0) {
			needs[t.Remains.ID] = true
		}
		for _, p := range t.partitions {
			if p.remains != nil {
				needs[p.remains.ID] = true
			}
		}
		var sources []string
		if data {
			sources = slices.Concat(t.kept(), t.Dropped)
		}
		for _, move := range slices.Concat(NetMoves(ReverseMoves(t.standing)), ReverseMoves(t.Returns)) {
			sources = append(sources, move.From)
		}
		for _, source := range sources {
			needs.addLocation(source)
		}
		for _, s := range netSwitches(t.Switches) {
			needs[string(s.Receipt)] = true
		}
	}
}

// AddMoved adds the places to which the deeds have moved files, which undoing them draws on.
func (n Needs) AddMoved(deeds []*Deed) {
	for _, deed := range deeds {
		for _, move := range deed.Moves {
			n.addLocation(move.To)
		}
	}
}

func (n Needs) addLocation(location string) {
	for _, folder := range catalog.Ancestry(location) {
		n[folder] = true
	}
}

// Include reports whether anything that the deed put aside is needed.
func (n Needs) Include(deed *Deed) bool {
	return n[deed.ID] ||
		slices.ContainsFunc(deed.Quarantine, func(folder string) bool { return n[catalog.CanonicalLocation(folder)] }) ||
		slices.ContainsFunc(deed.Switches, func(s Switch) bool { return n[string(s.Receipt)] })
}

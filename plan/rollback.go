package plan

import (
	"cmp"
	"maps"
	"slices"

	"skep/internal/catalog"
)

// Layout returns the checkpoint as a desired layout. applied is today's state.
func (h *History) Layout(applied Applied) Layout {
	var layout Layout
	for _, t := range h.tracks {
		if t.letGo || t.owned && t.At != (Key{}) && applied[t.At] == nil {
			layout.Notices = append(layout.Notices, Notice{t.address, "has been let go since, so it is not touched"})
			continue
		}
		if o := h.object(t); o != nil {
			layout.Objects = append(layout.Objects, o)
		}
	}
	return layout
}

func (t *track) movesBack() bool {
	return t.Image.Table != nil && t.Remains == nil && !catalog.SameLocation(t.Folder, t.Image.Table.Folder())
}

func (h *History) object(t *track) *Object {
	past := t.Past
	past.Record, past.Since = t.Entry.Record, cmp.Or(t.Since, h.time)
	past.Fields = maps.Clone(t.Fields)
	past.Moves, past.Returns, past.Switches = NetMoves(ReverseMoves(t.standing)), nil, netSwitches(t.Switches)
	past.Kept = t.kept()
	o := &Object{Record: Record{Key: t.Key, Address: t.address, Spec: t.Image, DependsOn: t.dependsOn}, Past: &past}
	record := orZero(past.Record)
	o.Origin = record.Origin

	// A table that moves back out of a folder leaves it to the files that gave way.
	if at := slices.IndexFunc(t.Returns, func(m Move) bool { return catalog.SameLocation(m.From, t.Folder) }); at >= 0 && t.movesBack() {
		past.Returns = []Move{t.Returns[at].Reverse()}
	}
	if !t.Image.Exists() && (t.Key.Kind != ExportKind || past.Record == nil) {
		o.Want, o.KeepFiles = Absent, t.keepFiles
		if len(t.Returns) > 0 {
			past.Returns = []Move{t.Returns[0].Reverse()}
		}
		if remains := t.Remains; remains != nil {
			// The files to put back went into quarantine with their table.
			for _, move := range remains.Moves {
				past.Moves = RebaseMoves(past.Moves, &move)
			}
		}
		if !t.created && t.Key.Kind != ExportKind {
			if len(past.Moves) == 0 {
				return nil // whatever is there now is not skep's doing
			}
			past.At = Key{}
		}
		return o
	}

	// Another engine may rightly have changed what it keeps.
	if table := t.Image.Table; table == nil || table.SchemaKeeper() == "" {
		maps.Copy(past.Fields, Declared(record.Spec).Without(record.IgnoreChanges))
	}
	o.ColumnRenames = t.renames()
	o.Spec.Constraints = slices.DeleteFunc(slices.Clone(t.Image.Constraints), func(c catalog.Constraint) bool {
		return !hasConstraint(record.Spec.Constraints, c) || Ignores(record.IgnoreChanges, "constraints")
	})
	o.Spec.Constraints = append(o.Spec.Constraints, MissingConstraints(t.removed, o.Spec.Constraints)...)
	for _, p := range t.partitions {
		wanted := WantedPartition{Partition: p.image, Remains: p.remains, KeepFiles: p.keepFiles}
		if p.image == nil {
			wanted.Partition, wanted.Absent = &catalog.Partition{Values: p.values}, true
		}
		o.MorePartitions = append(o.MorePartitions, wanted)
	}
	return o
}

// kept returns the places where the track's moves have left files.
func (t *track) kept() (places []string) {
	for _, move := range NetMoves(ReverseMoves(t.Moves)) {
		places = append(places, move.From)
	}
	return places
}

// netSwitches returns the fewest switches that undo these. It follows the content
// that was in place at first: once a whole switch has put that aside, those after
// it do not touch it, and what they keep is not needed to bring it back.
func netSwitches(done []Switch) []Switch {
	var path []Switch
	for _, s := range done {
		switch last := len(path) - 1; {
		case last >= 0 && path[last].Revert != s.Revert && string(path[last].Receipt) == string(s.Receipt):
			path = path[:last]
		case last < 0 || !path[last].Whole:
			path = append(path, s)
		}
	}
	var undo []Switch
	for _, s := range slices.Backward(path) {
		undo = append(undo, s.Reverse())
	}
	return undo
}

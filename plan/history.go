package plan

import (
	"cmp"
	"slices"
	"time"

	"skep/internal/catalog"
)

// Entry is one object in a checkpoint, as it was found live.
type Entry struct {
	Key    Key     `json:"key"`
	Record *Record `json:"record,omitempty"`
	Image  Image   `json:"image,omitzero"`
}

// History follows objects from a checkpoint through the deeds since, across
// renames, drops and restores, to tell what a rollback has to do. It tells a
// table from a later namesake.
type History struct {
	number  int
	time    time.Time
	tracks  []*track
	at      map[Key]*track
	dropped map[string]*track // by the ID of its remains
}

// track is one object's life since the checkpoint.
type track struct {
	Entry
	Past
	address string
	// owned: the state should hold it now. letGo: the user has released it.
	touched, created, owned, letGo bool
	// keepFiles: its folder had files before skep created it.
	keepFiles bool
	// columns maps each column's name at the checkpoint to today's.
	columns    map[string]string
	removed    []catalog.Constraint
	partitions map[string]*partitionTrack
	dependsOn  []Key

	// standing are the Moves without those that a rollback of data has settled:
	// going further back must not bring back what that one threw out.
	standing []Move
	marks    []mark
	rewound  bool
}

// mark holds the moves that stood before a deed of that run.
type mark struct {
	run   int
	moves []Move
}

type partitionTrack struct {
	// image is the partition at the checkpoint, or nil.
	image  *catalog.Partition
	values []string
	// remains are set while that one is dropped.
	remains   *Remains
	keepFiles bool
}

// NewHistory starts at a checkpoint.
func NewHistory(number int, entries []Entry, taken time.Time) *History {
	h := &History{number: number, time: taken, at: map[Key]*track{}, dropped: map[string]*track{}}
	for _, entry := range entries {
		// What was only about to be touched is known from its deed, if it came to that.
		if entry.Record != nil {
			h.start(entry)
		}
	}
	return h
}

func (h *History) start(entry Entry) *track {
	t := &track{Entry: entry, owned: entry.Record != nil, columns: map[string]string{}, partitions: map[string]*partitionTrack{}}
	t.At, t.Fields = entry.Key, Fields{}
	if table := entry.Image.Table; table != nil {
		t.Folder = table.Folder()
		for _, column := range table.Columns() {
			t.columns[column.Name] = column.Name
		}
	}
	if record := entry.Record; record != nil {
		t.address, t.dependsOn = record.Address, record.DependsOn
	}
	h.tracks, h.at[entry.Key] = append(h.tracks, t), t
	return t
}

// Add follows one more deed, done by the run with that number and goal.
func (h *History) Add(deed *Deed, run int, goal Goal) {
	a := deed.Action
	t := h.find(a)
	t.touched, t.owned, t.letGo = true, a.Record != nil, a.Op == Release && goal.Command != Rollback
	t.address = cmp.Or(t.address, a.Address)
	if a.Op == Release {
		return
	}
	if t.Since.IsZero() && a.Op != Import {
		t.Since = deed.Time
	}
	if a.Record != nil && t.Entry.Record == nil {
		t.dependsOn = a.Record.DependsOn
	}
	if a.Record != nil {
		t.DroppedColumns = a.Record.Dropped
	}
	switch {
	case a.Op == Drop && deed.Remains != nil:
		t.At, t.Remains, h.dropped[deed.Remains.ID] = Key{}, deed.Remains, t
		delete(h.at, a.From)
	case a.Op == Create:
		t.At, t.Remains, h.at[a.Key] = a.Key, nil, t
		if !t.created {
			t.begin(a)
		}
	case a.Op != Drop:
		delete(h.at, a.From)
		t.At, h.at[a.Key] = a.Key, t
	}
	t.Bare = t.Bare && a.Content == nil && len(deed.Moves) == 0
	if move := a.FolderMove; move != nil {
		t.Made = convert(t.Made, func(folder string) string { return catalog.Rebase(folder, move.From, move.To) })
	}
	if len(a.Grants) > 0 {
		t.Grants = nil
	} else if t.Grants == nil {
		t.Grants = deed.Revoked // those of a later namesake do not count
	}
	t.rewound = t.rewound || a.Rewinds
	// Such a rollback brings the table to a state that this history has seen.
	returns := t.rewound && goal.To+goal.Run >= h.number
	if t.Image.Exists() && a.After.Exists() {
		t.followDefinition(a)
		t.followPartitions(deed, returns)
	}
	if len(deed.Moves) > 0 {
		t.Filled = deed.Time
	}
	t.Moves = append(RebaseMoves(t.Moves, a.FolderMove), deed.Moves...)
	if t.marks = append(t.marks, mark{run, t.standing}); returns {
		at := slices.IndexFunc(t.marks, func(m mark) bool { return m.run >= goal.To+goal.Run })
		t.standing = slices.Clip(t.marks[at].moves)
	} else {
		t.standing = append(RebaseMoves(t.standing, a.FolderMove), deed.Moves...)
	}
	t.Switches = append(t.Switches, deed.Switches...)
	t.Returns = slices.DeleteFunc(append(t.Returns, deed.Displaced...), func(move Move) bool {
		return slices.Contains(a.Returns, move.Reverse())
	})
}

// begin notes what the object's first creation found and made.
func (t *track) begin(a *Action) {
	t.created, t.keepFiles = true, a.OverFiles
	if a.Remains != nil {
		t.Made = convert(a.Remains.Moves, func(move Move) string { return move.From })
	} else if a.After.Table != nil && !a.OverFiles {
		t.Made, t.Bare = []string{a.After.Table.Folder()}, true
	}
}

func (h *History) find(a *Action) *track {
	if a.Remains != nil {
		if t := h.dropped[a.Remains.ID]; t != nil {
			return t
		}
	}
	if t := h.at[a.From]; t != nil && (a.Remains == nil || !t.Image.Exists()) {
		return t
	}
	return h.start(Entry{a.From, a.Applied, a.Before})
}

func (t *track) followDefinition(a *Action) {
	before := a.Before
	if a.Remains != nil {
		before = Image{Table: a.Remains.Table, Constraints: a.Remains.OwnConstraints()}
	} else if !before.Exists() {
		before = t.Image
	}
	t.Fields.Add(Compare(before, a.After, a.ColumnRenames))
	if before.Table == nil {
		return
	}
	followed := FollowConstraints(before.Constraints, before.Table, a.After.Table, a.ColumnRenames)
	for _, c := range before.Constraints {
		now := FollowConstraints([]catalog.Constraint{c}, before.Table, a.After.Table, a.ColumnRenames)
		if (len(now) == 0 || !hasConstraint(a.After.Constraints, now[0])) && !hasConstraint(t.Unwanted, c) {
			t.removed = append(t.removed, FollowConstraints([]catalog.Constraint{c}, before.Table, t.Image.Table, t.renames())...)
		}
	}
	t.Unwanted = append(FollowConstraints(t.Unwanted, before.Table, a.After.Table, a.ColumnRenames), MissingConstraints(a.After.Constraints, followed)...)

	stays := catalog.ColumnSet(a.After.Table.Columns())
	for then, now := range t.columns {
		renamed := catalog.Renamed(now, a.ColumnRenames)
		if !stays(renamed) || renamed == now && a.ColumnRenames[now] != "" {
			delete(t.columns, then)
		} else {
			t.columns[then] = renamed
		}
	}
	if move := a.FolderMove; move != nil {
		t.Folder = catalog.Rebase(t.Folder, move.From, move.To)
	}
}

// renames maps the columns of the checkpoint to other names that they have today.
func (t *track) renames() map[string]string {
	renames := map[string]string{}
	for then, now := range t.columns {
		if then != now {
			renames[then] = now
		}
	}
	return renames
}

// followPartitions, with onlyKnown, takes the others for the work of other jobs.
func (t *track) followPartitions(deed *Deed, onlyKnown bool) {
	a := deed.Action
	var remains map[string]*Remains
	if deed.Remains != nil {
		remains = deed.Remains.byPartition(a.After.Table.PartitionKeys)
		for _, move := range deed.Remains.Moves {
			t.Dropped = append(t.Dropped, move.To)
		}
	}
	for _, change := range a.Partitions {
		p := t.partitions[change.Name]
		first := p == nil
		if first && onlyKnown {
			continue
		} else if first {
			p = &partitionTrack{image: change.Before, values: catalog.PartitionValues(change.Name), keepFiles: change.Before == nil && change.KeepFiles}
			t.partitions[change.Name] = p
		}
		switch {
		case change.After == nil && p.image != nil && p.remains == nil && remains[change.Name] != nil:
			p.remains = remains[change.Name]
			if first {
				p.image = p.remains.Partitions[0]
			}
		case change.Remains != nil && p.remains != nil && change.Remains.ID == p.remains.ID:
			p.remains = nil
		}
	}
	if a.Base() == nil {
		return
	}
	// What is to come back rides along with the table, as its live partitions do.
	for _, p := range t.partitions {
		if p.image != nil {
			p.image = a.Follow(p.image)
		}
		if p.remains != nil {
			p.remains.Moves = RebaseMoves(p.remains.Moves, a.FolderMove)
		}
	}
}

// byPartition splits the remains of dropped partitions.
func (r *Remains) byPartition(keys []catalog.Column) map[string]*Remains {
	moves := map[string][]Move{}
	for _, move := range r.Moves {
		moves[catalog.CanonicalLocation(move.From)] = []Move{move}
	}
	split := map[string]*Remains{}
	for _, p := range r.Partitions {
		name := catalog.PartitionName(keys, p.Values)
		split[name] = &Remains{ID: r.ID, Partitions: []*catalog.Partition{p}, Moves: moves[catalog.CanonicalLocation(p.Storage.Location)]}
	}
	for _, statistics := range r.Statistics {
		if one := split[statistics.Partition]; one != nil {
			one.Statistics = append(one.Statistics, statistics)
		}
	}
	for _, grant := range r.Grants {
		if one := split[grant.Partition]; one != nil {
			one.Grants = append(one.Grants, grant)
		}
	}
	return split
}

// OwnConstraints leaves out other tables' foreign keys.
func (r *Remains) OwnConstraints() []catalog.Constraint {
	return slices.DeleteFunc(slices.Clone(r.Constraints), func(c catalog.Constraint) bool { return c.Table != r.Table.Name })
}

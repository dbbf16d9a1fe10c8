package plan

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"

	"skep/internal/catalog"
)

func (d *differ) create(a *Action, o *Object) {
	a.Op, a.Before, a.Adopts = Create, Image{}, false
	server := d.live.Servers[o.Key.Cluster]
	switch spec := o.Spec; {
	case o.Past != nil && o.Past.Remains != nil:
		a.Remains = o.Past.Remains
		d.patch(a, o, Image{Table: a.Remains.Table, Constraints: a.Remains.OwnConstraints()})
	case spec.Table != nil:
		a.After = Image{Table: d.newTable(o, server), Constraints: spec.Constraints}
		if a.DeriveView = o.DeriveView; o.Past != nil && !o.Past.Data && !spec.Table.IsView() {
			a.Note("It was dropped outside skep, so only its definition comes back: not the files that went with it, nor the partitions that jobs had added.")
		}
		d.partitions(a, o)
	case spec.Database != nil:
		a.After.Database = d.newDatabase(o.Key.Cluster, spec.Database)
	case spec.Directory != nil:
		directory := *spec.Directory
		directory.Mode = cmp.Or(directory.Mode, new(fs.FileMode(0o755)))
		a.After.Directory = &directory
	}
	d.checkDefinition(a, o)
	d.add(a, o)
}

func (d *differ) newDatabase(cluster string, spec *catalog.Database) *catalog.Database {
	database := spec.Clone()
	database.Location = cmp.Or(database.Location, d.live.Servers[cluster].DatabaseFolder(database.Name))
	database.Owner = cmp.Or(database.Owner, d.live.Users[cluster])
	return database
}

// database returns a table's database as it will be, or nil if there will be none.
func (d *differ) database(table Key) *catalog.Database {
	key := DatabaseKey(table.Cluster, table.Database)
	live, o := d.live.Images[key].Database, d.desired[key]
	switch {
	case o == nil:
		return live
	case live == nil:
		return d.newDatabase(key.Cluster, o.Spec.Database)
	}
	after, _ := patch{want: o.Spec, fields: Declared(o.Spec).Without(o.IgnoreChanges)}.apply(Image{Database: live}) // only tables fail
	return after.Database
}

// newTable fills in what Hive's CREATE TABLE would.
func (d *differ) newTable(o *Object, server catalog.Server) *catalog.Table {
	t := o.Spec.Table.Clone()
	t.Owner = cmp.Or(t.Owner, d.live.Users[o.Key.Cluster])
	if o.Past != nil {
		// Someone else dropped it, so its counts and pointers are of another time.
		if t.HasOwnMetadata() {
			d.problems.Add(o, "%s was dropped outside skep, and its old pointer to %s metadata may be out of date: register it with that engine, or leave it out with -exclude", o.Key, t.SchemaKeeper())
		}
		t.Properties = ForgetStatistics(t.Properties)
		return t
	}
	if err := t.CompleteSparkSchema(); err != nil {
		d.problems.Add(o, "%v", err)
	}
	if t.IsView() {
		return t
	}
	if t.Kind() == catalog.Managed {
		setKind(t, catalog.Managed, server)
	}
	var base catalog.Format
	if t.Properties[catalog.StorageHandlerProperty] == "" {
		base, _ = catalog.NamedFormat("text")
	}
	t.Storage.Format = overlayFormat(base, t.Storage.Format, server)
	t.Storage.SerdeProperties = withDefault(t.Storage.SerdeProperties, catalog.SerializationProperty, "1")
	if server.Generation >= 3 && o.Origin == "" {
		t.Properties = withDefault(t.Properties, catalog.BucketingVersionProperty, "2")
	}
	if database := d.database(o.Key); database != nil && t.Storage.Location == "" {
		t.Storage.Location = server.TableFolder(database, o.Key.Name, t.Kind())
	}
	if _, ok := t.Storage.SerdeProperties[catalog.PathProperty]; !ok && t.IsSparkSource() {
		t.Storage.SerdeProperties[catalog.PathProperty] = t.Storage.Location
	}
	return t
}

func withDefault(properties map[string]string, key, value string) map[string]string {
	out := map[string]string{key: value}
	maps.Copy(out, properties)
	return out
}

// replacementReason says why the live table cannot become the object in place.
func replacementReason(o *Object, live *catalog.Table) string {
	want := o.Spec.Table
	if live == nil {
		return ""
	}
	owns := func(field string) bool {
		if o.Past != nil {
			return o.Past.Fields[field]
		}
		return !Ignores(o.IgnoreChanges, field)
	}
	switch {
	case o.Replace && o.Content == nil:
		return "replacement was requested"
	case live.IsView() != want.IsView():
		return "a table and a view cannot become each other"
	case owns("kind") && live.Kind() != want.Kind() && (live.Kind().IsTransactional() || want.Kind().IsTransactional()):
		return "the kind cannot change from " + string(live.Kind()) + " to " + string(want.Kind())
	case owns("partition_key") && !SameColumns(live.PartitionKeys, want.PartitionKeys):
		return "partition keys cannot change"
	case o.Content != nil && o.Content.BeforeDrop:
		return "its rows come in a new transactional table"
	}
	return ""
}

func (d *differ) replace(a *Action, o *Object, reason string) {
	live := a.Before.Table
	drop := &Action{Op: Drop, From: a.From, Before: a.Before, Applied: a.Applied, Reason: reason}
	switch {
	case (a.Applied == nil || a.Applied.Guest) && o.Origin == "":
		d.problems.Add(o, "%s exists and would have to be replaced, because %s: declare it as it is first (skep dump %s prints that)", a.From, reason, a.From.Database)
	case live.HasOwnMetadata():
		d.problems.Add(o, "%s would have to be replaced, because %s, but %s keeps its definition: make the change with that engine", a.From, reason, live.SchemaKeeper())
	case a.Content != nil && a.Content.Replaces:
	case !o.Replace && !live.IsView():
		effect := "The table is dropped and created again, because " + reason + ". Its files stay, and the new table may miss or misread them."
		if live.OwnsFiles() {
			effect = "The table is dropped and created empty, because " + reason + ". Its files go to quarantine."
		}
		drop.Risks = []Risk{{Hazard: Hazard{Name: "format_change", Effect: effect, SafeWay: copyRows}}}
	case !live.IsView() && !live.OwnsFiles():
		// The new table reads the files that the old one leaves.
		probe := &Action{From: a.From, Before: a.Before, Applied: a.Applied}
		d.patch(probe, o, a.Before)
		drop.Risks = probe.Risks
	}
	if c := o.Content; c != nil && c.BeforeDrop {
		drop.Content, drop.Record = c, &o.Record
	}
	d.drop(drop, o)
	a.From, a.Applied, a.Reason, a.Content = o.Key, nil, reason, o.Content
	d.create(a, o)
}

// placeFolder decides whether the table's folder moves. A managed table in its
// usual place takes its folder along on a rename, as in Hive, so that a later
// namesake does not share it.
func (d *differ) placeFolder(a *Action, o *Object, before *catalog.Table) {
	after := a.After.Table
	var move Move
	switch {
	case o.Past != nil:
		move = Move{o.Past.Folder, o.Spec.Table.Folder()}
	case a.From != a.Key && o.Spec.Table.Folder() == "" && before.Kind() != catalog.External && !before.HasOwnMetadata() &&
		!o.KeepFiles && d.inUsualPlace(a.From, before) && d.database(a.Key) != nil:
		move = Move{before.Folder(), d.live.Servers[a.Key.Cluster].TableFolder(d.database(a.Key), a.Key.Name, after.Kind())}
	}
	switch {
	case move.From != "" && !catalog.SameLocation(move.From, move.To):
		a.FolderMove = &move
		after.Storage.Relocate(move.From, move.To)
	case a.Remains == nil && a.From != a.Key && before.Kind().IsTransactional() &&
		catalog.SameLocation(before.Folder(), after.Folder()) && d.inUsualPlace(a.From, before):
		d.problems.Add(o, "the metastore would move the folder of transactional table %s on a rename: remove location, so that the folder follows the name", a.From)
	}
	if !catalog.SameLocation(catalog.Rebase(before.Folder(), move.From, move.To), after.Folder()) && len(after.PartitionKeys) == 0 {
		after.Properties = ForgetStatistics(after.Properties)
	}
}

func (d *differ) inUsualPlace(key Key, t *catalog.Table) bool {
	database := d.live.Images[DatabaseKey(key.Cluster, key.Database)].Database
	return database != nil && catalog.SameLocation(t.Folder(), d.live.Servers[key.Cluster].TableFolder(database, key.Name, t.Kind()))
}

// KeepFolder calls off the move of a renamed table's folder.
func (a *Action) KeepFolder() {
	back := a.FolderMove.Reverse()
	a.FolderMove = nil
	a.After.Table.Storage.Relocate(back.From, back.To)
	for _, change := range a.Partitions {
		if change.After != nil {
			change.After.Storage.Relocate(back.From, back.To)
		}
	}
}

// breakRenameCycles sends one table of each ring of renames through a spare name.
// Only a rollback over several runs makes such rings.
func (d *differ) breakRenameCycles() {
	leaving := map[Key]*Action{}
	for _, a := range d.plan.Actions {
		if a.Op == Update && a.From != a.Key {
			leaving[a.From] = a
		}
	}
	for _, a := range slices.Clone(d.plan.Actions) {
		next := leaving[a.Key]
		for hops := 0; next != nil && next != a && hops < len(leaving); hops++ {
			next = leaving[next.Key]
		}
		if next != a {
			continue
		}
		delete(leaving, a.From)
		aside := &Action{Op: Update, From: a.From, Key: a.From, Before: a.Before, Applied: a.Applied}
		aside.Key.Name += "_skep_swap"
		t := a.Before.Table.Clone()
		t.Name = aside.Key.Table()
		if move := a.FolderMove; move != nil {
			aside.FolderMove = &Move{move.From, move.From + "_skep_swap"}
			t.Storage.Relocate(move.From, aside.FolderMove.To)
			for _, change := range a.Partitions {
				if change.Before != nil {
					change.Before.Storage.Relocate(move.From, aside.FolderMove.To)
				}
			}
			move.From = aside.FolderMove.To
		}
		aside.After = Image{Table: t, Constraints: FollowConstraints(a.Before.Constraints, a.Before.Table, t, nil)}
		if a.Applied != nil {
			record := *a.Applied
			record.Key = aside.Key
			aside.Record = &record
		}
		aside.Note("Steps aside, because these tables trade names.")
		d.add(aside, &Object{Record: Record{Key: aside.Key, Address: a.Address}, Past: &Past{}})
		a.From, a.Before, a.Applied = aside.Key, aside.After, aside.Record
	}
}

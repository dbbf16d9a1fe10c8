package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"

	"skep/internal/catalog"
)

// Diff returns the actions that turn live into desired. They still lack what
// only the files can tell, and their order.
func Diff(applied Applied, desired Layout, live Live) (*Plan, error) {
	d := differ{applied: applied, live: live, desired: map[Key]*Object{}, claimed: map[Key]*Object{}, leaving: map[Key]bool{}, plan: &Plan{Notices: desired.Notices, Servers: live.Servers}}
	for _, o := range desired.Objects {
		if o.Want != Present {
			continue
		}
		if other := d.desired[o.Key]; other != nil {
			d.problems.Add(o, "%s is also declared by %s: keep one of the two", o.Key, other.Address)
		}
		d.desired[o.Key] = o
	}
	origins := make([]Key, len(desired.Objects))
	for i, o := range desired.Objects {
		origins[i] = d.origin(o)
		if o.Want == Absent || o.Want == Present && origins[i] != o.Key {
			d.leaving[origins[i]] = true
		}
	}
	for i, o := range desired.Objects {
		from := origins[i]
		if renamer := d.claimed[from]; renamer != nil && renamer != o {
			from = Key{}
		}
		switch o.Want {
		case Present:
			d.present(o, from)
		case Absent:
			d.absent(o, from)
		case Released:
			if record := applied[from]; record != nil {
				d.add(&Action{Op: Release, From: from, Applied: record}, o)
			}
		}
	}
	d.breakRenameCycles()
	return d.plan, d.problems.Err()
}

type differ struct {
	applied Applied
	live    Live
	desired map[Key]*Object
	// claimed are the keys that some object is renamed from.
	claimed map[Key]*Object
	// leaving are the keys whose objects are dropped or renamed.
	leaving  map[Key]bool
	plan     *Plan
	problems Problems
}

// origin returns the key under which the object is found today.
func (d *differ) origin(o *Object) Key {
	if o.Past != nil {
		return o.Past.At
	}
	// Once skep owns the new name the rename is history, whoever has the old name now.
	if o.RenamedFrom == (Key{}) || o.RenamedFrom == o.Key || d.applied[o.Key] != nil || !d.live.Images[o.RenamedFrom].Exists() {
		return o.Key
	}
	if d.live.Images[o.Key].Exists() {
		d.problems.Add(o, "cannot rename %s to %s, which exists too: drop one of them, or remove renamed_from to adopt it", o.RenamedFrom, o.Key)
	}
	if other := d.claimed[o.RenamedFrom]; other != nil {
		d.problems.Add(o, "%s is also renamed from %s: keep one renamed_from", other.Address, o.RenamedFrom)
	}
	d.claimed[o.RenamedFrom] = o
	return o.RenamedFrom
}

func (d *differ) add(a *Action, o *Object) {
	a.Object, a.Address = o, o.Address
	a.Key = cmp.Or(a.Key, a.From)
	a.Notes = append(a.Notes, o.Notes...)
	a.Risks = slices.DeleteFunc(a.Risks, func(r Risk) bool { return slices.Contains(o.Waives, r.Name) })
	if a.Op != Release && a.Op != Import && !(a.Op == Drop && a.Reason != "") {
		a.Hazards = append(a.Hazards, o.Hazards...)
	}
	d.plan.Actions = append(d.plan.Actions, a)
}

// record returns what the state is to keep of the object.
func (d *differ) record(o *Object, applied *Record) *Record {
	if o.Past != nil {
		return o.pastRecord()
	}
	record := o.Record
	if o.Content != nil {
		record.Version = o.Content.Version
	} else if applied != nil {
		record.Version = applied.Version
	}
	return &record
}

func (d *differ) present(o *Object, from Key) {
	applied, live := d.applied[from], d.live.Images[from]
	if o.Past != nil && from != o.Key && d.live.Images[o.Key].Exists() && !d.leaving[o.Key] {
		d.problems.Add(o, "cannot bring %s back, because another object has taken its name: rename or drop that one, or leave this out with -exclude", o.Key)
	}
	a := &Action{Key: o.Key, From: cmp.Or(from, o.Key), Before: live, Applied: applied, Record: d.record(o, applied)}
	if past := o.Past; past != nil {
		a.Moves, a.Switches, a.Rewinds = past.Moves, past.Switches, past.Data
		if a.Grants = past.Grants; len(a.Grants) > 0 {
			a.Note("It gets back the grants that it had when it was dropped.")
		}
	}
	exists := live.Exists() || o.Key.Kind == ExportKind && applied != nil
	if c := o.Content; c != nil && (!exists || applied == nil || c.Stale || o.Replace || c.Version != applied.Version) {
		a.Content = c
	}
	if !exists {
		if applied != nil && o.Past == nil {
			d.plan.Drift = append(d.plan.Drift, Drift{Address: o.Address, Key: from, Deleted: true})
		}
		a.From = o.Key
		if from != o.Key && applied != nil {
			d.plan.Records = append(d.plan.Records, RecordChange{Key: from, Before: applied})
			a.Applied = nil
		}
		d.create(a, o)
		return
	}
	a.Adopts = (applied == nil || applied.Guest) && a.Record != nil && !a.Record.Guest && o.Key.Kind != ExportKind
	if reason := replacementReason(o, live.Table); reason != "" {
		d.replace(a, o, reason)
		return
	}
	a.Op = Update
	if !d.patch(a, o, live) {
		return
	}
	if o.Past == nil && live.Table != nil {
		a.Record.Dropped = droppedAfter(a)
	}
	if o.Past != nil && a.FolderMove != nil && a.Remains == nil {
		a.Returns = o.Past.Returns
	}
	changes := a.Changes()
	changed := len(changes)+len(a.Partitions)+len(a.Moves)+len(a.Switches)+len(a.Grants) > 0 || a.Content != nil || a.FolderMove != nil
	sameRecord := SameRecord(applied, a.Record)
	if o.Past == nil && (changed || !sameRecord) {
		d.drift(o, applied, live)
	}
	switch {
	case changed:
		d.checkUpdate(a, o, changes)
		d.add(a, o)
	case a.Adopts:
		a.Op = Import
		d.add(a, o)
	case a.Record == nil && applied != nil:
		d.add(&Action{Op: Release, From: from, Applied: applied}, o)
	case !sameRecord:
		d.plan.Records = append(d.plan.Records, RecordChange{from, applied, a.Record})
	}
}

// patch sets the action's After, and all that follows from it, by writing the object over base.
func (d *differ) patch(a *Action, o *Object, base Image) bool {
	p := patch{want: o.Spec, ignored: o.IgnoreChanges, server: d.live.Servers[o.Key.Cluster]}
	var unwanted []catalog.Constraint
	if o.Past != nil {
		p.fields, p.ignored, unwanted = o.Past.Fields, nil, o.Past.Unwanted
	} else {
		p.fields = owned(o.Spec, a.Applied).Without(o.IgnoreChanges)
		if a.Applied != nil {
			unwanted = a.Applied.Spec.Constraints
		}
	}
	if base.Table != nil && p.fields["column"] {
		a.ColumnRenames = pendingRenames(o, base.Table.Columns(), a.Applied)
		p.renames = a.ColumnRenames
	}
	var err error
	if a.After, err = p.apply(base); err != nil {
		d.problems.Add(o, "%v", err)
		return false
	}
	if base.Table == nil {
		return true
	}
	before, after := base.Table, a.After.Table
	a.After.Constraints = FollowConstraints(base.Constraints, before, after, a.ColumnRenames)
	if !Ignores(p.ignored, "constraints") {
		unwanted = slices.Concat(unwanted, FollowConstraints(unwanted, before, after, a.ColumnRenames))
		a.After.Constraints = patchConstraints(a.After.Constraints, o.Spec.Constraints, unwanted)
	}
	a.DeriveView = o.DeriveView && (before.ViewText != after.ViewText || !SameColumns(before.Columns(), after.Columns()))
	d.placeFolder(a, o, before)
	d.partitions(a, o)
	a.Risks = append(a.Risks, updateRisks(a, o)...)
	return true
}

// pendingRenames returns the declared renames that have not happened yet.
func pendingRenames(o *Object, live []catalog.Column, applied *Record) map[string]string {
	var pending map[string]string
	for now, former := range o.ColumnRenames {
		done := catalog.ColumnIndex(live, now) >= 0 ||
			applied != nil && applied.Spec.Table != nil && catalog.ColumnIndex(applied.Spec.Table.Columns(), now) >= 0
		if now != former && catalog.ColumnIndex(live, former) >= 0 && (o.Past != nil || !done) {
			if pending == nil {
				pending = map[string]string{}
			}
			pending[now] = former
		}
	}
	return pending
}

func (d *differ) drift(o *Object, applied *Record, live Image) {
	if changes := Drifted(applied, live, o.IgnoreChanges, d.live.Servers[o.Key.Cluster]); len(changes) > 0 {
		d.plan.Drift = append(d.plan.Drift, Drift{Address: o.Address, Key: applied.Key, Changes: changes})
	}
}

// Drifted lists how the live object differs from what was last applied.
func Drifted(applied *Record, live Image, ignored []string, server catalog.Server) []Change {
	if applied == nil || !applied.Spec.Exists() {
		return nil
	}
	p := patch{want: applied.Spec, fields: Declared(applied.Spec).Without(ignored), ignored: ignored, server: server}
	expected, err := p.apply(live)
	if err != nil {
		return nil
	}
	expected.Constraints = append(slices.Clone(live.Constraints), MissingConstraints(applied.Spec.Constraints, live.Constraints)...)
	return Compare(expected, live, nil)
}

func (d *differ) absent(o *Object, from Key) {
	applied, live := d.applied[from], d.live.Images[from]
	a := &Action{Op: Drop, From: from, Before: live, Applied: applied}
	if past := o.Past; past != nil {
		a.Record, a.Moves, a.Returns, a.Switches = past.Record, past.Moves, past.Returns, past.Switches
		a.From = cmp.Or(from, o.Key)
	}
	switch {
	case live.Exists() || len(a.Switches)+len(a.Moves)+len(a.Returns) > 0:
		d.drop(a, o)
	case applied != nil && o.Past == nil:
		d.plan.Drift = append(d.plan.Drift, Drift{Address: o.Address, Key: from, Deleted: true})
		fallthrough
	case !SameRecord(applied, a.Record):
		if a.Record != nil {
			from = a.Record.Key
		}
		d.plan.Records = append(d.plan.Records, RecordChange{from, applied, a.Record})
	}
}

func (d *differ) drop(a *Action, o *Object) {
	// A rollback undoes a create, protected or not; its hazards guard the data.
	if o.Past == nil && (o.PreventDestroy || o.Want != Present && a.Applied != nil && a.Applied.PreventDestroy) {
		d.problems.Add(o, "this would drop %s, which has prevent_destroy: apply prevent_destroy = false first, or let it go with a removed block", a.From)
	}
	if t := a.Before.Table; t != nil {
		if t.Type == catalog.MaterializedView {
			d.problems.Add(o, "%s is a materialized view, which skep could not bring back: let it go with a removed block", a.From)
		}
		if o.Past != nil && !t.IsView() && !o.Past.Since.IsZero() {
			hazard := Hazard{
				Name: "others_data", Effect: "The table has files that were written after skep created it; they would no longer be read.",
				SafeWay: "Leave the table out with -exclude, or copy the rows first.",
			}
			a.Risks = append(a.Risks, Risk{Hazard: hazard, Since: o.Past.Since})
			if o.Past.Bare && catalog.SameLocation(t.Folder(), o.Past.Made[0]) {
				a.Risks = append(a.Risks, Risk{Hazard: hazard, Folder: t.Folder()})
			}
		}
	}
	d.add(a, o)
}

// SameRecord reports whether the state would keep both, or nils, alike.
func SameRecord(a, b *Record) bool {
	if a == nil || b == nil || reflect.DeepEqual(a, b) {
		return (a == nil) == (b == nil)
	}
	// Nil and empty differ in memory and not in the file.
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

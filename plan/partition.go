package plan

import (
	"cmp"
	"maps"
	"slices"

	"skep/internal/catalog"
)

// WantedPartitions returns, by name, the partitions that the object mentions:
// those that it declares, no longer declares, or wants for another reason.
func (o *Object) WantedPartitions(applied *Record) map[string]WantedPartition {
	t := o.Spec.Table
	if t == nil || len(t.PartitionKeys) == 0 || o.Want != Present {
		return nil
	}
	wanted := make(map[string]WantedPartition, len(o.MorePartitions))
	declare := func(name, location string, absent bool) {
		p := &catalog.Partition{Values: catalog.PartitionValues(name), Storage: catalog.Storage{Location: location}}
		wanted[name] = WantedPartition{Partition: p, Absent: absent}
	}
	declares := o.Past == nil && !Ignores(o.IgnoreChanges, "partition")
	if declares && applied != nil {
		for name := range applied.Partitions {
			declare(name, "", true)
		}
	}
	for _, w := range o.MorePartitions {
		wanted[catalog.PartitionName(t.PartitionKeys, w.Partition.Values)] = w
	}
	if declares || o.Past == nil && applied == nil {
		for name, location := range o.Partitions {
			declare(name, location, false)
		}
	}
	return wanted
}

func (d *differ) partitions(a *Action, o *Object) {
	wanted := o.WantedPartitions(a.Applied)
	if len(wanted) == 0 {
		return
	}
	a.Object = o
	base := a.Base()
	var live map[string]*catalog.Partition
	if a.Remains != nil {
		live = catalog.PartitionsByName(base.PartitionKeys, a.Remains.Partitions)
	} else if base != nil {
		live = d.live.Partitions[a.From]
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		w := wanted[name]
		found, exists := live[name]
		if found != nil {
			found = found.Clone()
		}
		// A dropped partition's folder comes back only once its namesake has gone.
		if exists && (w.Absent || w.Remains != nil && len(w.Remains.Moves) > 0) {
			a.Partitions = append(a.Partitions, PartitionChange{Name: name, Before: found, KeepFiles: w.KeepFiles || o.KeepFiles})
			if o.Past != nil && !w.KeepFiles && !a.Rewinds {
				a.Risks = append(a.Risks, Risk{Folder: found.Storage.Location, Since: o.Past.Since, Hazard: Hazard{
					Name: "others_data", Effect: "Partition " + name + " has files that were written after skep added it; they would no longer be read.",
					SafeWay: "Leave the table out with -exclude, or copy the rows first.",
				}})
			}
			exists = false
		}
		switch {
		case w.Absent:
		case !exists:
			a.Partitions = append(a.Partitions, newPartition(a, name, w))
		case found != nil:
			alterPartition(a, name, found, w.Partition)
		}
	}
}

func newPartition(a *Action, name string, w WantedPartition) PartitionChange {
	table, p := a.After.Table, w.Partition.Clone()
	if p.Storage.Format == (catalog.Format{}) {
		p.Storage = table.Storage.At(p.Storage.Location)
		p.Storage.Skew.Folders = nil
		if _, ok := p.Storage.SerdeProperties[catalog.PathProperty]; ok {
			p.Storage = p.Storage.Clone()
			delete(p.Storage.SerdeProperties, catalog.PathProperty)
		}
	} else if a.Object.Past != nil && a.Base() != nil {
		p = a.Follow(p)
	}
	p.Storage.Location = cmp.Or(p.Storage.Location, catalog.Join(table.Folder(), name))
	return PartitionChange{Name: name, After: p, Remains: w.Remains, KeepFiles: w.KeepFiles}
}

func alterPartition(a *Action, name string, found, want *catalog.Partition) {
	followed := a.Follow(found)
	if a.Object.Past != nil {
		want = a.Follow(want)
	}
	p := followed.Clone()
	moved := want.Storage.Location != "" && !catalog.SameLocation(p.Storage.Location, want.Storage.Location)
	if moved {
		p.Storage.Location, p.Properties = want.Storage.Location, ForgetStatistics(p.Properties)
	}
	if want.Storage.Format != (catalog.Format{}) {
		p.Storage = want.Storage.At(p.Storage.Location)
		p.Storage.Extra = followed.Storage.Extra
		for key := range want.Properties {
			if isPlainProperty(key) {
				p.Properties = copyKey(p.Properties, want.Properties, key)
			}
		}
	}
	if SamePartition(followed, p) {
		return
	}
	a.Partitions = append(a.Partitions, PartitionChange{Name: name, Before: found, After: p})
	if moved && !a.Rewinds && (a.Content == nil || !a.Content.Replaces) {
		a.Risks = append(a.Risks, Risk{Folder: found.Storage.Location, Since: a.Object.since(), Hazard: Hazard{
			Name: "location_change", Effect: "The files of partition " + name + " stay in " + found.Storage.Location + " and would no longer be read.",
			SafeWay: "Copy the files to the new location first.",
		}})
	}
}

// SamePartition reports whether two partitions have one definition.
func SamePartition(a, b *catalog.Partition) bool {
	return SameTable(&catalog.Table{Storage: a.Storage, Properties: a.Properties}, &catalog.Table{Storage: b.Storage, Properties: b.Properties})
}

// Follow returns a partition as it stands after the action, unless the action
// changes it by name. It moves with the table's folder. It takes the table's new
// columns if it had the old ones; one with columns of its own keeps them.
func (a *Action) Follow(p *catalog.Partition) *catalog.Partition {
	p = p.Clone()
	if move := a.FolderMove; move != nil {
		p.Storage.Relocate(move.From, move.To)
	}
	before, after := a.Base().Storage, a.After.Table.Storage
	if !slices.Equal(before.Columns, after.Columns) && SameColumns(p.Storage.Columns, before.Columns) {
		p.Storage.Columns = slices.Clip(after.Columns)
		renameLayoutColumns(&p.Storage, a.ColumnRenames)
	}
	return p
}

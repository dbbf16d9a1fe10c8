package run

import (
	"cmp"
	"context"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// discover adds to the object the partitions that MSCK REPAIR would find.
func discover(ctx context.Context, c *providers.Cluster, f *findings, o *plan.Object, live *catalog.Table) error {
	spec := o.Spec.Table
	folder := spec.Folder()
	f.mutex.Lock()
	database := f.Images[plan.DatabaseKey(o.Key.Cluster, o.Key.Database)].Database
	f.mutex.Unlock()
	switch {
	case folder != "":
	case live != nil:
		folder = live.Folder()
	case database != nil:
		folder = c.Server.TableFolder(database, o.Key.Name, spec.Kind())
	default:
		folder = c.Server.TableFolder(&catalog.Database{Name: o.Key.Database, Location: c.Server.DatabaseFolder(o.Key.Database)}, o.Key.Name, spec.Kind())
	}
	found, err := providers.FindPartitions(ctx, c.Storage, folder, spec.PartitionKeys)
	for _, p := range found {
		// The table's folder may move with a rename; an unusual spelling needs its own location.
		if catalog.SameLocation(p.Storage.Location, catalog.Join(folder, catalog.PartitionName(spec.PartitionKeys, p.Values))) {
			p.Storage.Location = ""
		}
		o.MorePartitions = append(o.MorePartitions, plan.WantedPartition{Partition: p, AddOnly: true, KeepFiles: true})
	}
	return err
}

// forgetTaken takes back the discovered partitions whose folder one of another name has. known are the wanted ones that exist.
func forgetTaken(ctx context.Context, m providers.Metastore, o *plan.Object, live *catalog.Table, known map[string]*catalog.Partition) error {
	folder := cmp.Or(o.Spec.Table.Folder(), live.Folder())
	// newFolder is "" for a partition that exists.
	newFolder := func(w plan.WantedPartition) string {
		name := catalog.PartitionName(o.Spec.Table.PartitionKeys, w.Partition.Values)
		if _, exists := known[name]; exists || !w.AddOnly {
			return ""
		}
		return catalog.CanonicalLocation(cmp.Or(w.Partition.Storage.Location, catalog.Join(folder, name)))
	}
	if !slices.ContainsFunc(o.MorePartitions, func(w plan.WantedPartition) bool { return newFolder(w) != "" }) {
		return nil
	}
	names, err := m.PartitionNames(ctx, live.Name)
	if err != nil {
		return err
	}
	taken, err := providers.PartitionFolders(ctx, m, live.Name, slices.DeleteFunc(names, func(name string) bool {
		_, discovered := known[name]
		_, declared := o.Partitions[name]
		return discovered && !declared
	}))
	o.MorePartitions = slices.DeleteFunc(o.MorePartitions, func(w plan.WantedPartition) bool { return newFolder(w) != "" && taken[newFolder(w)] })
	return err
}

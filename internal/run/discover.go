package run

import (
	"context"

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

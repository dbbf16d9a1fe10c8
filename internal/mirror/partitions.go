package mirror

import (
	"context"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
)

// planPartitions wants those of the source, and decides about those that only the far side has.
func (p *planner) planPartitions(ctx context.Context, d *draft) error {
	keys := d.spec.PartitionKeys
	for _, partition := range d.wanted {
		d.MorePartitions = append(d.MorePartitions, plan.WantedPartition{Partition: partition, AddOnly: d.spec.Kind().IsTransactional()})
		d.next.Partitions = append(d.next.Partitions, catalog.PartitionName(keys, partition.Values))
	}
	defer func() { slices.Sort(d.next.Partitions) }()
	if d.live == nil || len(keys) == 0 || !plan.SameColumns(d.live.PartitionKeys, keys) || d.live.Kind().IsTransactional() {
		return nil
	}
	surplus, err := p.surplus(ctx, d)
	for _, partition := range surplus {
		name := catalog.PartitionName(keys, partition.Values)
		_, ours := slices.BinarySearch(d.memo.Partitions, name)
		// Hive rewrites a table whole, so its old partitions go with their files.
		if p.Block.Sync || d.method.usesHive() {
			if !ours {
				d.overwrites("Partition %s was added on the far side, and would be dropped.", name)
			}
			d.MorePartitions = append(d.MorePartitions, plan.WantedPartition{Partition: partition, Absent: true})
			d.dropped = append(d.dropped, partition.Storage.Location)
			continue
		}
		if ours {
			d.next.Partitions = append(d.next.Partitions, name)
		}
		// One that stays from a time when the table was linked may still point at the source.
		if !catalog.Within(partition.Storage.Location, d.spec.Folder()) {
			p.disown(d.table)
		}
	}
	return err
}

// surplus returns the far side's partitions of which the source confirms that it has none.
func (p *planner) surplus(ctx context.Context, d *draft) ([]*catalog.Partition, error) {
	names, err := p.to.Metastore.PartitionNames(ctx, d.live.Name)
	if err != nil {
		return nil, err
	}
	without := func(partitions []*catalog.Partition) {
		has := make(map[string]bool, len(partitions))
		for _, partition := range partitions {
			has[catalog.PartitionName(d.spec.PartitionKeys, partition.Values)] = true
		}
		names = slices.DeleteFunc(names, func(name string) bool { return has[name] })
	}
	if without(d.partitions); len(names) == 0 {
		return nil, nil
	}
	unlisted, err := p.from.Metastore.Partitions(ctx, d.source.Name, names)
	if err != nil {
		return nil, err
	}
	without(unlisted)
	return p.to.Metastore.Partitions(ctx, d.live.Name, names)
}

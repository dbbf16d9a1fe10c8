package mirror

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/plan"
)

// readPartitions reads those of both sides at once.
func (p *planner) readPartitions(ctx context.Context, t *table) error {
	keys := t.source.PartitionKeys
	if t.source.IsView() || len(keys) == 0 {
		return nil
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		t.partitions, err = p.from.Metastore.AllPartitions(ctx, t.source.Name)
		slices.SortFunc(t.partitions, catalog.ComparePartitions)
		return err
	})
	if t.live != nil && plan.SameColumns(t.live.PartitionKeys, keys) && !t.live.Kind().IsTransactional() {
		group.Go(func() error {
			found, err := p.to.Metastore.AllPartitions(ctx, t.live.Name)
			t.livePartitions = catalog.PartitionsByName(keys, found)
			return err
		})
	}
	return group.Wait()
}

// planPartitions wants those of the source, and decides about those that only the far side has.
func (p *planner) planPartitions(ctx context.Context, d *draft) error {
	keys := d.spec.PartitionKeys
	for _, partition := range d.wanted {
		d.MorePartitions = append(d.MorePartitions, plan.WantedPartition{Partition: partition, AddOnly: d.spec.Kind().IsTransactional()})
		name := catalog.PartitionName(keys, partition.Values)
		d.next.addPartition(name, placeMark(d.spec, name, partition))
		if live := d.livePartitions[name]; live != nil &&
			(live.Storage.Format != partition.Storage.Format || !catalog.SameLocation(live.Storage.Location, partition.Storage.Location)) &&
			!d.memo.made(d.live, live) {
			d.overwrites("Partition %s has been given its own location or format on the far side, and would get the source's.", name)
		}
	}
	defer func() { slices.Sort(d.next.Partitions) }()
	if d.livePartitions == nil {
		return nil
	}
	surplus, err := p.surplus(ctx, d)
	for _, partition := range surplus {
		name := catalog.PartitionName(keys, partition.Values)
		ours := d.memo.made(d.live, partition)
		// Hive rewrites a table whole, so its old partitions go with their files.
		if p.Block.Sync || d.method.usesHive() {
			if !ours {
				d.overwrites("Partition %s was added or changed on the far side, and would be dropped.", name)
			}
			d.MorePartitions = append(d.MorePartitions, plan.WantedPartition{Partition: partition, Absent: true})
			d.dropped = append(d.dropped, partition.Storage.Location)
			continue
		}
		if ours {
			d.next.addPartition(name, placeMark(d.spec, name, partition))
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
	surplus := maps.Clone(d.livePartitions)
	without := func(partitions []*catalog.Partition) {
		for _, partition := range partitions {
			delete(surplus, catalog.PartitionName(d.spec.PartitionKeys, partition.Values))
		}
	}
	without(d.partitions)
	unlisted, err := p.from.Metastore.Partitions(ctx, d.source.Name, slices.Collect(maps.Keys(surplus)))
	if err != nil {
		return nil, err
	}
	without(unlisted)
	return slices.SortedFunc(maps.Values(surplus), catalog.ComparePartitions), nil
}

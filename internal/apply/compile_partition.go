package apply

import (
	"context"
	"maps"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

func (b *builder) nameOf(p *catalog.Partition) string {
	return catalog.PartitionName(b.table.PartitionKeys, p.Values)
}

func (b *builder) partitionSteps(from, to []*catalog.Partition) []plan.Step {
	if len(from)+len(to) == 0 {
		return nil
	}
	return []plan.Step{{Of: b.table.Name, Keys: b.table.PartitionKeys, Partitions: &plan.Swap[plan.Partitions]{From: from, To: to}}}
}

// liveName is what the table is called until the steps are taken.
func (b *builder) liveName() catalog.Name {
	if remains := b.Action.Remains; remains != nil && remains.Parked != nil {
		return remains.Parked.Name
	}
	return b.Action.From.Table()
}

func (b *builder) loadPartitions(ctx context.Context) error {
	if b.loaded || len(b.table.PartitionKeys) == 0 {
		return nil
	}
	names, err := b.cluster.Metastore.PartitionNames(ctx, b.liveName())
	if err == nil {
		err = b.fetch(ctx, names)
	}
	b.loaded = true
	return err
}

// fetch reads those of the named partitions that the builder has not met yet.
func (b *builder) fetch(ctx context.Context, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return b.met[name] })
	if b.loaded || len(names) == 0 {
		return nil
	}
	found, err := b.cluster.Metastore.Partitions(ctx, b.liveName(), names)
	for _, name := range names {
		b.met[name] = true
	}
	for _, p := range found {
		b.partitions[b.nameOf(p)] = p
	}
	return err
}

// changes returns the action's changes that test picks, with their partitions read.
func (b *builder) changes(ctx context.Context, test func(*plan.PartitionChange) bool) ([]*plan.PartitionChange, error) {
	var picked []*plan.PartitionChange
	var names []string
	for i := range b.Action.Partitions {
		if change := &b.Action.Partitions[i]; test(change) {
			picked, names = append(picked, change), append(names, change.Name)
		}
	}
	return picked, b.fetch(ctx, names)
}

// checkPartition is the fingerprint of a partition that the plan drops or alters.
func (b *builder) checkPartition(change *plan.PartitionChange) error {
	live := b.partitions[change.Name]
	if live == nil || b.Action.Remains == nil && !plan.SamePartition(live, change.Before) {
		return staleError(b.Action.From, "partition "+change.Name+" has changed")
	}
	return nil
}

func (b *builder) dropPartitions(ctx context.Context) error {
	a := b.Action
	changes, err := b.changes(ctx, func(c *plan.PartitionChange) bool { return c.After == nil })
	if err != nil || len(changes) == 0 {
		return err
	}
	remains := &plan.Remains{ID: b.ID}
	var names []string
	var dropped []*catalog.Partition
	for _, change := range changes {
		if err := b.checkPartition(change); err != nil {
			return err
		}
		names, dropped = append(names, change.Name), append(dropped, b.partitions[change.Name])
		delete(b.partitions, change.Name)
	}
	remains.Partitions = dropped
	slices.Sort(names)
	if a.Remains == nil {
		err = b.fromLive(ctx, remains, names)
	} else {
		err = b.fromRestored(ctx, remains, changes)
	}
	if err != nil {
		return err
	}
	remains.Grants = slices.DeleteFunc(remains.Grants, func(g catalog.Grant) bool {
		_, goes := slices.BinarySearch(names, g.Partition)
		return !goes
	})
	b.Remains = remains
	steps := b.partitionSteps(dropped, nil)
	steps[0].Undo = slices.Concat(statisticsSteps(b.table.Name, remains.Statistics), grantSteps(b.table.Name, remains.Grants))
	b.add(steps...)
	if a.Remains == nil {
		return b.putAside(ctx, remains.Moves)
	}
	return b.putAside(ctx, plan.RebaseMoves(remains.Moves, a.FolderMove))
}

// fromLive fills the remains of partitions that are dropped from a table in the metastore.
func (b *builder) fromLive(ctx context.Context, remains *plan.Remains, names []string) (err error) {
	m, table := b.cluster.Metastore, b.Action.Before.Table
	if remains.Statistics, err = m.Statistics(ctx, table, names); err != nil {
		return err
	}
	if remains.Grants, err = unlessClosed(m.PartitionGrants(ctx, table)); err != nil {
		return err
	}
	remains.Moves, err = b.asideAll(ctx, b.Action.Quarantine)
	return err
}

// fromRestored fills the remains of partitions that are dropped from a table
// which is still in quarantine. Like all remains they speak of it as it was.
func (b *builder) fromRestored(ctx context.Context, remains *plan.Remains, changes []*plan.PartitionChange) error {
	restored := b.Action.Remains
	remains.Partitions, remains.Grants = nil, slices.Clone(restored.Grants)
	dropped := map[string]bool{}
	for _, change := range changes {
		remains.Partitions, dropped[change.Name] = append(remains.Partitions, change.Before), true
	}
	remains.Statistics = slices.DeleteFunc(slices.Clone(restored.Statistics), func(s catalog.Statistics) bool { return !dropped[s.Partition] })
	for _, folder := range b.Action.Quarantine {
		if exists, err := providers.Exists(ctx, b.cluster.Storage, b.Action.Today(folder)); err != nil {
			return err
		} else if !exists {
			continue
		}
		move, err := b.aside(ctx, folder)
		if err != nil {
			return err
		}
		remains.Moves = append(remains.Moves, move)
	}
	return nil
}

// alterPartitions adds a step for the partitions that change makes different.
func (b *builder) alterPartitions(change func(*catalog.Partition) *catalog.Partition) {
	var from, to []*catalog.Partition
	for _, name := range slices.Sorted(maps.Keys(b.partitions)) {
		p := b.partitions[name]
		if next := change(p); next != p && (!plan.SamePartition(p, next) || !maps.Equal(p.Properties, next.Properties)) {
			from, to, b.partitions[name] = append(from, p), append(to, next), next
		}
	}
	b.add(b.partitionSteps(from, to)...)
}

// followPartitions takes the partitions along with the table's change.
func (b *builder) followPartitions(ctx context.Context) error {
	return b.alterNamedPartitions(ctx, b.Action.Follow)
}

// alterNamedPartitions alters those that the plan names, and does others to the rest.
func (b *builder) alterNamedPartitions(ctx context.Context, others func(*catalog.Partition) *catalog.Partition) error {
	changes, err := b.changes(ctx, func(c *plan.PartitionChange) bool { return c.Before != nil && c.After != nil })
	if err != nil {
		return err
	}
	named := map[string]*plan.PartitionChange{}
	for _, change := range changes {
		if err := b.checkPartition(change); err != nil {
			return err
		}
		named[change.Name] = change
	}
	b.alterPartitions(func(p *catalog.Partition) *catalog.Partition {
		if change := named[b.nameOf(p)]; change != nil {
			return plan.OverlayPartition(p, change.Before, change.After)
		}
		return others(p)
	})
	return nil
}

func (b *builder) addPartitions(ctx context.Context) error {
	a := b.Action
	changes, err := b.changes(ctx, func(c *plan.PartitionChange) bool { return c.Before == nil })
	if err != nil {
		return err
	}
	var added []*catalog.Partition
	var back []plan.Move
	var statistics []catalog.Statistics
	var grants []catalog.Grant
	theirs := map[string]bool{}
	for _, change := range changes {
		if b.partitions[change.Name] != nil {
			theirs[change.Name] = true
			continue
		}
		if remains := change.Remains; remains != nil {
			back = append(back, plan.RebaseMoves(plan.ReverseMoves(remains.Moves), a.FolderMove)...)
			statistics, grants = append(statistics, remains.Statistics...), append(grants, remains.Grants...)
			change.KeepFiles = len(remains.Moves) == 0
		} else if !change.KeepFiles && a.Op == plan.Update {
			if change.KeepFiles, err = b.overFiles(ctx, change.After.Storage.Location); err != nil {
				return err
			}
		}
		added, b.partitions[change.Name] = append(added, change.After), change.After
	}
	// One that a job has added since the plan is that job's, and no rollback may drop it.
	a.Partitions = slices.DeleteFunc(a.Partitions, func(c plan.PartitionChange) bool { return c.Before == nil && theirs[c.Name] })
	b.move(back)
	b.add(b.partitionSteps(nil, added)...)
	b.add(statisticsSteps(b.table.Name, lastingStatistics(statistics, b.table, b.table))...)
	b.add(grantSteps(b.table.Name, grants)...)
	return nil
}

package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

func (b *builder) dropTable(ctx context.Context) error {
	table := b.table
	remains := &plan.Remains{ID: b.ID, Table: table}
	b.Remains = remains
	if !table.IsView() {
		own, referencing, err := b.constraints(ctx)
		if err != nil {
			return err
		}
		remains.Constraints = slices.Concat(referencing, own)
	}
	if err := b.loadPartitions(ctx); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(b.partitions))
	for _, name := range names {
		remains.Partitions = append(remains.Partitions, b.partitions[name])
	}
	var err error
	if remains.Moves, err = b.asideAll(ctx, b.Action.Quarantine); err != nil {
		return err
	}
	if table.Kind().IsTransactional() {
		return b.park(ctx)
	}
	if !table.IsView() && (len(table.PartitionKeys) == 0 || len(names) > 0) {
		if remains.Statistics, err = b.cluster.Metastore.Statistics(ctx, table, names); err != nil {
			return err
		}
	}
	if remains.Grants, err = b.tableGrants(ctx); err != nil {
		return err
	}
	step := tableStep(table, nil)
	step.Undo = slices.Concat(b.partitionSteps(nil, remains.Partitions), statisticsSteps(table.Name, remains.Statistics),
		grantSteps(table.Name, remains.Grants), constraintSteps(nil, remains.Constraints))
	b.add(step)
	b.table = nil
	return b.putAside(ctx, remains.Moves)
}

// putAside first takes out of the folders the files that a rollback puts back elsewhere.
func (b *builder) putAside(ctx context.Context, folders []plan.Move) error {
	leaving := map[string]bool{}
	for _, folder := range folders {
		leaving[catalog.CanonicalLocation(folder.From)] = true
	}
	inside := func(location string) bool {
		return slices.ContainsFunc(catalog.Ancestry(location), func(folder string) bool { return leaving[folder] })
	}
	err := b.moveFiles(ctx, slices.DeleteFunc(slices.Clone(b.Action.Moves), func(move plan.Move) bool { return !inside(move.From) && !inside(move.To) }))
	b.move(folders)
	return err
}

// park renames a transactional table into a quarantine database, because its
// write ids exist only in the metastore and would go with a drop.
func (b *builder) park(ctx context.Context) error {
	remains := b.Remains
	home, err := b.aside(ctx, b.table.Folder())
	if err != nil {
		return err
	}
	if len(remains.Moves) > 0 && catalog.SameLocation(remains.Moves[0].From, home.From) {
		home = remains.Moves[0]
	}
	parked := b.table.Clone()
	parked.Name.Table = fmt.Sprintf("%.60s_%s", parked.Name.Table, b.ID)
	if parked.Name.Database, err = b.parkingDatabase(ctx, catalog.Join(home.To, "..", "..")); err != nil {
		return err
	}
	parked.Storage.Relocate(home.From, home.To)
	remains.Parked = parked
	// Their names would stand in the way of a namesake's.
	b.add(constraintSteps(remains.Constraints, nil)...)
	b.alter(parked)
	if err := b.putAside(ctx, remains.Moves); err != nil {
		return err
	}
	b.alterPartitions(func(p *catalog.Partition) *catalog.Partition { return relocated(p, remains.Moves) })
	b.table = nil
	return nil
}

func relocated(p *catalog.Partition, moves []plan.Move) *catalog.Partition {
	p = p.Clone()
	for _, move := range moves {
		p.Storage.Relocate(move.From, move.To)
	}
	return p
}

// restoreTable brings a dropped table back, straight into its wanted definition and place.
func (b *builder) restoreTable(ctx context.Context) error {
	a := b.Action
	remains, after := a.Remains, a.After.Table
	back := plan.RebaseMoves(plan.ReverseMoves(remains.Moves), a.FolderMove)
	if move := a.FolderMove; move != nil && !slices.ContainsFunc(remains.Moves, func(m plan.Move) bool { return catalog.Within(move.From, m.From) }) {
		stayed, err := b.existing(ctx, *move)
		if err != nil {
			return err
		}
		back = append(back, stayed...)
	}
	a.OverFiles = len(remains.Moves) == 0
	if err := b.displace(ctx); err != nil {
		return err
	}
	if remains.Parked != nil {
		if err := b.unpark(ctx, back); err != nil {
			return err
		}
	} else {
		// The files come first: creating the table would make its folder.
		b.move(back)
		b.alter(after)
		b.loaded = true
		var partitions []*catalog.Partition
		for _, p := range remains.Partitions {
			partitions = append(partitions, a.Follow(p))
			b.partitions[b.nameOf(p)] = partitions[len(partitions)-1]
		}
		b.add(b.partitionSteps(nil, partitions)...)
		b.add(statisticsSteps(after.Name, lastingStatistics(remains.Statistics, remains.Table, after))...)
		b.add(grantSteps(after.Name, remains.Grants)...)
	}
	if err := b.dropPartitions(ctx); err != nil {
		return err
	}
	if err := b.alterNamedPartitions(ctx, func(p *catalog.Partition) *catalog.Partition { return p }); err != nil {
		return err
	}
	referencing := slices.DeleteFunc(slices.Clone(remains.Constraints), func(c catalog.Constraint) bool { return c.Table == remains.Table.Name })
	err := b.addPartitions(ctx)
	b.add(constraintSteps(nil, slices.Concat(a.After.Constraints, plan.FollowConstraints(referencing, remains.Table, after, a.ColumnRenames)))...)
	return err
}

func (b *builder) unpark(ctx context.Context, back []plan.Move) error {
	a := b.Action
	var err error
	if b.table, err = providers.Table(ctx, b.cluster.Metastore, a.Remains.Parked.Name); err != nil {
		return err
	} else if b.table == nil {
		return staleError(a.Remains.Parked.Name, "it has been dropped")
	}
	if err := b.loadPartitions(ctx); err != nil {
		return err
	}
	if err := b.become(ctx, plan.Overlay(b.table, a.Remains.Parked, a.After.Table), back); err != nil {
		return err
	}
	home := plan.ReverseMoves(a.Remains.Moves)
	b.alterPartitions(func(p *catalog.Partition) *catalog.Partition { return a.Follow(relocated(p, home)) })
	return nil
}

// displace puts aside the files that stand where folders are to come back.
func (b *builder) displace(ctx context.Context) error {
	moves, err := b.asideAll(ctx, b.Action.Displace)
	b.Displaced = moves
	b.move(moves)
	return err
}

// existing returns the move, unless its source is missing.
func (b *builder) existing(ctx context.Context, move plan.Move) ([]plan.Move, error) {
	if exists, err := providers.Exists(ctx, b.cluster.Storage, move.From); err != nil || !exists {
		return nil, err
	}
	return []plan.Move{move}, nil
}

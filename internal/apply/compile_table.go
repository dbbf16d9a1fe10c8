package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

func tableStep(from, to *catalog.Table) plan.Step {
	return plan.Step{Table: &plan.Swap[*catalog.Table]{From: from, To: to}}
}

func (b *builder) alter(next *catalog.Table) {
	b.add(tableStep(b.table, next))
	b.table = next
}

func constraintSteps(drop, add []catalog.Constraint) []plan.Step {
	if len(drop)+len(add) == 0 {
		return nil
	}
	return []plan.Step{{Constraints: &plan.Swap[[]catalog.Constraint]{From: drop, To: add}}}
}

func statisticsSteps(table catalog.Name, statistics []catalog.Statistics) []plan.Step {
	if len(statistics) == 0 {
		return nil
	}
	return []plan.Step{{Of: table, Statistics: &plan.Swap[[]catalog.Statistics]{To: statistics}}}
}

func (b *builder) createTable(ctx context.Context) error {
	a := b.Action
	if !a.After.Table.IsView() {
		var err error
		if a.OverFiles, err = b.overFiles(ctx, a.After.Table.Folder()); err != nil {
			return err
		}
	}
	b.alter(a.After.Table)
	b.loaded = true
	err := b.addPartitions(ctx)
	b.add(constraintSteps(nil, a.After.Constraints)...)
	return err
}

// promote makes the new table out of a helper. The name comes last, so that the table appears whole.
func (b *builder) promote(ctx context.Context, helper catalog.Name) error {
	var err error
	if b.table, err = providers.Table(ctx, b.cluster.Metastore, helper); err != nil {
		return err
	} else if b.table == nil {
		return staleError(helper, "it has been dropped")
	}
	partitions, err := providers.AllPartitions(ctx, b.cluster.Metastore, b.table)
	if err != nil {
		return err
	}
	for _, p := range partitions {
		b.partitions[b.nameOf(p)] = p
	}
	want, next := b.Action.After.Table, b.table.Clone()
	moves := []plan.Move{{From: next.Folder(), To: want.Folder()}}
	next.Name, next.Owner = want.Name, want.Owner
	next.Storage.Relocate(moves[0].From, moves[0].To)
	maps.Copy(next.Properties, want.Properties)
	b.move(moves)
	b.alterPartitions(func(p *catalog.Partition) *catalog.Partition { return relocated(p, moves) })
	b.alter(next)
	return nil
}

func (b *builder) updateTable(ctx context.Context) error {
	a := b.Action
	if err := b.dropPartitions(ctx); err != nil {
		return err
	}
	before, after := b.table, plan.Overlay(b.table, a.Before.Table, a.After.Table)
	followed := plan.FollowConstraints(a.Before.Constraints, before, after, a.ColumnRenames)
	stays := plan.ConstraintSet(a.After.Constraints)
	drop := slices.DeleteFunc(slices.Clone(a.Before.Constraints), func(c catalog.Constraint) bool {
		now := plan.FollowConstraints([]catalog.Constraint{c}, before, after, a.ColumnRenames)
		return len(now) == 1 && stays(now[0])
	})
	if err := b.checkUnreferenced(ctx, drop); err != nil {
		return err
	}
	add := plan.MissingConstraints(a.After.Constraints, followed)
	var statistics []catalog.Statistics
	newColumns := !slices.Equal(before.Storage.Columns, after.Storage.Columns)
	if newColumns && !before.IsView() {
		var err error
		if drop, add, err = b.constraintsAround(ctx, after); err != nil {
			return err
		}
		if statistics, err = b.statisticsAtRisk(ctx, after); err != nil {
			return err
		}
	}
	if newColumns || a.FolderMove != nil {
		if err := b.loadPartitions(ctx); err != nil {
			return err
		}
	}
	b.add(constraintSteps(drop, nil)...)
	var moves []plan.Move
	if a.FolderMove != nil {
		moves = []plan.Move{*a.FolderMove}
	}
	if err := b.displace(ctx); err != nil {
		return err
	}
	// A table may own its files only once no partition points at those of another.
	interim := after
	if after.OwnsFiles() && !before.OwnsFiles() && len(a.Partitions) > 0 {
		interim = after.Clone()
		interim.SetKind(catalog.External)
		delete(interim.Properties, catalog.PurgeProperty)
	}
	if err := b.become(ctx, interim, moves); err != nil {
		return err
	}
	b.add(statisticsSteps(after.Name, statistics)...)
	if err := b.followPartitions(ctx); err != nil {
		return err
	}
	if len(moves) > 0 {
		// Jobs have had the old location until now.
		b.add(plan.Step{Moves: moves, Merge: true, Of: after.Name, Keys: after.PartitionKeys})
	}
	if interim != after {
		b.alter(after)
	}
	err := b.addPartitions(ctx)
	b.add(constraintSteps(nil, add)...)
	return err
}

// become alters the table into after and moves its folders, without giving the
// metastore a reason to move anything itself.
func (b *builder) become(ctx context.Context, after *catalog.Table, moves []plan.Move) error {
	var merges []plan.Step
	for _, move := range moves {
		merges = []plan.Step{{Moves: moves, Merge: true}}
		if filled, err := HoldsFiles(ctx, b.cluster.Storage, move.To); err != nil {
			return err
		} else if filled && !slices.Contains(b.Action.Displace, move.To) {
			return staleError(b.Action.From, move.To+" has files now")
		}
	}
	before := b.table
	switch {
	case before.Kind().IsTransactional():
		// It cannot be made external; a new location is what keeps the metastore's hands off.
		if len(moves) > 0 || !plan.SameTable(before, after) {
			b.relocate(after, moves)
		}
		b.add(merges...)
		return nil
	case before.Name != after.Name && !before.IsView() && (!before.IsExternal() || before.Properties[catalog.TranslatedProperty] != ""):
		pinned := before.Clone()
		pinned.SetKind(catalog.External)
		b.alter(pinned)
		renamed := pinned.Clone()
		renamed.Name = after.Name
		b.alter(renamed)
	}
	b.add(merges...)
	if !plan.SameTable(b.table, after) || b.table.ExpandedText != after.ExpandedText {
		b.relocate(after, moves)
	}
	return nil
}

// relocate is alter for a table whose folders move. Until it is taken back, jobs write to the new ones.
func (b *builder) relocate(after *catalog.Table, moves []plan.Move) {
	step := tableStep(b.table, after)
	if len(moves) > 0 {
		step.Undo = []plan.Step{{Moves: plan.ReverseMoves(moves), Merge: true, Of: b.table.Name, Keys: b.table.PartitionKeys}}
	}
	b.add(step)
	b.table = after
}

// constraintsAround returns the constraints to take off for a change of columns,
// which the metastore ties them to, and those to put on afterwards.
func (b *builder) constraintsAround(ctx context.Context, after *catalog.Table) (drop, add []catalog.Constraint, err error) {
	a := b.Action
	own, referencing, err := b.constraints(ctx)
	if err != nil {
		return nil, nil, err
	}
	followed := plan.FollowConstraints(referencing, b.table, after, a.ColumnRenames)
	if len(followed) < len(referencing) {
		return nil, nil, fmt.Errorf("a foreign key of %s references a column that would be dropped: remove that key first", referencing[0].Table)
	}
	add = a.After.Constraints
	if !TouchesConstraints(a) {
		add = plan.FollowConstraints(own, b.table, after, a.ColumnRenames)
	}
	return slices.Concat(referencing, own), slices.Concat(add, followed), nil
}

// checkUnreferenced refuses to drop a key that a foreign key needs, which the metastore would allow.
func (b *builder) checkUnreferenced(ctx context.Context, drop []catalog.Constraint) error {
	for _, key := range drop {
		if key.Kind != catalog.PrimaryKey && key.Kind != catalog.Unique {
			continue
		}
		referencing, err := b.cluster.Metastore.ReferencingKeys(ctx, b.table.Name)
		if err != nil {
			return err
		}
		for _, foreign := range referencing {
			if slices.Equal(foreign.ParentColumns, key.Columns) {
				return fmt.Errorf("a foreign key of %s references its key (%s): remove that one first", foreign.Table, strings.Join(key.Columns, ", "))
			}
		}
	}
	return nil
}

func (b *builder) constraints(ctx context.Context) (own, referencing []catalog.Constraint, err error) {
	if own, err = b.cluster.Metastore.Constraints(ctx, b.table.Name); err != nil {
		return nil, nil, err
	}
	referencing, err = b.cluster.Metastore.ReferencingKeys(ctx, b.table.Name)
	return own, referencing, err
}

// statisticsAtRisk returns those of the unchanged columns that an alter in two halves would lose.
func (b *builder) statisticsAtRisk(ctx context.Context, after *catalog.Table) ([]catalog.Statistics, error) {
	before := b.table.Storage.Columns
	shared := len(sharedColumns(b.table, after))
	if b.cluster.Server.Generation > 2 || len(b.table.PartitionKeys) > 0 || shared == min(len(before), len(after.Storage.Columns)) {
		return nil, nil
	}
	statistics, err := b.cluster.Metastore.Statistics(ctx, b.table, nil)
	return lastingStatistics(statistics, b.table, after), err
}

// lastingStatistics leaves out those of columns that go or change their type.
func lastingStatistics(statistics []catalog.Statistics, before, after *catalog.Table) []catalog.Statistics {
	return slices.DeleteFunc(slices.Clone(statistics), func(s catalog.Statistics) bool {
		i, j := catalog.ColumnIndex(before.Storage.Columns, s.Column), catalog.ColumnIndex(after.Storage.Columns, s.Column)
		return i < 0 || j < 0 || !catalog.SameType(before.Storage.Columns[i].Type, after.Storage.Columns[j].Type)
	})
}

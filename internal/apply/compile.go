package apply

import (
	"context"
	"slices"
	"time"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// builder works out an action's steps, and tracks the table as they will leave it.
type builder struct {
	*task
	table *catalog.Table
	// partitions are by name. They are all there once loaded is set.
	partitions map[string]*catalog.Partition
	loaded     bool
	// met are the names that have been looked up.
	met map[string]bool

	quarantines map[string]string // by the folder that things are moved out of, and by its zone
	asides      int
}

// compile reads the object afresh, and fills the intent with the steps and with
// all that they will destroy.
func (t *task) compile(ctx context.Context, staged plan.Staged) error {
	a := t.Action
	var live plan.Image
	var err error
	// A create needs no look: the metastore refuses it if the name is taken.
	if a.Before.Exists() || a.Op == plan.Create && (a.Key.Kind == plan.DirectoryKind || a.Remains != nil || a.Content != nil) {
		if live, err = ReadImage(ctx, t.cluster, a.From, TouchesConstraints(a)); err != nil {
			return err
		}
	}
	if err := CheckFresh(ctx, t.cluster, a, live); err != nil {
		return err
	}
	b := &builder{task: t, table: live.Table, partitions: map[string]*catalog.Partition{}, met: map[string]bool{}, quarantines: map[string]string{}}
	a.Partitions, t.Summary = slices.Clone(a.Partitions), staged.Summary
	if err := b.forgetStatistics(ctx, staged.Refilled); err != nil {
		return err
	}
	if staged.Memo != nil {
		a.Record = new(*a.Record)
		a.Record.Memo = staged.Memo
	}
	if !a.Rewinds {
		if err := b.publishFiles(ctx, staged.Moves); err != nil {
			return err
		}
	}
	switch {
	case a.Key.Kind == plan.DatabaseKind && (live.Exists() || a.After.Exists()):
		err = b.changeDatabase(ctx, live.Database)
	case a.Key.Kind == plan.DirectoryKind && (live.Exists() || a.After.Exists()):
		b.add(plan.Step{Directory: &plan.Swap[*catalog.Directory]{From: live.Directory, To: a.After.Directory}})
	case a.Op == plan.Drop && live.Table != nil:
		err = b.dropTable(ctx)
	case a.Remains != nil:
		err = b.restoreTable(ctx)
	case staged.Table != catalog.Name{}:
		err = b.promote(ctx, staged.Table)
	case a.Op == plan.Create && a.After.Table != nil:
		err = b.createTable(ctx)
	case live.Table != nil:
		err = b.updateTable(ctx)
	}
	if err == nil {
		err = b.moveFiles(ctx, plan.RebaseMoves(slices.DeleteFunc(slices.Clone(a.Moves), b.isMade()), a.FolderMove))
	}
	if err == nil {
		err = b.noteLeft(ctx, live.Table)
	}
	if err == nil && a.Rewinds {
		if len(a.Partitions) > 0 {
			b.forgetTableStatistics()
		}
		err = b.publishFiles(ctx, staged.Moves)
	}
	b.move(a.Returns)
	t.Switches = a.Switches
	if staged.Switch != nil {
		t.Switches = append(slices.Clone(t.Switches), *staged.Switch)
	}
	for _, s := range t.Switches {
		b.add(plan.Step{Switch: &s})
	}
	if len(t.Moves) > 0 || a.Content != nil {
		t.Time = time.Now() // what was staged is not others' data
	}
	return err
}

func (b *builder) add(steps ...plan.Step) { b.Steps = append(b.Steps, steps...) }

func (b *builder) move(moves []plan.Move) {
	if len(moves) > 0 {
		b.add(plan.Step{Moves: moves})
	}
}

// isMade returns a test for the moves that already have their step.
func (b *builder) isMade() func(plan.Move) bool {
	made := map[plan.Move]bool{}
	for _, move := range b.Moves {
		made[move] = true
	}
	return func(move plan.Move) bool { return made[move] }
}

// publishFiles makes the staging folders this deed's own, so that a rollback can
// put the files back there, and adds the moves.
func (b *builder) publishFiles(ctx context.Context, staged []plan.Move) error {
	if len(staged) == 0 {
		return nil
	}
	moves := slices.Clone(staged)
	var claims []plan.Move
	for staging := range b.stagings {
		folder, err := claimFolder(ctx, b.cluster.Storage, staging, b.ID)
		if err != nil {
			return err
		}
		claim := plan.Move{From: staging, To: catalog.Join(folder, StagingName)}
		claims, moves = append(claims, claim), plan.RebaseMoves(moves, &claim)
		b.Quarantine = append(b.Quarantine, folder)
	}
	b.move(claims)
	for i, move := range moves {
		if move.To == "" {
			var err error
			if moves[i], err = b.aside(ctx, move.From); err != nil {
				return err
			}
		}
	}
	return b.moveFiles(ctx, moves)
}

// moveFiles adds moves that change what a table holds. Counts of rows go first,
// so that they never outlive the files that they counted.
func (b *builder) moveFiles(ctx context.Context, moves []plan.Move) error {
	if len(moves) == 0 {
		return nil
	}
	var locations []string
	for _, move := range moves {
		locations = append(locations, move.From, move.To)
	}
	if err := b.forgetStatistics(ctx, locations); err != nil {
		return err
	}
	b.Moves = append(b.Moves, moves...)
	b.move(moves)
	return nil
}

func (b *builder) forgetTableStatistics() {
	if properties := plan.ForgetStatistics(b.table.Properties); len(properties) < len(b.table.Properties) {
		next := b.table.Clone()
		next.Properties = properties
		b.alter(next)
	}
}

// forgetStatistics is for a table whose files change at or below the locations.
func (b *builder) forgetStatistics(ctx context.Context, locations []string) error {
	if len(locations) == 0 || b.table == nil || b.table.Kind().IsTransactional() {
		return nil
	}
	b.forgetTableStatistics()
	if err := b.loadPartitions(ctx); err != nil {
		return err
	}
	moved, above := map[string]bool{}, map[string]bool{}
	for _, location := range locations {
		ancestry := catalog.Ancestry(location)
		moved[ancestry[0]] = true
		for _, folder := range ancestry {
			above[folder] = true
		}
	}
	b.alterPartitions(func(p *catalog.Partition) *catalog.Partition {
		ancestry := catalog.Ancestry(p.Storage.Location)
		if above[ancestry[0]] || slices.ContainsFunc(ancestry, func(folder string) bool { return moved[folder] }) {
			p = p.Clone()
			p.Properties = plan.ForgetStatistics(p.Properties)
		}
		return p
	})
	return nil
}

// noteLeft records the table's folder if the action leaves it behind with files.
func (b *builder) noteLeft(ctx context.Context, before *catalog.Table) error {
	a := b.Action
	if before == nil || before.IsView() || len(b.Moves) > 0 || slices.Contains(a.Vacated(), before.Folder()) ||
		a.After.Table != nil && catalog.SameLocation(a.After.Table.Folder(), before.Folder()) {
		return nil
	}
	filled, err := providers.HasData(ctx, b.cluster.Storage, before.Folder())
	if filled {
		b.Left = []string{before.Folder()}
	}
	return err
}

// overFiles reports whether a folder has files by the time that a table or partition is put over it.
func (b *builder) overFiles(ctx context.Context, folder string) (bool, error) {
	if len(b.Moves) > 0 || len(b.Action.Moves) > 0 {
		return true, nil
	}
	return providers.HasData(ctx, b.cluster.Storage, folder)
}

// claimFolder makes a deed's folder in the quarantine that holds staging.
func claimFolder(ctx context.Context, s providers.Storage, staging, id string) (string, error) {
	folder := catalog.Join(staging, "..", "..", id)
	return folder, s.MkdirAll(ctx, folder, 0o700)
}

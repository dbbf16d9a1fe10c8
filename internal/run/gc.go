package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"skep/internal/register"
	"skep/plan"
	"skep/state"
)

// Garbage is what gc would delete.
type Garbage struct {
	Checkpoints []state.Run
	Items       []GarbageItem
	// Notes say what stays although the user may expect it to go.
	Notes []string
	// journals are the runs from before the oldest checkpoint that stays.
	journals []state.Run
}

// GarbageItem is something that only those checkpoints need.
type GarbageItem struct {
	Address, What, Location string
	Bytes                   int64
	remove                  func(context.Context) error
}

// Empty reports whether there is nothing to delete.
func (g *Garbage) Empty() bool { return len(g.Checkpoints)+len(g.Items) == 0 }

// PlanGC finds the checkpoints older than that, or else those named, and what
// only they need. With targets it finds all that is kept of those objects instead.
func (r *Run) PlanGC(ctx context.Context, olderThan time.Duration, names []string) (*Garbage, error) {
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	if r.view = r.state; len(r.state.Open) > 0 {
		return nil, fmt.Errorf("run %d was interrupted: finish it with skep apply, or undo it with skep rollback, before gc", r.state.Last().Number)
	}
	erasing := len(r.options.Targets) > 0
	if erasing && len(names) > 0 {
		return nil, errors.New("give -target or names of checkpoints, not both")
	}
	if slices.ContainsFunc(names, register.IsStoreSnapshot) {
		return r.storeSnapshots(ctx, names)
	}
	doomed, err := r.doomedCheckpoints(olderThan, names)
	if err != nil {
		return nil, err
	}
	runs, g := r.state.Runs, &Garbage{}
	stays := func(run state.Run) bool { return !run.Collected && (erasing || !doomed[run.Number]) }
	// From open on, every checkpoint stays, and so does all that the runs put aside.
	open := len(runs)
	for open > 0 && stays(runs[open-1]) && !erasing {
		open--
	}
	needs, deeds, err := r.stillNeeded(ctx, runs, open, stays, erasing)
	if err != nil {
		return nil, err
	}
	oldest, surveys := slices.IndexFunc(runs, stays), r.newInspection(&plan.Plan{})
	for i, run := range runs[:open] {
		if doomed[run.Number] && !erasing {
			g.Checkpoints = append(g.Checkpoints, run)
		}
		if err := r.addSnapshots(ctx, g, run, stays(run)); err != nil {
			return nil, err
		}
		// Only the journal tells a later gc of what this one leaves.
		spent := !erasing && (oldest < 0 || i < oldest)
		for _, deed := range deeds[i] {
			if len(deed.Quarantine) == 0 || erasing && !r.isTarget(deed) {
				continue
			}
			goes := erasing || !needs.Include(deed)
			if goes {
				if goes, err = surveys.addGarbage(ctx, g, deed); err != nil {
					return nil, err
				}
			}
			spent = spent && goes
		}
		if spent {
			g.journals = append(g.journals, run)
		}
	}
	return g, r.addGenerations(ctx, g, open, stays)
}

func (r *Run) doomedCheckpoints(olderThan time.Duration, names []string) (map[int]bool, error) {
	doomed := map[int]bool{}
	for _, name := range names {
		run, err := r.findRun(name)
		if err != nil {
			return nil, err
		}
		doomed[run.Number] = true
	}
	for _, run := range r.state.Runs {
		if len(names) == 0 && run.Name == "" && !run.Collected && run.Age() > olderThan {
			doomed[run.Number] = true
		}
	}
	return doomed, nil
}

// stillNeeded reads the deeds of the runs before open, and finds what rollbacks to the staying checkpoints draw on.
func (r *Run) stillNeeded(ctx context.Context, runs []state.Run, open int, stays func(state.Run) bool, erasing bool) (plan.Needs, [][]*plan.Deed, error) {
	needs, first := plan.Needs{}, slices.IndexFunc(runs[:open], stays)
	if erasing || first < 0 {
		first = open
	}
	deeds, err := r.deeds(ctx, runs[:first], state.Outline)
	if err != nil || erasing || open == 0 {
		return needs, deeds, err
	}
	if first == open {
		// A rollback puts files back where they came from, which may be the quarantine of any earlier run.
		rollbacks, err := r.deeds(ctx, slices.DeleteFunc(slices.Clone(runs[open:]), func(run state.Run) bool { return run.Goal.Command != plan.Rollback }), state.Outline)
		needs.AddMoved(slices.Concat(rollbacks...))
		return needs, deeds, err
	}
	later, err := r.deeds(ctx, runs[first:], state.Traceable)
	if err != nil {
		return nil, nil, err
	}
	deeds = append(deeds, later...)
	needs.AddMoved(slices.Concat(deeds[open:]...))
	for i, run := range runs[:open] {
		if !stays(run) {
			continue
		}
		checkpoint, err := r.store.Checkpoint(ctx, run)
		if err != nil {
			return nil, nil, err
		}
		// A staying run can also be reverted alone.
		trace(checkpoint.Entries, runs[i:], deeds[i:]).AddNeeds(needs, hasData(run))
		trace(nil, runs[i:i+1], deeds[i:]).AddNeeds(needs, false)
	}
	return needs, deeds, nil
}

func (r *Run) isTarget(deed *plan.Deed) bool {
	former := &plan.Record{Key: deed.Action.From}
	return slices.ContainsFunc(r.options.Targets, func(pattern string) bool { return deed.Action.Matches(pattern) || former.Matches(pattern) })
}

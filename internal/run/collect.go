package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skep/state"
)

// Collect deletes the garbage. The checkpoints stop being offered first, and
// the journals that list the rest go last, so that a gc that dies can be repeated.
func (r *Run) Collect(ctx context.Context, g *Garbage) error {
	numbers := func(runs []state.Run) map[int]bool {
		set := map[int]bool{}
		for _, run := range runs {
			set[run.Number] = true
		}
		return set
	}
	collected, pruned := numbers(g.Checkpoints), numbers(g.journals)
	if len(collected) > 0 {
		for i, run := range r.state.Runs {
			r.state.Runs[i].Collected = run.Collected || collected[run.Number]
		}
		if err := r.store.Save(ctx, r.state); err != nil {
			return err
		}
	}
	for _, item := range g.Items {
		if err := errors.Join(r.store.CheckLock(), ctx.Err()); err != nil {
			return err
		}
		if err := item.remove(ctx); err != nil {
			return fmt.Errorf("deleting %s: %w", cmp.Or(item.Location, item.What), err)
		}
	}
	for _, run := range r.state.Runs {
		if !run.Collected {
			continue
		}
		if err := r.store.RemoveCheckpoint(ctx, run); err != nil {
			return fmt.Errorf("deleting checkpoint %d: %w", run.Number, err)
		}
	}
	if len(pruned) == 0 {
		return nil
	}
	// The last run stays in the index, without entries, so that its number is not used again.
	last := *r.state.Last()
	r.state.Runs = slices.DeleteFunc(slices.Clone(r.state.Runs), func(run state.Run) bool { return pruned[run.Number] })
	if pruned[last.Number] {
		last.Attempts = []state.Attempt{{Number: last.Attempts[len(last.Attempts)-1].Number}}
		r.state.Runs = append(r.state.Runs, last)
	}
	if err := r.store.Save(ctx, r.state); err != nil {
		return err
	}
	for _, run := range g.journals {
		if err := r.store.RemoveJournals(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

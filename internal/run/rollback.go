package run

import (
	"context"
	"fmt"
	"slices"

	"skep/plan"
	"skep/providers"
	"skep/state"
)

// past returns a checkpoint, or the world without one run, as a desired layout.
func (r *Run) past(ctx context.Context, goal *plan.Goal) (plan.Layout, error) {
	var err error
	if goal.To, goal.Run, goal.Data, err = r.resolve(); err != nil {
		return plan.Layout{}, err
	}
	first := slices.IndexFunc(r.view.Runs, func(run state.Run) bool { return run.Number == goal.To+goal.Run })
	runs := r.view.Runs[first:]
	deeds, err := r.deeds(ctx, runs, state.Traceable)
	if err != nil {
		return plan.Layout{}, err
	}
	var entries []plan.Entry
	if goal.Run != 0 {
		if err := checkAlone(runs, deeds); err != nil {
			return plan.Layout{}, err
		}
		runs = runs[:1]
	} else {
		checkpoint, err := r.store.Checkpoint(ctx, runs[0])
		if err != nil {
			return plan.Layout{}, err
		}
		entries = checkpoint.Entries
	}
	return trace(entries, runs, deeds).Layout(r.view.Applied), nil
}

func trace(entries []plan.Entry, runs []state.Run, deeds [][]*plan.Deed) *plan.History {
	history := plan.NewHistory(runs[0].Number, entries, runs[0].Time)
	for i, run := range runs {
		for _, deed := range deeds[i] {
			history.Add(deed, run.Number, run.Goal)
		}
	}
	return history
}

// deeds returns what each run has done, or will have once it is settled.
func (r *Run) deeds(ctx context.Context, runs []state.Run, detail state.Detail) ([][]*plan.Deed, error) {
	deeds := make([][]*plan.Deed, len(runs))
	err := providers.EachAtMost(ctx, r.options.Parallelism, runs, func(ctx context.Context, i int, run state.Run) error {
		outcomes, err := r.store.Outcomes(ctx, run, detail)
		for _, outcome := range outcomes {
			if outcome.Err == nil {
				deeds[i] = append(deeds[i], outcome.Deed)
			}
		}
		if run.Number == r.view.Last().Number && r.view != r.state {
			for _, intent := range r.view.Open {
				deeds[i] = append(deeds[i], &intent.Deed)
			}
		}
		return err
	})
	return deeds, err
}

// checkAlone refuses to revert the first run where a later one has touched the same objects.
func checkAlone(runs []state.Run, deeds [][]*plan.Deed) error {
	touched := map[plan.Key]bool{}
	for _, deed := range deeds[0] {
		touched[deed.Action.Key], touched[deed.Action.From] = true, true
	}
	var problems plan.Problems
	for i, run := range runs[1:] {
		for _, deed := range deeds[i+1] {
			if a := deed.Action; touched[a.Key] || touched[a.From] {
				problems = append(problems, plan.Problem{Address: a.Address, Text: fmt.Sprintf(
					"run %d has changed it since run %d: use -to=%[2]d, with -target to keep other objects as they are", run.Number, runs[0].Number)})
				touched[a.Key], touched[a.From] = false, false // once is enough
			}
		}
	}
	return problems.Err()
}

package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"skep/plan"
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
	deeds, err := r.deeds(ctx, runs)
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
func (r *Run) deeds(ctx context.Context, runs []state.Run) ([][]*plan.Deed, error) {
	deeds := make([][]*plan.Deed, len(runs))
	err := each(ctx, r.options.Parallelism, positions(len(runs)), func(ctx context.Context, i int) error {
		outcomes, err := r.store.Outcomes(ctx, runs[i])
		for _, outcome := range outcomes {
			if outcome.Err == nil {
				deeds[i] = append(deeds[i], outcome.Deed)
			}
		}
		if runs[i].Number == r.view.Last().Number && r.view != r.state {
			for _, intent := range r.view.Open {
				deeds[i] = append(deeds[i], &intent.Deed)
			}
		}
		return err
	})
	return deeds, err
}

func positions(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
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
			}
		}
	}
	return problems.Err()
}

// resolve turns a rollback's request into a checkpoint to return to, or a run to revert.
func (r *Run) resolve() (to, run int, data bool, err error) {
	request := r.request
	switch {
	case request.To != "" && request.Run != 0:
		return 0, 0, false, errors.New("give -to or -run, not both")
	case request.Data:
		found, err := r.findDataCheckpoint()
		return found.Number, 0, true, err
	case request.Run != 0:
		found, err := r.findRun(strconv.Itoa(request.Run))
		return 0, found.Number, false, err
	case request.To != "":
		found, err := r.findRun(request.To)
		return found.Number, 0, false, err
	}
	goal, ok := nextUndo(r.view.Runs)
	if !ok {
		return 0, 0, false, errors.New("there is no apply left to undo: skep history lists the checkpoints, and -to=N returns to one")
	}
	_, err = r.findRun(strconv.Itoa(goal.To + goal.Run))
	return goal.To, goal.Run, goal.Data, err
}

// nextUndo finds the latest apply that is not undone, or the rollback to finish.
func nextUndo(runs []state.Run) (plan.Goal, bool) {
	reverted := map[int]bool{}
	undoneFrom, mixed := 0, false
	for i, run := range slices.Backward(runs) {
		switch goal := run.Goal; {
		case undoneFrom != 0 && run.Number >= undoneFrom, reverted[run.Number]:
		case goal.Command == plan.Rollback && !run.Complete && i == len(runs)-1 && !goal.Partial:
			return goal, true
		case goal.Command == plan.Rollback && (goal.Partial || !run.Complete):
		case goal.Command == plan.Rollback && goal.Run != 0:
			reverted[goal.Run] = true
		case goal.Command == plan.Rollback:
			undoneFrom = goal.To
		case run.Counts != plan.Counts{}:
			for number := range reverted {
				mixed = mixed || number < run.Number
			}
			// Returning to its checkpoint would bring back an earlier run that has been reverted since.
			if mixed {
				return plan.Goal{Run: run.Number}, true
			}
			return plan.Goal{To: run.Number}, true
		}
	}
	return plan.Goal{}, false
}

// findRun finds a checkpoint that gc has not taken, by number or name.
func (r *Run) findRun(text string) (state.Run, error) {
	for _, run := range slices.Backward(r.state.Runs) {
		if text == strconv.Itoa(run.Number) || text == run.Name {
			if run.Collected {
				return run, fmt.Errorf("gc has deleted checkpoint %s: skep history lists those that are left", text)
			}
			return run, nil
		}
	}
	return state.Run{}, fmt.Errorf("there is no checkpoint %q: skep history lists them", text)
}

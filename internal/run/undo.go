package run

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"skep/plan"
	"skep/state"
)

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

package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skep/plan"
	"skep/state"
)

// History lists the runs, oldest first.
func (r *Run) History(ctx context.Context) ([]state.Run, error) {
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	return r.state.Runs, nil
}

// Actions returns a run and how each of its actions ended.
func (r *Run) Actions(ctx context.Context, number int) (state.Run, []plan.Event, error) {
	if err := r.load(ctx); err != nil {
		return state.Run{}, nil, err
	}
	run, err := r.findRun(fmt.Sprint(number))
	if err != nil {
		return run, nil, err
	}
	outcomes, err := r.store.Outcomes(ctx, run, state.Whole)
	var events []plan.Event
	for _, outcome := range outcomes {
		event := plan.Event{Action: outcome.Deed.Action, Status: plan.Done, Err: outcome.Err, Summary: outcome.Deed.Summary}
		if outcome.Err != nil {
			event.Status = plan.Failed
		}
		events = append(events, event)
	}
	return run, events, err
}

// Applied returns all that skep owns.
func (r *Run) Applied(ctx context.Context) (plan.Applied, error) {
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	return r.state.Applied, nil
}

// Forget lets the matching objects go, and gives up what a dead run left half done of them.
func (r *Run) Forget(ctx context.Context, patterns []string) ([]string, error) {
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	var changes []plan.RecordChange
	var abandoned []*state.Intent
	var addresses []string
	for _, pattern := range patterns {
		count := len(addresses)
		for _, record := range r.state.Applied {
			if record.Matches(pattern) {
				changes, addresses = append(changes, plan.RecordChange{Key: record.Key}), append(addresses, record.Address)
			}
		}
		for _, intent := range r.state.Open {
			if intent.Action.Matches(pattern) {
				abandoned, addresses = append(abandoned, intent), append(addresses, intent.Action.Address)
			}
		}
		if len(addresses) == count {
			return nil, fmt.Errorf("the state has nothing that matches %s: skep state list prints what it has", pattern)
		}
	}
	slices.Sort(addresses)
	if len(abandoned) == 0 {
		r.state.Record(changes)
		return slices.Compact(addresses), r.store.Save(ctx, r.state)
	}
	journal, err := r.store.Begin(ctx, r.state, state.Start{Records: changes})
	if err != nil {
		return nil, err
	}
	for _, intent := range abandoned {
		err = errors.Join(err, journal.Conclude(intent, errors.New("given up with skep state rm")))
	}
	return slices.Compact(addresses), errors.Join(err, journal.End(ctx, false))
}

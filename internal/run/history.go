package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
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
	outcomes, err := r.store.Outcomes(ctx, run)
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

// Checkpoint records a named checkpoint of what skep owns, and returns its number.
func (r *Run) Checkpoint(ctx context.Context, name string) (int, error) {
	start, err := r.startCheckpoint(ctx, name)
	if err != nil {
		return 0, err
	}
	journal, err := r.store.Begin(ctx, r.state, *start)
	if err != nil {
		return 0, err
	}
	return r.state.Last().Number, journal.End(ctx, true)
}

// startCheckpoint reads what skep owns, and returns how a named checkpoint's journal begins.
func (r *Run) startCheckpoint(ctx context.Context, name string) (*state.Start, error) {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pN_.:-]{0,99}$`).MatchString(name) || regexp.MustCompile(`^\d+$`).MatchString(name) {
		return nil, fmt.Errorf("%q cannot name a checkpoint: use up to 100 letters, digits and _ . : -, and not digits alone", name)
	}
	if err := r.recover(ctx, r.executor(nil), &plan.Result{}); err != nil {
		return nil, err
	}
	if run, err := r.findRun(name); err == nil {
		return nil, fmt.Errorf("checkpoint %d has the name %q already: choose another, or delete it with skep gc %[2]s", run.Number, name)
	}
	r.view = r.state
	var layout plan.Layout
	for _, record := range r.state.Applied {
		layout.Objects = append(layout.Objects, &plan.Object{Record: *record})
	}
	layout, err := layout.Select(r.options.Targets, r.options.Excludes)
	if err != nil {
		return nil, err
	}
	if r.found, err = r.read(ctx, layout, nil); err != nil {
		return nil, err
	}
	start := &state.Start{Run: r.newRun(plan.Goal{Command: plan.Checkpoint, Partial: len(layout.Objects) < len(r.state.Applied)}), Checkpoint: r.checkpoint(nil)}
	start.Run.Name = name
	start.Clusters, err = r.identities(ctx, slices.Collect(maps.Keys(r.found.Servers)))
	return start, err
}

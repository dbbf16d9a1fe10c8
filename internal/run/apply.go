package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"skep/internal/apply"
	"skep/plan"
	"skep/state"
)

// ErrBlocked refuses a plan with hazards.
var ErrBlocked = errors.New("the plan has hazards that are not allowed; nothing was changed")

// Replanned is the error of an Apply that has settled an interrupted run, and
// then found other work than was approved. Plan is that work.
type Replanned struct{ Plan *plan.Plan }

func (*Replanned) Error() string {
	return "The interrupted actions are settled, and that changes the plan."
}

// recheckAfter is the age from which a plan's folders are checked again for other users.
const recheckAfter = time.Minute

// Apply carries out a plan, under the lock. Cancelling ctx lets the actions under way finish.
func (r *Run) Apply(ctx context.Context, p *plan.Plan, observe func(plan.Event)) (*plan.Result, error) {
	if p.Blocked() {
		return nil, ErrBlocked
	}
	result := &plan.Result{}
	executor := r.executor(observe)
	if err := r.recover(ctx, executor, result); err != nil {
		return nil, err
	}
	if len(p.Interrupted) > 0 {
		var err error
		if p, err = r.replan(ctx, p); err != nil {
			return nil, err
		}
	}
	if time.Since(p.Time) > recheckAfter {
		if err := r.recheckFolders(ctx, p); err != nil {
			return nil, err
		}
	}
	start, err := r.start(ctx, p)
	if err != nil {
		return nil, err
	}
	steady := context.WithoutCancel(ctx)
	if start == nil {
		if r.state.Record(p.Records); r.state.Unsaved {
			err = r.store.Save(steady, r.state)
		}
		return result, err
	}
	journal, err := r.store.Begin(ctx, r.state, *start)
	if err != nil {
		return nil, err
	}
	result.Checkpoint = r.state.Last().Number
	result.Outcomes = append(result.Outcomes, executor.Run(ctx, journal, p.Actions)...)
	result.Interrupted = ctx.Err() != nil && !result.Complete()
	if identities, err := r.identities(steady, slices.Collect(maps.Keys(start.Clusters))); err == nil {
		maps.Copy(r.state.Clusters, identities)
	}
	return result, journal.End(steady, result.Complete())
}

// recover gives each open action of the last run its outcome, in a journal of that run.
func (r *Run) recover(ctx context.Context, executor *apply.Executor, result *plan.Result) error {
	if err := r.load(ctx); err != nil || len(r.state.Open) == 0 {
		return err
	}
	journal, err := r.store.Begin(ctx, r.state, state.Start{})
	if err != nil {
		return err
	}
	result.Checkpoint = r.state.Last().Number
	var failures error
	for _, intent := range slices.Clone(r.state.Open) {
		event := executor.Recover(ctx, journal, intent)
		stuck := slices.ContainsFunc(r.state.Open, func(open *state.Intent) bool { return open.ID == intent.ID })
		if stuck {
			failures = errors.Join(failures, fmt.Errorf("%s is half done: %w", intent.Action.Address, event.Err))
		} else if event.Status == plan.Done {
			result.Outcomes = append(result.Outcomes, event)
		}
	}
	if failures != nil {
		failures = fmt.Errorf("%w\nMend the cause and run again, or give the object up with skep state rm", failures)
	}
	return errors.Join(failures, journal.End(context.WithoutCancel(ctx), false))
}

// replan plans again once half-done actions are finished, and accepts only what was approved.
func (r *Run) replan(ctx context.Context, approved *plan.Plan) (*plan.Plan, error) {
	request := Request{Command: approved.Goal.Command, Run: approved.Goal.Run, Data: approved.Goal.Data}
	if approved.Goal.To != 0 {
		request.To = strconv.Itoa(approved.Goal.To)
	}
	p, err := r.Plan(ctx, request)
	if err != nil {
		return nil, err
	}
	shown := map[plan.Key][]*plan.Action{}
	for _, a := range approved.Actions {
		shown[a.Key] = append(shown[a.Key], a)
	}
	for _, a := range p.Actions {
		if a.Blocked() || !slices.ContainsFunc(shown[a.Key], func(shown *plan.Action) bool {
			return shown.Op == a.Op && sameRewind(shown, a) && len(shown.Partitions) == len(a.Partitions) &&
				(shown.Content == nil) == (a.Content == nil) && reflect.DeepEqual(shown.Changes(), a.Changes())
		}) {
			return nil, &Replanned{p}
		}
	}
	p.ID = approved.ID
	return p, nil
}

// start returns how the plan's journal begins, or nil if it needs none.
func (r *Run) start(ctx context.Context, p *plan.Plan) (*state.Start, error) {
	start := &state.Start{PlanID: p.ID, Records: p.Records}
	resumes, err := r.resumes(ctx, p)
	if err != nil {
		return nil, err
	}
	// A rollback with nothing to do still counts, so that the next one steps further back.
	next, _ := nextUndo(r.state.Runs)
	if !resumes && len(p.Actions) == 0 && (p.Goal.Command != plan.Rollback || p.Goal.Partial || next.To != p.Goal.To || next.Run != p.Goal.Run) {
		return nil, nil
	}
	if start.Clusters, err = r.identities(ctx, slices.Sorted(maps.Keys(r.found.Servers))); err != nil {
		return nil, err
	}
	if !resumes {
		start.Run, start.Checkpoint = r.newRun(p.Goal), r.checkpoint(p.Actions)
	}
	return start, nil
}

// resumes reports whether the plan only finishes the last run, and so goes on under its checkpoint.
func (r *Run) resumes(ctx context.Context, p *plan.Plan) (bool, error) {
	last := r.state.Last()
	if last == nil || last.Complete || last.Collected || last.Goal != p.Goal {
		return false, nil
	}
	checkpoint, err := r.store.Checkpoint(ctx, *last)
	if err != nil {
		return false, err
	}
	outcomes, err := r.store.Outcomes(ctx, *last, state.Outline)
	left := map[plan.Key]int{}
	for _, key := range checkpoint.Planned {
		left[key]++
	}
	for _, outcome := range outcomes {
		// The first half of an action leaves its content to do.
		if a := outcome.Deed.Action; outcome.Err == nil && !strings.HasSuffix(outcome.Deed.ID, apply.FirstHalf) {
			left[a.Key]--
		}
	}
	return !slices.ContainsFunc(p.Actions, func(a *plan.Action) bool { return left[a.Key] <= 0 }), err
}

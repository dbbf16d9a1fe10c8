package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"skep/internal/apply"
	"skep/internal/catalog"
	"skep/plan"
	"skep/state"
)

// Request is what a plan is asked for.
type Request struct {
	Command plan.Command
	// To is a rollback's checkpoint: a number, a name, or "" for the latest apply that is not undone.
	To string
	// Run is the one run that a rollback reverts.
	Run int
	// Data returns files and partitions too. To is then by default the latest data checkpoint.
	Data bool
}

// Plan compares what is asked for with the clusters. It writes nothing.
func (r *Run) Plan(ctx context.Context, request Request) (*plan.Plan, error) {
	r.request, r.known, r.knownPartitions = request, map[plan.Key]*catalog.Table{}, map[plan.Key]map[string]*catalog.Partition{}
	pending, err := r.settle(ctx)
	if err != nil {
		return nil, err
	}
	r.halfDone = len(pending) > 0
	goal := plan.Goal{Command: request.Command, Partial: len(r.options.Targets)+len(r.options.Excludes)+len(r.options.Only) > 0}
	layout, err := r.desired(ctx, &goal)
	if err != nil {
		return nil, err
	}
	if goal.Data {
		if err := r.rewind(ctx, goal.To, &layout, pending); err != nil {
			return nil, err
		}
	}
	if r.found, err = r.read(ctx, layout, pending); err != nil {
		return nil, err
	}
	p, err := plan.Diff(r.view.Applied, layout, r.found.Live)
	if err != nil {
		return nil, err
	}
	// The actions have the partitions that matter now, and the rest can take much memory.
	r.found.Partitions, r.knownPartitions = nil, nil
	for _, o := range layout.Objects {
		o.MorePartitions = nil
	}
	p.ID, p.Lineage, p.Time, p.Goal = rand.Text(), r.state.Lineage, time.Now().UTC(), goal
	for _, intent := range pending {
		a := *intent.Action
		if a.Needs, a.Hazards = nil, nil; intent.Undoing {
			a.Notes = []string{"This failed, and is taken back."}
		}
		p.Interrupted = append(p.Interrupted, &a)
	}
	// Until the half-done actions are finished, folders are not where they will be. Apply looks again then.
	if err := r.inspect(ctx, p); err != nil && (len(pending) == 0 || !errors.As(err, &plan.Problems{})) {
		return nil, err
	}
	if err := r.planExports(ctx, p); err != nil {
		return nil, err
	}
	if err := p.Order(layout); err != nil {
		return nil, err
	}
	p.HintRenames()
	p.AllowDeclared(layout)
	unused, err := p.Allow(r.options.Allow)
	for _, flag := range unused {
		p.Warnings = append(p.Warnings, fmt.Sprintf("-allow=%s is not needed by this plan.", flag))
	}
	return p, err
}

// settle sets the view of the state: with each open action as it is found to
// have come out, or as it will. It returns those that are half done.
func (r *Run) settle(ctx context.Context) ([]*state.Intent, error) {
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	if r.view = r.state; len(r.state.Open) == 0 {
		return nil, nil
	}
	r.view = r.state.Clone()
	r.view.Open = nil
	var pending []*state.Intent
	executor := r.executor(nil)
	for _, intent := range r.state.Open {
		standing, err := executor.Settle(ctx, intent)
		if err != nil {
			return nil, fmt.Errorf("finding out what became of %s in run %d (skep state rm gives it up): %w", intent.Action.Address, r.state.Last().Number, err)
		}
		if standing == apply.Partial {
			pending = append(pending, intent)
		}
		if standing != apply.Untouched && !intent.Undoing {
			r.view.Credit(&intent.Deed)
			r.view.Open = append(r.view.Open, intent)
		}
	}
	return pending, nil
}

func (r *Run) desired(ctx context.Context, goal *plan.Goal) (layout plan.Layout, err error) {
	if goal.Command == plan.Rollback {
		layout, err = r.past(ctx, goal)
	} else {
		layout, err = r.configured(ctx, goal.Command == plan.Destroy)
	}
	if err != nil {
		return layout, err
	}
	if len(r.options.Only) > 0 {
		layout.Objects = slices.DeleteFunc(layout.Objects, func(o *plan.Object) bool {
			return !slices.ContainsFunc(r.options.Only, func(pattern string) bool { return plan.Covers(pattern, cmp.Or(o.Origin, o.FilledBy)) })
		})
	}
	if layout, err = layout.Select(r.options.Targets, r.options.Excludes); err != nil {
		return layout, err
	}
	return layout, layout.Replace(r.options.Replace)
}

func (r *Run) configured(ctx context.Context, destroy bool) (plan.Layout, error) {
	declared, err := r.declared(ctx)
	if err != nil {
		return plan.Layout{}, err
	}
	if destroy {
		layout := plan.Layout{Objects: r.leftovers(plan.Layout{}, true)}
		protect(layout.Objects, declared)
		return layout, nil
	}
	layout := plan.Layout{Objects: declared}
	if err := r.addSources(ctx, &layout); err != nil {
		return layout, err
	}
	if err := layout.CheckCycles(); err != nil {
		return layout, err
	}
	layout.Objects = append(layout.Objects, r.leftovers(layout, false)...)
	return layout, nil
}

package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skep/internal/apply"
	"skep/plan"
	"skep/providers"
	"skep/state"
)

// CheckSaved refuses, before any change, a saved plan that has run already or
// that touches an object which has changed since.
func (r *Run) CheckSaved(ctx context.Context, p *plan.Plan) error {
	pending, err := r.settle(ctx)
	if err != nil {
		return err
	}
	if p.Lineage != "" && p.Lineage != r.state.Lineage {
		return fmt.Errorf("the plan was made from another state: %w", apply.ErrStale)
	}
	for _, run := range r.state.Runs {
		if slices.ContainsFunc(run.Attempts, func(attempt state.Attempt) bool { return attempt.PlanID == p.ID }) {
			return fmt.Errorf("this plan has been applied already, in run %d: %w", run.Number, apply.ErrStale)
		}
	}
	if len(pending)+len(p.Interrupted) > 0 {
		return errors.New("an interrupted run has left actions half done: run skep apply or skep rollback without a saved plan first")
	}
	keys := slices.Collect(maps.Keys(r.view.Applied))
	if p.Goal.Partial {
		keys = nil
	}
	for _, a := range p.Actions {
		keys = append(keys, a.Key, a.From)
	}
	if r.found, err = r.readKeys(ctx, keys); err != nil {
		return err
	}
	for name, server := range p.Servers {
		if now, read := r.found.Servers[name]; read && (server.Warehouse != now.Warehouse || server.UUID != "" && server.UUID != now.UUID) {
			return fmt.Errorf("the plan was made for another cluster than %q is now: %w", name, apply.ErrStale)
		}
	}
	// Another run may have made the same silent change, or a later one.
	p.Records = slices.DeleteFunc(p.Records, func(change plan.RecordChange) bool {
		return !plan.SameRecord(change.Before, r.view.Applied[change.Key])
	})
	return r.checkActions(ctx, p)
}

func (r *Run) checkActions(ctx context.Context, p *plan.Plan) error {
	// An object that an earlier action of the plan has touched is that action's to check.
	var first []*plan.Action
	var problems plan.Problems
	touched := map[plan.Key]bool{}
	for _, a := range p.Actions {
		if a.From != a.Key && !touched[a.Key] && r.found.Images[a.Key].Exists() {
			problems.Take(fmt.Errorf("%s exists now: %w", a.Key, apply.ErrStale), a.Address, "")
		}
		if !touched[a.From] {
			first = append(first, a)
		}
		touched[a.From], touched[a.Key] = true, true
	}
	failures := make([]error, len(first))
	err := providers.EachAtMost(ctx, r.options.Parallelism, first, func(ctx context.Context, i int, a *plan.Action) error {
		failures[i] = r.checkAction(ctx, a)
		if errors.Is(failures[i], apply.ErrStale) {
			return nil
		}
		return failures[i]
	})
	if err != nil {
		return err
	}
	for i, failure := range failures {
		problems.Take(failure, first[i].Address, "")
	}
	if len(problems) > 0 {
		return problems
	}
	return r.recheckFolders(ctx, p)
}

func (r *Run) checkAction(ctx context.Context, a *plan.Action) error {
	if !plan.SameRecord(a.Applied, r.view.Applied[a.From]) {
		return fmt.Errorf("another run has changed %s since the plan: %w", a.From, apply.ErrStale)
	}
	if a.Op == plan.Release || a.Key.Kind == plan.ExportKind {
		return nil
	}
	for _, properties := range propertiesOf(a.After) {
		for key, value := range properties {
			if isSealed(value) && r.Reveal(key, value) == "" {
				return fmt.Errorf("the plan was made with another secret for property %q than is given now: %w", key, apply.ErrStale)
			}
		}
	}
	c, err := r.Cluster(ctx, a.Key.Cluster)
	if err != nil {
		return err
	}
	live := r.found.Images[a.From]
	if live.Table != nil && apply.TouchesConstraints(a) {
		if live.Constraints, err = c.Metastore.Constraints(ctx, a.From.Table()); err != nil {
			return err
		}
	}
	return apply.CheckFresh(ctx, c, a, live)
}

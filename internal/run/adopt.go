package run

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
)

// PlanAdoption plans only what changes no cluster: it adopts those of the objects
// that are as their blocks say, and brings the records of such objects up to date.
// It also returns the addresses of the others, which are left to an apply.
//
// cfg is the run's configuration with the imported blocks, and tables are those read for them.
func (r *Run) PlanAdoption(ctx context.Context, cfg *config.Config, keys map[plan.Key]bool, tables map[plan.Key]*catalog.Table,
) (p *plan.Plan, differing []string, err error) {
	r.config, r.known = cfg, tables
	r.vault.learn(cfg)
	if pending, err := r.settle(ctx); err != nil {
		return nil, nil, err
	} else if len(pending) > 0 {
		return nil, nil, errors.New("an interrupted run has left actions half done: finish it with skep apply, or undo it with skep rollback")
	}
	var layout plan.Layout
	if layout.Objects, err = r.declared(ctx); err != nil {
		return nil, nil, err
	}
	layout.Objects = slices.DeleteFunc(append(layout.Objects, r.leftovers(layout, false)...), func(o *plan.Object) bool { return !keys[o.Key] })
	if r.found, err = r.read(ctx, layout, nil); err != nil {
		return nil, nil, err
	}
	whole, err := plan.Diff(r.view.Applied, layout, r.found.Live)
	var problems plan.Problems
	if err != nil && !errors.As(err, &problems) {
		return nil, nil, err
	}
	for _, problem := range problems {
		differing = append(differing, problem.Address)
	}
	p = &plan.Plan{ID: rand.Text(), Lineage: r.state.Lineage, Time: time.Now().UTC(), Goal: plan.Goal{Command: plan.Apply, Partial: true}}
	for _, a := range whole.Actions {
		if a.Op == plan.Import {
			p.Actions = append(p.Actions, a)
		} else {
			differing = append(differing, a.Address)
		}
	}
	p.Records = slices.DeleteFunc(whole.Records, func(change plan.RecordChange) bool { return !keys[change.Key] })
	slices.Sort(differing)
	return p, slices.Compact(differing), nil
}

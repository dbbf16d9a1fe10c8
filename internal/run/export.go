package run

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"skep/config"
	"skep/internal/export"
	"skep/plan"
	"skep/providers"
	"skep/providers/connect"
	"skep/providers/targets"
)

var exportKind = sourceKind{
	sources: func(r *Run) (sources []source) {
		for _, block := range r.config.Exports {
			sources = append(sources, source{block: block.Block, onApply: block.OnApply, layout: func(_ context.Context, in sourceInput) (plan.Layout, error) {
				return export.Layout(block, in.owned), nil
			}})
		}
		return sources
	},
	runners: func(r *Run) map[string]plan.Runner { return map[string]plan.Runner{export.RunnerName: r.exporter()} },
}

func (r *Run) exporter() *export.Exporter {
	return &export.Exporter{Config: r.config, Cluster: r.Cluster, Target: r.Target}
}

// Target opens a target, once. It connects when first used.
func (r *Run) Target(name string) (providers.Target, error) {
	at := slices.IndexFunc(r.config.Targets, func(t config.Target) bool { return t.Name == name })
	if at < 0 {
		return nil, fmt.Errorf("there is no target %q in the configuration: put its block back, or leave the export out with -exclude", name)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.targets[name] == nil {
		open := r.options.OpenTarget
		if open == nil {
			open = targets.Open
		}
		block := r.config.Targets[at]
		target, err := open(block.URL)
		if err != nil {
			return nil, fmt.Errorf("target %q (%s): %w", name, block.Source, err)
		}
		r.targets[name], r.closers = target, append(r.closers, target.Close)
	}
	return r.targets[name], nil
}

// planExports completes the exports' actions, now that it is known what becomes
// of their sources, and takes out those that have nothing to do.
func (r *Run) planExports(ctx context.Context, p *plan.Plan) error {
	actions := slices.DeleteFunc(slices.Clone(p.Actions), func(a *plan.Action) bool { return a.Key.Kind != plan.ExportKind || a.Op == plan.Release })
	if len(actions) == 0 {
		return nil
	}
	blocks, planned := map[plan.Key]config.Export{}, map[plan.Key]*plan.Action{}
	for _, block := range r.config.Exports {
		blocks[export.Key(block)] = block
	}
	all := slices.Concat(p.Interrupted, p.Actions)
	for _, a := range all {
		planned[a.From] = a
	}
	for _, a := range all {
		if a.Op != plan.Drop {
			planned[a.Key] = a
		}
	}
	pinned := sync.OnceValues(func() (plan.Needs, error) { return r.pinned(ctx) })
	failures := make([]error, len(actions))
	err := providers.EachAtMost(ctx, r.options.Parallelism, actions, func(ctx context.Context, i int, a *plan.Action) error {
		if a.Content == nil {
			failures[i] = r.exporter().CheckSwitches(ctx, a)
		} else {
			failures[i] = r.exporter().Plan(ctx, export.Request{
				Block: blocks[a.Key], Action: a, Pinned: pinned, Planned: func(key plan.Key) *plan.Action { return planned[key] },
			})
		}
		return nil
	})
	if err != nil {
		return err
	}
	var problems plan.Problems
	idle := map[*plan.Action]bool{}
	for i, a := range actions {
		problems.Take(failures[i], a.Address, a.Object.Source)
		if a.Content != nil || a.Object.Past != nil {
			continue
		}
		if idle[a] = true; !plan.SameRecord(a.Applied, a.Record) {
			p.Records = append(p.Records, plan.RecordChange{Key: a.Key, Before: a.Applied, After: a.Record})
		}
	}
	p.Actions = slices.DeleteFunc(p.Actions, func(a *plan.Action) bool { return idle[a] })
	return problems.Err()
}

// CheckTarget connects to a target, and looks at each table that is exported to it.
func (r *Run) CheckTarget(ctx context.Context, name string) (findings []connect.Finding) {
	target, err := r.Target(name)
	if err != nil {
		return []connect.Finding{{Subject: "url", Err: err}}
	}
	product, _ := target.Product()
	about, err := target.Describe(ctx)
	if findings = []connect.Finding{{Subject: product, Detail: about, Err: err}}; err != nil {
		return findings
	}
	for _, block := range r.config.Exports {
		if block.Target != name {
			continue
		}
		survey, err := target.Survey(ctx, block.Table)
		finding := connect.Finding{Subject: "table " + block.Table, Detail: "does not exist yet", Err: err}
		if survey.Exists {
			finding.Detail = "can be read"
		}
		findings = append(findings, finding)
	}
	return findings
}

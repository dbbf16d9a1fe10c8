package run

import (
	"context"
	"fmt"
	"slices"

	"skep/config"
	"skep/internal/export"
	"skep/plan"
	"skep/providers"
	"skep/state"
)

// pinned returns the receipts that rollbacks to the named checkpoints draw on.
func (r *Run) pinned(ctx context.Context) (plan.Needs, error) {
	needs := plan.Needs{}
	named := func(run state.Run) bool { return run.Name != "" && !run.Collected }
	first := slices.IndexFunc(r.view.Runs, named)
	if first < 0 {
		return needs, nil
	}
	runs := r.view.Runs[first:]
	deeds, err := r.deeds(ctx, runs, state.Outline)
	for i, run := range runs {
		if named(run) {
			trace(nil, runs[i:], deeds[i:]).AddNeeds(needs, false)
		}
	}
	return needs, err
}

// addGenerations adds what the targets keep and no staying checkpoint needs.
// From the run at open on, all checkpoints stay. With -target it adds all of those exports.
func (r *Run) addGenerations(ctx context.Context, g *Garbage, open int, stays func(state.Run) bool) error {
	if len(r.config.Targets) == 0 {
		return nil
	}
	runs, erasing := r.state.Runs, len(r.options.Targets) > 0
	deeds, err := r.deeds(ctx, runs, state.Outline)
	if err != nil {
		return err
	}
	// tables are receipts without a generation. known are the generations that this state has switched.
	var tables []export.Receipt
	addresses, known, needs := map[export.Receipt]string{}, map[export.Receipt]bool{}, plan.Needs{}
	add := func(table export.Receipt, address string) {
		if table.Generation = ""; addresses[table] == "" {
			tables = append(tables, table)
		}
		addresses[table] = address
	}
	for i, run := range runs {
		if !erasing && i < open && stays(run) {
			trace(nil, runs[i:], deeds[i:]).AddNeeds(needs, false)
		}
		for _, deed := range deeds[i] {
			for _, s := range deed.Switches {
				receipt, ok := export.ReceiptOf(s)
				if !ok || erasing && !r.isTarget(deed) {
					continue
				}
				add(receipt, deed.Action.Address)
				if known[receipt] = true; !erasing && stays(run) {
					needs[string(s.Receipt)] = true
				}
			}
		}
	}
	for _, block := range r.config.Exports {
		record, source := plan.Record{Address: block.Address}, plan.Record{Key: plan.TableKey(block.Cluster, block.From), Address: "table." + block.From.String()}
		if !erasing || slices.ContainsFunc(r.options.Targets, record.Matches) || slices.ContainsFunc(r.options.Targets, source.Matches) {
			add(export.Receipt{Target: block.Target, Table: block.Table}, block.Address)
		}
	}
	for _, table := range tables {
		err := r.addGenerationsOf(ctx, g, table, addresses[table], func(generation providers.Generation) bool {
			table.Generation = generation.ID
			return erasing || !generation.Used || known[table] && !table.NeededBy(needs)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", addresses[table], err)
		}
	}
	return nil
}

func (r *Run) addGenerationsOf(ctx context.Context, g *Garbage, table export.Receipt, address string, doomed func(providers.Generation) bool) error {
	if !slices.ContainsFunc(r.config.Targets, func(t config.Target) bool { return t.Name == table.Target }) {
		return nil // let go with its block
	}
	target, err := r.Target(table.Target)
	if err != nil {
		return err
	}
	survey, err := target.Survey(ctx, table.Table)
	for _, generation := range survey.Generations {
		if doomed(generation) {
			g.Items = append(g.Items, GarbageItem{
				Address: address, What: fmt.Sprintf("generation %s of %s on target.%s", generation.ID, table.Table, table.Target),
				remove: func(ctx context.Context) error { return target.Release(ctx, table.Table, []string{generation.ID}) },
			})
		}
	}
	return err
}

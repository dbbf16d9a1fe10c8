package command

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"skep/internal/render"
	"skep/plan"
)

var stateListCommand = command{
	name: "state list", arguments: "[ADDRESS...]", maxArguments: many,
	synopsis: "List the objects that skep manages",
	help: `Prints the address of each object that skep manages. An ADDRESS narrows the list
to an object, a module, or the tables of a database (table.sales).`,
	setup: func(in *invocation) action {
		in.variableFlags()
		return func(ctx context.Context, patterns []string) error {
			records, err := in.records(ctx, patterns)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(in.stdout)
			for _, record := range records {
				fmt.Fprintln(out, render.Escape(record.Address))
			}
			return out.Flush()
		}
	},
}

var stateShowCommand = command{
	name: "state show", arguments: "ADDRESS...", minArguments: 1, maxArguments: many,
	synopsis: "Print an object as it was last applied",
	help:     `Prints objects as they were last applied. skep dump prints them as they are now.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.jsonFlag()
		in.verboseFlag()
		return in.showRecords
	},
}

var stateRemoveCommand = command{
	name: "state rm", arguments: "ADDRESS...", minArguments: 1, maxArguments: many,
	synopsis: "Stop managing objects, and leave them in place",
	help: `Makes skep forget objects. Nothing changes on the cluster. Delete their blocks
too, or the next apply adopts them again. A removed block does the same through
a plan that can be reviewed.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.lockFlag()
		return func(ctx context.Context, patterns []string) error {
			if err := in.openLocked(ctx); err != nil {
				return err
			}
			addresses, err := in.run.Forget(ctx, patterns)
			if err != nil {
				return err
			}
			for _, address := range addresses {
				in.say("Released %s", address)
			}
			return nil
		}
	},
}

// records returns those that the patterns match, or without patterns all, by address.
func (in *invocation) records(ctx context.Context, patterns []string) ([]*plan.Record, error) {
	if err := in.open(); err != nil {
		return nil, err
	}
	applied, err := in.run.Applied(ctx)
	if err != nil {
		return nil, err
	}
	records := slices.SortedFunc(maps.Values(applied), func(a, b *plan.Record) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), a.Key.Compare(b.Key))
	})
	for _, pattern := range patterns {
		if !slices.ContainsFunc(records, func(r *plan.Record) bool { return r.Matches(pattern) }) {
			return nil, fmt.Errorf("skep manages nothing at %q. skep state list prints the addresses.", pattern)
		}
	}
	return slices.DeleteFunc(records, func(r *plan.Record) bool { return len(patterns) > 0 && !slices.ContainsFunc(patterns, r.Matches) }), nil
}

func (in *invocation) showRecords(ctx context.Context, patterns []string) error {
	records, err := in.records(ctx, patterns)
	switch {
	case err != nil:
		return err
	case in.json:
		return render.RecordsJSON(in.stdout, records)
	case len(records) == 0:
		in.say("skep manages nothing yet.")
	}
	return render.Records(in.stdout, records, in.style(in.stdout))
}

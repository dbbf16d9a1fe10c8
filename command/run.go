package command

import (
	"context"

	"skep/internal/run"
	"skep/plan"
)

var runCommand = command{
	name: "run", arguments: "ADDRESS...", minArguments: 1, maxArguments: many,
	synopsis: "Bring registrations, mirrors or exports up to date",
	help: `For a scheduler: brings the named registrations, mirrors or exports up to date,
those with on_apply = false too, and nothing else. It does not ask, and it stops
at a hazard.

  skep run export.orders mirror.dr`,
	setup: func(in *invocation) action {
		in.runFlags()
		in.replaceFlag()
		return func(ctx context.Context, addresses []string) error {
			in.options.Only, in.autoApprove = addresses, true
			return in.planAndApply(ctx, run.Request{Command: plan.Apply})
		}
	},
}

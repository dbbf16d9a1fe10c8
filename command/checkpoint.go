package command

import (
	"context"

	"skep/internal/render"
)

var checkpointCommand = command{
	name: "checkpoint", arguments: "NAME", minArguments: 1, maxArguments: 1,
	synopsis: "Record a named checkpoint now",
	help: `Records each object that skep manages as it is now, under a name that
skep rollback -to=NAME returns to. gc keeps it until it is told that name.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.selectionFlags()
		in.parallelismFlag()
		in.lockFlag()
		return func(ctx context.Context, arguments []string) error {
			if err := in.openLocked(ctx); err != nil {
				return err
			}
			number, err := in.run.Checkpoint(ctx, arguments[0])
			if err == nil {
				in.say("Recorded checkpoint %d. To return to it: skep rollback %s", number, render.ShellQuote("-to="+arguments[0]))
			}
			return err
		}
	},
}

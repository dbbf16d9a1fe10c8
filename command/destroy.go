package command

import (
	"context"

	"skep/internal/run"
	"skep/plan"
)

var destroyCommand = command{
	name:     "destroy",
	instead:  ". To drop only some objects, write -target=ADDRESS.",
	synopsis: "Drop all that skep manages",
	help: `Drops the databases, tables and views that skep manages, after showing the plan
and asking for a yes. No file is deleted: those that Hive would delete go to
quarantine, and skep rollback brings everything back.`,
	setup: func(in *invocation) action {
		in.runFlags()
		in.selectionFlags()
		in.approvalFlag()
		return func(ctx context.Context, _ []string) error {
			return in.planAndApply(ctx, run.Request{Command: plan.Destroy})
		}
	},
}

package command

import (
	"context"
	"errors"
	"slices"

	"skep/internal/run"
	"skep/plan"
	"skep/state"
)

var rollbackCommand = command{
	name:     "rollback",
	instead:  ". Write -to=N to return to a checkpoint, or -run=N to revert one run.",
	synopsis: "Return to a checkpoint, or revert one run",
	help: `Undoes the latest apply that is not yet undone; repeated, it steps further back.
Dropped tables return with their partitions, statistics and files. Rows that
other jobs have written since stay, unless -data is given: that also returns the
files and partitions to a checkpoint taken with -data, by default the latest.

A rollback is a run like any other: it shows a plan, asks, and records a
checkpoint, so that it can be undone too. It leaves the configuration alone.
skep history lists the checkpoints; skep plan -rollback=N previews.`,
	setup: func(in *invocation) action {
		in.runFlags()
		in.selectionFlags()
		in.approvalFlag()
		request := run.Request{Command: plan.Rollback}
		in.textFlag("to", "Return to checkpoint `N`, a number or a name: to before run N.", func(value string) { request.To = value })
		in.numberFlag(&request.Run, "run", "Revert only run `N`, and keep later ones.")
		in.flags.BoolVar(&request.Data, "data", false, "Also return the tables' files and partitions.")
		return func(ctx context.Context, _ []string) error {
			if request.To != "" && request.Run > 0 {
				return errors.New("-to and -run do not go together: one returns to a checkpoint, the other reverts a single run.")
			}
			return in.planAndApply(ctx, request)
		}
	},
}

// explainRollback says how the configuration stands to the cluster after rollback number done.
func (in *invocation) explainRollback(ctx context.Context, goal plan.Goal, done int) error {
	runs, err := in.run.History(ctx)
	if err != nil {
		return err
	}
	match, exact := applyBefore(runs, done+1)
	superseded := slices.ContainsFunc(runs, func(r state.Run) bool { return r.Number > match.Number && r.Goal.Command == plan.Apply })
	in.say("")
	if exact && !superseded && slices.ContainsFunc(runs, func(r state.Run) bool { return r.Number > match.Number && r.Goal.Data }) {
		in.say("The definitions are as run %d, the latest apply, left them.", match.Number)
	} else if exact && !superseded {
		in.say("The cluster is again as run %d, the latest apply, left it.", match.Number)
	} else {
		in.say("The configuration is now ahead of the cluster: the next apply would make these changes again.")
	}
	switch {
	case goal.Run > 0:
		if at := slices.IndexFunc(runs, func(r state.Run) bool { return r.Number == goal.Run }); at >= 0 && runs[at].Commit != "" {
			in.say("Run %d applied git commit %s: revert its changes.", goal.Run, runs[at].Commit)
		}
	case match.Commit == "":
	case exact:
		in.say("Git commit %s, which run %d applied, matches the cluster.", match.Commit, match.Number)
	default:
		in.say("No git commit is known to match the cluster. The nearest is %s, which run %d applied.", match.Commit, match.Number)
	}
	return nil
}

// applyBefore finds the complete apply whose result a checkpoint holds, looking
// through rollbacks. It is not exact if a partial or unfinished run came between.
func applyBefore(runs []state.Run, checkpoint int) (match state.Run, exact bool) {
	exact = true
	for _, r := range slices.Backward(runs) {
		whole := r.Complete && !r.Goal.Partial && r.Goal.Run == 0
		switch {
		case r.Number >= checkpoint || r.Goal.Command == plan.Checkpoint:
		case whole && r.Goal.Command == plan.Apply:
			return r, exact
		case r.Goal.Command == plan.Rollback && r.Goal.Run == 0:
			checkpoint, exact = r.Goal.To, exact && whole
		default:
			exact = false
		}
	}
	return state.Run{}, false
}

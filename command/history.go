package command

import (
	"context"

	"skep/internal/render"
	"skep/state"
)

var historyCommand = command{
	name:     "history",
	synopsis: "List the checkpoints and what each run did",
	help: `Lists the checkpoints, oldest first. Checkpoint N holds the objects as they were
just before run N. skep show N prints what that run did.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.jsonFlag()
		return func(ctx context.Context, _ []string) error {
			if err := in.open(); err != nil {
				return err
			}
			runs, err := in.run.History(ctx)
			switch {
			case err != nil:
				return err
			case in.json:
				return render.HistoryJSON(in.stdout, shownRuns(runs...))
			}
			return render.History(in.stdout, shownRuns(runs...))
		}
	},
}

func shownRuns(runs ...state.Run) (shown []render.Run) {
	for _, r := range runs {
		shown = append(shown, render.Run{
			Number: r.Number, Name: r.Name, Goal: r.Goal, Time: r.Time, User: r.User, Host: r.Host, Commit: r.Commit,
			Counts: r.Counts, Complete: r.Complete, Collected: r.Collected, Summary: r.Summary,
		})
	}
	return shown
}

package command

import (
	"context"
	"errors"
	"strconv"

	"skep/internal/render"
)

var showCommand = command{
	name: "show", arguments: "[FILE|N]", maxArguments: 1,
	synopsis: "Print a saved plan, a past run, or the state",
	help: `With FILE, prints a saved plan; that needs no cluster and no configuration.
With a number from skep history, prints what that run did. (Write ./7 for a file
of that name.) With neither, prints each object as it was last applied.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.planFormatFlags()
		return func(ctx context.Context, arguments []string) error {
			number, notNumber := 0, error(nil)
			if len(arguments) > 0 {
				number, notNumber = strconv.Atoi(arguments[0])
			}
			switch {
			case notNumber != nil:
				saved, err := readPlanFile(arguments[0])
				if err != nil {
					return err
				}
				return in.showPlan(saved.Plan)
			case in.markdown:
				return errors.New("-markdown is for a saved plan: skep show -markdown FILE")
			case len(arguments) == 0:
				return in.showRecords(ctx, nil)
			}
			return in.showRun(ctx, number)
		}
	},
}

func (in *invocation) showRun(ctx context.Context, number int) error {
	if err := in.open(); err != nil {
		return err
	}
	past, events, err := in.run.Actions(ctx, number)
	if err != nil {
		return err
	}
	for i, e := range events {
		events[i] = in.redactEvent(e)
	}
	if in.json {
		return render.RunJSON(in.stdout, shownRuns(past)[0], events)
	}
	return render.RunText(in.stdout, shownRuns(past)[0], events, in.style(in.stdout))
}

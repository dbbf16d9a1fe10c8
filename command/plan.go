package command

import (
	"context"
	"errors"

	"skep/internal/render"
	"skep/internal/run"
	"skep/plan"
)

var planCommand = command{
	name:     "plan",
	instead:  ". Write -out=FILE to save the plan, or -target=ADDRESS to narrow it.",
	synopsis: "Show what apply would change",
	help: `Compares the configuration with the cluster and shows what apply would do. It
writes nothing to the cluster or the state, and takes no lock.

A plan with hazards is shown all the same. apply refuses it until each of them
is allowed.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.selectionFlags()
		in.allowFlag()
		in.replaceFlag()
		in.parallelismFlag()
		in.planFormatFlags()
		var out, rollback string
		in.textFlag("out", "Save the plan in `FILE`, for skep apply FILE.", func(value string) { out = value })
		in.textFlag("rollback", "Plan the return to checkpoint `N`, a number or a name.", func(value string) { rollback = value })
		destroy := in.flags.Bool("destroy", false, "Plan to drop all that skep manages.")
		data := in.flags.Bool("data", false, "With -rollback, also return the tables' files and partitions.")
		detailed := in.flags.Bool("detailed-exitcode", false, "Exit with 0 for no changes, 2 for changes and 1 for an error.")
		refresh := in.flags.Bool("refresh", false, "Has no effect: skep always reads the cluster.")
		in.durationFlag(&in.options.LockTimeout, "lock-timeout", "Has no effect, whatever the `TIME`: a plan takes no lock.")

		return func(ctx context.Context, _ []string) error {
			request := run.Request{Command: plan.Apply}
			switch {
			case in.given("refresh") && !*refresh:
				return errors.New("-refresh=false is not supported: skep always reads the cluster. To read less of it, use -target.")
			case *destroy && rollback != "":
				return errors.New("-destroy and -rollback do not go together.")
			case (*destroy || rollback != "") && in.given("replace"):
				return errors.New("-replace goes with neither -destroy nor -rollback.")
			case *data && rollback == "":
				return errors.New("-data goes with -rollback=N, where N was taken with skep checkpoint -data.")
			case *destroy:
				request.Command = plan.Destroy
			case rollback != "":
				request = run.Request{Command: plan.Rollback, To: rollback, Data: *data}
			}
			p, err := in.plan(ctx, request)
			if err == nil && out != "" {
				err = in.savePlan(out, p)
			}
			if err == nil {
				err = in.showPlan(p)
			}
			if err != nil {
				return err
			}
			if out != "" && !in.json && !in.markdown {
				in.remark("")
				in.remark("The plan is saved. To run exactly these actions: skep apply %s", render.ShellQuote(out))
			}
			if *detailed && !p.Empty() {
				return exitStatus(2)
			}
			return nil
		}
	},
}

// plan makes a plan without the lock.
func (in *invocation) plan(ctx context.Context, request run.Request) (*plan.Plan, error) {
	if err := in.open(); err != nil {
		return nil, err
	}
	return in.run.Plan(ctx, request)
}

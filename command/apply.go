package command

import (
	"context"
	"fmt"

	"skep/internal/run"
	"skep/plan"
)

var applyCommand = command{
	name: "apply", arguments: "[FILE]", maxArguments: 1,
	synopsis: "Make the cluster match the configuration",
	help: `Plans, shows the plan, asks for a yes, records a checkpoint and makes the
changes. A plan with a hazard that is not allowed is refused whole.

With FILE, it runs the plan that skep plan -out=FILE saved, without asking. That
works once, and only while the objects that it touches are as they were. Give
sensitive variables again; the file remembers the others.

The first Ctrl-C lets the calls in flight finish; the second leaves at once.
After either, apply finishes the work and rollback undoes it.`,
	setup: func(in *invocation) action {
		in.runFlags()
		in.selectionFlags()
		in.replaceFlag()
		in.approvalFlag()
		return func(ctx context.Context, arguments []string) error {
			if len(arguments) == 0 {
				return in.planAndApply(ctx, run.Request{Command: plan.Apply})
			}
			return in.applySaved(ctx, arguments[0])
		}
	},
}

func (in *invocation) applySaved(ctx context.Context, path string) error {
	for _, name := range []string{"target", "exclude", "replace"} {
		if in.given(name) {
			return fmt.Errorf("-%s cannot change a saved plan. Give it to skep plan instead.", name)
		}
	}
	saved, err := readPlanFile(path)
	if err != nil {
		return err
	}
	if err := in.openFor(saved); err != nil {
		return err
	}
	if _, err := saved.Plan.Allow(in.options.Allow); err != nil {
		return err
	}
	if err := in.run.Lock(ctx); err != nil {
		return err
	}
	if err := in.run.CheckSaved(ctx, saved.Plan); err != nil {
		return err
	}
	in.autoApprove = true
	return in.approveAndApply(ctx, saved.Plan)
}

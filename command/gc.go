package command

import (
	"context"
	"errors"
	"strings"
	"time"

	"skep/internal/render"
)

var gcCommand = command{
	name: "gc", arguments: "[NAME...]", maxArguments: many,
	synopsis: "Delete old checkpoints and their quarantine",
	help: `Shows, asks, and then deletes old checkpoints and the quarantined files that
only they need. This is the only command that deletes data, and it cannot be
undone. A named checkpoint is kept until its NAME is given; then only the named
ones go. So is the snapshot of a CarbonData store, whose NAME is its location.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.parallelismFlag()
		in.lockFlag()
		in.approvalFlag()
		in.verboseFlag()
		in.listFlag(&in.options.Targets, "target", "Delete what is kept of the table at `ADDRESS`, for an erasure request.")
		olderThan := 30 * 24 * time.Hour
		in.durationFlag(&olderThan, "older-than", "Keep what is younger than `AGE`, such as 12h or 90d. Default: 30d.")
		return func(ctx context.Context, names []string) error {
			if in.given("older-than") && len(names)+len(in.options.Targets) > 0 {
				return errors.New("-older-than goes with neither a NAME nor -target, which delete whatever the age.")
			}
			if err := in.openLocked(ctx); err != nil {
				return err
			}
			garbage, err := in.run.PlanGC(ctx, olderThan, names)
			if err != nil {
				return err
			}
			for _, note := range garbage.Notes {
				in.say("%s", note)
			}
			if targets := in.options.Targets; garbage.Empty() && len(targets) > 0 {
				in.say("Nothing to delete. No run has put aside anything of %s: check the address with skep history and skep show N.", strings.Join(targets, ", "))
				return nil
			} else if garbage.Empty() {
				in.say("Nothing to delete.")
				return nil
			}
			var items []render.Garbage
			for _, item := range garbage.Items {
				items = append(items, render.Garbage{Address: item.Address, What: item.What, Location: item.Location, Bytes: item.Bytes})
			}
			if err := render.GarbageText(in.stdout, shownRuns(garbage.Checkpoints...), items, in.style(in.stdout)); err != nil {
				return err
			}
			if err := in.confirm(ctx, "Delete all of this? No rollback can bring it back."); err != nil {
				return err
			}
			if err := in.run.Collect(ctx, garbage); err != nil {
				return err
			}
			in.say("Deleted.")
			return nil
		}
	},
}

package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skep/internal/adopt"
	"skep/plan"
)

var importCommand = command{
	name: "import", arguments: "DATABASE...", minArguments: 1, maxArguments: many,
	synopsis: "Write existing databases as configuration, and adopt them",
	help: `Writes a block for each database, table and view that the configuration lacks,
and records them in the state. It changes nothing on the cluster. Without
-update it never changes a block that is there.`,
	setup: func(in *invocation) action {
		source := in.sourceFlags()
		in.lockFlag()
		update := in.flags.Bool("update", false, "Also write what has changed outside skep into the blocks that are there.")
		return func(ctx context.Context, databases []string) error {
			if err := in.openLocked(ctx); err != nil {
				return err
			}
			warehouse, err := in.readWarehouse(ctx, source, databases)
			if err != nil {
				return err
			}
			applied, err := in.run.Applied(ctx)
			if err != nil {
				return err
			}
			changes, err := warehouse.Import(ctx, in.config, applied, *update)
			if err != nil {
				return err
			}
			in.tell(changes.Notices)
			if err := in.writeAndReload(changes.Files); err != nil {
				return err
			}
			return in.adopt(ctx, changes)
		}
	},
}

// writeAndReload puts the files back as they were unless the result loads.
func (in *invocation) writeAndReload(files map[string][]byte) (err error) {
	var undo []func() error
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		var restore func() error
		if restore, err = rewrite(name, files[name]); err != nil {
			break
		}
		undo = append(undo, restore)
	}
	if err == nil {
		err = in.load()
	}
	if err != nil {
		for _, restore := range undo {
			if failure := restore(); failure != nil {
				return errors.Join(err, failure)
			}
		}
		in.remark("Nothing was imported, and no file has changed.")
		return err
	}
	for _, name := range names {
		in.say("Wrote %s", name)
	}
	return nil
}

func (in *invocation) adopt(ctx context.Context, changes *adopt.Changes) error {
	p, differing, err := in.run.PlanAdoption(ctx, in.config, changes.Keys, changes.Tables)
	if err == nil {
		var result *plan.Result
		if result, err = in.run.Apply(ctx, p, func(plan.Event) {}); err == nil && !result.Complete() {
			err = errors.New("some objects have changed in the meantime, or the run was interrupted")
			for _, outcome := range result.Outcomes {
				err = errors.Join(err, outcome.Err)
			}
		}
	}
	if err != nil {
		return fmt.Errorf("The files are written, but not all is adopted. Run the import again. The cause: %w", err)
	}
	in.say("Import complete. Blocks: %d added, %d updated, %d deleted. Objects: %d adopted.", changes.Added, changes.Updated, changes.Removed, len(p.Actions))
	if len(differing) > 0 {
		more := ""
		if len(differing) > 1 {
			more = fmt.Sprintf(" and %d more", len(differing)-1)
		}
		in.say("The configuration and the cluster differ in %s%s. skep plan shows how.", differing[0], more)
	}
	return nil
}

package command

import (
	"context"

	"skep/internal/render"
)

var checkpointCommand = command{
	name: "checkpoint", arguments: "NAME", minArguments: 1, maxArguments: 1,
	synopsis: "Record a named checkpoint now",
	help: `Records each object that skep manages as it is now, under a name that
skep rollback -to=NAME returns to. gc keeps it until it is told that name.

With -data it also records the files and partitions of each table, and takes an
HDFS snapshot where a folder above the table allows one. Take it before a load:
skep rollback -data then undoes the load.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.selectionFlags()
		in.parallelismFlag()
		in.lockFlag()
		data := in.flags.Bool("data", false, "Also record the tables' files and partitions.")
		return func(ctx context.Context, arguments []string) error {
			if err := in.openLocked(ctx); err != nil {
				return err
			}
			if *data {
				return in.checkpointData(ctx, arguments[0])
			}
			number, err := in.run.Checkpoint(ctx, arguments[0])
			if err == nil {
				in.say("Recorded checkpoint %d. To return to it: skep rollback %s", number, render.ShellQuote("-to="+arguments[0]))
			}
			return err
		}
	},
}

func (in *invocation) checkpointData(ctx context.Context, name string) error {
	c, err := in.run.CheckpointData(ctx, name)
	if err != nil {
		return err
	}
	in.say("Recorded checkpoint %d with the data of %s: %s, %s.", c.Number,
		render.Count(c.Tables, "table"), render.Count(c.Partitions, "partition"), render.Count(c.Files, "file"))
	for _, snapshot := range c.Snapshots {
		in.say("Took the snapshot %q.", snapshot)
	}
	for _, refusal := range c.Refused {
		in.say("A snapshot was refused: %v", refusal)
	}
	if c.Exposed > 0 {
		in.say("No snapshot covers %s: files that a job deletes or overwrites there cannot come back.", render.Count(c.Exposed, "table"))
	}
	for _, notice := range c.Unprotected {
		in.say("Not protected: %s, because %s.", notice.Address, notice.Text)
	}
	in.say("To return to it: skep rollback -data %s", render.ShellQuote("-to="+name))
	return nil
}

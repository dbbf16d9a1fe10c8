package command

import (
	"context"
	"io"
)

var distcpCommand = command{
	name: "distcp", arguments: "ADDRESS", minArguments: 1, maxArguments: 1,
	synopsis: "Print a DistCp script for a mirror's data",
	help: `Prints a shell script that copies the folders of a mirror's tables to where the
far side expects them. It is for mirrors that bring only the schema. Nothing is
changed.

  skep distcp mirror.dr > copy.sh`,
	setup: func(in *invocation) action {
		in.variableFlags()
		return func(ctx context.Context, arguments []string) error {
			if err := in.open(); err != nil {
				return err
			}
			script, err := in.run.DistCpScript(ctx, arguments[0])
			if err == nil {
				_, err = io.WriteString(in.stdout, script)
			}
			return err
		}
	},
}

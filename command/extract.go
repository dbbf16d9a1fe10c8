package command

import (
	"bufio"
	"context"

	"skep/internal/catalog"
	"skep/internal/register"
)

var extractCommand = command{
	name: "extract", arguments: "DB.TABLE", minArguments: 1, maxArguments: 1,
	synopsis: "Print a table's manifest: its definition and its files",
	help: `Prints the table's definition and each of its files with its size, as YAML.
A registration block with that manifest brings the table back, here or on
another cluster. Nothing is changed.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		var clusterName string
		in.clusterFlag(&clusterName)
		return func(ctx context.Context, arguments []string) error {
			name, err := catalog.ParseName(arguments[0])
			if err != nil {
				return err
			}
			if err := in.open(); err != nil {
				return err
			}
			cluster, err := in.run.Cluster(ctx, clusterName)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(in.stdout)
			if err := register.Extract(ctx, cluster, name, out); err != nil {
				return err
			}
			return out.Flush()
		}
	},
}

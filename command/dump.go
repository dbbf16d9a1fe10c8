package command

import (
	"context"
	"io"

	"skep/internal/adopt"
)

var dumpCommand = command{
	name: "dump", arguments: "DATABASE...", minArguments: 1, maxArguments: many,
	synopsis: "Print existing databases as configuration or as HiveQL",
	help: `Prints what skep import would write, and changes nothing. With -format=sql it
prints statements that make the same on an empty cluster. What cannot be
expressed is named on standard error.`,
	setup: func(in *invocation) action {
		source := in.sourceFlags()
		sql := in.formatFlag("hcl", "sql")
		return func(ctx context.Context, databases []string) error {
			if err := in.open(); err != nil {
				return err
			}
			warehouse, err := in.readWarehouse(ctx, source, databases)
			if err != nil {
				return err
			}
			dump := warehouse.HCL
			if *sql {
				dump = warehouse.SQL
			}
			text, notices, err := dump(ctx)
			if err != nil {
				return err
			}
			in.tell(notices)
			_, err = io.WriteString(in.stdout, text)
			return err
		}
	},
}

// source is what import and dump read.
type source struct {
	cluster string
	adopt.Selection
}

func (in *invocation) sourceFlags() *source {
	s := &source{}
	in.variableFlags()
	in.clusterFlag(&s.cluster)
	in.listFlag(&s.Include, "include", "Take only tables and views whose whole name matches `REGEXP`.")
	in.listFlag(&s.Exclude, "exclude", "Leave out tables and views whose whole name matches `REGEXP`.")
	return s
}

func (in *invocation) readWarehouse(ctx context.Context, s *source, databases []string) (*adopt.Warehouse, error) {
	cluster, err := in.run.Cluster(ctx, s.cluster)
	if err != nil {
		return nil, err
	}
	s.Databases = databases
	warehouse, err := adopt.Read(ctx, cluster, s.Selection)
	if err == nil {
		in.tell(warehouse.IdlePatterns())
	}
	return warehouse, err
}

func (in *invocation) tell(notices adopt.Notices) {
	for _, notice := range notices {
		in.remark("%s", notice)
	}
}

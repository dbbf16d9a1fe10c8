package command

import (
	"context"
	"slices"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/internal/render"
	"skep/internal/run"
	"skep/plan"
)

var graphCommand = command{
	name: "graph", arguments: "[FILE]", maxArguments: 1,
	synopsis: "Draw what depends on what, in DOT or Mermaid",
	help: `Prints the declared objects, each with an arrow to what it needs. That works
offline. With -plan, or with a saved plan's FILE, it prints the plan's actions,
each with an arrow to those that must come first.

  skep graph | dot -Tsvg > graph.svg`,
	setup: func(in *invocation) action {
		in.variableFlags()
		mermaid := in.formatFlag("dot", "mermaid")
		ofPlan := in.flags.Bool("plan", false, "Draw the actions that apply would run.")
		return func(ctx context.Context, arguments []string) error {
			write := render.DOT
			if *mermaid {
				write = render.Mermaid
			}
			switch {
			case len(arguments) > 0:
				saved, err := readPlanFile(arguments[0])
				if err != nil {
					return err
				}
				return write(in.stdout, render.ActionGraph(saved.Plan))
			case *ofPlan:
				p, err := in.plan(ctx, run.Request{Command: plan.Apply})
				if err != nil {
					return err
				}
				return write(in.stdout, render.ActionGraph(p))
			}
			if err := in.load(); err != nil {
				return err
			}
			return write(in.stdout, declaredGraph(in.config))
		}
	},
}

func declaredGraph(cfg *config.Config) []render.Node {
	var blocks []config.Block
	addresses := map[plan.Key]string{}
	for _, d := range cfg.Databases {
		blocks, addresses[plan.DatabaseKey(d.Cluster, d.Database.Name)] = append(blocks, d.Block), d.Address
	}
	for _, d := range cfg.Directories {
		blocks = append(blocks, d.Block)
	}
	for _, r := range cfg.Registrations {
		blocks = append(blocks, r.Block)
	}
	for _, m := range cfg.Mirrors {
		blocks = append(blocks, m.Block)
	}
	for _, t := range cfg.Tables {
		addresses[plan.TableKey(t.Cluster, t.Table.Name)] = t.Address
	}
	for _, e := range cfg.Exports {
		e.DependsOn = append(slices.Clone(e.DependsOn), addresses[plan.TableKey(e.Cluster, e.From)])
		blocks = append(blocks, e.Block)
	}
	for _, t := range cfg.Tables {
		t.DependsOn = append(slices.Clone(t.DependsOn), addresses[plan.DatabaseKey(t.Cluster, t.Table.Name.Database)])
		for _, name := range tablesNeeded(t) {
			t.DependsOn = append(t.DependsOn, addresses[plan.TableKey(t.Cluster, name)])
		}
		blocks = append(blocks, t.Block)
	}

	positions := map[string]int{}
	for i, b := range blocks {
		positions[b.Address] = i
	}
	nodes := make([]render.Node, len(blocks))
	for i, b := range blocks {
		var needs []int
		for _, address := range b.DependsOn {
			if at, declared := positions[address]; declared && at != i {
				needs = append(needs, at)
			}
		}
		slices.Sort(needs)
		nodes[i] = render.Node{Label: b.Address, Needs: slices.Compact(needs)}
	}
	return nodes
}

func tablesNeeded(t config.Table) []catalog.Name {
	names := hiveql.Reads(t.Table.ViewText, t.Table.Name.Database)
	for _, constraint := range t.Constraints {
		names = append(names, constraint.Parent)
	}
	return names
}

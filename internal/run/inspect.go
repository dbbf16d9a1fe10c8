package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skep/internal/apply"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// inspection completes a plan with what only the files and the rest of the metastore can tell.
type inspection struct {
	*Run
	plan *plan.Plan
	// leaving are the objects that the plan drops or renames.
	leaving map[plan.Key]*plan.Action
	// arriving are the folders of tables that the plan points at a place of their own choosing.
	arriving occupancy
	// left are the folders that earlier runs left behind with files.
	left occupancy
	// vacated are the canonical folders that the plan moves away, once the departures are known.
	vacated func() map[string]bool

	// grantProbes find out, once for each cluster, whether it shows its grants.
	grantProbes sync.Map

	mutex    sync.Mutex
	surveys  map[string]func() (*occupancy, error)
	problems plan.Problems
	// filled are the dropped tables that have data.
	filled []*plan.Action
}

func (r *Run) newInspection(p *plan.Plan) *inspection {
	in := &inspection{Run: r, plan: p, leaving: map[plan.Key]*plan.Action{}, surveys: map[string]func() (*occupancy, error){}}
	for _, a := range p.Actions {
		if a.Op == plan.Drop || a.From != a.Key {
			in.leaving[a.From] = a
		}
		if t := a.After.Table; t != nil && a.Record != nil && orEmpty(a.Record.Spec.Table).Folder() != "" && a.FolderMove == nil &&
			(a.Remains == nil || len(a.Remains.Moves) == 0) && !catalog.SameLocation(t.Folder(), orEmpty(a.Before.Table).Folder()) {
			in.arriving.places = append(in.arriving.places, place{location: slashed(catalog.CanonicalLocation(t.Folder())), user: a.Key})
		}
	}
	for _, run := range r.view.Runs {
		for _, folder := range run.Left {
			in.left.places = append(in.left.places, place{location: slashed(catalog.CanonicalLocation(folder)), user: plan.Key{Kind: plan.TableKind}})
		}
	}
	in.arriving.sort()
	in.left.sort()
	in.vacated = in.listVacated()
	return in
}

func (r *Run) inspect(ctx context.Context, p *plan.Plan) error {
	in := r.newInspection(p)
	// What is moved away must be known before what is to take its place.
	for _, pass := range []func(context.Context, *providers.Cluster, *plan.Action) error{in.departures, in.arrivals, in.checkGrants, in.consequences} {
		if err := in.eachAction(ctx, pass); err != nil {
			return err
		}
	}
	if p.Goal.Command == plan.Apply && len(in.filled) > plan.MassDropLimit {
		for _, a := range in.filled {
			a.Hazards = append(a.Hazards, plan.Hazard{
				Name: "mass_drop", Effect: fmt.Sprintf("This apply drops %d tables with data.", len(in.filled)),
				SafeWay: "Check that no file of the configuration is missing and no source is broken.",
			})
		}
	}
	if err := in.findBrokenViews(ctx); err != nil {
		return err
	}
	slices.SortFunc(in.problems, func(a, b plan.Problem) int { return strings.Compare(a.Address+a.Text, b.Address+b.Text) })
	return in.problems.Err()
}

func (in *inspection) eachAction(ctx context.Context, pass func(context.Context, *providers.Cluster, *plan.Action) error) error {
	actions := slices.DeleteFunc(slices.Clone(in.plan.Actions), func(a *plan.Action) bool {
		return a.Op == plan.Import || a.Op == plan.Release || a.Key.Cluster == ""
	})
	return providers.EachAtMost(ctx, in.options.Parallelism, actions, func(ctx context.Context, _ int, a *plan.Action) error {
		c, err := in.Cluster(ctx, a.Key.Cluster)
		if err == nil {
			err = pass(ctx, c, a)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", a.Address, err)
		}
		return nil
	})
}

func (in *inspection) refuse(a *plan.Action, format string, args ...any) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	problem := plan.Problem{Address: a.Address, Text: fmt.Sprintf(format, args...)}
	if a.Object != nil {
		problem.Source = a.Object.Source
	}
	in.problems = append(in.problems, problem)
}

// consequences weighs the risks, and looks at what a drop takes with it.
func (in *inspection) consequences(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
	checkLostSecrets(a)
	in.vault.leaveOutUnknown(a)
	held, waived, err := apply.Weigh(ctx, c, a, a.Risks)
	if err != nil {
		return err
	}
	a.Hold(held)
	a.Assumed = waived
	switch {
	case a.Op == plan.Drop && a.Before.Database != nil:
		return in.checkEmpty(ctx, c, a)
	case a.Op == plan.Drop && a.Before.Directory != nil:
		if filled, err := apply.HoldsFiles(ctx, c.Storage, a.Key.Name); err != nil || !filled {
			return err
		}
		a.Op, a.Before = plan.Release, plan.Image{}
		a.Note("It has files, so it stays.")
	case in.plan.Goal.Command != plan.Apply || a.Before.Table == nil || a.Before.Table.IsView():
	case a.Op == plan.Drop && a.Content != nil: // its rows come again
	case a.Op == plan.Drop:
		held, _, err := apply.Weigh(ctx, c, a, []plan.Risk{{}})
		if len(held) > 0 {
			in.mutex.Lock()
			defer in.mutex.Unlock()
			in.filled = append(in.filled, a)
		}
		return err
	default:
		return checkMassDrop(ctx, c, a)
	}
	return nil
}

func (in *inspection) checkEmpty(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
	if a.Key.Database == "default" {
		in.refuse(a, "Hive's default database cannot be dropped: let it go with a removed block")
	}
	names, err := c.Metastore.TableNames(ctx, a.Key.Database)
	names = slices.DeleteFunc(names, func(name string) bool {
		return in.leaving[plan.TableKey(c.Name, catalog.Name{Database: a.Key.Database, Table: name})] != nil
	})
	for _, other := range in.plan.Actions {
		if (other.Op == plan.Create || other.From != other.Key) && other.Key.Cluster == c.Name && other.Key.Database == a.Key.Database {
			names = append(names, other.Key.Name)
		}
	}
	if len(names) > 0 {
		in.refuse(a, "database %s cannot be dropped while it holds %s: drop or move those, or keep the database (a removed block lets it go; -exclude leaves it out)",
			a.Key, listSome(names))
	}
	return err
}

func checkMassDrop(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
	dropped := len(droppedPartitions(a))
	if dropped <= plan.MassDropLimit {
		return nil
	}
	names, err := c.Metastore.PartitionNames(ctx, a.From.Table())
	if dropped*2 > len(names) {
		a.Hazards = append(a.Hazards, plan.Hazard{
			Name: "mass_drop", Effect: fmt.Sprintf("This apply drops %d of the table's %d partitions.", dropped, len(names)),
			SafeWay: "Check that the list of partitions, or its source, is whole.",
		})
	}
	return err
}

func droppedPartitions(a *plan.Action) map[string]plan.PartitionChange {
	dropped := map[string]plan.PartitionChange{}
	for _, change := range a.Partitions {
		if change.After == nil {
			dropped[change.Name] = change
		}
	}
	return dropped
}

func listSome(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func ignoreMissing(err error) error {
	if errors.Is(err, providers.ErrNotFound) {
		return nil
	}
	return err
}

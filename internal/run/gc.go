package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"skep/internal/catalog"
	"skep/internal/register"
	"skep/plan"
	"skep/providers"
	"skep/state"
)

// Garbage is what gc would delete.
type Garbage struct {
	Checkpoints []state.Run
	Items       []GarbageItem
	// Notes say what stays although the user may expect it to go.
	Notes []string
	// journals are the runs from before the oldest checkpoint that stays.
	journals []state.Run
}

// GarbageItem is something that only those checkpoints need.
type GarbageItem struct {
	Address, What, Location string
	Bytes                   int64
	remove                  func(context.Context) error
}

// Empty reports whether there is nothing to delete.
func (g *Garbage) Empty() bool { return len(g.Checkpoints)+len(g.Items) == 0 }

// PlanGC finds the checkpoints older than that, or else those named, and what
// only they need. With targets it finds all that is kept of those objects instead.
func (r *Run) PlanGC(ctx context.Context, olderThan time.Duration, names []string) (*Garbage, error) {
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	if r.view = r.state; len(r.state.Open) > 0 {
		return nil, fmt.Errorf("run %d was interrupted: finish it with skep apply, or undo it with skep rollback, before gc", r.state.Last().Number)
	}
	erasing := len(r.options.Targets) > 0
	if erasing && len(names) > 0 {
		return nil, errors.New("give -target or names of checkpoints, not both")
	}
	if slices.ContainsFunc(names, register.IsStoreSnapshot) {
		return r.storeSnapshots(ctx, names)
	}
	doomed, err := r.doomedCheckpoints(olderThan, names)
	if err != nil {
		return nil, err
	}
	runs, g := r.state.Runs, &Garbage{}
	stays := func(run state.Run) bool { return !run.Collected && (erasing || !doomed[run.Number]) }
	// From open on, every checkpoint stays, and so does all that the runs put aside.
	open := len(runs)
	for open > 0 && stays(runs[open-1]) && !erasing {
		open--
	}
	needed, deeds, err := r.stillNeeded(ctx, runs, open, stays, erasing)
	if err != nil {
		return nil, err
	}
	oldest := slices.IndexFunc(runs, stays)
	for i, run := range runs[:open] {
		if doomed[run.Number] && !erasing {
			g.Checkpoints = append(g.Checkpoints, run)
		}
		if !erasing && (oldest < 0 || i < oldest) {
			g.journals = append(g.journals, run)
		}
		if err := r.addSnapshots(ctx, g, run, stays(run)); err != nil {
			return nil, err
		}
		for _, deed := range deeds[i] {
			if erasing && !r.isTarget(deed) || !erasing && needed(deed) {
				continue
			}
			if err := r.addGarbage(ctx, g, deed); err != nil {
				return nil, err
			}
		}
	}
	return g, r.addGenerations(ctx, g, open, stays)
}

func (r *Run) doomedCheckpoints(olderThan time.Duration, names []string) (map[int]bool, error) {
	doomed := map[int]bool{}
	for _, name := range names {
		run, err := r.findRun(name)
		if err != nil {
			return nil, err
		}
		doomed[run.Number] = true
	}
	for _, run := range r.state.Runs {
		if len(names) == 0 && run.Name == "" && !run.Collected && time.Since(run.Time) > olderThan {
			doomed[run.Number] = true
		}
	}
	return doomed, nil
}

// stillNeeded reads the deeds, and returns a test for those that a rollback to
// a staying checkpoint before open would draw on.
func (r *Run) stillNeeded(ctx context.Context, runs []state.Run, open int, stays func(state.Run) bool, erasing bool) (func(*plan.Deed) bool, [][]*plan.Deed, error) {
	needs := plan.Needs{}
	tracing := !erasing && slices.ContainsFunc(runs[:open], stays)
	if !tracing {
		runs = runs[:open]
	}
	deeds, err := r.deeds(ctx, runs)
	if err != nil {
		return nil, nil, err
	}
	for i, run := range runs[:open] {
		if !tracing || !stays(run) {
			continue
		}
		checkpoint, err := r.store.Checkpoint(ctx, run)
		if err != nil {
			return nil, nil, err
		}
		// A staying run can also be reverted alone.
		trace(checkpoint.Entries, runs[i:], deeds[i:]).AddNeeds(needs, hasData(run))
		trace(nil, runs[i:i+1], deeds[i:]).AddNeeds(needs, false)
	}
	return needs.Include, deeds, nil
}

func (r *Run) isTarget(deed *plan.Deed) bool {
	former := &plan.Record{Key: deed.Action.From}
	return slices.ContainsFunc(r.options.Targets, func(pattern string) bool { return deed.Action.Matches(pattern) || former.Matches(pattern) })
}

// addGarbage adds what is left of the things that a deed put aside.
func (r *Run) addGarbage(ctx context.Context, g *Garbage, deed *plan.Deed) error {
	a := deed.Action
	if len(deed.Quarantine) == 0 {
		return nil
	}
	c, err := r.Cluster(ctx, a.Key.Cluster)
	if err != nil {
		return err
	}
	if deed.Remains != nil && deed.Remains.Parked != nil {
		name := deed.Remains.Parked.Name
		if parked, err := providers.Table(ctx, c.Metastore, name); err != nil {
			return err
		} else if parked != nil {
			g.Items = append(g.Items, GarbageItem{Address: a.Address, What: "dropped transactional table", Location: name.String(),
				remove: func(ctx context.Context) error { return unpark(ctx, c.Metastore, name) }})
		}
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(deed.Quarantine))) {
		// The journal is not trusted with deleting anything but the deed's own folder.
		if exists, err := providers.Exists(ctx, c.Storage, folder); err != nil {
			return err
		} else if !exists || catalog.Base(folder) != deed.ID {
			continue
		}
		item := GarbageItem{Address: a.Address, What: "quarantine", Location: folder,
			remove: func(ctx context.Context) error { return c.Storage.RemoveAll(ctx, folder) }}
		err := providers.Walk(ctx, c.Storage, folder, func(entry providers.FileInfo) (bool, error) {
			if !entry.IsDir {
				item.Bytes += entry.Size
			}
			return true, nil
		})
		if err != nil {
			return err
		}
		g.Items = append(g.Items, item)
	}
	return nil
}

// unpark drops a parked table, and its database with the last one.
func unpark(ctx context.Context, m providers.Metastore, name catalog.Name) error {
	if err := ignoreMissing(m.DropTable(ctx, name)); err != nil {
		return err
	}
	if err := ignoreMissing(m.DropDatabase(ctx, name.Database)); !errors.Is(err, providers.ErrNotEmpty) {
		return err
	}
	return nil
}

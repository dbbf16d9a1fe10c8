package run

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"skep/internal/catalog"
	"skep/internal/rewind"
	"skep/plan"
	"skep/providers"
	"skep/state"
)

// findDataCheckpoint returns the one that the request names, or else the latest.
func (r *Run) findDataCheckpoint() (run state.Run, err error) {
	switch {
	case r.request.Run != 0:
		return run, errors.New("-data does not go with -run: give -to with a checkpoint that was taken with skep checkpoint -data")
	case r.request.To != "":
		if run, err = r.findRun(r.request.To); err == nil && !hasData(run) {
			err = fmt.Errorf("checkpoint %s has no record of files, because skep checkpoint -data did not take it: leave -data out, or choose another from skep history", r.request.To)
		}
	default:
		for _, candidate := range r.state.Runs {
			if hasData(candidate) && !candidate.Collected {
				run = candidate
			}
		}
		if !hasData(run) {
			err = errors.New("there is no checkpoint with data: take one before a load, with skep checkpoint -data NAME")
		}
	}
	if err == nil && !run.Complete {
		err = fmt.Errorf("checkpoint %d was not finished, so it has no record of files: choose another with -to, or delete it with skep gc %s", run.Number, run.Name)
	}
	return run, err
}

// rewind adds the files and partitions of a checkpoint to the tables of its layout.
func (r *Run) rewind(ctx context.Context, checkpoint int, layout *plan.Layout, pending []*state.Intent) error {
	run, err := r.findRun(strconv.Itoa(checkpoint))
	if err != nil {
		return err
	}
	all, err := r.store.Inventories(ctx, run)
	if err != nil {
		return err
	}
	inventories, leaving := map[plan.Key]*plan.Inventory{}, map[plan.Key]bool{}
	for _, inventory := range all {
		inventories[inventory.Key] = inventory
	}
	var protected []*plan.Object
	for _, o := range layout.Objects {
		notice := func(text string) {
			layout.Notices = append(layout.Notices, plan.Notice{Address: o.Address, Text: text})
		}
		switch inventory := inventories[o.Key]; {
		case o.Want == plan.Absent:
			leaving[o.Past.At] = true
		case o.Spec.Table == nil || o.Spec.Table.IsView():
		case inventory == nil || o.Past.Record == nil:
			notice("keeps its data, because the checkpoint has no record of it")
		case inventory.Unprotected != "":
			notice("keeps its data, because " + inventory.Unprotected)
		case slices.ContainsFunc(pending, func(intent *state.Intent) bool {
			return slices.Contains([]plan.Key{o.Key, o.Past.At}, intent.Action.Key) || intent.Action.From == o.Past.At
		}):
			notice("its files can be compared only once the interrupted actions are finished")
			o.Past.Data, o.Past.Moves, o.MorePartitions = true, nil, nil
		default:
			protected = append(protected, o)
		}
	}
	handovers, err := r.handovers(ctx, layout.Objects)
	if err != nil {
		return err
	}
	surveys, failures := r.newInspection(&plan.Plan{}), make([]error, len(protected))
	err = providers.EachAtMost(ctx, r.options.Parallelism, protected, func(ctx context.Context, i int, o *plan.Object) error {
		failures[i] = surveys.rewindTable(ctx, inventories[o.Key], o, leaving, handovers)
		return nil
	})
	var problems plan.Problems
	for i, failure := range failures {
		problems.Take(failure, protected[i].Address, "")
	}
	if err != nil {
		return err
	}
	return problems.Err()
}

// handovers finds the folders that the tables which a rollback drops or renames will leave to those that it brings back.
func (r *Run) handovers(ctx context.Context, objects []*plan.Object) (handovers rewind.Handovers, err error) {
	if !slices.ContainsFunc(objects, func(o *plan.Object) bool { return o.Want == plan.Present && o.Past.Remains != nil }) {
		return handovers, nil
	}
	for _, o := range objects {
		for _, move := range o.Past.Returns {
			handovers.Folders = append(handovers.Folders, rewind.Handover{Folder: move.To, Displaced: move.From})
		}
		if t := o.Spec.Table; o.Want == plan.Present && t != nil && o.Past.Remains == nil && !catalog.SameLocation(o.Past.Folder, t.Folder()) {
			handovers.Folders = append(handovers.Folders, rewind.Handover{Folder: o.Past.Folder})
		}
		if o.Want == plan.Absent {
			handovers.Moves = append(handovers.Moves, o.Past.Moves...)
		}
		if o.Want != plan.Absent || o.KeepFiles || o.Past.At.Kind != plan.TableKind {
			continue
		}
		c, err := r.Cluster(ctx, o.Past.At.Cluster)
		if err != nil {
			return handovers, err
		}
		t, err := providers.Table(ctx, c.Metastore, o.Past.At.Table())
		if err != nil {
			return handovers, err
		} else if t != nil && t.OwnsFiles() && slices.ContainsFunc(o.Past.Made, func(made string) bool { return catalog.Within(t.Folder(), made) }) {
			handovers.Folders = append(handovers.Folders, rewind.Handover{Folder: t.Folder()})
		}
	}
	return handovers, nil
}

// sameRewind reports whether an action that is planned again does to data what was shown.
func sameRewind(shown, a *plan.Action) bool {
	return !a.Rewinds || reflect.DeepEqual(shown.Content, a.Content) && slices.Equal(shown.Moves, a.Moves) &&
		slices.EqualFunc(shown.Partitions, a.Partitions, func(x, y plan.PartitionChange) bool { return x.Name == y.Name })
}

// rewindTable refuses to touch files that another table has come to read.
func (in *inspection) rewindTable(ctx context.Context, inventory *plan.Inventory, o *plan.Object, leaving map[plan.Key]bool, handovers rewind.Handovers) error {
	c, err := in.Cluster(ctx, o.Key.Cluster)
	if err != nil {
		return err
	}
	touched, err := rewind.Return(ctx, c, inventory, o, handovers)
	for _, location := range touched {
		user, err := in.otherUser(ctx, c, location, func(p place) bool { return p.user == o.Past.At || leaving[p.user] || p.user.Kind != plan.TableKind })
		if err != nil {
			return err
		} else if user != "" {
			return fmt.Errorf("%s would change, and %s reads it too: move or drop that one, or leave this table out with -exclude", location, user)
		}
	}
	return err
}

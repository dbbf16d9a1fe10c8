package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skep/internal/rewind"
	"skep/plan"
	"skep/providers"
	"skep/state"
)

// DataCheckpoint tells what a checkpoint of data has recorded.
type DataCheckpoint struct {
	Number                    int
	Tables, Partitions, Files int
	// Snapshots are those taken. Refused says why others were not.
	Snapshots []string
	Refused   []error
	// Exposed counts the tables with a folder that no snapshot covers.
	Exposed     int
	Unprotected []plan.Notice
}

// CheckpointData records a named checkpoint with the files and partitions of skep's tables.
func (r *Run) CheckpointData(ctx context.Context, name string) (*DataCheckpoint, error) {
	start, err := r.startCheckpoint(ctx, name)
	if err != nil {
		return nil, err
	}
	tables := slices.DeleteFunc(slices.Clone(start.Checkpoint.Entries), func(e plan.Entry) bool { return e.Image.Table == nil || e.Image.Table.IsView() })
	inventories, err := r.beginInventories(ctx, tables)
	if err != nil {
		return nil, err
	}
	if start.Run.Snapshots, err = r.chooseSnapshots(ctx, inventories); err != nil {
		return nil, err
	}
	start.Run.Goal.Data = true
	journal, err := r.store.Begin(ctx, r.state, *start)
	if err != nil {
		return nil, err
	}
	done := &DataCheckpoint{Number: r.state.Last().Number}
	if err = r.recordData(ctx, done, tables, inventories); err != nil {
		err = fmt.Errorf("%w\nCheckpoint %d has no data: delete it with skep gc %s, and take it again", err, done.Number, name)
	}
	return done, errors.Join(err, journal.End(context.WithoutCancel(ctx), err == nil))
}

func (r *Run) beginInventories(ctx context.Context, tables []plan.Entry) ([]*plan.Inventory, error) {
	inventories, surveys := make([]*plan.Inventory, len(tables)), r.newInspection(&plan.Plan{})
	return inventories, providers.EachAtMost(ctx, r.options.Parallelism, tables, func(ctx context.Context, i int, table plan.Entry) error {
		key := table.Key
		c, err := r.Cluster(ctx, key.Cluster)
		if err != nil {
			return err
		}
		if inventories[i], err = rewind.Begin(ctx, c, table.Image.Table); err != nil {
			return fmt.Errorf("reading the partitions of %s: %w", key, err)
		}
		for _, tree := range inventories[i].Trees {
			user, err := surveys.otherUser(ctx, c, tree.Folder, func(p place) bool { return p.user == key || p.user.Kind != plan.TableKind })
			if err != nil {
				return err
			} else if user != "" {
				rewind.Abandon(inventories[i], fmt.Sprintf("%s shares the files in %s", user, tree.Folder))
				break
			}
		}
		return nil
	})
}

func (r *Run) recordData(ctx context.Context, done *DataCheckpoint, tables []plan.Entry, inventories []*plan.Inventory) error {
	if err := r.takeSnapshots(ctx, done, inventories); err != nil {
		return err
	}
	err := providers.EachAtMost(ctx, r.options.Parallelism, tables, func(ctx context.Context, i int, table plan.Entry) error {
		c, err := r.Cluster(ctx, table.Key.Cluster)
		if err != nil || inventories[i].Unprotected != "" {
			return err
		}
		if err := rewind.Record(ctx, c.Storage, inventories[i], table.Image.Table); err != nil {
			return fmt.Errorf("recording the files of %s: %w", table.Key, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, inventory := range inventories {
		done.count(tables[i].Record.Address, inventory)
	}
	return r.store.SaveInventories(ctx, *r.state.Last(), inventories)
}

func (d *DataCheckpoint) count(address string, inventory *plan.Inventory) {
	if inventory.Unprotected != "" {
		d.Unprotected = append(d.Unprotected, plan.Notice{Address: address, Text: inventory.Unprotected})
		return
	}
	d.Tables, d.Partitions = d.Tables+1, d.Partitions+len(inventory.Partitions)
	for _, tree := range inventory.Trees {
		d.Files += len(tree.Files)
	}
	if slices.ContainsFunc(inventory.Trees, func(tree plan.Tree) bool { return tree.Snapshot == "" }) {
		d.Exposed++
	}
}

// hasData reports whether a run is a checkpoint taken with -data.
func hasData(run state.Run) bool { return run.Goal.Command == plan.Checkpoint && run.Goal.Data }

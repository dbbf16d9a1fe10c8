package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
	"skep/state"
)

func snapshotPath(s state.Snapshot) string { return catalog.Join(s.Folder, ".snapshot", s.Name) }

// chooseSnapshots points each folder at the snapshot that is to cover it, and returns those to take.
func (r *Run) chooseSnapshots(ctx context.Context, inventories []*plan.Inventory) (snapshots []state.Snapshot, err error) {
	name, allows := "skep-"+strings.ToLower(rand.Text()[:12]), map[string]bool{}
	for _, inventory := range inventories {
		c, err := r.Cluster(ctx, inventory.Key.Cluster)
		if err != nil {
			return nil, err
		}
		for i, tree := range inventory.Trees {
			// The root claims to allow snapshots on every HDFS, with a quota of none.
			for folder := catalog.Parent(tree.Folder); folder != catalog.Parent(folder); folder = catalog.Parent(folder) {
				// HDFS does not move a folder that has snapshots, and skep may have to move the table's own.
				if catalog.Within(folder, inventory.Trees[0].Folder) {
					continue
				}
				canonical, snapshot := catalog.CanonicalLocation(folder), state.Snapshot{Cluster: c.Name, Folder: folder, Name: name}
				if _, known := allows[canonical]; !known {
					info, err := c.Storage.Stat(ctx, folder)
					if ignoreMissing(err) != nil && !errors.Is(err, providers.ErrUnreachable) && !errors.Is(err, providers.ErrPermission) {
						return nil, err
					}
					if allows[canonical] = info.AllowsSnapshots; info.AllowsSnapshots {
						snapshots = append(snapshots, snapshot)
					}
				}
				if allows[canonical] {
					inventory.Trees[i].Snapshot = catalog.Rebase(tree.Folder, folder, snapshotPath(snapshot))
					break
				}
			}
		}
	}
	return snapshots, nil
}

// takeSnapshots takes those of the last run. The folders below one that is refused go without.
func (r *Run) takeSnapshots(ctx context.Context, done *DataCheckpoint, inventories []*plan.Inventory) error {
	for _, snapshot := range r.state.Last().Snapshots {
		c, err := r.Cluster(ctx, snapshot.Cluster)
		if err == nil {
			err = c.Storage.CreateSnapshot(ctx, snapshot.Folder, snapshot.Name)
		}
		if err == nil {
			done.Snapshots = append(done.Snapshots, snapshotPath(snapshot))
			continue
		} else if !errors.Is(err, providers.ErrPermission) && !errors.Is(err, providers.ErrUnsupported) {
			return fmt.Errorf("taking a snapshot: %w", err)
		}
		done.Refused = append(done.Refused, err)
		for _, inventory := range inventories {
			for i, tree := range inventory.Trees {
				if catalog.Within(tree.Snapshot, snapshotPath(snapshot)) {
					inventory.Trees[i].Snapshot = ""
				}
			}
		}
	}
	return nil
}

// addSnapshots adds a run's snapshots to the garbage, unless its checkpoint stays.
func (r *Run) addSnapshots(ctx context.Context, g *Garbage, run state.Run, stays bool) error {
	erasing := len(r.options.Targets) > 0
	if stays && !erasing {
		return nil
	}
	for _, snapshot := range run.Snapshots {
		c, err := r.Cluster(ctx, snapshot.Cluster)
		if err != nil {
			return err
		}
		switch exists, err := providers.Exists(ctx, c.Storage, snapshotPath(snapshot)); {
		case err != nil:
			return err
		case exists && stays:
			g.Notes = append(g.Notes, fmt.Sprintf("The snapshot %q still holds every file that was below it, and can only go whole: skep gc %s releases it.", snapshotPath(snapshot), run.Name))
		case exists:
			g.Items = append(g.Items, GarbageItem{What: "snapshot", Location: snapshotPath(snapshot),
				remove: func(ctx context.Context) error { return c.Storage.DeleteSnapshot(ctx, snapshot.Folder, snapshot.Name) }})
		}
	}
	return nil
}

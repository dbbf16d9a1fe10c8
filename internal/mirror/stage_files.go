package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"skep/internal/catalog"
	"skep/internal/mirror/tree"
	"skep/plan"
	"skep/providers"
)

type filesRecipe struct {
	// Root is the table's folder.
	Root       folderPair  `json:"root"`
	Units      []*copyUnit `json:"units"`
	Bandwidth  int64       `json:"bandwidth,omitempty"`
	UsesDistCp bool        `json:"uses_distcp,omitempty"`
	// Afresh takes nothing from the far side's present files.
	Afresh bool `json:"afresh,omitempty"`
	// Final: no later sync will bring the end of a file that is still being written.
	Final bool `json:"final,omitempty"`
}

// rounds is how often a folder that keeps changing on the source is copied before skep gives up.
const rounds = 3

// copying is one unit on its way.
type copying struct {
	*copyUnit
	tree.Task
	// read is From, or its place in a snapshot. It lies at path below a root, and so does its staging.
	read, path, staging string
	// digest is that of the source. added is all that the far side lacks, if that is one file or folder.
	digest, added string
	far           tree.Listing
	done          bool
}

func (w *work) stageFiles(ctx context.Context) error {
	units, err := w.prepareUnits(ctx)
	if err != nil {
		return err
	}
	shared, _ := w.links.LoadOrStore(w.Mirror, &link{Link: tree.NewLink(w.Files.Bandwidth)})
	var done, total atomic.Int64
	var size tree.Size
	copier := &tree.Copier{From: w.from.Storage, To: w.to.Storage, Link: shared.(*link).Link, Progress: func(bytes int64) {
		w.Progress(plan.Progress{Done: done.Add(bytes), Total: total.Load(), Unit: "bytes"})
	}}
	pending := slices.DeleteFunc(slices.Clone(units), func(c *copying) bool { return c.From == "" })
	for round := 1; len(pending) > 0; round++ {
		if round > rounds {
			return fmt.Errorf("%s keeps changing while it is copied: let the load end, or allow snapshots of a folder above it", pending[0].From)
		}
		if err := providers.Each(ctx, pending, func(_ int, c *copying) error { return w.prepare(ctx, copier, c) }); err != nil {
			return err
		}
		for _, c := range pending {
			size.Add(c.Source.Beyond(c.Kept, c.Spare))
		}
		total.Store(size.Bytes)
		if w.Files.UsesDistCp {
			if err := w.runDistCp(ctx, shared.(*link), copier, pending); err != nil {
				return err
			}
		}
		if err := providers.Each(ctx, pending, func(_ int, c *copying) error { return w.complete(ctx, copier, c) }); err != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(c *copying) bool { return c.done })
	}
	if w.staged.Summary = []string{"copied and verified " + size.String()}; copier.LostOwners.Load() {
		w.staged.Summary = append(w.staged.Summary, "the files belong to skep's user, who may not give them their owners")
	}
	return w.publishUnits(ctx, units)
}

// prepareUnits takes the snapshots, and gives each unit its staging folder.
func (w *work) prepareUnits(ctx context.Context) ([]*copying, error) {
	snapshots := map[string]string{}
	for _, root := range w.snapshotRoots() {
		// Making snapshots is for the folder's owner. Others copy the live files, and check that they stayed.
		if err := w.from.Storage.CreateSnapshot(ctx, root, w.snapshotName()); err == nil {
			snapshots[root] = catalog.Join(root, ".snapshot", w.snapshotName())
		} else if !errors.Is(err, providers.ErrPermission) && !errors.Is(err, providers.ErrUnsupported) {
			return nil, fmt.Errorf("taking a snapshot of %s: %w", root, err)
		}
	}
	stagings := map[string]string{}
	var units []*copying
	for _, unit := range w.Files.Units {
		c := &copying{copyUnit: unit, read: unit.From}
		if units = append(units, c); unit.From == "" {
			continue
		}
		if snapshot, ok := snapshots[unit.Snapshot]; ok {
			c.read = catalog.Rebase(unit.From, unit.Snapshot, snapshot)
		}
		root := unit.To
		if path, ok := w.Files.Root.holds(unit); ok && (unit.Snapshot == "" || catalog.Within(w.Files.Root.From, unit.Snapshot)) {
			root, c.path = w.Files.Root.To, path
		}
		if stagings[root] == "" {
			staging, err := w.Staging(root)
			if err != nil {
				return nil, err
			}
			stagings[root] = catalog.Join(staging, digest(root))
		}
		c.staging = stagings[root]
	}
	return units, nil
}

func (w *work) snapshotName() string { return helperPrefix + w.ID }

func (w *work) snapshotRoots() []string {
	roots := map[string]bool{}
	for _, unit := range w.Files.Units {
		roots[unit.Snapshot] = true
	}
	delete(roots, "")
	return slices.Sorted(maps.Keys(roots))
}

func (w *work) deleteSnapshots(ctx context.Context) (failures error) {
	for _, root := range w.snapshotRoots() {
		exists, err := providers.Exists(ctx, w.from.Storage, catalog.Join(root, ".snapshot", w.snapshotName()))
		if exists {
			err = w.from.Storage.DeleteSnapshot(ctx, root, w.snapshotName())
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// prepare lists both sides, and clears the staging folder of what does not belong there.
func (w *work) prepare(ctx context.Context, copier *tree.Copier, c *copying) (err error) {
	c.Task, c.added = tree.Task{Staged: catalog.Join(c.staging, c.path)}, ""
	if c.Source, err = tree.List(ctx, providers.SeeingOpen(w.from.Storage), c.read); err != nil {
		return err
	} else if len(c.Source) == 0 {
		return fmt.Errorf("%s has gone from the source since the plan: %w", c.From, errStale)
	} else if open := c.Source.Open(); w.Files.Final && len(open) > 0 {
		return fmt.Errorf("a job has started to write %s: let it end, and %w", open[0], errStale)
	}
	if c.digest = c.Source.Digest(); c.Was != "" && !w.Files.Afresh {
		if c.Spare, err = tree.List(ctx, w.to.Storage, c.To); err != nil {
			return err
		}
	}
	// One rename is as atomic as a switch of the folder, and spares copying what stays.
	if added, ok := c.Source.Addition(c.Spare); ok {
		c.Task, c.added = tree.Task{Source: c.Source.Below(added), Staged: catalog.Join(c.Staged, added)}, added
	}
	return copier.Prepare(ctx, &c.Task)
}

// complete fills or checks a unit's staging folder. It is done unless the source has changed meanwhile.
func (w *work) complete(ctx context.Context, copier *tree.Copier, c *copying) error {
	fill := copier.Fill
	if w.Files.UsesDistCp {
		fill = copier.Check
	}
	err := fill(ctx, &c.Task)
	if err == nil {
		err = copier.Finish(ctx, &c.Task)
	}
	if c.read == c.From && ctx.Err() == nil {
		if now, listErr := digestAt(ctx, w.from, c.From); listErr != nil || now != c.digest {
			return listErr
		}
	}
	c.done = true
	return err
}

// publishUnits looks at the far side a last time, and lists the moves.
func (w *work) publishUnits(ctx context.Context, units []*copying) error {
	err := providers.Each(ctx, units, func(_ int, c *copying) (err error) {
		c.far, err = tree.List(ctx, w.to.Storage, c.To)
		return err
	})
	for _, c := range units {
		if err != nil {
			break
		}
		w.memo.setFiles(fileKey(w.spec, c.To), c.digest)
		if c.added == "" {
			err = w.replace(c.far, c.Was, c.Staged, c.To)
		} else if c.far.Digest() == c.Was {
			w.staged.Moves = append(w.staged.Moves, plan.Move{From: c.Staged, To: catalog.Join(c.To, c.added)})
		} else {
			err = writtenError(c.To)
		}
	}
	return err
}

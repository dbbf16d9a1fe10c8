package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"skep/internal/catalog"
	"skep/internal/mirror/tree"
	"skep/plan"
	"skep/providers"
)

// RunnerName is the name of the Runner in a plan.
const RunnerName = "mirror"

// recipe is how one table gets its data.
type recipe struct {
	Mirror string `json:"mirror"`
	From   string `json:"from"`
	// Parents are new folders that take their modes from the source's.
	Parents []folderPair `json:"parents,omitempty"`
	Files   *filesRecipe `json:"files,omitempty"`
	Rows    *rowsRecipe  `json:"rows,omitempty"`
}

type folderPair struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// holds returns the path at which a unit lies in both folders.
func (f folderPair) holds(unit *copyUnit) (string, bool) {
	path, ok := catalog.Relative(unit.To, f.To)
	return path, ok && catalog.SameLocation(unit.From, catalog.Join(f.From, path))
}

// Runner stages the files and rows of mirrored tables.
type Runner struct {
	Cluster func(ctx context.Context, name string) (*providers.Cluster, error)
	DistCp  providers.Copier

	// links has a *link for each mirror, and locks the release of each job's table lock.
	links, locks sync.Map
}

// link is what the tables of one mirror share.
type link struct {
	*tree.Link
	// distCp lets one job at a time have a limited bandwidth.
	distCp sync.Mutex
}

// work is one recipe being carried out.
type work struct {
	*Runner
	plan.Job
	recipe
	from, to *providers.Cluster
	spec     *catalog.Table
	memo     memo
	staged   plan.Staged
	// settings start each Hive session that reads rows.
	settings []string
}

var errStale = errors.New("make a new plan")

func writtenError(what string) error {
	return fmt.Errorf("%s has been written to since the plan, and is left as it is: %w", what, errStale)
}

func (r *Runner) open(ctx context.Context, job plan.Job) (*work, error) {
	a := job.Action
	w := &work{Runner: r, Job: job, spec: a.Record.Spec.Table, memo: memoOf(a.Record)}
	err := json.Unmarshal(a.Content.Recipe, &w.recipe)
	if err == nil {
		w.to, err = r.Cluster(ctx, a.Key.Cluster)
	}
	if err == nil {
		w.from, err = r.Cluster(ctx, w.From)
	}
	return w, err
}

// Stage implements plan.Runner.
func (r *Runner) Stage(ctx context.Context, job plan.Job) (plan.Staged, error) {
	w, err := r.open(ctx, job)
	if err == nil {
		err = w.makeParents(ctx)
	}
	// Ahead of a drop nothing is published, so the files wait for the create.
	if err == nil && w.Files != nil && job.Action.Op != plan.Drop {
		err = w.stageFiles(ctx)
	}
	if err == nil && w.Rows != nil {
		err = w.stageRows(ctx)
	}
	if w.memo.Swapping = job.Action.Op == plan.Drop; w.memo.Swapping {
		w.memo.Once = nil
	}
	w.staged.Memo = encode(w.memo)
	return w.staged, err
}

// Discard implements plan.Runner. Files that were copied stay, for the next run to go on from.
func (r *Runner) Discard(ctx context.Context, job plan.Job) error {
	if release, ok := r.locks.LoadAndDelete(job.ID); ok {
		release.(func())()
	}
	w, err := r.open(ctx, job)
	if err != nil {
		return err
	}
	if w.Files != nil {
		err = w.deleteSnapshots(ctx)
	}
	if w.Rows != nil {
		err = errors.Join(err, w.discardRows(ctx))
	}
	return err
}

func (w *work) makeParents(ctx context.Context) error {
	copier := tree.Copier{To: w.to.Storage}
	for _, pair := range w.Parents {
		original, err := w.from.Storage.Stat(ctx, pair.From)
		if errors.Is(err, providers.ErrNotFound) {
			continue
		}
		var made providers.FileInfo
		if err == nil {
			err = w.to.Storage.MkdirAll(ctx, catalog.Parent(pair.To), 0o755)
		}
		if original.Mode |= 0o700; err == nil {
			err = w.to.Storage.MkdirAll(ctx, pair.To, original.Mode)
		}
		if err == nil {
			made, err = w.to.Storage.Stat(ctx, pair.To)
		}
		if err == nil {
			err = copier.Liken(ctx, made, original)
		}
		// The metastore may have made it, as a user whose folders skep cannot change.
		if err != nil && !errors.Is(err, providers.ErrPermission) {
			return fmt.Errorf("making %s: %w", pair.To, err)
		}
	}
	return nil
}

// replace adds the moves that put what is staged in place of what the plan found.
func (w *work) replace(found tree.Listing, was, staged, location string) error {
	if now := found.Digest(); now != was && now != "" {
		return writtenError(location)
	} else if now != "" {
		w.staged.Moves = append(w.staged.Moves, plan.Move{From: location})
	}
	if staged != "" {
		w.staged.Moves = append(w.staged.Moves, plan.Move{From: staged, To: location})
	}
	return nil
}

package rewind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// RunnerName is the name under which the executor finds the Runner.
const RunnerName = "rewind"

// recipe returns a table's files to a checkpoint. It names the table's locations as they were then.
type recipe struct {
	// Listing is a digest of what the plan found in Folders.
	Folders []string `json:"folders"`
	Listing string   `json:"listing"`
	// Surplus goes into quarantine.
	Surplus  []string  `json:"surplus,omitempty"`
	Restores []restore `json:"restores,omitempty"`
}

func (r recipe) json() json.RawMessage {
	data, _ := json.Marshal(r) // plain data
	return data
}

// restore brings the first Size bytes of a file to To.
type restore struct {
	From     string `json:"from"`
	To       string `json:"to"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	// Move takes the file itself, not a copy.
	Move bool `json:"move,omitempty"`
	// Listed: From is in the table. Otherwise Length and Seen are its size and time as the plan found them.
	Listed bool  `json:"listed,omitempty"`
	Length int64 `json:"length,omitempty"`
	Seen   int64 `json:"seen,omitempty"`
}

// Runner carries out the recipes of a rollback of data.
type Runner struct {
	Cluster func(ctx context.Context, name string) (*providers.Cluster, error)
}

// Stage writes the copies, and checks that the files are as the plan found them.
func (r Runner) Stage(ctx context.Context, job plan.Job) (plan.Staged, error) {
	a := job.Action
	var todo recipe
	if err := json.Unmarshal(a.Content.Recipe, &todo); err != nil {
		return plan.Staged{}, err
	}
	cluster, err := r.Cluster(ctx, a.Key.Cluster)
	if err != nil {
		return plan.Staged{}, err
	}
	var restored []*plan.Remains
	for _, change := range a.Partitions {
		restored = append(restored, change.Remains)
	}
	s := &stage{whereabouts: newWhereabouts(a.FolderMove, a.Remains, restored), job: job, storage: cluster.Storage}
	moves := make([]plan.Move, len(todo.Surplus)+len(todo.Restores))
	for i, location := range todo.Surplus {
		moves[i].From = location
	}
	err = providers.Each(ctx, todo.Restores, func(i int, r restore) error {
		from, err := s.prepare(ctx, i, r)
		moves[len(todo.Surplus)+i] = plan.Move{From: from, To: r.To}
		return err
	})
	if err != nil {
		return plan.Staged{}, err
	}
	// Looking last also shows a file that changed while it was read.
	found, err := s.list(ctx, s.storage, todo.Folders)
	if err == nil && found.digest() != todo.Listing {
		err = fmt.Errorf("the files of %s have changed since the plan: stop the job that writes them, and make a new plan", a.From)
	}
	summary := fmt.Sprintf("files returned to the checkpoint: %d restored, %d put in quarantine", len(todo.Restores), len(todo.Surplus))
	return plan.Staged{Moves: moves, Summary: []string{summary}}, err
}

// Discard has nothing to do: all that Stage writes is in the staging folder.
func (Runner) Discard(context.Context, plan.Job) error { return nil }

type stage struct {
	whereabouts
	job      plan.Job
	storage  providers.Storage
	stagings sync.Map // zone to folder
}

// prepare returns the file that is to be moved into place.
func (s *stage) prepare(ctx context.Context, number int, r restore) (string, error) {
	if r.Listed {
		r.From = s.today(r.From)
	} else if info, err := s.storage.Stat(ctx, r.From); errors.Is(err, providers.ErrNotFound) || err == nil && (info.Size != r.Length || info.Modified.UnixNano() != r.Seen) {
		return "", fmt.Errorf("%s has changed since the plan: make a new plan", r.From)
	} else if err != nil || r.Move {
		return r.From, err
	}
	folder, err := s.stagingFor(ctx, r.To)
	if err != nil {
		return "", err
	}
	copied := catalog.Join(folder, strconv.Itoa(number))
	err = providers.DeriveFile(ctx, s.storage, r.From, copied, func(to io.Writer, from io.ReaderAt) error { return providers.CopyFirst(to, from, r.Size) })
	if err != nil {
		return "", fmt.Errorf("copying %s: %w", r.From, err)
	}
	return copied, s.storage.SetModTime(ctx, copied, time.Unix(0, r.Modified))
}

func (s *stage) stagingFor(ctx context.Context, location string) (string, error) {
	zone, err := s.storage.Zone(ctx, location)
	if err != nil {
		return "", err
	}
	folder, _ := s.stagings.LoadOrStore(zone, sync.OnceValues(func() (string, error) { return s.job.Staging(location) }))
	return folder.(func() (string, error))()
}

package register

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/format/clock"
	"skep/internal/format/hawq"
	"skep/plan"
	"skep/providers"
)

// RunnerName is the name under which the executor finds the Runner.
const RunnerName = "registration"

// recipe is what a registration does to files.
type recipe struct {
	Snapshot  *snapshot  `json:"snapshot,omitempty"`
	Transfers []transfer `json:"transfers,omitempty"`
	// Listing is a digest of the files that the plan found in Folders.
	Folders []string `json:"folders,omitempty"`
	Listing string   `json:"listing,omitempty"`
	// Refilled are the folders in which a copy or a job may have changed the files since their rows were counted.
	Refilled []string `json:"refilled,omitempty"`
	// Columns and Zone are those of the files that are rewritten.
	Columns []catalog.Column `json:"columns,omitempty"`
	Zone    string           `json:"zone,omitempty"`
	Summary []string         `json:"summary,omitempty"`
}

func (r recipe) json() json.RawMessage {
	data, _ := json.Marshal(r) // plain data
	return data
}

// transfer brings the first Size bytes of a file to To. Without To it puts the file into quarantine.
type transfer struct {
	From string `json:"from"`
	To   string `json:"to,omitempty"`
	Size int64  `json:"size"`
	// Length and Modified are the file's as the plan found it.
	Length   int64 `json:"length"`
	Modified int64 `json:"modified"`
	Rewrite  bool  `json:"rewrite,omitempty"`
	// Stays: another table reads the file.
	Stays bool `json:"stays,omitempty"`
}

func newTransfer(file providers.FileInfo) transfer {
	return transfer{From: file.Location, Size: file.Size, Length: file.Size, Modified: file.Modified.UnixMilli()}
}

func (t transfer) writes() bool { return t.To != "" && (t.Rewrite || t.Stays || t.Size < t.Length) }

func (t transfer) String() string {
	verb, kept := "move", "; the original goes to quarantine"
	switch {
	case t.To == "":
		return "quarantine " + t.From
	case t.Rewrite:
		verb = "rewrite"
	case t.writes():
		verb = "copy"
	}
	if t.Size < t.Length {
		verb += fmt.Sprintf(" the first %d of %d bytes of", t.Size, t.Length)
	}
	if !t.writes() || t.Stays {
		kept = ""
	}
	if t.From == t.To {
		return fmt.Sprintf("%s %s in place%s", verb, t.From, kept)
	}
	return fmt.Sprintf("%s %s to %s%s", verb, t.From, t.To, kept)
}

// Runner carries out the recipes of registrations.
type Runner struct {
	Cluster func(ctx context.Context, name string) (*providers.Cluster, error)
}

// Stage checks that the files are as the plan found them, and writes the new ones.
func (r Runner) Stage(ctx context.Context, job plan.Job) (plan.Staged, error) {
	var todo recipe
	if err := json.Unmarshal(job.Action.Content.Recipe, &todo); err != nil {
		return plan.Staged{}, err
	}
	cluster, err := r.Cluster(ctx, job.Action.Key.Cluster)
	if err != nil {
		return plan.Staged{}, err
	}
	if todo.Snapshot != nil {
		summary, err := todo.Snapshot.take(ctx, cluster.Storage, job.Action.After.Table.Folder())
		return plan.Staged{Summary: []string{summary}}, err
	}
	s, sources := cluster.Storage, make([]string, len(todo.Transfers))
	err = providers.Each(ctx, todo.Transfers, func(i int, t transfer) error {
		if sources[i] = t.From; !t.writes() {
			return nil
		}
		folder, err := job.Staging(t.To)
		if err != nil {
			return err
		}
		sources[i] = catalog.Join(folder, strconv.Itoa(i))
		// Nobody sees the staging folder, so a write whose outcome is unknown starts over.
		if err := t.write(ctx, s, sources[i], todo); !errors.Is(err, providers.ErrUnknownOutcome) {
			return err
		}
		return t.write(ctx, s, sources[i], todo)
	})
	if err == nil {
		// Looking last also shows a file that changed while it was read.
		err = todo.checkFresh(ctx, s)
	}
	if err != nil {
		return plan.Staged{}, err
	}
	staged := plan.Staged{Summary: todo.Summary, Refilled: todo.Refilled}
	for _, t := range todo.Transfers {
		if t.To == "" || t.writes() && !t.Stays {
			staged.Moves = append(staged.Moves, plan.Move{From: t.From})
		}
	}
	for i, t := range todo.Transfers {
		if t.To != "" {
			staged.Moves = append(staged.Moves, plan.Move{From: sources[i], To: t.To})
		}
	}
	return staged, nil
}

// Discard has nothing to do: all that Stage writes is in the staging folder, and a snapshot is for gc to release.
func (Runner) Discard(context.Context, plan.Job) error { return nil }

func (r recipe) checkFresh(ctx context.Context, s providers.Storage) error {
	if len(r.Folders) > 0 {
		present, err := dataFiles(ctx, s, r.Folders)
		if err != nil {
			return err
		}
		if listingDigest(present) != r.Listing {
			return fmt.Errorf("the files in %s have changed since the plan: make a new plan", r.Folders[len(r.Folders)-1])
		}
	}
	return providers.Each(ctx, r.Transfers, func(_ int, t transfer) error {
		info, err := s.Stat(ctx, t.From)
		if errors.Is(err, providers.ErrNotFound) || err == nil && (info.Size != t.Length || info.Modified.UnixMilli() != t.Modified) {
			return fmt.Errorf("%s has changed since the plan: make a new plan", t.From)
		}
		if err != nil || t.To == "" || t.To == t.From {
			return err
		}
		taken, err := providers.Exists(ctx, s, t.To)
		if taken {
			return fmt.Errorf("%s has appeared since the plan: make a new plan", t.To)
		}
		return err
	})
}

// write makes the new form of a file.
func (t transfer) write(ctx context.Context, s providers.Storage, location string, todo recipe) error {
	err := providers.DeriveFile(ctx, s, t.From, location, func(to io.Writer, from io.ReaderAt) error {
		if !t.Rewrite {
			return providers.CopyFirst(to, from, t.Size)
		}
		zone, known := clock.FindZone(todo.Zone)
		if !known {
			return fmt.Errorf("the time zone %q is not known", todo.Zone)
		}
		return hawq.Rewrite(to, from, t.Size, todo.Columns, zone)
	})
	if err == nil && t.Rewrite {
		err = t.checkRows(ctx, s, location)
	}
	if err == nil && t.Stays {
		// By that a later run knows the copy.
		err = s.SetModTime(ctx, location, time.UnixMilli(t.Modified))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.From, err)
	}
	return nil
}

func (t transfer) checkRows(ctx context.Context, s providers.Storage, location string) error {
	var before, after format.Description
	info, err := s.Stat(ctx, location)
	if err == nil {
		before, err = describe(ctx, s, "parquet", t.From, t.Size)
	}
	if err == nil {
		after, err = describe(ctx, s, "parquet", location, info.Size)
	}
	if err == nil && before.Rows != after.Rows {
		return fmt.Errorf("it has %d rows, and its new form %d", before.Rows, after.Rows)
	}
	return err
}

// dataFiles returns, sorted, the files that Hive would read below the folders.
func dataFiles(ctx context.Context, s providers.Storage, folders []string) (files []providers.FileInfo, err error) {
	var mutex sync.Mutex
	err = providers.Each(ctx, folders, func(_ int, folder string) error {
		return providers.WalkData(ctx, s, folder, func(file providers.FileInfo) error {
			mutex.Lock()
			defer mutex.Unlock()
			files = append(files, file)
			return nil
		})
	})
	slices.SortFunc(files, func(a, b providers.FileInfo) int { return cmp.Compare(a.Location, b.Location) })
	return slices.CompactFunc(files, func(a, b providers.FileInfo) bool { return a.Location == b.Location }), err
}

func listingDigest(files []providers.FileInfo) string {
	facts := make([]transfer, len(files))
	for i, file := range files {
		facts[i] = newTransfer(file)
	}
	return digest(facts)
}

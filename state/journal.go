package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"skep/plan"
	"skep/providers"
)

// Journal records one attempt at a run, and keeps a State in step with it.
type Journal struct {
	// Name is unique among the journals of all states, and fit for a folder or a table.
	Name  string
	store *Store
	state *State
	file  providers.Writer

	mutex   sync.Mutex
	pending []byte
	added   int

	// flushing is held while the file is written, so that those who wait share the next sync.
	flushing sync.Mutex
	synced   int
	broken   error
}

// Start is what a journal begins with.
type Start struct {
	// Run and Checkpoint are set for a new run. Without them the last run is resumed.
	Run        Run
	Checkpoint *Checkpoint
	PlanID     string
	Clusters   map[string]Identity
	Records    []plan.RecordChange
}

func attemptName(run, attempt int) string { return fmt.Sprintf("%d.%d", run, attempt) }

// Begin makes the checkpoint durable and opens a journal.
func (s *Store) Begin(ctx context.Context, state *State, start Start) (*Journal, error) {
	h := &header{Lineage: cmp.Or(state.Lineage, newLineage()), Clusters: start.Clusters, Run: start.Run, Records: start.Records}
	if last := state.Last(); last != nil {
		h.Run.Number = last.Number
	}
	if start.Checkpoint != nil {
		h.Run.Number++
	}
	known, err := s.journalNames(ctx)
	if err != nil {
		return nil, err
	}
	h.Attempt = Attempt{Number: 1, PlanID: start.PlanID}
	if start.Checkpoint == nil {
		h.Attempt.Time = time.Now().UTC()
	}
	for _, name := range known {
		if name.run == h.Run.Number {
			h.Attempt.Number = name.attempt + 1
		}
	}
	if err := s.confirmLock(ctx); err != nil {
		return nil, err
	}
	name := attemptName(h.Run.Number, h.Attempt.Number)
	file, err := s.storage.Create(ctx, s.path("runs", name), providers.CreateOptions{Mode: s.fileMode})
	if err != nil {
		return nil, fmt.Errorf("starting the journal: %w", err)
	}
	j := &Journal{Name: fmt.Sprintf("%.8s_%d_%d", h.Lineage, h.Run.Number, h.Attempt.Number), store: s, state: state, file: file}
	if start.Checkpoint != nil {
		err = s.writeCheckpoint(ctx, s.path("checkpoints", name), start.Checkpoint)
	}
	if err == nil {
		err = j.write(&entry{Version: FormatVersion, Header: h})
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return j, nil
}

// Intend makes an intent durable. Only then may its steps be taken.
func (j *Journal) Intend(intent *Intent) error {
	return j.write(&entry{Intent: new(*intent)})
}

// Advance makes durable which step is in doubt from now on.
func (j *Journal) Advance(intent *Intent) error {
	return j.write(&entry{ID: intent.ID, Step: intent.Step, Undoing: intent.Undoing})
}

// Conclude records an outcome; a nil failure is success. It needs no sync of
// its own: if it is lost, the next run finds it by looking.
func (j *Journal) Conclude(intent *Intent, failure error) error {
	e := &entry{ID: intent.ID, Outcome: plan.Done}
	if failure != nil {
		e.Outcome, e.Error = plan.Failed, failure.Error()
	}
	_, err := j.add(e)
	return err
}

// Note records an action that took no step: one that only changes the state, or that failed early.
func (j *Journal) Note(intent *Intent, failure error) error {
	e := &entry{Intent: intent, Outcome: plan.Done}
	if failure != nil {
		e.Outcome, e.Error = plan.Failed, failure.Error()
	}
	_, err := j.add(e)
	return err
}

// End closes the journal and saves the state.
func (j *Journal) End(ctx context.Context, complete bool) error {
	if err := errors.Join(j.write(&entry{Complete: complete}), j.file.Close()); err != nil {
		return err
	}
	return j.store.Save(ctx, j.state)
}

// Check returns why no new action may start, or nil.
func (j *Journal) Check() error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return cmp.Or(j.broken, j.store.CheckLock())
}

func (j *Journal) add(e *entry) (position int, err error) {
	line, err := e.encode()
	if err != nil {
		return 0, err
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.state.play(e)
	j.pending = append(j.pending, line...)
	j.added++
	return j.added, j.broken
}

func (j *Journal) write(e *entry) error {
	if err := j.Check(); err != nil {
		return err
	}
	position, err := j.add(e)
	if err != nil {
		return err
	}
	j.flushing.Lock()
	defer j.flushing.Unlock()
	if j.synced < position && j.Check() == nil {
		j.flush()
	}
	// A sync can take long enough to outlast the lock.
	return j.Check()
}

func (j *Journal) flush() {
	j.mutex.Lock()
	lines, position := j.pending, j.added
	j.pending = nil
	j.mutex.Unlock()

	_, err := j.file.Write(lines)
	if err == nil {
		err = j.file.Sync()
	}
	j.synced = position
	if err != nil {
		j.mutex.Lock()
		j.broken = fmt.Errorf("writing the journal: %w", err)
		j.mutex.Unlock()
	}
}

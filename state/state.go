// Package state keeps what skep owns, its checkpoints, its journals and its lock
// in a folder on any Storage. Every file is written once.
package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"skep/plan"
)

// FormatVersion is written into every file. A newer one is refused.
const FormatVersion = 1

// State is the latest state file with the journals after it played on top.
type State struct {
	// Lineage is fixed when the state is first written.
	Lineage  string
	Clusters map[string]Identity
	Applied  plan.Applied
	Runs     []Run
	// Open are the actions of the last run that have no outcome yet.
	Open []*Intent
	// Unsaved: it holds more than its file does.
	Unsaved bool

	serial int
}

// Identity tells one cluster from another.
type Identity struct {
	UUID      string   `json:"uuid,omitempty"`
	Warehouse string   `json:"warehouse"`
	Addresses []string `json:"addresses,omitempty"`
}

// Run is a run and the checkpoint before it, which has the same number.
type Run struct {
	Number int         `json:"number"`
	Name   string      `json:"name,omitempty"`
	Goal   plan.Goal   `json:"goal"`
	Time   time.Time   `json:"time"`
	User   string      `json:"user,omitempty"`
	Host   string      `json:"host,omitempty"`
	Commit string      `json:"commit,omitempty"`
	Counts plan.Counts `json:"counts,omitzero"`
	// Complete is false for a run that failed, was interrupted, or is still going.
	Complete bool `json:"complete,omitempty"`
	// Collected: gc has taken its checkpoint.
	Collected bool     `json:"collected,omitempty"`
	Summary   []string `json:"summary,omitempty"`
	// Left are the folders that it has left behind with files. None is moved while a rollback may need it.
	Left []string `json:"left,omitempty"`
	// Snapshots are noted before they are taken, so that gc finds those of a run that died.
	Snapshots []Snapshot `json:"snapshots,omitempty"`
	// Attempts are its journals: the first, and one for each time that it was resumed.
	Attempts []Attempt `json:"attempts"`
}

// Age counts from the last attempt: a run can be resumed long after its checkpoint.
func (r Run) Age() time.Duration {
	return time.Since(cmp.Or(r.Attempts[len(r.Attempts)-1].Time, r.Time))
}

// Attempt is one journal of a run.
type Attempt struct {
	Number int    `json:"number"`
	PlanID string `json:"plan_id,omitempty"`
	// Time is when it resumed the run.
	Time time.Time `json:"time,omitzero"`
	// Entries is how many count. A holder that had lost its lock may have written more.
	Entries int `json:"entries"`
}

// Intent is an action that has been started.
type Intent struct {
	plan.Deed
	// Staging: its content is being made out of sight, and it has no steps yet.
	Staging bool `json:"staging,omitempty"`
	// Step is the one in doubt. Those before it are done.
	Step int `json:"step,omitempty"`
	// Undoing: a step failed, and the steps are being taken back.
	Undoing bool `json:"undoing,omitempty"`
}

// Last returns the latest run, or nil.
func (s *State) Last() *Run {
	if len(s.Runs) == 0 {
		return nil
	}
	return &s.Runs[len(s.Runs)-1]
}

// Clone returns a copy on which entries can be played.
func (s *State) Clone() *State {
	c := *s
	c.Clusters, c.Applied, c.Runs, c.Open = maps.Clone(s.Clusters), maps.Clone(s.Applied), slices.Clone(s.Runs), slices.Clone(s.Open)
	return &c
}

// Record makes changes that concern the state alone.
func (s *State) Record(changes []plan.RecordChange) {
	for _, change := range changes {
		delete(s.Applied, change.Key)
	}
	for _, change := range changes {
		if change.After != nil {
			s.Applied[change.After.Key] = change.After
		}
		s.Unsaved = true
	}
}

// maxSummary bounds the lines that the index keeps of one run; its journal has all.
const maxSummary = 20

// Credit records that a deed of the last run is done.
func (s *State) Credit(deed *plan.Deed) {
	a := deed.Action
	delete(s.Applied, a.From)
	if a.Record != nil {
		s.Applied[a.Record.Key] = a.Record
	}
	run := s.Last()
	if !a.Part {
		run.Counts.Count(a)
	}
	if t := a.After.Table; t != nil && run.Goal.Command == plan.Rollback {
		s.reclaim(t.Folder())
	}
	run.Left = append(slices.Clip(run.Left), deed.Left...)
	for _, line := range deed.Summary {
		if len(run.Summary) < maxSummary {
			run.Summary = append(slices.Clip(run.Summary), a.Address+": "+line)
		}
	}
}

// reclaim notes that a table reads a folder again.
func (s *State) reclaim(folder string) {
	for i, run := range s.Runs {
		if slices.Contains(run.Left, folder) {
			s.Runs[i].Left = slices.DeleteFunc(slices.Clone(run.Left), func(left string) bool { return left == folder })
		}
	}
}

// play applies one entry of a journal.
func (s *State) play(e *entry) {
	s.Unsaved = true
	if h := e.Header; h != nil {
		s.Lineage = h.Lineage
		maps.Copy(s.Clusters, h.Clusters)
		s.Record(h.Records)
		if last := s.Last(); last == nil || last.Number != h.Run.Number {
			s.Runs = append(s.Runs, h.Run)
		}
		s.Last().Attempts = append(slices.Clip(s.Last().Attempts), h.Attempt)
	}
	attempts := s.Last().Attempts
	attempts[len(attempts)-1].Entries++

	id := e.ID
	if e.Intent != nil {
		id = e.Intent.ID
	}
	at := slices.IndexFunc(s.Open, func(intent *Intent) bool { return intent.ID == id })
	switch {
	case e.Intent != nil && at < 0:
		s.Open = append(s.Open, e.Intent)
		at = len(s.Open) - 1
	case e.Intent != nil:
		s.Open[at] = e.Intent
	case e.Complete:
		s.Last().Complete = true
	}
	switch {
	case at < 0:
	case e.Outcome == plan.Done:
		s.Credit(&s.Open[at].Deed)
		fallthrough
	case e.Outcome != "":
		s.Open = slices.Delete(s.Open, at, at+1)
	case e.Intent == nil:
		moved := *s.Open[at]
		moved.Step, moved.Undoing = e.Step, e.Undoing
		s.Open[at] = &moved
	}
}

package plan

import "time"

// Status is how far an action has come.
type Status string

// A skipped action needed one that failed, or was not started before an interrupt.
const (
	Started Status = "started"
	Working Status = "working"
	Done    Status = "done"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Event reports on an action during a run.
type Event struct {
	Action  *Action
	Status  Status
	Elapsed time.Duration
	Err     error    // why it failed or was skipped
	Summary []string // what its content came to, once done
	// Progress is set with Working.
	Progress Progress
}

// Progress is how far a long action has come. Total is 0 where it is not known.
type Progress struct {
	Done, Total int64
	Unit        string // "rows", "bytes", "partitions"
}

// Result is how a run ended.
type Result struct {
	// Checkpoint is the number of the run and of the checkpoint before it; 0 if nothing ran.
	Checkpoint int
	// Outcomes has each action's last event, in the plan's order.
	Outcomes    []Event
	Interrupted bool
}

// Counts sums up the actions that were done.
func (r *Result) Counts() (counts Counts) {
	for _, outcome := range r.Outcomes {
		if outcome.Status == Done {
			counts.Count(outcome.Action)
		}
	}
	return counts
}

// Complete reports whether every action was done.
func (r *Result) Complete() bool {
	for _, outcome := range r.Outcomes {
		if outcome.Status != Done {
			return false
		}
	}
	return true
}

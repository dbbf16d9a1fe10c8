package plan

import (
	"context"
	"encoding/json"

	"skep/internal/catalog"
)

// Runner carries out the recipes of one kind of block. The executor publishes
// what it stages, and can take that back.
type Runner interface {
	// Stage produces the content out of sight and verifies it. It changes
	// nothing that a reader sees, and may find what a dead run left.
	Stage(ctx context.Context, job Job) (Staged, error)
	// Discard removes the helpers of a Stage, whether it succeeded, failed or
	// was killed. What a later Stage can resume from may stay.
	Discard(ctx context.Context, job Job) error
}

// Switcher is a Runner whose content is not files.
type Switcher interface {
	// Switch publishes a receipt, or reverts it, in one atomic step.
	Switch(ctx context.Context, s Switch) error
	// Settle reports, by looking, whether that step has happened.
	Settle(ctx context.Context, s Switch) (bool, error)
}

// Job is one action's content at work.
type Job struct {
	// ID is unique to this attempt, and fit for a name: letters, digits and _.
	ID     string
	Action *Action
	// Staging makes a hidden folder from which files can be moved to near, and
	// returns it. It is the same folder for this object until it is published.
	Staging  func(near string) (string, error)
	Progress func(Progress)
}

// Staged says how to publish what has been staged.
type Staged struct {
	// Moves are made in order, each into a folder that is made if it is
	// missing. One with an empty To goes into quarantine.
	Moves []Move
	// Refilled are folders whose files the content takes as it finds them. Counts of their rows are forgotten.
	Refilled []string
	// Switch is published after them.
	Switch *Switch
	// Table is a helper that becomes the new table, with its folder: the write
	// ids of transactional rows cannot be had in another way.
	Table catalog.Name
	// Memo, if set, replaces that of the object's record.
	Memo json.RawMessage
	// Summary tells the user and the history what came of it.
	Summary []string
}

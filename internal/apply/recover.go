package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"skep/plan"
	"skep/state"
)

// Standing is how far a step or an action has come, as found by looking.
type Standing int

// A partial action is finished, or else taken back, by the next run.
const (
	Untouched Standing = iota
	Partial
	Complete
)

var errDead = errors.New("the run ended before this was done")

// Settle looks at an action that a dead run left open. It writes nothing.
func (e *Executor) Settle(ctx context.Context, intent *state.Intent) (Standing, error) {
	switch {
	case intent.Staging:
		return Untouched, nil
	case intent.Undoing:
		return Partial, nil
	case len(intent.Steps) == 0:
		return Complete, nil
	}
	t, err := e.newTask(ctx, nil, intent)
	if err != nil {
		return Partial, err
	}
	standing, err := t.look(ctx, intent.Steps[intent.Step])
	if standing == Untouched && intent.Step > 0 || standing == Complete && intent.Step < len(intent.Steps)-1 {
		standing = Partial
	}
	return standing, err
}

// Recover gives an open action its outcome: it finishes a half-done one, or else
// takes it back. Only that is reported; for the others the event has no status.
func (e *Executor) Recover(ctx context.Context, journal *state.Journal, open *state.Intent) plan.Event {
	ctx, intent := context.WithoutCancel(ctx), new(*open)
	standing, err := e.Settle(ctx, intent)
	if err != nil {
		return plan.Event{Err: err}
	}
	if standing == Partial {
		return e.timed(ctx, journal, intent, func(t *task, ctx context.Context) error {
			if t.Undoing {
				return t.undo(ctx, true, errDead)
			}
			return t.finish(ctx, true)
		})
	}
	t, err := e.newTask(ctx, journal, intent)
	if err != nil {
		return plan.Event{Err: err}
	}
	t.discard(ctx)
	if standing == Untouched {
		err = errDead
	}
	return plan.Event{Err: journal.Conclude(intent, err)}
}

// finish takes the steps from the one in doubt on. again: that one may have been taken before.
func (t *task) finish(ctx context.Context, again bool) error {
	for ; t.Step < len(t.Steps); again = false {
		step := t.Steps[t.Step]
		if err := t.take(ctx, step, again); errors.Is(err, errInDoubt) {
			return err
		} else if err != nil {
			// A create or a drop that was refused did nothing, and what is there is not ours to undo.
			return t.undo(ctx, canBePartial(step), err)
		}
		if t.Step++; t.Step < len(t.Steps) {
			if err := t.journal.Advance(t.Intent); err != nil {
				return err
			}
		}
	}
	t.discard(ctx)
	return t.journal.Conclude(t.Intent, nil)
}

func canBePartial(s plan.Step) bool {
	return s.Partitions != nil || s.Constraints != nil || s.Moves != nil || s.Directory != nil ||
		s.Table != nil && s.Table.From != nil && s.Table.To != nil
}

// undo takes back the steps before the one in doubt, and with inclusive that one too.
func (t *task) undo(ctx context.Context, inclusive bool, cause error) error {
	if !inclusive {
		t.Step--
	}
	t.Undoing = true
	for partly := inclusive; t.Step >= 0; t.Step, partly = t.Step-1, false {
		if err := t.journal.Advance(t.Intent); err != nil {
			return errors.Join(cause, err)
		}
		if err := t.takeBack(ctx, t.Steps[t.Step], partly); err != nil {
			return fmt.Errorf("%w; taking back what was done failed too, and the next run tries that again: %w", cause, err)
		}
	}
	t.discard(ctx)
	return cmp.Or(t.journal.Conclude(t.Intent, cause), cause)
}

// takeBack reverses a step. partly: it may not have been taken whole.
func (t *task) takeBack(ctx context.Context, step plan.Step, partly bool) error {
	// Where a job has filled both ends of a move, only the way forward tells whether it was made.
	counted := step.Moves != nil && !step.Merge
	if counted && partly {
		done, err := t.movesDone(ctx, step.Moves)
		if err != nil || done == 0 {
			return err
		}
		step.Moves = step.Moves[:done]
	}
	for _, reverse := range step.Reverse() {
		if err := t.take(ctx, reverse, !counted); err != nil {
			return err
		}
	}
	return nil
}

package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	"skep/plan"
	"skep/providers"
)

const (
	tries      = 5
	firstPause = 100 * time.Millisecond
)

// errInDoubt leaves an action open, for the next run to settle.
var errInDoubt = errors.New("it is not known whether the change was made; the next run finds out")

// take takes one step. It repeats it only where the call never arrived, or
// where a look shows that it is still needed. again starts with such a look.
func (t *task) take(ctx context.Context, step plan.Step, again bool) error {
	var err error
	inDoubt := false
	for try := range tries {
		if try > 0 {
			time.Sleep(firstPause << (try - 1))
		}
		if again {
			standing, lookErr := t.look(ctx, step)
			if lookErr != nil {
				err, inDoubt = lookErr, true
				continue
			} else if standing == Complete {
				return nil
			}
		}
		if err := t.journal.Check(); err != nil {
			return fmt.Errorf("%w: %w", err, errInDoubt)
		}
		err = t.do(ctx, step, again)
		lost := errors.Is(err, providers.ErrUnknownOutcome)
		// The call whose answer was lost may have landed after the look.
		overtaken := inDoubt && err != nil && try < tries-1
		if !lost && !overtaken && !errors.Is(err, providers.ErrUnavailable) {
			return err
		}
		inDoubt, again = lost, true
	}
	if inDoubt {
		return fmt.Errorf("%w: %w", err, errInDoubt)
	}
	return err
}

func (t *task) do(ctx context.Context, s plan.Step, again bool) error {
	switch {
	case s.Database != nil:
		return t.doDatabase(ctx, s.Database.From, s.Database.To)
	case s.Table != nil:
		return t.doTable(ctx, s.Table.From, s.Table.To)
	case s.Directory != nil:
		return t.doDirectory(ctx, s.Directory.From, s.Directory.To)
	case s.Partitions != nil:
		return t.doPartitions(ctx, s)
	case s.Constraints != nil:
		return t.doConstraints(ctx, s.Constraints.From, s.Constraints.To)
	case s.Statistics != nil && len(s.Statistics.To) > 0:
		return t.cluster.Metastore.SetStatistics(ctx, s.Of, s.Statistics.To)
	case len(s.Grants) > 0:
		return t.cluster.Metastore.Grant(ctx, s.Of, s.Grants)
	case s.Merge:
		return t.doMerges(ctx, s, again)
	case s.Switch != nil:
		switcher, err := t.switcher(*s.Switch)
		if err != nil {
			return err
		}
		return switcher.Switch(ctx, *s.Switch)
	}
	return t.doMoves(ctx, s.Moves, again)
}

// look says Partial for the steps that are harmless to repeat and dear to look at.
func (t *task) look(ctx context.Context, s plan.Step) (Standing, error) {
	switch {
	case s.Database != nil:
		return t.lookDatabase(ctx, s.Database.From, s.Database.To)
	case s.Table != nil:
		return t.lookTable(ctx, s.Table.From, s.Table.To)
	case s.Moves != nil && !s.Merge:
		done, err := t.movesDone(ctx, s.Moves)
		return standingOf(done > 0, done == len(s.Moves)), err
	case s.Switch != nil:
		switcher, err := t.switcher(*s.Switch)
		if err != nil {
			return Partial, err
		}
		done, err := switcher.Settle(ctx, *s.Switch)
		return standingOf(done, done), err
	}
	return Partial, nil
}

func standingOf(begun, done bool) Standing {
	if done {
		return Complete
	} else if begun {
		return Partial
	}
	return Untouched
}

func (t *task) switcher(s plan.Switch) (plan.Switcher, error) {
	switcher, ok := t.Runners[s.Runner].(plan.Switcher)
	if !ok {
		return nil, fmt.Errorf("this skep has no runner %q", s.Runner)
	}
	return switcher, nil
}

package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"skep/plan"
	"skep/providers"
)

type journalName struct{ run, attempt int }

func (s *Store) journalNames(ctx context.Context) ([]journalName, error) {
	names, err := s.names(ctx, "runs")
	var parsed []journalName
	for _, text := range names {
		var name journalName
		if _, err := fmt.Sscanf(text, "%d.%d", &name.run, &name.attempt); err == nil && text == attemptName(name.run, name.attempt) {
			parsed = append(parsed, name)
		}
	}
	slices.SortFunc(parsed, func(a, b journalName) int { return cmp.Or(a.run-b.run, a.attempt-b.attempt) })
	return parsed, err
}

func (s *Store) readJournal(ctx context.Context, run, attempt int, detail Detail) ([]*entry, error) {
	path := s.path("runs", attemptName(run, attempt))
	data, err := providers.ReadFile(ctx, s.storage, path)
	if err != nil {
		return nil, fmt.Errorf("reading the journal of run %d: %w", run, err)
	}
	return decodeJournal(path, data, detail)
}

// playJournals plays those that a dead run, or one still going, has left after the state file.
func (s *Store) playJournals(ctx context.Context, state *State) error {
	names, err := s.journalNames(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		last := state.Last()
		if last != nil && (name.run < last.Number || name.run == last.Number && name.attempt <= last.Attempts[len(last.Attempts)-1].Number) {
			continue
		}
		entries, err := s.readJournal(ctx, name.run, name.attempt, withSteps)
		if err != nil {
			return err
		}
		if len(entries) > 0 && name.run > 1 && last == nil {
			return fmt.Errorf("%s has journals but no state file: restore the folder from a backup", s.folder)
		}
		for _, e := range entries {
			state.play(e)
		}
	}
	return nil
}

// Outcome is how one action of a run ended.
type Outcome struct {
	Deed *plan.Deed
	// Err is nil if it was done.
	Err error
}

// Outcomes returns what a run did, in order.
func (s *Store) Outcomes(ctx context.Context, run Run, detail Detail) ([]Outcome, error) {
	var outcomes []Outcome
	intents := map[string]*Intent{}
	for _, attempt := range run.Attempts {
		if attempt.Entries == 0 {
			continue // gc has deleted it
		}
		entries, err := s.readJournal(ctx, run.Number, attempt.Number, detail)
		if err != nil {
			return nil, err
		}
		if len(entries) < attempt.Entries {
			return nil, damaged(s.path("runs", attemptName(run.Number, attempt.Number)), errors.New("it is cut short"))
		}
		for _, e := range entries[:attempt.Entries] {
			if e.Intent != nil {
				e.ID, intents[e.Intent.ID] = e.Intent.ID, e.Intent
			}
			if intent := intents[e.ID]; intent != nil && e.Outcome != "" {
				outcome := Outcome{Deed: &intent.Deed}
				if e.Outcome != plan.Done {
					outcome.Err = errors.New(e.Error)
				}
				outcomes = append(outcomes, outcome)
			}
		}
	}
	return outcomes, nil
}

// RemoveJournals deletes the journals of a run.
func (s *Store) RemoveJournals(ctx context.Context, run Run) error {
	for _, attempt := range run.Attempts {
		if err := s.storage.RemoveAll(ctx, s.path("runs", attemptName(run.Number, attempt.Number))); err != nil {
			return err
		}
	}
	return nil
}

package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

var errOccupied = errors.New("there are files there already")

func (t *task) doMoves(ctx context.Context, moves []plan.Move, again bool) error {
	if again {
		done, err := t.movesDone(ctx, moves)
		if err != nil {
			return err
		}
		moves = moves[done:]
	}
	put := moveInto
	if t.Undoing {
		put = merge // a job may have written where the files were
	}
	for _, move := range moves {
		if err := put(ctx, t.cluster.Storage, move); err != nil {
			return fmt.Errorf("moving %s to %s: %w", move.From, move.To, err)
		}
	}
	return nil
}

// moveInto makes a missing parent, and clears away the empty folders that the
// metastore makes for every table and partition.
func moveInto(ctx context.Context, s providers.Storage, move plan.Move) error {
	err := s.Move(ctx, move.From, move.To)
	switch {
	case errors.Is(err, providers.ErrNotFound):
		if _, err := s.Stat(ctx, move.From); err != nil {
			return err
		}
		err = makeLikeParent(ctx, s, catalog.Parent(move.To))
	case errors.Is(err, providers.ErrExists):
		if _, err := s.Stat(ctx, move.From); err != nil {
			return err
		}
		if err = removeEmpty(ctx, s, move.To); errors.Is(err, providers.ErrNotEmpty) {
			return errOccupied
		}
	default:
		return err
	}
	if err != nil {
		return err
	}
	return s.Move(ctx, move.From, move.To)
}

// makeLikeParent makes a folder with the mode of the nearest one above it.
func makeLikeParent(ctx context.Context, s providers.Storage, folder string) error {
	for above := folder; ; above = catalog.Parent(above) {
		info, err := s.Stat(ctx, above)
		if err == nil {
			return s.MkdirAll(ctx, folder, info.Mode)
		} else if !errors.Is(err, providers.ErrNotFound) || above == catalog.Parent(above) {
			return err
		}
	}
}

// emptyFolders lists a tree of folders, top first, or returns ErrNotEmpty if it holds or is a file.
func emptyFolders(ctx context.Context, s providers.Storage, folder string) ([]string, error) {
	info, err := s.Stat(ctx, folder)
	if errors.Is(err, providers.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if !info.IsDir {
		return nil, providers.ErrNotEmpty
	}
	folders := []string{folder}
	err = providers.Walk(ctx, s, folder, func(entry providers.FileInfo) (bool, error) {
		if !entry.IsDir {
			return false, providers.ErrNotEmpty
		}
		folders = append(folders, entry.Location)
		return true, nil
	})
	return folders, err
}

// HoldsFiles reports whether a location is a file or has any below it, hidden and empty ones included.
func HoldsFiles(ctx context.Context, s providers.Storage, location string) (bool, error) {
	_, err := emptyFolders(ctx, s, location)
	if errors.Is(err, providers.ErrNotEmpty) {
		return true, nil
	}
	return false, err
}

// removeEmpty removes a tree of folders one by one, so that it can never delete a file.
func removeEmpty(ctx context.Context, s providers.Storage, folder string) error {
	folders, err := emptyFolders(ctx, s, folder)
	for _, folder := range slices.Backward(folders) {
		if err == nil {
			err = s.Remove(ctx, folder)
		}
	}
	return err
}

// movesDone returns how many moves have been made. They are made in order, so
// all up to the last one whose source has gone to its target are done.
func (t *task) movesDone(ctx context.Context, moves []plan.Move) (int, error) {
	s := t.cluster.Storage
	for i, move := range slices.Backward(moves) {
		arrived, err := providers.Exists(ctx, s, move.To)
		if err != nil {
			return 0, err
		} else if !arrived {
			continue
		} else if slices.ContainsFunc(t.Quarantine, func(own string) bool { return catalog.SameLocation(catalog.Parent(move.To), own) }) {
			return i + 1, nil // nobody else puts anything there
		}
		stayed, err := providers.Exists(ctx, s, move.From)
		// What is at a target that an earlier move clears may be what was there before.
		replaces := stayed && i > 0 && moves[i-1].From == move.To
		if err == nil && stayed && !replaces {
			// A job may have made the source folder anew.
			var filled bool
			if filled, err = HoldsFiles(ctx, s, move.To); err == nil && filled {
				stayed, err = HoldsFiles(ctx, s, move.From)
			}
		}
		if err != nil || !stayed {
			return i + 1, err
		}
	}
	return 0, nil
}

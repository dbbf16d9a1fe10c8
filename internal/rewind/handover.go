package rewind

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// Handovers are what a rollback does to the folders of the tables that it drops
// or renames, before it brings back one that may have the same folder.
type Handovers struct {
	// Folders go away with their tables.
	Folders []Handover
	// Moves put back what was moved for those tables.
	Moves []plan.Move
}

// Handover is a folder that goes away.
type Handover struct {
	Folder string
	// Displaced is where the files are that then come back to it, or "".
	Displaced string
}

// source returns where the files are now that will be at location.
func (h Handovers) source(location string) string {
	for _, f := range h.Folders {
		if catalog.Within(location, f.Folder) {
			return catalog.Rebase(location, f.Folder, cmp.Or(f.Displaced, catalog.Join(f.Folder, ".skep-nothing")))
		}
	}
	return location
}

// putBack plays the moves on a listing of roots.
func (h Handovers) putBack(ctx context.Context, s providers.Storage, found listing, roots folderSet) error {
	var sources []string
	for _, move := range h.Moves {
		sources = append(sources, move.From)
	}
	gone := newFolderSet(sources)
	maps.DeleteFunc(found, func(_ string, e entry) bool { return len(gone) > 0 && gone.shows(e.Location) })
	add := func(then string, info providers.FileInfo) {
		if canonical := catalog.CanonicalLocation(then); !roots[canonical] && !found[canonical].IsDir {
			found[canonical] = entry{info, then}
		}
	}
	for _, move := range h.Moves {
		if !roots.shows(move.To) || h.source(move.To) != move.To {
			continue
		}
		info, err := s.Stat(ctx, move.From)
		if errors.Is(err, providers.ErrNotFound) {
			continue // the plan refuses that move
		} else if err != nil {
			return err
		}
		for parent := catalog.Parent(move.To); roots.shows(parent); parent = catalog.Parent(parent) {
			add(parent, providers.FileInfo{Location: parent, IsDir: true})
		}
		if add(move.To, info); !info.IsDir {
			continue
		}
		if err := walk(ctx, s, move.From, func(path string, info providers.FileInfo) bool {
			add(catalog.Join(move.To, path), info)
			return true
		}); err != nil {
			return err
		}
	}
	return nil
}

package rewind

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// folderSet holds canonical locations.
type folderSet map[string]bool

func newFolderSet(folders []string) folderSet {
	set := make(folderSet, len(folders))
	for _, folder := range folders {
		set[catalog.CanonicalLocation(folder)] = true
	}
	return set
}

// shows reports whether location is one of the folders, or below one with nothing hidden between.
func (s folderSet) shows(location string) bool {
	for _, folder := range catalog.Ancestry(location) {
		if s[folder] || catalog.IsHidden(catalog.Base(folder)) {
			return s[folder]
		}
	}
	return false
}

// walk visits what is below root and not hidden, with its path from there, and
// goes into a folder where visit says so.
func walk(ctx context.Context, s providers.Storage, root string, visit func(path string, entry providers.FileInfo) bool) error {
	return providers.Walk(ctx, s, root, func(entry providers.FileInfo) (bool, error) {
		path, _ := catalog.Relative(entry.Location, root)
		return !catalog.IsHidden(catalog.Base(entry.Location)) && visit(path, entry), nil
	})
}

// whereabouts tells where a location of the checkpoint is today: the rollback
// has yet to rename folders back, and to fetch dropped ones from quarantine.
type whereabouts struct {
	// home takes the table's folder back to its old name.
	home *plan.Move
	// table put the dropped table's folders into quarantine.
	table []plan.Move
	// partitions did so with those of dropped partitions. They are by canonical From.
	partitions map[string]plan.Move
	// before matters only to the plan: it has happened by the time that the table returns.
	before Handovers
}

func newWhereabouts(home *plan.Move, table *plan.Remains, partitions []*plan.Remains) whereabouts {
	w := whereabouts{home: home, partitions: map[string]plan.Move{}}
	if table != nil {
		w.table = table.Moves
	}
	for _, remains := range partitions {
		if remains == nil {
			continue
		}
		for _, move := range plan.RebaseMoves(remains.Moves, home) {
			w.partitions[catalog.CanonicalLocation(move.From)] = move
		}
	}
	return w
}

// then is the reverse of today, for a location that a table in the metastore would have.
func (w whereabouts) then(location string) string {
	if w.home == nil {
		return location
	}
	return catalog.Rebase(location, w.home.From, w.home.To)
}

func (w whereabouts) today(location string) string {
	for _, folder := range catalog.Ancestry(location) {
		if move, ok := w.partitions[folder]; ok {
			return catalog.Rebase(location, move.From, move.To)
		}
	}
	if w.home != nil {
		location = catalog.Rebase(location, w.home.To, w.home.From)
	}
	for _, move := range w.table {
		location = catalog.Rebase(location, move.From, move.To)
	}
	return w.before.source(location)
}

// listing is what the table's folders will hold once its definition is back, by canonical location.
type listing map[string]entry

type entry struct {
	// FileInfo has the location of today.
	providers.FileInfo
	then string
}

func (w whereabouts) list(ctx context.Context, s providers.Storage, folders []string) (listing, error) {
	found, roots := listing{}, newFolderSet(folders)
	folders = slices.Clone(folders)
	for canonical, move := range w.partitions {
		if !roots[canonical] && roots.shows(move.From) {
			folders = append(folders, move.From)
			found[canonical] = entry{providers.FileInfo{Location: move.To, IsDir: true}, move.From}
		}
	}
	var mutex sync.Mutex
	err := providers.Each(ctx, folders, func(_ int, folder string) error {
		return walk(ctx, s, w.today(folder), func(path string, info providers.FileInfo) bool {
			then := catalog.Join(folder, path)
			canonical := catalog.CanonicalLocation(then)
			if _, givesWay := w.partitions[canonical]; givesWay {
				return false
			}
			mutex.Lock()
			defer mutex.Unlock()
			found[canonical] = entry{info, then}
			return true
		})
	})
	if err != nil {
		return nil, err
	}
	return found, w.before.putBack(ctx, s, found, roots)
}

func (l listing) locations() []string { return slices.Sorted(maps.Keys(l)) }

func (l listing) digest() string {
	hash := sha256.New()
	for _, location := range l.locations() {
		if e := l[location]; e.IsDir {
			fmt.Fprintf(hash, "%q\n", location)
		} else {
			fmt.Fprintf(hash, "%q %d %d %d\n", location, e.ID, e.Size, e.Modified.UnixNano())
		}
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

package rewind

import (
	"context"
	"errors"
	"fmt"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// mostNamed is how many of a table's lost files an error names.
const mostNamed = 20

// comparison sets a table's files of today beside those of the checkpoint.
type comparison struct {
	whereabouts
	storage providers.Storage
	table   *catalog.Table
	past    *plan.Past

	roots   []string
	inside  folderSet
	folders folderSet
	files   []recorded
	inodes  map[inode]bool
	found   listing

	// settled are the canonical locations of the files that stay, or that already have their move.
	settled map[string]bool
	// receipts are the rollback's own moves that still hold.
	receipts []plan.Move
	lines    []string
}

func compare(ctx context.Context, s providers.Storage, inventory *plan.Inventory, o *plan.Object, w whereabouts) (*comparison, error) {
	c := &comparison{whereabouts: w, storage: s, table: o.Spec.Table, past: o.Past, folders: folderSet{}, inodes: map[inode]bool{}, settled: map[string]bool{}}
	for _, tree := range inventory.Trees {
		c.roots, c.folders[catalog.CanonicalLocation(tree.Folder)] = append(c.roots, tree.Folder), true
		for _, path := range tree.Folders {
			c.folders[catalog.CanonicalLocation(catalog.Join(tree.Folder, path))] = true
		}
		for _, file := range tree.Files {
			r := recorded{File: file, location: catalog.Join(tree.Folder, file.Path)}
			if tree.Snapshot != "" {
				r.snapshot = catalog.Join(tree.Snapshot, file.Path)
			}
			c.files, c.inodes[r.inode()] = append(c.files, r), true
		}
	}
	// The metastore makes the folder of a partition that had none.
	for _, p := range inventory.Partitions {
		for _, folder := range catalog.Ancestry(p.Storage.Location) {
			c.folders[folder] = true
		}
	}
	var err error
	c.inside = newFolderSet(c.roots)
	c.found, err = w.list(ctx, s, c.roots)
	return c, err
}

// recipe works out what is to become of each file.
func (c *comparison) recipe(ctx context.Context) (recipe, error) {
	todo := recipe{Folders: c.roots, Listing: c.found.digest()}
	var err error
	if todo.Restores, err = c.restores(ctx); err != nil {
		return todo, err
	}
	if err := c.keepReceipts(ctx); err != nil {
		return todo, err
	}
	cut := map[string]bool{}
	for _, r := range todo.Restores {
		cut[r.To] = r.From == r.To
	}
	var lines []string
	for _, location := range c.found.locations() {
		e := c.found[location]
		// What is in a newer folder goes with that.
		if c.settled[location] || e.IsDir && c.folders[location] || !c.folders[catalog.CanonicalLocation(catalog.Parent(location))] {
			continue
		}
		if todo.Surplus = append(todo.Surplus, e.then); e.IsDir {
			lines = append(lines, "quarantine the folder "+e.then)
		} else if !cut[e.then] {
			lines = append(lines, "quarantine "+e.then)
		}
	}
	c.lines = append(lines, c.lines...)
	return todo, nil
}

// restores finds a source for each recorded file that is not in place, or names those that have none.
func (c *comparison) restores(ctx context.Context) ([]restore, error) {
	inPlace := make([]bool, len(c.files))
	err := providers.Each(ctx, c.files, func(i int, r recorded) (err error) {
		if e, ok := c.found[catalog.CanonicalLocation(r.location)]; ok && e.Size == r.Size {
			inPlace[i], err = c.begins(ctx, e.FileInfo, r)
		}
		return err
	})
	var missing []recorded
	for i, r := range c.files {
		if inPlace[i] {
			c.settled[catalog.CanonicalLocation(r.location)] = true
		} else {
			missing = append(missing, r)
		}
	}
	if err != nil || len(missing) == 0 {
		return nil, err
	}
	strays, err := c.strays(ctx)
	if err != nil {
		return nil, err
	}
	sources := make([]*source, len(missing))
	err = providers.Each(ctx, missing, func(i int, r recorded) (err error) {
		sources[i], err = c.sourceOf(ctx, r, strays[r.inode()])
		return err
	})
	if err != nil {
		return nil, err
	}
	var restores []restore
	var lost []recorded
	for i, r := range missing {
		if sources[i] == nil {
			lost = append(lost, r)
		} else {
			restores = append(restores, c.restoreFrom(sources[i], r))
		}
	}
	return restores, c.lossOf(lost)
}

func (c *comparison) restoreFrom(s *source, r recorded) restore {
	from := catalog.CanonicalLocation(s.Location)
	todo := restore{From: s.Location, To: r.location, Size: r.Size, Modified: r.Modified, Move: s.movable && s.Size == r.Size && !c.settled[from]}
	if s.then != "" {
		todo.From, todo.Listed = s.then, true
	} else {
		todo.Length, todo.Seen = s.Size, s.Modified.UnixNano()
	}
	line := fmt.Sprintf("restore %s from %s", todo.To, todo.From)
	switch {
	case todo.Move:
		c.settled[from] = true
	case catalog.SameLocation(todo.From, todo.To):
		todo.From = todo.To
		line = fmt.Sprintf("cut %s back from %d to %d bytes; the longer form goes to quarantine", todo.To, s.Size, r.Size)
	case s.Location == r.snapshot:
		line = "restore " + todo.To + " from the snapshot"
	}
	c.lines = append(c.lines, line)
	return todo
}

func (c *comparison) lossOf(lost []recorded) error {
	var problems plan.Problems
	for _, r := range lost[:min(len(lost), mostNamed)] {
		fate := "is gone"
		if _, ok := c.found[catalog.CanonicalLocation(r.location)]; ok {
			fate = "has been rewritten"
		}
		problems = append(problems, plan.Problem{Text: fmt.Sprintf(
			"%s %s, and neither the quarantine nor a snapshot has it: put it back with its modification time, or leave the table out with -exclude", r.location, fate)})
	}
	if len(lost) > mostNamed {
		problems = append(problems, plan.Problem{Text: fmt.Sprintf("%d more of its files are gone or rewritten", len(lost)-mostNamed)})
	}
	return problems.Err()
}

// keepReceipts keeps the moves that take a file back to where skep got it from,
// such as a manifest's folder. What comes into the table is the recipe's to say.
func (c *comparison) keepReceipts(ctx context.Context) error {
	for _, move := range c.past.Moves {
		from := catalog.CanonicalLocation(c.then(move.From))
		if c.settled[from] || c.inside.shows(c.then(move.To)) {
			continue
		}
		e, exists := c.found[from]
		if !c.inside.shows(from) {
			var err error
			if e.FileInfo, err = c.storage.Stat(ctx, move.From); err != nil && !errors.Is(err, providers.ErrNotFound) {
				return err
			}
			exists = err == nil
		}
		if !exists || e.IsDir {
			continue
		}
		if taken, err := providers.Exists(ctx, c.storage, move.To); err != nil {
			return err
		} else if !taken {
			c.receipts, c.settled[from] = append(c.receipts, move), true
		}
	}
	return nil
}

package adopt

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
)

// fileLines is the length beyond which a database goes on in a further file.
const fileLines = 2000

// Changes are what an import is to write. Nothing has been written yet.
type Changes struct {
	// Files holds the new content of files, by their names within the configuration's folder.
	Files                   map[string][]byte
	Added, Updated, Removed int // blocks
	// Keys are the selected objects that have blocks, or have just lost them.
	Keys map[plan.Key]bool
	// Tables are the selected tables and views, as they were read.
	Tables map[plan.Key]*catalog.Table
	Notices
}

// importer is one import into a configuration.
type importer struct {
	writer
	config  *config.Config
	applied plan.Applied
	changes Changes
}

// Import adds a block for each object that the configuration knows nothing of.
// With update it also writes what has changed outside skep into the blocks that are there.
func (w *Warehouse) Import(ctx context.Context, cfg *config.Config, applied plan.Applied, update bool) (*Changes, error) {
	im := importer{writer: writer{Warehouse: w, names: names{}}, config: cfg, applied: applied,
		changes: Changes{Files: map[string][]byte{}, Keys: map[plan.Key]bool{}, Tables: map[plan.Key]*catalog.Table{}}}
	if usual, _ := cfg.DefaultCluster(); usual.Name != w.cluster.Name {
		im.clusterArgument = w.cluster.Name
	}
	declared := im.survey()
	im.skip = func(key plan.Key, address string) bool { return declared[key] || im.isUnwanted(key, address) }
	if update {
		if err := im.update(); err != nil {
			return nil, err
		}
	}
	for _, db := range w.databases {
		for _, t := range db.tables {
			im.changes.Tables[plan.TableKey(w.cluster.Name, t.Name)] = t.Table
		}
		blocks, err := im.blocks(ctx, db)
		if err == nil {
			err = im.append(db.Name, blocks)
		}
		if err != nil {
			return nil, err
		}
	}
	im.changes.Notices = im.Notices
	return &im.changes, nil
}

// survey notes the names in use, and returns the objects that the configuration speaks for.
func (im *importer) survey() map[plan.Key]bool {
	declared := map[plan.Key]bool{}
	note := func(block config.Block, key plan.Key) {
		address, _, _ := strings.Cut(block.Address, "[")
		im.names[address], declared[key] = true, true
		if im.selected(key) != nil {
			im.changes.Keys[key] = true
		}
	}
	for _, d := range im.config.Databases {
		note(d.Block, plan.DatabaseKey(d.Cluster, d.Database.Name))
	}
	for _, t := range im.config.Tables {
		note(t.Block, plan.TableKey(t.Cluster, t.Table.Name))
		// Until the rename is applied, the table stands under its old name.
		if im.applied[plan.TableKey(t.Cluster, t.Table.Name)] == nil {
			declared[plan.TableKey(t.Cluster, t.RenamedFrom)] = true
		}
	}
	for _, name := range im.config.Variables {
		im.names["var."+name] = true
	}
	return declared
}

// selected returns the database of an object that is within the selection, or nil.
func (w *Warehouse) selected(key plan.Key) *database {
	i, found := slices.BinarySearchFunc(w.databases, key.Database, func(db *database, name string) int { return strings.Compare(db.Name, name) })
	if !found || key.Cluster != w.cluster.Name || key.Kind == plan.TableKind && !w.selects(key.Table()) {
		return nil
	}
	return w.databases[i]
}

// isUnwanted reports whether a block would undo an edit, or clash with what another kind of block yields.
func (im *importer) isUnwanted(key plan.Key, address string) bool {
	record := im.applied[key]
	if record != nil {
		address = record.Address
	}
	switch {
	case slices.ContainsFunc(im.config.Removed, func(removed string) bool { return plan.Covers(removed, address) }):
		im.add("Left out %s: a removed block lets it go.", key)
	case record == nil:
		return false
	case record.Origin == "":
		im.add("Left out %s: its block was deleted, so the next apply drops it. To keep it, run `skep state rm %s` and import again.", key, record.Address)
	}
	return true
}

// read returns a file as it stands so far; a missing one is empty.
func (im *importer) read(name string) ([]byte, error) {
	if src, ok := im.changes.Files[name]; ok {
		return src, nil
	}
	src, err := os.ReadFile(filepath.Join(im.config.Dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return src, err
}

// append fills sales.hcl, then sales.2.hcl, and so on.
func (im *importer) append(database string, blocks []block) error {
	stem := word(database)
	if im.clusterArgument != "" {
		stem = word(im.clusterArgument) + "." + stem
	}
	for number := 1; len(blocks) > 0; number++ {
		name := stem + config.Suffix
		if number > 1 {
			name = stem + "." + strconv.Itoa(number) + config.Suffix
		}
		src, err := im.read(name)
		if err != nil {
			return err
		}
		var texts []string
		for lines := bytes.Count(src, []byte("\n")); len(blocks) > 0; blocks = blocks[1:] {
			length := strings.Count(blocks[0].text, "\n") + 1
			if lines > 0 && lines+length > fileLines {
				break
			}
			texts, lines = append(texts, blocks[0].text), lines+length
			im.changes.Keys[blocks[0].key] = true
		}
		if len(texts) > 0 {
			im.changes.Files[name] = config.AppendBlocks(src, strings.Join(texts, "\n"))
			im.changes.Added += len(texts)
		}
	}
	return nil
}

// Package rewind records the files and partitions of a table, and later tells
// a rollback what it takes to return to them.
package rewind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// Obstacle says why moving a table's files cannot bring its rows back, or returns "".
func Obstacle(t *catalog.Table) string {
	switch {
	case t.Kind().IsTransactional():
		return "it is transactional"
	case t.HasOwnMetadata():
		return string(t.SchemaKeeper()) + " keeps its own list of its files"
	case t.Type == catalog.MaterializedView:
		return "it is a materialized view"
	case t.Properties[catalog.StorageHandlerProperty] != "" || t.Folder() == "" || t.IsSparkSource() && t.Storage.SerdeProperties[catalog.PathProperty] == "":
		return "its rows are in another system"
	}
	return ""
}

// Begin returns an inventory with the table's partitions and folders, and no files yet.
func Begin(ctx context.Context, c *providers.Cluster, t *catalog.Table) (*plan.Inventory, error) {
	inventory := &plan.Inventory{Key: plan.TableKey(c.Name, t.Name), Unprotected: Obstacle(t)}
	if inventory.Unprotected != "" {
		return inventory, nil
	}
	var err error
	if inventory.Partitions, err = providers.AllPartitions(ctx, c.Metastore, t); err != nil {
		return nil, err
	}
	folders := []string{t.Folder()}
	for _, p := range inventory.Partitions {
		if folders = append(folders, p.Storage.Location); slices.Equal(p.Storage.Columns, t.Storage.Columns) {
			p.Storage.Columns = nil
		}
	}
	all, taken := newFolderSet(folders), folderSet{"": true}
	for _, folder := range folders {
		canonical := catalog.CanonicalLocation(folder)
		if !taken[canonical] && (catalog.IsHidden(catalog.Base(folder)) || !all.shows(catalog.Parent(folder))) {
			inventory.Trees, taken[canonical] = append(inventory.Trees, plan.Tree{Folder: folder}), true
		}
	}
	return inventory, nil
}

// Abandon empties an inventory, for that reason.
func Abandon(inventory *plan.Inventory, reason string) {
	*inventory = plan.Inventory{Key: inventory.Key, Unprotected: reason}
}

// Record lists the files of an inventory's folders, in their snapshots where they have any.
func Record(ctx context.Context, s providers.Storage, inventory *plan.Inventory, t *catalog.Table) error {
	streamed, err := providers.Exists(ctx, s, catalog.Join(t.Folder(), catalog.StreamLog))
	if err == nil && !streamed {
		err = providers.Each(ctx, inventory.Trees, func(i int, _ plan.Tree) error { return recordTree(ctx, s, &inventory.Trees[i], t) })
	}
	switch {
	case streamed:
		Abandon(inventory, "Spark's streaming keeps its own list of its files")
	case errors.Is(err, errOpen):
		Abandon(inventory, err.Error())
	case errors.Is(err, providers.ErrUnreachable), errors.Is(err, providers.ErrPermission):
		Abandon(inventory, "its files are out of reach ("+err.Error()+")")
	default:
		return err
	}
	return nil
}

func recordTree(ctx context.Context, s providers.Storage, tree *plan.Tree, t *catalog.Table) error {
	// A snapshot shows no file as open, so the folder itself is always listed, and first.
	err := listTree(ctx, providers.SeeingOpen(s), tree, tree.Folder)
	if err == nil && tree.Snapshot != "" {
		err = listTree(ctx, s, tree, tree.Snapshot)
	}
	if err != nil || !needsSums(tree, t) {
		return err
	}
	return providers.Each(ctx, tree.Files, func(i int, file plan.File) (err error) {
		tree.Files[i].Sum, err = sum(ctx, s, catalog.Join(tree.Folder, file.Path), file.Size)
		return err
	})
}

// errOpen keeps a file out whose size HDFS understates, and whose last bytes may be half a row.
var errOpen = errors.New("a job is still writing")

// listTree sets the tree's folders and files to those below root.
func listTree(ctx context.Context, s providers.Storage, tree *plan.Tree, root string) error {
	open := ""
	tree.Folders, tree.Files = nil, nil
	err := walk(ctx, s, root, func(path string, entry providers.FileInfo) bool {
		switch {
		case entry.IsOpen:
			open = max(open, entry.Location)
		case entry.IsDir:
			tree.Folders = append(tree.Folders, path)
		default:
			tree.Files = append(tree.Files, plan.File{Path: path, Size: entry.Size, Modified: entry.Modified.UnixNano(), ID: entry.ID})
		}
		return true
	})
	slices.Sort(tree.Folders)
	slices.SortFunc(tree.Files, func(a, b plan.File) int { return strings.Compare(a.Path, b.Path) })
	if err == nil && open != "" {
		return fmt.Errorf("%w %s", errOpen, open)
	}
	return err
}

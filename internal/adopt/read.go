// Package adopt turns what a cluster holds into configuration, or into HiveQL.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/providers"
)

// readers is how many calls are in flight where the metastore has no batched one.
const readers = 8

// Selection says what to read.
type Selection struct {
	Databases []string
	// Include and Exclude are regular expressions for a whole name, with or without its database.
	Include, Exclude []string
}

// Warehouse is a selection as it was found on a cluster.
type Warehouse struct {
	cluster   *providers.Cluster
	user      string
	databases []*database
	include   []*pattern
	exclude   []*pattern
}

type database struct {
	*catalog.Database
	tables []*table
}

type table struct {
	*catalog.Table
	constraints []catalog.Constraint
}

// Read reads the selected databases, with their tables, views and constraints.
func Read(ctx context.Context, cluster *providers.Cluster, selection Selection) (*Warehouse, error) {
	include, err := patterns("-include", selection.Include)
	if err != nil {
		return nil, err
	}
	exclude, err := patterns("-exclude", selection.Exclude)
	if err != nil {
		return nil, err
	}
	w := &Warehouse{cluster: cluster, include: include, exclude: exclude}
	// Without a user, as on a warehouse that skep cannot reach, every owner is written out.
	w.user, _ = cluster.Storage.User(ctx, cluster.Server.Warehouse)

	names := make([]string, len(selection.Databases))
	for i, name := range selection.Databases {
		names[i] = catalog.Fold(name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		db, err := w.readDatabase(ctx, name)
		if err != nil {
			return nil, err
		}
		w.databases = append(w.databases, db)
	}
	return w, nil
}

func (w *Warehouse) readDatabase(ctx context.Context, name string) (*database, error) {
	metastore := w.cluster.Metastore
	definition, err := metastore.Database(ctx, name)
	if errors.Is(err, providers.ErrNotFound) {
		return nil, w.noDatabase(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	names, err := metastore.TableNames(ctx, name)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(t string) bool { return !w.selects(catalog.Name{Database: name, Table: t}) })
	tables, err := metastore.Tables(ctx, name, names)
	if err != nil {
		return nil, err
	}
	db := &database{Database: definition}
	for _, t := range tables {
		db.tables = append(db.tables, &table{Table: t})
	}
	return db, providers.EachAtMost(ctx, readers, db.tables, func(ctx context.Context, _ int, t *table) (err error) {
		if !t.IsView() {
			t.constraints, err = metastore.Constraints(ctx, t.Name)
		}
		return err
	})
}

func (w *Warehouse) noDatabase(ctx context.Context, name string) error {
	if strings.Contains(name, ".") {
		return fmt.Errorf("%q is not a database. To take one table, name its database and add -include=%[1]s", name)
	}
	names, err := w.cluster.Metastore.DatabaseNames(ctx)
	if err != nil {
		return err
	}
	if near := config.Nearest(name, names); near != "" {
		return fmt.Errorf("cluster %s has no database %q. Did you mean %s?", w.cluster.Name, name, near)
	}
	if len(names) > 20 {
		names = append(names[:20], "…")
	}
	return fmt.Errorf("cluster %s has no database %q. It has: %s", w.cluster.Name, name, strings.Join(names, ", "))
}

package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/plan"
	"skep/providers"
)

// findBrokenViews names, on each action that takes a table or a column away, the
// views that read it. It looks in the databases that the plan has read.
func (in *inspection) findBrokenViews(ctx context.Context) error {
	// lost holds the columns that a table loses; nil where its name goes.
	lost := map[plan.Key][]string{}
	actions := map[plan.Key]*plan.Action{}
	after := map[plan.Key]*catalog.Table{}
	for _, a := range in.plan.Actions {
		if a.After.Table != nil {
			after[a.Key] = a.After.Table
		}
	}
	for _, a := range in.plan.Actions {
		if a.Before.Table == nil || a.Op == plan.Release {
			continue
		}
		if next := after[a.From]; next == nil {
			actions[a.From], lost[a.From] = a, nil
		} else if gone := lostColumns(a.Before.Table, next); len(gone) > 0 {
			actions[a.From], lost[a.From] = a, gone
		}
	}
	if len(lost) == 0 {
		return nil
	}
	views, err := in.viewsAfter(ctx, after)
	if err != nil {
		return err
	}
	reads := map[plan.Key][]catalog.Name{}
	for key, view := range views {
		reads[key] = hiveql.Reads(queryOf(view), key.Database)
	}
	// A view over a broken view is broken too.
	for found := true; found; {
		found = false
		for _, key := range slices.SortedFunc(maps.Keys(reads), plan.Key.Compare) {
			for _, name := range reads[key] {
				read := plan.TableKey(key.Cluster, name)
				columns, loses := lost[read]
				if loses && (columns == nil || slices.ContainsFunc(columns, func(column string) bool { return hiveql.Mentions(queryOf(views[key]), column) })) {
					actions[read].BrokenViews = append(actions[read].BrokenViews, key.String())
					actions[key], lost[key], found = actions[read], nil, true
					delete(reads, key)
					break
				}
			}
		}
	}
	return nil
}

func queryOf(view *catalog.Table) string { return cmp.Or(view.ExpandedText, view.ViewText) }

func lostColumns(before, after *catalog.Table) []string {
	if plan.SameColumns(before.Columns(), after.Columns()) || len(after.Columns()) == 0 {
		return nil
	}
	return slices.DeleteFunc(catalog.ColumnNames(before.Columns()), catalog.ColumnSet(after.Columns()))
}

// viewsAfter returns the views as the plan will leave them.
func (in *inspection) viewsAfter(ctx context.Context, after map[plan.Key]*catalog.Table) (map[plan.Key]*catalog.Table, error) {
	databases := slices.DeleteFunc(slices.Collect(maps.Keys(in.found.asked)), func(key plan.Key) bool { return key.Kind != plan.DatabaseKind })
	views := map[plan.Key]*catalog.Table{}
	err := providers.EachAtMost(ctx, in.options.Parallelism, databases, func(ctx context.Context, _ int, database plan.Key) error {
		c, err := in.Cluster(ctx, database.Cluster)
		if err != nil {
			return err
		}
		names, err := c.Metastore.ViewNames(ctx, database.Database)
		if err != nil {
			return fmt.Errorf("listing the views of %s: %w", database, err)
		}
		found, err := c.Metastore.Tables(ctx, database.Database, names)
		in.mutex.Lock()
		defer in.mutex.Unlock()
		for _, view := range found {
			if key := plan.TableKey(c.Name, view.Name); in.leaving[key] == nil {
				views[key] = view
			}
		}
		return err
	})
	for key, t := range after {
		if t.IsView() {
			views[key] = t
		}
	}
	return views, err
}

package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

func (t *task) doTable(ctx context.Context, from, to *catalog.Table) error {
	m := t.cluster.Metastore
	if from == nil {
		return m.CreateTable(ctx, to)
	}
	change := func(m providers.Metastore) error {
		fresh, err := providers.Table(ctx, m, from.Name)
		switch {
		case err != nil:
			return err
		case fresh == nil:
			return staleError(from.Name, "it has been dropped")
		case to != nil:
			return alterTable(ctx, m, fresh, from, to)
		case fresh.Properties[catalog.IcebergPointerProperty] != from.Properties[catalog.IcebergPointerProperty]:
			return staleError(from.Name, "a commit has just changed it")
		}
		return m.DropTable(ctx, from.Name)
	}
	if from.SchemaKeeper() != catalog.Iceberg {
		return change(m)
	}
	err := m.Guard(ctx, from.Name, change)
	if errors.Is(err, providers.ErrUnsupported) {
		return fmt.Errorf("this metastore cannot keep a change from undoing an Iceberg commit: make it with the Iceberg engine (%w)", err)
	}
	return err
}

func alterTable(ctx context.Context, m providers.Metastore, fresh, from, to *catalog.Table) error {
	if !isAt(fresh, to, from) && !isHalfway(fresh, from, to) {
		return staleError(from.Name, "another client has just changed it")
	}
	next := plan.Overlay(fresh, from, to)
	err := m.AlterTable(ctx, from.Name, next)
	if !errors.Is(err, providers.ErrColumnTypes) {
		return err
	}
	// Hive 2 compares types by position and cannot be told not to. It has no
	// quarrel with columns that are taken off the end or added there.
	halfway := fresh.Clone()
	halfway.Storage.Columns = sharedColumns(fresh, to)
	if err := m.AlterTable(ctx, from.Name, halfway); err != nil {
		return err
	}
	return m.AlterTable(ctx, from.Name, next)
}

// sharedColumns returns the columns of a, up to the first whose type b changes.
func sharedColumns(a, b *catalog.Table) []catalog.Column {
	columns, others := a.Storage.Columns, b.Storage.Columns
	n := 0
	for n < min(len(columns), len(others)) && catalog.SameType(columns[n].Type, others[n].Type) {
		n++
	}
	return columns[:n]
}

func isHalfway(fresh, from, to *catalog.Table) bool {
	n := len(sharedColumns(from, to))
	return n < min(len(from.Storage.Columns), len(to.Storage.Columns)) && len(fresh.Storage.Columns) == n
}

// isAt reports whether fresh has the changes that lead from one image to the other.
func isAt(fresh, from, to *catalog.Table) bool {
	expected := plan.Overlay(fresh, from, to)
	if to.SchemaKeeper() != "" {
		// The server or the engine may have written its own view of the columns.
		expected.Storage.Columns = fresh.Storage.Columns
	}
	return plan.SameTable(expected, fresh)
}

func (t *task) lookTable(ctx context.Context, from, to *catalog.Table) (Standing, error) {
	m := t.cluster.Metastore
	if to == nil {
		fresh, err := providers.Table(ctx, m, from.Name)
		// One with another age is a namesake.
		gone := fresh == nil || t.Action.Op == plan.Drop && !t.Undoing && fresh.CreateTime != from.CreateTime
		return standingOf(gone, gone), err
	}
	fresh, err := providers.Table(ctx, m, to.Name)
	switch {
	case err != nil:
		return Partial, err
	case from == nil:
		made := fresh != nil && catalog.SameLocation(fresh.Folder(), to.Folder()) && fresh.ViewText == to.ViewText &&
			(plan.SameColumns(fresh.Columns(), to.Columns()) || to.SchemaKeeper() != "" || len(to.Columns()) == 0)
		return standingOf(made, made), nil
	case from.Name != to.Name:
		old, err := providers.Table(ctx, m, from.Name)
		renamed := fresh != nil && (old == nil || old.CreateTime > fresh.CreateTime)
		if !renamed && old != nil {
			return standingOf(isHalfway(old, from, to), false), err
		}
		// A rename that is being undone may have got no further than its first half.
		return standingOf(renamed, renamed && !isHalfway(fresh, from, to)), err
	case fresh == nil:
		return Untouched, nil
	}
	done := isAt(fresh, from, to) && maps.Equal(plan.Overlay(fresh, from, to).Properties, fresh.Properties)
	return standingOf(isHalfway(fresh, from, to), done), nil
}

func (t *task) doPartitions(ctx context.Context, s plan.Step) error {
	m, from, to := t.cluster.Metastore, s.Partitions.From, s.Partitions.To
	if len(from) == 0 {
		return m.AddPartitions(ctx, s.Of, to)
	}
	names := make([]string, len(from))
	position := make(map[string]int, len(from))
	for i, p := range from {
		names[i] = catalog.PartitionName(s.Keys, p.Values)
		position[names[i]] = i
	}
	if len(to) == 0 {
		return m.DropPartitions(ctx, s.Of, names)
	}
	fresh, err := m.Partitions(ctx, s.Of, names)
	if err != nil {
		return err
	}
	for i, p := range fresh {
		at := position[catalog.PartitionName(s.Keys, p.Values)]
		fresh[i] = plan.OverlayPartition(p, from[at], to[at])
	}
	return m.AlterPartitions(ctx, s.Of, fresh)
}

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

// Jobs do not wait while a table's folder moves, least of all after a crash.
// What they write at either end belongs to the table, and goes along.

// doMerges makes the moves of a step with Merge. They can be repeated whole.
func (t *task) doMerges(ctx context.Context, s plan.Step, again bool) error {
	if taken, err := t.hasNamesake(ctx); err != nil || taken && s.Of != (catalog.Name{}) {
		return err // what is in the old folder now is the namesake's
	} else if taken {
		return staleError(t.Action.Key, "another table has taken one of its names")
	}
	// A job that has written to the old folder may have pointed any partition back at it.
	disturbed := again
	for _, move := range s.Moves {
		if exists, err := providers.Exists(ctx, t.cluster.Storage, move.From); err != nil {
			return err
		} else if !exists {
			continue
		}
		disturbed = true
		if err := merge(ctx, t.cluster.Storage, move); err != nil {
			return fmt.Errorf("moving %s to %s: %w", move.From, move.To, err)
		}
	}
	if len(s.Keys) == 0 {
		return nil
	}
	read := t.unalteredPartitions
	if disturbed {
		read = t.cluster.Metastore.AllPartitions
	}
	partitions, err := read(ctx, s.Of)
	if err != nil {
		return err
	}
	var late []*catalog.Partition
	for _, p := range partitions {
		if slices.ContainsFunc(s.Moves, func(move plan.Move) bool { return catalog.Within(p.Storage.Location, move.From) }) {
			late = append(late, relocated(p, s.Moves))
		}
	}
	return t.cluster.Metastore.AlterPartitions(ctx, s.Of, late)
}

// unalteredPartitions reads those that the step before has not just taken along.
func (t *task) unalteredPartitions(ctx context.Context, table catalog.Name) ([]*catalog.Partition, error) {
	names, err := t.cluster.Metastore.PartitionNames(ctx, table)
	if err != nil {
		return nil, err
	}
	if before := t.Steps[t.Step-1]; before.Partitions != nil {
		altered := catalog.PartitionsByName(before.Keys, before.Partitions.To)
		names = slices.DeleteFunc(names, func(name string) bool { return altered[name] != nil })
	}
	return t.cluster.Metastore.Partitions(ctx, table, names)
}

// hasNamesake reports whether there are tables under both names of one that is renamed.
func (t *task) hasNamesake(ctx context.Context) (bool, error) {
	for _, key := range []plan.Key{t.Action.From, t.Action.Key} {
		if table, err := providers.Table(ctx, t.cluster.Metastore, key.Table()); err != nil || table == nil {
			return false, err
		}
	}
	return t.Action.From != t.Action.Key, nil
}

// merge is a move that joins two folders. A file whose name is taken gets another, as in Hive.
func merge(ctx context.Context, s providers.Storage, move plan.Move) error {
	err := moveInto(ctx, s, move)
	if !errors.Is(err, errOccupied) {
		return err
	}
	source, err := s.Stat(ctx, move.From)
	if err != nil {
		return err
	}
	for i := 1; !source.IsDir; i++ {
		if err := s.Move(ctx, move.From, catalog.Join(catalog.Parent(move.To), catalog.CopyName(catalog.Base(move.To), i))); !errors.Is(err, providers.ErrExists) {
			return err
		}
	}
	entries, err := s.List(ctx, move.From)
	for _, entry := range entries {
		if err == nil {
			err = merge(ctx, s, plan.Move{From: entry.Location, To: catalog.Join(move.To, catalog.Base(entry.Location))})
		}
	}
	if err != nil {
		return err
	}
	if err = s.Remove(ctx, move.From); errors.Is(err, providers.ErrNotEmpty) {
		return merge(ctx, s, move)
	}
	return err
}

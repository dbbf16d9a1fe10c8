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

// doConstraints finds constraints by what they say, since the metastore may have named them.
func (t *task) doConstraints(ctx context.Context, drop, add []catalog.Constraint) error {
	for _, ofTable := range byTable(drop) {
		if err := t.dropConstraints(ctx, ofTable); err != nil {
			return err
		}
	}
	// A foreign key needs the key that it references.
	for _, foreign := range []bool{false, true} {
		for _, ofTable := range byTable(slices.DeleteFunc(slices.Clone(add), func(c catalog.Constraint) bool { return (c.Kind == catalog.ForeignKey) != foreign })) {
			if err := t.addConstraints(ctx, ofTable); err != nil {
				return err
			}
		}
	}
	return nil
}

// byTable splits constraints wherever the table changes, so that each part needs one read.
func byTable(constraints []catalog.Constraint) (parts [][]catalog.Constraint) {
	for i, c := range constraints {
		if i == 0 || c.Table != constraints[i-1].Table {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], c)
	}
	return parts
}

func (t *task) dropConstraints(ctx context.Context, drop []catalog.Constraint) error {
	m, table := t.cluster.Metastore, drop[0].Table
	live, err := m.Constraints(ctx, table)
	if err != nil && !errors.Is(err, providers.ErrNotFound) {
		return err
	}
	doomed := plan.ConstraintSet(drop)
	for _, c := range live {
		if !doomed(c) {
			continue
		}
		if err := m.DropConstraint(ctx, table, c.Name); err != nil && !errors.Is(err, providers.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (t *task) addConstraints(ctx context.Context, add []catalog.Constraint) error {
	m, table := t.cluster.Metastore, add[0].Table
	if table != t.Action.Key.Table() && table != t.Action.From.Table() {
		// Another table's keys to this one; that table may have gone since.
		if child, err := providers.Table(ctx, m, table); err != nil || child == nil {
			return err
		}
	}
	live, err := m.Constraints(ctx, table)
	if err != nil {
		return err
	}
	var added []catalog.Constraint
	for _, c := range plan.MissingConstraints(add, live) {
		if slices.ContainsFunc(added, func(other catalog.Constraint) bool { return plan.SameConstraint(c, other) }) {
			continue // it is listed twice
		}
		if err := m.AddConstraint(ctx, c); err != nil {
			return fmt.Errorf("adding the %s constraint of %s: %w", c.Kind, table, err)
		}
		added = append(added, c)
	}
	return nil
}

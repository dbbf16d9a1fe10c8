package apply

import (
	"context"
	"errors"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

func grantSteps(on catalog.Name, grants []catalog.Grant) []plan.Step {
	if len(grants) == 0 {
		return nil
	}
	return []plan.Step{{Of: on, Grants: grants}}
}

// unlessClosed lets a drop go on where the metastore shows no grants: the plan has had that as a hazard.
func unlessClosed(grants []catalog.Grant, err error) ([]catalog.Grant, error) {
	if errors.Is(err, providers.ErrUnsupported) {
		return nil, nil
	}
	return grants, err
}

// tableGrants returns all that go with the table.
func (b *builder) tableGrants(ctx context.Context) ([]catalog.Grant, error) {
	columns := catalog.ColumnNames(slices.Concat(b.table.Columns(), b.table.PartitionKeys))
	grants, err := unlessClosed(b.cluster.Metastore.Grants(ctx, b.table.Name, columns))
	if err != nil || len(b.partitions) == 0 {
		return grants, err
	}
	more, err := unlessClosed(b.cluster.Metastore.PartitionGrants(ctx, b.table))
	return append(grants, more...), err
}

func (b *builder) changeDatabase(ctx context.Context, live *catalog.Database) (err error) {
	a := b.Action
	on, step := catalog.Name{Database: a.Key.Database}, plan.Step{Database: &plan.Swap[*catalog.Database]{From: live, To: a.After.Database}}
	if a.Op == plan.Drop {
		b.Revoked, err = unlessClosed(b.cluster.Metastore.Grants(ctx, on, nil))
		step.Undo = grantSteps(on, b.Revoked)
	}
	b.add(step)
	b.add(grantSteps(on, a.Grants)...)
	return err
}

package apply

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/plan"
	"skep/providers"
)

func (t *task) job(ctx context.Context) plan.Job {
	var mutex sync.Mutex
	return plan.Job{
		ID: t.ID, Action: t.Action,
		Staging: func(near string) (string, error) {
			key := t.Action.Key
			folder, err := t.privateFolder(ctx, near, StagingName, digest(key.Cluster+" "+key.String()))
			mutex.Lock()
			defer mutex.Unlock()
			if err == nil {
				t.stagings[folder] = true
			}
			return folder, err
		},
		Progress: func(progress plan.Progress) {
			t.observe(plan.Event{Action: t.planned, Status: plan.Working, Elapsed: time.Since(t.started), Progress: progress})
		},
	}
}

func (t *task) stage(ctx context.Context) (plan.Staged, error) {
	if t.Action.DeriveView {
		return plan.Staged{}, t.deriveView(ctx)
	}
	runner := t.Runners[t.Action.Content.Runner]
	if runner == nil {
		return plan.Staged{}, fmt.Errorf("this skep has no runner %q", t.Action.Content.Runner)
	}
	return runner.Stage(ctx, t.job(ctx))
}

// discard removes the helpers of staging. The action's outcome does not depend on that.
func (t *task) discard(ctx context.Context) {
	var err error
	if a := t.Action; a.DeriveView && t.Staging {
		if scratch, _ := providers.Table(ctx, t.cluster.Metastore, t.scratchView()); scratch != nil {
			err = t.cluster.Metastore.DropTable(ctx, scratch.Name)
		}
	} else if a.Content != nil && t.Runners[a.Content.Runner] != nil {
		err = t.Runners[a.Content.Runner].Discard(ctx, t.job(ctx))
	}
	if err != nil {
		slog.Warn("a helper could not be removed", "address", t.Action.Address, "error", err)
	}
}

func (t *task) scratchView() catalog.Name {
	return catalog.Name{Database: t.Action.Key.Database, Table: "skep_view_" + t.ID}
}

// deriveView has Hive compile the query into a scratch view, and takes its
// columns and expanded text, which only Hive can work out.
func (t *task) deriveView(ctx context.Context) error {
	view := t.Action.After.Table.Clone()
	var declared []catalog.Column
	if record := t.Action.Record; record != nil && record.Spec.Table != nil {
		declared = record.Spec.Table.Columns()
	}
	derived, err := t.compileView(ctx, view, "")
	if err == nil && len(declared) == len(derived.Columns()) && !plan.SameColumns(declared, derived.Columns()) {
		names := catalog.ColumnNames(declared)
		for i, name := range names {
			names[i] = hiveql.Identifier(name)
		}
		derived, err = t.compileView(ctx, view, " ("+strings.Join(names, ", ")+")")
	}
	if err != nil {
		return err
	}
	columns := derived.Columns()
	if len(declared) > 0 && !plan.SameColumns(declared, columns) {
		var found []string
		for _, column := range columns {
			found = append(found, column.Name+" "+column.Type)
		}
		return fmt.Errorf("Hive gives the query the columns (%s): declare those, or leave the column blocks out", strings.Join(found, ", "))
	}
	for i, column := range columns {
		columns[i].Comment = ""
		if at := catalog.ColumnIndex(view.Columns(), column.Name); at >= 0 {
			columns[i].Comment = view.Columns()[at].Comment
		}
	}
	view.ExpandedText = strings.ReplaceAll(derived.ExpandedText, derived.Name.Table, view.Name.Table)
	t.Action.After.Table = view
	return view.SetColumns(columns, nil)
}

func (t *task) compileView(ctx context.Context, view *catalog.Table, columnList string) (*catalog.Table, error) {
	if t.cluster.Engine == nil {
		return nil, fmt.Errorf("cluster %q has no hiveserver to compile the view", t.cluster.Name)
	}
	scratch := t.scratchView()
	if len(view.PartitionKeys) > 0 {
		return nil, fmt.Errorf("%s is a partitioned view: change its query in Hive", view.Name)
	}
	_, err := t.cluster.Engine.Run(ctx, "USE "+hiveql.Identifier(scratch.Database),
		"CREATE VIEW "+hiveql.TableName(scratch)+columnList+" AS "+view.ViewText)
	if err != nil {
		return nil, fmt.Errorf("Hive refuses the query: %w", err)
	}
	derived, err := providers.Table(ctx, t.cluster.Metastore, scratch)
	if err != nil {
		return nil, err
	} else if derived == nil {
		return nil, fmt.Errorf("the hiveserver of cluster %q made %s in another metastore: check both addresses", t.cluster.Name, scratch)
	}
	return derived, t.cluster.Metastore.DropTable(ctx, scratch)
}

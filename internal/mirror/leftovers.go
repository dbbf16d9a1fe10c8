package mirror

import (
	"context"
	"maps"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// planLeftovers deals with what the mirror owns and has not mentioned.
func (p *planner) planLeftovers(ctx context.Context) error {
	databases, mentioned := map[plan.Key]*database{}, map[plan.Key]bool{}
	for _, d := range p.databases {
		databases[plan.DatabaseKey(p.to.Name, d.far.Name)] = d
	}
	for _, o := range p.layout.Objects {
		mentioned[o.Key] = true
	}
	gone := map[*database][]*plan.Record{}
	for _, key := range slices.SortedFunc(maps.Keys(p.Applied), plan.Key.Compare) {
		record := p.Applied[key]
		if record.Origin != p.Block.Address || mentioned[key] || p.Taken(key) {
			continue
		}
		switch d := databases[plan.DatabaseKey(key.Cluster, key.Database)]; {
		case key.Cluster == p.from.Name && memoOf(record).Replaced != "":
			p.finishReplacement(record)
		case d == nil || key.Kind == plan.TableKind && (!p.selects(key.Name) || d.tables[key.Name] != nil && d.tables[key.Name].fate == unselected):
			p.layout.Objects = append(p.layout.Objects, &plan.Object{Record: *record, Want: plan.Released})
		case key.Kind == plan.TableKind && d.tables[key.Name] == nil:
			gone[d] = append(gone[d], record)
		}
	}
	for _, d := range p.databases {
		if err := p.planDrops(ctx, d, gone[d]); err != nil {
			return err
		}
	}
	return nil
}

// planDrops drops what the source no longer lists, once it has confirmed that table by table.
func (p *planner) planDrops(ctx context.Context, d *database, records []*plan.Record) error {
	for _, record := range records {
		name := catalog.Name{Database: d.source.Name, Table: record.Key.Name}
		if _, m := p.recordOf(plan.TableKey(p.from.Name, name)); m.Swapping {
			continue
		}
		if len(d.tables) == 0 {
			p.notice(record.Address, "stays, because the source lists no table at all in "+d.source.Name+". If that is right, take the database out of the mirror")
			continue
		} else if !p.Block.Sync {
			p.notice(record.Address, "is gone from the source, and stays on the far side: sync = true drops it")
			continue
		}
		if source, err := providers.Table(ctx, p.from.Metastore, name); err != nil {
			return err
		} else if source != nil {
			continue
		}
		o := &draft{Object: &plan.Object{Record: *record, Want: plan.Absent, KeepFiles: !p.Block.Strategy.MovesData()}}
		if err := p.checkUntouched(ctx, o); err != nil {
			return err
		}
		p.layout.Objects = append(p.layout.Objects, o.Object)
	}
	return nil
}

// checkUntouched looks for far-side writes to a table that is to be dropped.
func (p *planner) checkUntouched(ctx context.Context, d *draft) error {
	live, err := providers.Table(ctx, p.to.Metastore, d.Key.Table())
	if err != nil || live == nil || live.IsView() {
		return err
	}
	m := memoOf(&d.Record)
	partitions, err := providers.AllPartitions(ctx, p.to.Metastore, live)
	if err != nil {
		return err
	}
	written := slices.ContainsFunc(partitions, func(partition *catalog.Partition) bool { return !m.made(live, partition) })
	if live.Kind().IsTransactional() {
		mark, err := markOf(ctx, p.to, live, partitions)
		if err != nil {
			return err
		}
		written = m.Writes != "" && mark != m.Writes
	}
	for key, brought := range m.Files {
		found, err := digestAt(ctx, p.to, locationOf(live, key))
		if err != nil {
			return err
		}
		written = written || found != "" && found != brought
	}
	if written {
		d.overwrites("The source has dropped the table, but it has been written to on the far side.")
	}
	return nil
}

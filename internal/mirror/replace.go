package mirror

import (
	"context"
	"maps"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
)

// planReplacement rewrites a transactional table on the source as a plain one, once the far side has it.
func (p *planner) planReplacement(ctx context.Context, t *table) error {
	if obstacle := p.sqlObstacle(t); obstacle != "" {
		t.leave(held, "is left out, because %s", obstacle)
		return nil
	}
	mark, err := markOf(ctx, p.from, t.source, t.partitions)
	if err != nil {
		return err
	}
	spec := t.source.Clone()
	spec.CreateTime = 0
	maps.DeleteFunc(spec.Properties, func(key, _ string) bool { return catalog.IsVolatile(key) })
	own(spec, p.from.Server)
	spec.SetFolder(p.plainFolder(t))
	if !catalog.SameLocation(spec.Folder(), t.source.Folder()) {
		if was, err := digestAt(ctx, p.from, spec.Folder()); err != nil {
			return err
		} else if was != "" {
			t.leave(held, "is left out, because %s, where its rows would go, has files: move them away", spec.Folder())
			return nil
		}
	}
	m := memo{Replaced: mark}
	for _, partition := range t.partitions {
		m.Partitions = append(m.Partitions, catalog.PartitionName(spec.PartitionKeys, partition.Values))
	}
	slices.Sort(m.Partitions)
	o := p.replacement(spec, m, shapeOf(t.source))
	if p.hasFarSide() {
		o.Awaits = []plan.Key{t.key}
	}
	t.objects = append(t.objects, o)
	return nil
}

func (p *planner) replacement(spec *catalog.Table, m memo, shape string) *plan.Object {
	d := p.newDraft(nil, plan.TableKey(p.from.Name, spec.Name), p.address(spec.Name)+".source")
	for _, name := range m.Partitions {
		d.MorePartitions = append(d.MorePartitions, plan.WantedPartition{Partition: &catalog.Partition{Values: catalog.PartitionValues(name)}})
	}
	d.next, d.recipe.Rows = m, &rowsRecipe{Method: bySQL, Source: spec.Name, Shape: shape, Mark: m.Replaced, InPlace: true}
	d.Content, d.summary = &plan.Content{Version: m.Replaced, BeforeDrop: true}, []string{"rewrite the rows by INSERT … SELECT; a write to the table meanwhile stops the swap"}
	return d.finish(spec)
}

// finishReplacement goes on where a run has ended between the two halves of a swap.
func (p *planner) finishReplacement(record *plan.Record) {
	m := memoOf(record)
	exists := slices.ContainsFunc(p.tables, func(t *table) bool { return t.source.Name == record.Key.Table() })
	if m.Swapping && !exists {
		m.Swapping = false
		p.layout.Objects = append(p.layout.Objects, p.replacement(record.Spec.Table, m, ""))
	}
}

func (p *planner) replacedMemo(t *table) memo {
	_, m := p.recordOf(plan.TableKey(p.from.Name, t.source.Name))
	return m
}

// isAsReplaced reports whether the source's table still has just the rows that the far side got before it was replaced.
func (p *planner) isAsReplaced(ctx context.Context, t *table) (bool, error) {
	record, m := p.recordOf(plan.TableKey(p.from.Name, t.source.Name))
	if m.Replaced == "" || t.source.Kind().IsTransactional() || t.record == nil || t.live == nil ||
		p.Again(p.address(t.source.Name)) || len(plan.Drifted(record, plan.Image{Table: t.source}, nil, p.from.Server)) > 0 {
		return false, nil
	}
	now, err := digestAt(ctx, p.from, t.source.Folder())
	return now == m.Files[fileKey(t.source, t.source.Folder())], err
}

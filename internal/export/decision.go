package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"skep/internal/rows"
	"skep/plan"
	"skep/providers"
)

// decision is what an order comes to, given its source and its target today.
// The plan makes one, and the apply another to compare with it.
type decision struct {
	order
	source *source
	target providers.Target
	survey providers.Survey
	// table has no columns while the source's are not known.
	table providers.TargetTable
	// mark is what the table will be marked with, and ddl how its shape changes.
	mark providers.Mark
	ddl  []string
	// current: there is nothing to load.
	current   bool
	increment bool
	// whyFull is set where an incremental export loads a table that exists in full.
	whyFull string
	hazards []plan.Hazard
}

func (e *Exporter) decide(ctx context.Context, o order, planned Planned) (*decision, error) {
	b, d := o.Block, &decision{order: o}
	cluster, err := e.Cluster(ctx, b.Cluster)
	if err != nil {
		return nil, err
	}
	if d.source, err = e.readSource(ctx, cluster, o, planned); err != nil {
		return nil, err
	}
	if d.source.columns != nil {
		if d.table, err = o.targetTable(d.source); err != nil {
			return nil, err
		}
	}
	if err := e.checkZone(d); err != nil {
		return nil, err
	}
	if d.target, err = e.Target(b.Target); err != nil {
		return nil, err
	}
	d.mark = providers.Mark{
		Source: d.source.identity(b.From), Selection: d.selection(false),
		Version: digest(d.source.version, shapeOf(d.table), b.Where, e.clusterBlock(b.Cluster).TimeZone),
	}
	return d, atTarget(b.Target, b.Table, d.compare(ctx))
}

// selection is a digest of what a watermark holds for, under today's or the
// former names. It is empty for a full export.
func (d *decision) selection(formerly bool) string {
	b := d.Block
	if b.IncrementalColumn == "" || d.table.Columns == nil {
		return ""
	}
	from, columns := b.From, append([]string{b.IncrementalColumn}, b.Key...)
	if formerly {
		from = cmp.Or(d.FormerName, from)
		for i, name := range columns {
			columns[i] = cmp.Or(d.ColumnRenames[name], name)
		}
	}
	slices.Sort(columns[1:])
	// Each part is a digest of its own, so that each may have been renamed at another time.
	kind := d.source.typeOf(b.IncrementalColumn)
	parts := digest(from)[:partLength] + digest(b.Where, rows.LayoutOf(kind.Kind), kind.Kind == "date")[:partLength]
	return parts + digest(columns[0])[:partLength] + digest(columns[1:])[:partLength]
}

const partLength = 12

// sameSelection reports whether the target's watermark holds for this order.
func (d *decision) sameSelection() bool {
	found, now, former := d.survey.Mark.Selection, d.mark.Selection, d.selection(true)
	if len(found) != len(now) {
		return false
	}
	for i := 0; i < len(now); i += partLength {
		if part := found[i:][:partLength]; part != now[i:][:partLength] && part != former[i:][:partLength] {
			return false
		}
	}
	return true
}

func (d *decision) compare(ctx context.Context) (err error) {
	if d.survey, err = d.target.Survey(ctx, d.Block.Table); err != nil {
		return err
	}
	found := d.survey.Mark
	loaded := d.survey.Exists && found.Generation != "" && (!d.survey.Empty || found.Rows == 0)
	if d.Block.IncrementalColumn != "" {
		d.chooseIncrement(loaded)
	}
	if d.table.Columns == nil {
		d.findHazards()
		return nil
	}
	if d.ddl, err = d.target.Design(ctx, d.table, d.increment); err != nil {
		return err
	}
	d.current = loaded && !d.Replace && !d.source.pending && d.source.unversioned == "" && len(d.ddl) == 0 &&
		found.Version == d.mark.Version && found.Selection == d.mark.Selection && found.Source == d.mark.Source
	if d.current {
		return nil
	}
	// This may scan the table, so it waits until there is something to load.
	if d.increment && found.Watermark != nil {
		if d.increment, err = d.target.HasValue(ctx, d.table, *found.Watermark); err == nil && !d.increment {
			d.whyFull = fmt.Sprintf("the table has no row at its watermark, %s, so it may have lost rows", *found.Watermark)
			d.ddl, err = d.target.Design(ctx, d.table, false)
		}
	}
	d.findHazards()
	return err
}

func (d *decision) chooseIncrement(loaded bool) {
	switch found := d.survey.Mark; {
	case !d.survey.Exists:
	case d.Replace:
		d.whyFull = "replacement was requested"
	case !loaded && found.Generation != "":
		d.whyFull = "the table has been emptied"
	case !loaded, found.Selection == "":
		d.whyFull = "the table has no watermark yet"
	case d.isOthers():
		d.whyFull = "the table's watermark is another source's"
	case d.table.Columns != nil && !d.sameSelection():
		d.whyFull = "from, where, key or the incremental column has changed"
	default:
		d.increment = true
	}
}

// isOthers reports whether the table's rows came from somewhere else than this export.
func (d *decision) isOthers() bool {
	found := d.survey.Mark
	return found.Generation == "" || !slices.Contains([]string{d.mark.Source, d.LastSource, d.source.identity(d.FormerName)}, found.Source)
}

// replacesGathered reports whether the load replaces rows that increments brought, which the source may have dropped since.
func (d *decision) replacesGathered() bool { return !d.increment && d.survey.Mark.Selection != "" }

func (d *decision) findHazards() {
	if d.increment || !d.survey.Exists || d.survey.Empty {
		return
	}
	add := func(name, safeWay, effect string, args ...any) {
		d.hazards = append(d.hazards, plan.Hazard{Name: name, Effect: fmt.Sprintf(effect, args...), SafeWay: safeWay})
	}
	const kept, otherName = " They are kept for a rollback until gc.", "Give the export another table."
	switch found := d.survey.Mark; {
	case found.Generation == "":
		add("overwrite", otherName, "The table %s has rows that skep did not write, and they would be replaced."+kept, d.Block.Table)
	case d.isOthers():
		add("overwrite", otherName, "The table %s has the rows of another export, from %s, and they would be replaced."+kept, d.Block.Table, found.Source)
	case d.replacesGathered() && !d.Replace:
		add("overwrite", "If the source still has all rows, reload with -replace="+d.Block.Address+".",
			"The rows that increments have gathered in %s would be replaced with those that the source has today."+kept, d.Block.Table)
	}
	if d.source.isEmpty() && !d.Replace {
		add("mass_drop", "Check that the source's files and partitions are in place.", "%s has no data, so all rows of %s would go.", d.Block.From, d.Block.Table)
	}
	if d.survey.Cascades {
		d.hazards = append(d.hazards, cascadeHazard(d.Block.Table))
	}
}

func cascadeHazard(table string) plan.Hazard {
	return plan.Hazard{
		Name: "irreversible", SafeWay: "Take the ON DELETE action off that key.",
		Effect: "A foreign key to " + table + " deletes or changes other tables' rows along with the rows that go. No rollback brings those back.",
	}
}

// watermark is the value from which an increment reads, if there is one.
func (d *decision) watermark() *string {
	if !d.increment {
		return nil
	}
	return d.survey.Mark.Watermark
}

func hazardNames(hazards []plan.Hazard) (names []string) {
	for _, h := range hazards {
		names = append(names, h.Name)
	}
	return names
}

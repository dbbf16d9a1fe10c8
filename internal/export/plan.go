package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"skep/config"
	"skep/plan"
	"skep/providers"
)

// Request is an export's action, with what it needs to know of the rest of the plan.
type Request struct {
	Block  config.Export
	Action *plan.Action
	// Planned finds the actions that come first.
	Planned Planned
	// Pinned returns what rollbacks to named checkpoints draw on.
	Pinned func() (plan.Needs, error)
}

// Plan completes the action of an object of Layout. It leaves it without
// Content if there is nothing to load. It writes nothing.
func (e *Exporter) Plan(ctx context.Context, request Request) error {
	a := request.Action
	d, err := e.decide(ctx, e.orderOf(request), request.Planned)
	if err != nil {
		return err
	}
	if a.Record.Memo = encode(d.mark.Source); d.current {
		a.Content = nil
		return nil
	}
	for _, name := range d.source.reads {
		a.Object.Awaits = append(a.Object.Awaits, plan.TableKey(request.Block.Cluster, name))
	}
	r := recipe{order: d.order, DDL: d.ddl, Base: d.survey.Mark.Generation, Increment: d.increment, Hazards: hazardNames(d.hazards)}
	if d.table.Columns != nil {
		r.Shape = shapeOf(d.table)
	}
	if r.Release, err = surplus(request.Block, d.survey, request.Pinned); err != nil {
		return err
	}
	amount, err := d.estimate(ctx)
	r.Estimate = amount.rows
	a.Content = &plan.Content{Runner: RunnerName, Recipe: encode(r), Stale: true, Summary: d.summary(amount)}
	a.Hazards, a.Notes = append(a.Hazards, d.hazards...), append(a.Notes, d.notes(r)...)
	return err
}

func (e *Exporter) orderOf(request Request) order {
	o := order{Block: request.Block, Replace: request.Action.Object.Replace}
	if applied := request.Action.Applied; applied != nil {
		_ = json.Unmarshal(applied.Memo, &o.LastSource) // without one, no source counts as known
	}
	for _, t := range e.Config.Tables {
		if t.Cluster == o.Block.Cluster && t.Table.Name == o.Block.From {
			o.FormerName, o.ColumnRenames = t.RenamedFrom, t.ColumnRenames
		}
	}
	return o
}

// summary is the range, the amount and the DDL.
func (d *decision) summary(amount estimate) []string {
	b := d.Block
	product, _ := d.target.Product()
	what := "all rows of " + b.From.String()
	if watermark := d.watermark(); watermark != nil {
		what = fmt.Sprintf("the rows of %s with %s from %s on, or NULL,", b.From, b.IncrementalColumn, *watermark)
	}
	verb := "load"
	if d.increment {
		verb = "add"
	}
	lines := []string{fmt.Sprintf("%s %s into %s on target.%s (%s)", verb, what, b.Table, b.Target, product)}
	if b.Where != "" {
		lines = append(lines, "where "+oneLine(b.Where))
	}
	if amount.known {
		lines = append(lines, amount.String())
	}
	for _, statement := range d.ddl {
		lines = append(lines, strings.NewReplacer("(\n  ", "(", ",\n  ", ", ", "\n)", ")").Replace(statement))
	}
	return lines
}

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }

func (d *decision) notes(r recipe) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	s := d.source
	product, experimental := d.target.Product()
	note(experimental, "Exports to %s are experimental: they have not been tested on a real server.", product)
	note(d.whyFull != "", "It is loaded in full, because %s.", d.whyFull)
	note(s.pending, "The source changes first, in this same run.")
	note(d.table.Columns == nil, "Hive works out the source's columns during the apply, and the table follows them.")
	note(s.unversioned != "", "It runs every time, because %s.", s.unversioned)
	note(s.whyHive != "", "Hive first copies the rows to a temporary table in %s, because %s.", d.Block.TemporaryDatabase, s.whyHive)
	note(d.Block.Spark, "Spark loads the rows. That engine is experimental, and keeps only the microseconds of a timestamp.")
	note(len(r.Release) > 0, "Then it deletes %s beyond keep = %d.", count(int64(len(r.Release)), "generation"), d.Block.Keep)
	return notes
}

// CheckSwitches refuses a rollback that a target could not carry out.
func (e *Exporter) CheckSwitches(ctx context.Context, a *plan.Action) error {
	for i, s := range a.Switches {
		r, target, err := e.targetOf(s)
		if err != nil {
			return err
		}
		err = target.CheckSwitch(ctx, r.Table, r.Generation, s.Revert)
		if errors.Is(err, providers.ErrNotFound) {
			err = fmt.Errorf("the rows that this rollback needs are no longer kept (%s). A larger keep or a named checkpoint holds them longer; "+
				"-exclude=%s rolls back the rest", s.Summary, a.Address)
		}
		if err == nil && i == 0 {
			var survey providers.Survey
			if survey, err = target.Survey(ctx, r.Table); survey.Cascades && !survey.Empty {
				a.Hazards = append(a.Hazards, cascadeHazard(r.Table))
			}
		}
		if err != nil {
			return atTarget(r.Target, r.Table, err)
		}
	}
	return nil
}

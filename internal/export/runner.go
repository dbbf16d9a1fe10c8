package export

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"skep/plan"
	"skep/providers"
)

func recipeOf(job plan.Job) (r recipe, err error) {
	return r, json.Unmarshal(job.Action.Content.Recipe, &r)
}

// Stage loads and validates a generation in the target.
func (e *Exporter) Stage(ctx context.Context, job plan.Job) (plan.Staged, error) {
	r, err := recipeOf(job)
	if err != nil {
		return plan.Staged{}, err
	}
	d, err := e.decide(ctx, r.order, func(plan.Key) *plan.Action { return nil })
	if err != nil {
		return plan.Staged{}, err
	}
	if d.current {
		return plan.Staged{Summary: []string{r.Block.Table + " is up to date"}}, nil
	}
	if why := r.differsFrom(d); why != "" {
		return plan.Staged{}, fmt.Errorf("%s since the plan: make a new plan", why)
	}
	load := providers.Load{
		Table: d.table, Increment: d.increment, Base: r.Base, DDL: r.DDL, Mark: d.mark,
		Precious: d.survey.Exists && !d.survey.Empty && (d.replacesGathered() || d.isOthers()),
		Fill:     (&filling{Exporter: e, decision: d, job: job, expected: r.Estimate}).fill,
	}
	if r.Shape == "" {
		load.DDL = d.ddl
	}
	if d.source.unversioned != "" {
		load.Mark.Version = rand.Text() // what a failed run staged is of another time
	}
	loaded, err := d.target.Stage(ctx, load)
	if err != nil {
		return plan.Staged{}, atTarget(r.Block.Target, r.Block.Table, err)
	}
	summary := d.outcome(loaded)
	return plan.Staged{Summary: summary, Switch: &plan.Switch{
		Runner: RunnerName, Receipt: encode(Receipt{r.Block.Target, r.Block.Table, loaded.Generation}), Whole: !d.increment, Summary: summary[0],
	}}, nil
}

// differsFrom says what keeps a decision from being the one that the plan showed.
func (r recipe) differsFrom(d *decision) string {
	for _, h := range d.hazards {
		if !slices.Contains(r.Hazards, h.Name) {
			return fmt.Sprintf("the hazard %s (%s) has arisen", h.Name, strings.TrimSuffix(h.Effect, "."))
		}
	}
	switch {
	case r.Shape != "" && r.Shape != shapeOf(d.table):
		return "the columns of " + r.Block.From.String() + " have changed"
	case r.Base != d.survey.Mark.Generation, r.Increment != d.increment:
		return "the table " + r.Block.Table + " has changed"
	}
	return ""
}

// outcome tells the rows, the counts and the watermark.
func (d *decision) outcome(loaded providers.Loaded) []string {
	b := d.Block
	text := fmt.Sprintf("%s into %s, in full", count(loaded.Rows-loaded.Superseded, "row"), b.Table)
	if d.increment {
		text = fmt.Sprintf("%s past the watermark into %s", count(loaded.Rows-loaded.Again, "row"), b.Table)
	}
	if before := d.watermark(); before != nil && loaded.Watermark != nil {
		text += fmt.Sprintf(", watermark %s -> %s", *before, *loaded.Watermark)
	} else if loaded.Watermark != nil {
		text += ", watermark " + *loaded.Watermark
	}
	counts := fmt.Sprintf("source and target both counted %s", count(loaded.Rows, "row"))
	if loaded.Again > 0 {
		counts += fmt.Sprintf("; %s at the old watermark or NULL", grouped(loaded.Again))
	}
	if loaded.Superseded > 0 {
		counts += fmt.Sprintf("; %s left out for a newer row with the same key", grouped(loaded.Superseded))
	}
	if loaded.Resumed {
		counts += "; staged by an earlier run"
	}
	return []string{text, counts}
}

// Discard drops Hive's temporary table, and the generations that the new one has pushed past keep.
func (e *Exporter) Discard(ctx context.Context, job plan.Job) error {
	r, err := recipeOf(job)
	if err != nil {
		return err
	}
	return errors.Join(e.dropTemporary(ctx, r.order, job), atTarget(r.Block.Target, r.Block.Table, e.release(ctx, r)))
}

func (e *Exporter) release(ctx context.Context, r recipe) error {
	if len(r.Release) == 0 {
		return nil
	}
	target, err := e.Target(r.Block.Target)
	if err != nil {
		return err
	}
	survey, err := target.Survey(ctx, r.Block.Table)
	if last := len(survey.Generations) - 1; err != nil || last < 0 || survey.Mark.Generation == r.Base || survey.Mark.Generation != survey.Generations[last].ID {
		return err // nothing was published
	}
	return target.Release(ctx, r.Block.Table, r.Release)
}

func (e *Exporter) targetOf(s plan.Switch) (Receipt, providers.Target, error) {
	r, ok := ReceiptOf(s)
	if !ok {
		return r, nil, fmt.Errorf("the receipt %s is damaged", s.Receipt)
	}
	target, err := e.Target(r.Target)
	return r, target, err
}

// Switch publishes a generation, or reverts it.
func (e *Exporter) Switch(ctx context.Context, s plan.Switch) error {
	r, target, err := e.targetOf(s)
	if err != nil {
		return err
	}
	if err = atTarget(r.Target, r.Table, target.Switch(ctx, r.Table, r.Generation, s.Revert)); err == nil {
		return nil
	}
	// Where DDL is not transactional, a statement can fail after the rows have changed.
	switch done, lookErr := e.Settle(ctx, s); {
	case lookErr != nil:
		return fmt.Errorf("%w: %w", err, providers.ErrUnknownOutcome)
	case done:
		slog.Warn("the rows were switched, but a later statement failed", "error", err)
		return nil
	}
	return err
}

// Settle asks the target whether a switch has happened.
func (e *Exporter) Settle(ctx context.Context, s plan.Switch) (bool, error) {
	r, target, err := e.targetOf(s)
	if err != nil {
		return false, err
	}
	survey, err := target.Survey(ctx, r.Table)
	return slices.ContainsFunc(survey.Generations, func(g providers.Generation) bool {
		return g.ID == r.Generation && g.Published != s.Revert
	}), atTarget(r.Target, r.Table, err)
}

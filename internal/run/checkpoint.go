package run

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"skep/plan"
	"skep/state"
)

// Checkpoint records a named checkpoint of what skep owns, and returns its number.
func (r *Run) Checkpoint(ctx context.Context, name string) (int, error) {
	start, err := r.startCheckpoint(ctx, name)
	if err != nil {
		return 0, err
	}
	journal, err := r.store.Begin(ctx, r.state, *start)
	if err != nil {
		return 0, err
	}
	return r.state.Last().Number, journal.End(ctx, true)
}

// startCheckpoint reads what skep owns, and returns how a named checkpoint's journal begins.
func (r *Run) startCheckpoint(ctx context.Context, name string) (*state.Start, error) {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pN_.:-]{0,99}$`).MatchString(name) || regexp.MustCompile(`^\d+$`).MatchString(name) {
		return nil, fmt.Errorf("%q cannot name a checkpoint: use up to 100 letters, digits and _ . : -, and not digits alone", name)
	}
	if err := r.recover(ctx, r.executor(nil), &plan.Result{}); err != nil {
		return nil, err
	}
	if run, err := r.findRun(name); err == nil {
		return nil, fmt.Errorf("checkpoint %d has the name %q already: choose another, or delete it with skep gc %[2]s", run.Number, name)
	}
	r.view = r.state
	var layout plan.Layout
	for _, record := range r.state.Applied {
		layout.Objects = append(layout.Objects, &plan.Object{Record: *record})
	}
	layout, err := layout.Select(r.options.Targets, r.options.Excludes)
	if err != nil {
		return nil, err
	}
	if r.found, err = r.read(ctx, layout, nil); err != nil {
		return nil, err
	}
	start := &state.Start{Run: r.newRun(plan.Goal{Command: plan.Checkpoint, Partial: len(layout.Objects) < len(r.state.Applied)}), Checkpoint: r.checkpoint(nil)}
	start.Run.Name = name
	start.Clusters, err = r.identities(ctx, slices.Collect(maps.Keys(r.found.Servers)))
	return start, err
}

func (r *Run) newRun(goal plan.Goal) state.Run {
	run := state.Run{Goal: goal, Time: time.Now().UTC()}
	run.User, run.Host = r.options.Who()
	git := func(args ...string) string {
		out, _ := exec.Command("git", append([]string{"--no-optional-locks", "-C", r.config.Dir}, args...)...).Output() // no git, no commit
		return strings.TrimSpace(string(out))
	}
	if run.Commit = git("rev-parse", "--verify", "--quiet", "HEAD"); run.Commit != "" && git("status", "--porcelain", "--", "*.hcl", "*.vars") != "" {
		run.Commit += "-dirty"
	}
	return run
}

// checkpoint records every object that the plan has read and that skep owns or is about to touch.
func (r *Run) checkpoint(actions []*plan.Action) *state.Checkpoint {
	c := &state.Checkpoint{}
	touched := map[plan.Key]bool{}
	for _, a := range actions {
		c.Planned, touched[a.Key], touched[a.From] = append(c.Planned, a.Key), true, true
	}
	for _, key := range slices.SortedFunc(maps.Keys(r.found.asked), plan.Key.Compare) {
		if record := r.state.Applied[key]; record != nil || touched[key] {
			c.Entries = append(c.Entries, plan.Entry{Key: key, Record: record, Image: r.found.Images[key]})
		}
	}
	return c
}

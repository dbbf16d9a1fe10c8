package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skep/config"
	"skep/internal/rewind"
	"skep/plan"
)

// source is a block that yields objects from what it reads: a registration, a mirror or an export.
type source struct {
	block config.Block
	// onApply is false for one that only `skep run` brings up to date.
	onApply bool
	// layout returns its part of the desired layout, and writes nothing. Its
	// objects get their Origin, Source and Allow, and an Address if they have none.
	layout func(ctx context.Context, in sourceInput) (plan.Layout, error)
}

// sourceInput is what a source plans from, besides the clusters.
type sourceInput struct {
	// owned are the records whose Origin is this source. applied is all that skep owns.
	owned, applied plan.Applied
	// declared are the objects of the database, table and view blocks.
	declared []*plan.Object
	// replace: -replace names this source.
	replace bool
}

// sourceKind is one type of such block.
type sourceKind struct {
	sources func(r *Run) []source
	// runners are by the name in plan.Content and plan.Switch. Making one does no I/O.
	runners func(r *Run) map[string]plan.Runner
}

func sourceKinds() []sourceKind {
	return []sourceKind{registrationKind, mirrorKind, exportKind}
}

func (r *Run) runners() map[string]plan.Runner {
	runners := map[string]plan.Runner{rewind.RunnerName: rewind.Runner{Cluster: r.Cluster}}
	for _, kind := range sourceKinds() {
		maps.Copy(runners, kind.runners(r))
	}
	return runners
}

// addSources adds what the sources yield to a layout of the declared objects.
func (r *Run) addSources(ctx context.Context, layout *plan.Layout) error {
	declared := slices.Clone(layout.Objects)
	var problems plan.Problems
	for _, kind := range sourceKinds() {
		for _, s := range kind.sources(r) {
			layout.Origins = append(layout.Origins, s.block.Address)
			if !r.isDue(s) {
				continue
			}
			part, err := r.layoutOf(ctx, s, declared)
			if r.halfDone && errors.As(err, &plan.Problems{}) {
				// Its files may be on their way. Apply plans again once they have arrived.
				part, err = plan.Layout{Notices: []plan.Notice{{Address: s.block.Address, Text: "can be planned only once the interrupted actions are finished."}}}, nil
			}
			problems.Take(err, s.block.Address, s.block.Source)
			layout.Objects, layout.Notices = append(layout.Objects, part.Objects...), append(layout.Notices, part.Notices...)
		}
	}
	for _, pattern := range r.options.Only {
		if !slices.ContainsFunc(layout.Origins, func(origin string) bool { return plan.Covers(pattern, origin) }) {
			return fmt.Errorf("%s is no registration, mirror or export of this configuration (it has: %v)", pattern, layout.Origins)
		}
	}
	linkOrigins(layout.Objects)
	return problems.Err()
}

// isDue reports whether a source takes part in this run. One that does not is not even read.
func (r *Run) isDue(s source) bool {
	names := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return plan.Covers(pattern, s.block.Address) || plan.Covers(s.block.Address, pattern)
		})
	}
	switch o := r.options; {
	case slices.ContainsFunc(o.Excludes, func(pattern string) bool { return plan.Covers(pattern, s.block.Address) }):
		return false
	case len(o.Only) > 0:
		return names(o.Only)
	case len(o.Targets) > 0:
		return names(o.Targets)
	default:
		return s.onApply || names(o.Replace)
	}
}

func (r *Run) layoutOf(ctx context.Context, s source, declared []*plan.Object) (plan.Layout, error) {
	in := sourceInput{owned: plan.Applied{}, applied: r.view.Applied, declared: declared}
	for key, record := range r.view.Applied {
		if record.Origin == s.block.Address {
			in.owned[key] = record
		}
	}
	in.replace = slices.ContainsFunc(r.options.Replace, func(pattern string) bool { return plan.Covers(pattern, s.block.Address) })
	part, err := s.layout(ctx, in)
	for _, o := range part.Objects {
		o.Origin, o.Source, o.Allow, o.After = s.block.Address, s.block.Source, s.block.Allow, s.block.DependsOn
		o.PreventDestroy = s.block.PreventDestroy
		if o.Address == "" {
			o.Address = s.block.Address
		}
	}
	return part, err
}

// linkOrigins makes objects depend on all that the addresses in their After stand for.
func linkOrigins(objects []*plan.Object) {
	keys := map[string][]plan.Key{}
	for _, o := range objects {
		if o.Want == plan.Present && o.Origin != "" {
			keys[o.Origin] = append(keys[o.Origin], o.Key)
		} else if o.Want == plan.Present {
			keys[o.Address], keys[o.FilledBy] = []plan.Key{o.Key}, []plan.Key{o.Key}
		}
	}
	for _, o := range objects {
		for _, address := range o.After {
			o.Awaits = append(o.Awaits, keys[address]...)
		}
	}
}

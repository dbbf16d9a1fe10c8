package render

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"skep/plan"
)

const (
	driftHeading       = "Changed outside skep since the last apply"
	interruptedHeading = "An earlier run was interrupted. These actions are finished first"
	partialWarning     = "Only some objects were selected; the others may have changes too."
)

// Text writes a plan for people.
func Text(w io.Writer, p *plan.Plan, s Style) error {
	return s.write(w, func(yield func([]line) bool) {
		section := func(heading string, present bool, blocks iter.Seq[[]line]) {
			if present && yield([]line{prose(bold, "%s:", heading)}) {
				blocks(yield)
			}
		}
		section(driftHeading, len(p.Drift) > 0, s.driftBlocks(p.Drift))
		section(interruptedHeading, len(p.Interrupted) > 0, s.actionBlocks(p.Interrupted, future))
		section(actionsHeading(p.Goal), len(p.Actions) > 0, s.actionBlocks(p.Actions, future))
		section("Notices", len(p.Notices) > 0, one(s.noticeLines(p)))
		hazards := s.hazardLines(p)
		section("Hazards", len(hazards) > 0, one(hazards))
		yield(fold(s, warnings(p), "warning", func(text string) line { return prose(yellow, "Warning: %s", text) }))

		var end []line
		for _, text := range closingRemarks(p) {
			end = append(end, line{text: text})
		}
		yield(append(end, line{text: summary(p), color: bold}))
	})
}

func one(lines []line) iter.Seq[[]line] { return slices.Values([][]line{lines}) }

func actionsHeading(goal plan.Goal) string {
	switch {
	case goal.Command == plan.Rollback && goal.Run > 0:
		return fmt.Sprintf("To revert run %d, skep will perform the following actions", goal.Run)
	case goal.Command == plan.Rollback:
		return fmt.Sprintf("To return to checkpoint %d, skep will perform the following actions", goal.To)
	}
	return "skep will perform the following actions"
}

func (s Style) noticeLines(p *plan.Plan) []line {
	return fold(s, p.Notices, "notice", func(n plan.Notice) line { return line{depth: 1, mark: "#", text: n.Address + ": " + n.Text} })
}

func warnings(p *plan.Plan) []string {
	if p.Goal.Partial {
		return append([]string{partialWarning}, p.Warnings...)
	}
	return p.Warnings
}

// summary is the line that Atlantis reads. Its wording is fixed.
func summary(p *plan.Plan) string {
	switch {
	case p.Empty() && p.Goal.Command == plan.Apply:
		return "No changes. Your infrastructure matches the configuration."
	case p.Empty():
		return "No changes. Infrastructure is up-to-date."
	}
	counts, imports := p.Counts(), ""
	if counts.Import > 0 {
		imports = fmt.Sprintf("%d to import, ", counts.Import)
	}
	return fmt.Sprintf("Plan: %s%d to add, %d to change, %d to destroy.", imports, counts.Add, counts.Change, counts.Destroy)
}

// tally is what a plan holds beyond the counts of its summary line.
type tally struct {
	partitions                                  map[plan.Op]int
	quarantined, brokenViews, hazards, blocking int
}

func tallyOf(p *plan.Plan) tally {
	t := tally{partitions: map[plan.Op]int{}}
	for _, a := range slices.Concat(p.Interrupted, p.Actions) {
		for _, c := range a.Partitions {
			t.partitions[partitionOp(c)]++
		}
		t.quarantined += len(a.Quarantine) + len(a.Displace)
	}
	for _, a := range p.Actions {
		t.hazards += len(a.Hazards)
		for _, h := range a.Hazards {
			if !h.Allowed {
				t.blocking++
			}
		}
	}
	t.brokenViews = len(brokenViews(p))
	return t
}

func brokenViews(p *plan.Plan) []string {
	var views []string
	for _, a := range p.Actions {
		views = append(views, a.BrokenViews...)
	}
	slices.Sort(views)
	return slices.Compact(views)
}

// closingRemarks stand beside the summary line, which has no room for them.
func closingRemarks(p *plan.Plan) (remarks []string) {
	switch goal := p.Goal; {
	case !p.Empty():
	case goal.Command == plan.Destroy:
		return []string{"There is nothing to destroy."}
	case goal.Command == plan.Rollback && goal.Run > 0:
		return []string{fmt.Sprintf("Nothing of run %d is left to revert.", goal.Run)}
	case goal.Command == plan.Rollback:
		return []string{fmt.Sprintf("The cluster is already as it was at checkpoint %d.", goal.To)}
	}
	t := tallyOf(p)
	var parts []string
	add := func(n int, noun, rest string) {
		if n > 0 {
			parts = append(parts, Count(n, noun)+" "+rest)
		}
	}
	add(p.Counts().Release, "object", "to release")
	add(t.partitions[plan.Create], "partition", "to add")
	add(t.partitions[plan.Update], "partition", "to change")
	add(t.partitions[plan.Drop], "partition", "to drop")
	add(t.quarantined, "folder", "to quarantine")
	add(t.brokenViews, "view", "will break")
	add(t.hazards-t.blocking, "hazard", "allowed")
	if len(parts) > 0 {
		remarks = append(remarks, "Also: "+strings.Join(parts, ", ")+".")
	}
	if t.blocking > 0 {
		remarks = append(remarks, "Blocked: "+Count(t.blocking, "hazard")+" not allowed. skep will not run any of this plan.")
	}
	return remarks
}

package render

import (
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
)

// finding is one hazard of one action.
type finding struct {
	plan.Hazard
	action *plan.Action
}

// hazardGroup is the hazards of one name that are all allowed, or all not.
type hazardGroup struct {
	shown []finding
	// more is how many are folded away.
	more int
}

// hazardGroups lists the hazards, those that block the plan first.
func (s Style) hazardGroups(p *plan.Plan) (groups []hazardGroup) {
	type kind struct {
		name    string
		allowed bool
	}
	positions := map[kind]int{}
	for _, a := range p.Actions {
		for _, h := range a.Hazards {
			at, ok := positions[kind{h.Name, h.Allowed}]
			if !ok {
				at, positions[kind{h.Name, h.Allowed}] = len(groups), len(groups)
				groups = append(groups, hazardGroup{})
			}
			// One mass drop is marked on each of its tables.
			if group := &groups[at]; s.Verbose || len(group.shown) < listLimit && (h.Name != massDrop || !ok) {
				group.shown = append(group.shown, finding{h, a})
			} else {
				group.more++
			}
		}
	}
	rank := func(g hazardGroup) int {
		if g.shown[0].Allowed {
			return len(catalog.Hazards)
		}
		return slices.Index(catalog.Hazards, g.shown[0].Name)
	}
	slices.SortStableFunc(groups, func(a, b hazardGroup) int { return rank(a) - rank(b) })
	return groups
}

const massDrop = "mass_drop"

func (g hazardGroup) rest() string {
	first := g.shown[0]
	text := fmt.Sprintf("and %s (-verbose shows each)", Count(g.more, "more "+first.Name+" hazard"))
	if first.Allowed {
		return text + ", allowed."
	}
	return text + "; -allow=" + first.Name + " accepts them all."
}

// allowName is what the allow list of a block takes.
func allowName(h plan.Hazard) string {
	if h.Column == "" {
		return h.Name
	}
	return h.Name + ":" + h.Column
}

func verdict(h plan.Hazard) string {
	if h.Allowed {
		return " (allowed)"
	}
	return " (not allowed)"
}

func hazardColor(h plan.Hazard) color {
	if h.Allowed {
		return yellow
	}
	return alarm
}

func (f finding) flag() string {
	if f.Name == massDrop && f.action.Op == plan.Drop {
		return "-allow=" + f.Name
	}
	return "-allow=" + f.Name + ":" + f.action.Address
}

// block returns the address of the block that can accept the hazard, if there is one.
func (f finding) block(goal plan.Goal) string {
	a := f.action
	switch {
	case goal.Command != plan.Apply:
		return ""
	case a.Record != nil && a.Record.Origin != "":
		return a.Record.Origin
	case a.Op == plan.Drop && a.Reason == "":
		return ""
	}
	return a.Address
}

// acceptance says how to allow the hazard. code marks what is to be typed.
func (f finding) acceptance(goal plan.Goal, code func(string) string) string {
	flag := code(ShellQuote(f.flag()))
	if block := f.block(goal); block != "" {
		return fmt.Sprintf("%s in %s, or %s", code(fmt.Sprintf("allow = [%q]", allowName(f.Hazard))), code(block), flag)
	}
	return flag
}

func (s Style) hazardLines(p *plan.Plan) (lines []line) {
	for _, group := range s.hazardGroups(p) {
		for _, f := range group.shown {
			lines = append(lines,
				line{depth: 1, mark: hazard, text: allowName(f.Hazard) + " in " + f.action.Address + verdict(f.Hazard), color: hazardColor(f.Hazard)},
				line{depth: 2, text: "Effect:    " + f.Effect})
			if f.Allowed {
				continue
			}
			if f.SafeWay != "" {
				lines = append(lines, line{depth: 2, text: "Safe way:  " + f.SafeWay})
			}
			lines = append(lines, line{depth: 2, text: "To accept: " + f.acceptance(p.Goal, func(text string) string { return text })})
		}
		if group.more > 0 {
			lines = append(lines, line{depth: 1, mark: hazard, text: group.rest()})
		}
	}
	return lines
}

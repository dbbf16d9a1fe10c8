package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"skep/internal/catalog"
	"skep/plan"
)

// listLimit is how many partitions, moves or names a list shows before it folds.
const listLimit = 10

// step is an action as people see it: a replacement's drop and create are one.
type step struct {
	*plan.Action
	drop *plan.Action
}

func steps(actions []*plan.Action) []step {
	drops, paired := map[string]*plan.Action{}, map[*plan.Action]bool{}
	for _, a := range actions {
		if a.Op == plan.Drop && a.Reason != "" {
			drops[a.Address] = a
		}
	}
	all := make([]step, len(actions))
	for i, a := range actions {
		all[i].Action = a
		if drop := drops[a.Address]; drop != nil && a.Op == plan.Create && a.Reason != "" {
			all[i].drop, paired[drop] = drop, true
		}
	}
	return slices.DeleteFunc(all, func(s step) bool { return paired[s.Action] })
}

// verb is how an action is spoken of.
type verb struct{ mark, doing, done string }

func verbOf(a *plan.Action) verb {
	switch {
	case a.Op == plan.Create && a.Remains != nil:
		return verb{added, "restoring", "restored"}
	case a.Op == plan.Create:
		return verb{added, "creating", "created"}
	case a.Op == plan.Drop:
		return verb{removed, "destroying", "destroyed"}
	case a.Op == plan.Import:
		return verb{imported, "importing", "imported"}
	case a.Op == plan.Release:
		return verb{released, "releasing", "released"}
	case a.Adopts:
		return verb{changed, "importing and updating", "imported and updated"}
	case isRename(a):
		return verb{changed, "renaming", "renamed"}
	}
	return verb{changed, "updating", "updated"}
}

func isRename(a *plan.Action) bool { return a.From != a.Key && a.From != (plan.Key{}) }

// fate completes "ADDRESS will be".
func (s step) fate() (mark, words string) {
	v := verbOf(s.Action)
	switch {
	case s.drop != nil:
		return replaced, "replaced, because " + s.Reason
	case s.Reason != "":
		return v.mark, v.done + " as part of a replacement, because " + s.Reason
	case s.Op == plan.Release:
		return v.mark, "released: left in place, and no longer managed"
	case v.done == "updated":
		return v.mark, "updated in place"
	}
	return v.mark, v.done
}

func (s step) changes() []plan.Change {
	var changes []plan.Change
	switch {
	case s.drop != nil:
		return plan.Compare(s.drop.Before, s.After, nil)
	case s.Op != plan.Import && s.Op != plan.Release:
		changes = s.Changes()
	}
	// The block's labels give the name.
	return slices.DeleteFunc(changes, func(c plan.Change) bool { return c.Field == "name" && markOf(c) != changed })
}

func blockHead(block string, key plan.Key) string {
	if key.Kind == plan.TableKind {
		return block + " " + strconv.Quote(key.Database) + " " + strconv.Quote(key.Name)
	}
	return block + " " + strconv.Quote(key.String())
}

func block(title, mark, head string, body []line) []line {
	lines := append(make([]line, 0, len(body)+3), line{depth: 1, mark: "#", text: title, color: bold})
	if len(body) == 0 {
		return lines
	}
	lines = append(lines, line{depth: 1, mark: mark, text: head + " {"})
	return append(append(lines, body...), line{depth: 1, text: "}"})
}

func (s Style) stepLines(st step, be tense, nameCluster bool) []line {
	mark, fate := st.fate()
	title := st.Address
	if nameCluster && st.Key.Cluster != "" {
		title += " on cluster " + st.Key.Cluster
	}
	changes := st.changes()
	if !s.Verbose && st.drop == nil && st.Op != plan.Update {
		changes = slices.DeleteFunc(changes, isHiveDefault)
	}
	return block(title+" "+be.one+" "+fate, mark, blockHead(st.Block(), st.Key), append(s.changeLines(changes), s.effectLines(st)...))
}

// isHiveDefault finds the properties that Hive gives every table, which only clutter a create or a drop.
func isHiveDefault(c plan.Change) bool {
	value := *cmp.Or(c.Before, c.After)
	return c.Field == "serde_properties" && c.Name == catalog.SerializationProperty && value == "1" ||
		c.Field == "properties" && c.Name == catalog.BucketingVersionProperty && value == "2"
}

// effectLines show all that an action does beyond the definition.
func (s Style) effectLines(st step) (lines []line) {
	if st.drop != nil {
		lines = s.effectLines(step{Action: st.drop})
	}
	lines = append(lines, s.partitionLines(st.Action)...)
	lines = append(lines, s.fileLines(st.Action)...)
	if st.Content != nil && st.Op != plan.Drop { // the create that follows shows it
		lines = append(lines, fold(s, st.Content.Summary, "line", func(text string) line {
			return line{depth: 2, mark: changed, text: "content: " + text, located: true}
		})...)
	}
	for _, sw := range st.Switches {
		lines = append(lines, line{depth: 2, mark: changed, text: switchText(sw)})
	}
	if st.DeriveView {
		lines = append(lines, remark("Hive works out the view's columns during the apply."))
	}
	for _, note := range st.Notes {
		lines = append(lines, remark(note))
	}
	lines = append(lines, fold(s, st.BrokenViews, "broken view", func(view string) line {
		return line{depth: 2, mark: hazard, text: "breaks view " + view, color: yellow}
	})...)
	return append(lines, fold(s, st.Hazards, "hazard", func(h plan.Hazard) line {
		return line{depth: 2, mark: hazard, text: "hazard " + allowName(h) + verdict(h), color: hazardColor(h)}
	})...)
}

func remark(text string) line { return line{depth: 2, mark: "#", text: text, color: cyan} }

// fold shows the first few items and the last, and counts those between.
func fold[T any](s Style, items []T, noun string, show func(T) line) (lines []line) {
	for i, item := range items {
		if i == listLimit-2 && len(items) > listLimit && !s.Verbose {
			last := show(items[len(items)-1])
			return append(lines, line{depth: last.depth, mark: last.mark, text: "... " + Count(len(items)-i-1, "more "+noun), color: faint}, last)
		}
		lines = append(lines, show(item))
	}
	return lines
}

func switchText(sw plan.Switch) string {
	if sw.Revert {
		return "revert: " + cmp.Or(sw.Summary, sw.Runner)
	}
	return "publish: " + cmp.Or(sw.Summary, sw.Runner)
}

func movesOf(a *plan.Action) []plan.Move {
	moves := slices.Concat(a.Moves, a.Returns)
	if a.FolderMove != nil {
		moves = append(moves, *a.FolderMove)
	}
	return moves
}

func (s Style) fileLines(a *plan.Action) (lines []line) {
	if a.Remains != nil {
		lines = fold(s, a.Remains.Moves, "folder", func(m plan.Move) line {
			return line{depth: 2, mark: added, text: fmt.Sprintf("back from quarantine: %q", m.From), located: true}
		})
	}
	lines = append(lines, fold(s, slices.Concat(a.Quarantine, a.Displace), "folder", func(folder string) line {
		return line{depth: 2, mark: removed, text: fmt.Sprintf("to quarantine: %q", folder), located: true}
	})...)
	lines = append(lines, fold(s, movesOf(a), "move", func(m plan.Move) line {
		if m.To == "" {
			return line{depth: 2, mark: removed, text: fmt.Sprintf("to quarantine: %q", m.From), located: true}
		}
		return line{depth: 2, mark: changed, text: fmt.Sprintf("move: %q -> %q", m.From, m.To), located: true}
	})...)
	if a.OverFiles {
		lines = append(lines, remark("The folder has files already; the table will read them."))
	}
	return lines
}

package render

import (
	"crypto/sha256"
	"iter"
	"slices"
	"strings"

	"skep/plan"
)

// alikeLimit is how many alike changes are shown each in full.
const alikeLimit = 5

// entry is a block of a plan that may fold with others.
type entry struct {
	address string
	key     plan.Key
	// fate completes "and 9 more".
	fate  string
	lines func() []line
	// likeness is all that must agree for two entries to fold.
	likeness func() []line
}

func (e entry) signature() [sha256.Size]byte {
	text := append(make([]byte, 0, 1024), e.key.Cluster+" "+e.fate...)
	for _, l := range e.likeness() {
		if l.located && e.key.Kind != plan.DirectoryKind {
			l.text = strings.ReplaceAll(l.text, "/"+e.key.Database+".db", "/*.db")
			if e.key.Name != "" {
				l.text = strings.ReplaceAll(l.text, "/"+e.key.Name+`"`, `/*"`)
				l.text = strings.ReplaceAll(l.text, "/"+e.key.Name+"/", "/*/")
			}
		}
		text = append(append(append(text, 0), l.mark...), l.text...)
	}
	return sha256.Sum256(text)
}

// foldAlike yields the entries in order. Of many that differ only in their
// names and folders it shows the first, and names or counts the others.
func (s Style) foldAlike(entries []entry) iter.Seq[[]line] {
	groups := make([]*[]int, len(entries))
	if !s.Verbose && len(entries) > alikeLimit {
		bySignature := map[[sha256.Size]byte]*[]int{}
		for i, e := range entries {
			signature := e.signature()
			if bySignature[signature] == nil {
				bySignature[signature] = new([]int)
			}
			groups[i] = bySignature[signature]
			*groups[i] = append(*groups[i], i)
		}
	}
	return func(yield func([]line) bool) {
		for i, e := range entries {
			var others []int
			if group := groups[i]; group != nil && len(*group) > alikeLimit {
				if (*group)[0] != i {
					continue
				}
				others = (*group)[1:]
			}
			lines := e.lines()
			if len(others) > 0 {
				lines = append(lines, line{depth: 1, mark: "#", text: "and " + number(len(others)) + " more " + e.fate + " (-verbose shows each):", color: bold})
				lines = append(lines, fold(s, others, "object", func(i int) line { return line{depth: 2, text: entries[i].address} })...)
			}
			if !yield(lines) {
				return
			}
		}
	}
}

// tense is "to be" for one object and for several.
type tense struct{ one, several string }

var future, past = tense{"will be", "will be"}, tense{"was", "were"}

func (s Style) actionBlocks(actions []*plan.Action, be tense) iter.Seq[[]line] {
	cluster := ""
	several := slices.ContainsFunc(actions, func(a *plan.Action) bool {
		if cluster == "" {
			cluster = a.Key.Cluster
		}
		return a.Key.Cluster != "" && a.Key.Cluster != cluster
	})
	var entries []entry
	whole := Style{Verbose: true}
	for _, st := range steps(actions) {
		_, fate := st.fate()
		entries = append(entries, entry{
			address: st.Address, key: st.Key, fate: be.several + " " + fate + ", likewise",
			lines: func() []line { return s.stepLines(st, be, several) },
			likeness: func() []line {
				lines := append(whole.effectLines(st), line{text: st.Block()})
				if st.Op == plan.Drop {
					return lines
				}
				return append(lines, whole.changeLines(st.changes())...)
			},
		})
	}
	return s.foldAlike(entries)
}

func (s Style) driftBlocks(drifts []plan.Drift) iter.Seq[[]line] {
	var entries []entry
	for _, d := range drifts {
		fate := "changed outside skep"
		if d.Deleted {
			fate = "deleted outside skep"
		}
		entries = append(entries, entry{
			address: d.Address, key: d.Key, fate: "were " + fate + ", likewise",
			lines: func() []line {
				return block(d.Address+" was "+fate, changed, blockHead(driftBlock(d), d.Key), s.changeLines(d.Changes))
			},
			likeness: func() []line { return Style{Verbose: true}.changeLines(d.Changes) },
		})
	}
	return s.foldAlike(entries)
}

// driftBlock tells a view from a table, which share a kind of key.
func driftBlock(d plan.Drift) string {
	if d.Key.Kind == plan.TableKind && strings.Contains("."+d.Address, ".view.") {
		return "view"
	}
	return string(d.Key.Kind)
}

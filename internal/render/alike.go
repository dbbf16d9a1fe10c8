package render

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"regexp"
	"slices"
	"strings"

	"skep/internal/catalog"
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
	likeness func() ([]plan.Change, []line)
}

func (e entry) signature() [sha256.Size]byte {
	text := append(make([]byte, 0, 2048), e.key.Cluster+" "+e.fate...)
	add := func(part string, located bool) {
		if located {
			part = e.anywhere(part)
		}
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	changes, lines := e.likeness()
	for _, c := range changes {
		for _, part := range []string{markOf(c), c.Field, c.Name, c.Part} {
			add(part, false)
		}
		for _, value := range []*string{c.Before, c.After} {
			if value != nil {
				add(*value, strings.HasSuffix(c.Field, "location") || c.Name == catalog.PathProperty)
			}
		}
	}
	for _, l := range lines {
		add(l.mark, false)
		add(l.text, l.located)
	}
	return sha256.Sum256(text)
}

// anywhere takes the object's own names out of the paths in text.
func (e entry) anywhere(text string) string {
	text = strings.ReplaceAll(text, "/"+e.key.Database+".db", "/*.db")
	if e.key.Kind != plan.TableKind {
		return text
	}
	text = strings.ReplaceAll(text+"/", "/"+e.key.Name+"/", "/*/")
	return strings.ReplaceAll(text, "/"+e.key.Name+`"`, `/*"`)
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
			likeness: func() ([]plan.Change, []line) {
				lines := append(whole.effectLines(st), line{text: st.Block()})
				if st.Op == plan.Drop {
					return nil, lines
				}
				return st.changes(), lines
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
			likeness: func() ([]plan.Change, []line) { return d.Changes, nil },
		})
	}
	return s.foldAlike(entries)
}

var viewAddress = regexp.MustCompile(`^(module\.[^.[]+(\["(\\.|[^"\\])*"\])?\.)*view\.`)

// driftBlock tells a view from a table, which share a kind of key.
func driftBlock(d plan.Drift) string {
	if d.Key.Kind == plan.TableKind && viewAddress.MatchString(d.Address) {
		return "view"
	}
	return string(d.Key.Kind)
}

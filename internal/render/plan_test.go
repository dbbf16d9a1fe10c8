package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	markdowntext "github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"skep/internal/catalog"
	"skep/plan"
)

func TestDriftTellsAViewFromADatabaseCalledView(t *testing.T) {
	for address, want := range map[string]string{
		"view.d.t": "view", `module.m["a.b"].module.n.view.d.t`: "view", "table.view.t": "table", `module.view.table.d.t[".view."]`: "table",
	} {
		if got := driftBlock(plan.Drift{Address: address, Key: plan.Key{Kind: plan.TableKind}}); got != want {
			t.Errorf("%s is a %s", address, got)
		}
	}
}

func TestSummaryLines(t *testing.T) {
	for want, p := range map[string]*plan.Plan{
		"No changes. Your infrastructure matches the configuration.": applying(),
		"No changes. Infrastructure is up-to-date.":                  {Goal: plan.Goal{Command: plan.Rollback, To: 2}},
		"Plan: 1200 to add, 0 to change, 0 to destroy.":              manyTables(1200, false),
		"Plan: 1 to import, 4 to add, 4 to change, 2 to destroy.":    samplePlan(),
	} {
		if got := text(t, p, Style{}); !strings.HasSuffix("\n"+got, "\n"+want+"\n") {
			t.Errorf("want the last line %q in:\n%s", want, got)
		}
	}
}

func TestColorAddsOnlyEscapeCodes(t *testing.T) {
	colored, plain := text(t, samplePlan(), Style{Color: true}), text(t, samplePlan(), Style{})
	if colored == plain || regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored, "") != plain {
		t.Error(colored)
	}
}

func TestFoldingHidesNoDifference(t *testing.T) {
	for want, spoil := range map[string]func(*plan.Action){
		`"int"`:         func(a *plan.Action) { a.After.Table.Storage.Columns[19].Type = "int" },
		"/elsewhere/t7": func(a *plan.Action) { a.After.Table.Storage.Location = "hdfs://prod/elsewhere/t7" },
		"overwrite":     func(a *plan.Action) { a.Hazards = []plan.Hazard{{Name: "overwrite"}} },
		"breaks view v": func(a *plan.Action) { a.BrokenViews = []string{"v"} },
		"cluster dr":    func(a *plan.Action) { a.Key.Cluster = "dr" },
		"to quarantine": func(a *plan.Action) { a.Displace = []string{"hdfs://prod/x"} },
	} {
		p := manyTables(30, false)
		spoil(p.Actions[7])
		if got := text(t, p, Style{}); !strings.Contains(got, want) || !strings.Contains(got, "and 28 more") || !strings.Contains(got, `"sales" "t7" {`) {
			t.Errorf("%s is hidden in:\n%s", want, got)
		}
	}
	if got := text(t, manyTables(30, false), Style{Verbose: true}); strings.Count(got, "will be created") != 30 {
		t.Errorf("-verbose folds:\n%s", got)
	}
}

// planWith puts text in each place that users or servers can fill.
func planWith(text string) *plan.Plan {
	table := sampleTable(text, "id int")
	table.Storage.Columns[0] = catalog.Column{Name: text, Type: text, Comment: text}
	table.SetProperty(text, text)
	a := action(plan.Create, nil, table)
	a.Notes, a.BrokenViews, a.Quarantine, a.Content = []string{text}, []string{"v" + text}, []string{text}, &plan.Content{Summary: []string{text}}
	a.Hazards = []plan.Hazard{{Name: "type_change", Column: text, Effect: text, SafeWay: text}}
	p := applying(a, action(plan.Create, nil, sampleView("x\n"+text)))
	p.Warnings, p.Notices = []string{"w" + text}, []plan.Notice{{Address: text, Text: text}}
	return p
}

// structure lists the kinds of element that an independent Markdown parser finds.
func structure(source string) (kinds []string) {
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(markdowntext.NewReader([]byte(source)))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		html, isHTML := n.(*ast.RawHTML)
		if entering && n.Kind() != ast.KindText && !(isHTML && string(html.Segments.Value([]byte(source))) == "<!---->") {
			kinds = append(kinds, n.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	return kinds
}

func TestUsersTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", " ", "\n", "\r", "\t", "`", "```", "~~~", "*", "_", "#", "|", "\\", "\"", "'", "<b>", "</details>", "[x](y)", "![x](y)", "&amp;",
		"\x1b[2J", "\u009b", "\u202e", "\xff", "http://example.com", "www.example.com", "@team", "- ", "1. ", "é", "名",
	})
	want := fmt.Sprint(structure(markdown(t, planWith("a"), Style{})))
	rapid.Check(t, func(r *rapid.T) {
		p := planWith(strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(r, "text"), ""))
		comment := markdown(t, p, Style{})
		for _, out := range []string{text(t, p, Style{}), comment} {
			if !utf8.ValidString(out) || strings.ContainsAny(out, "\x1b\r\u009b\u202e") {
				r.Fatalf("not escaped: %q", out)
			}
		}
		if got := fmt.Sprint(structure(comment)); got != want {
			r.Fatalf("elements %s, want %s, in:\n%s", got, want, comment)
		}
	})
}

func TestMarkdownFitsAComment(t *testing.T) {
	long := strings.Repeat("`名@", 30_000)
	crowded := manyTables(1500, true)
	for _, a := range crowded.Actions {
		a.Hazards, a.BrokenViews = []plan.Hazard{{Name: "type_change", Effect: long[:500]}}, []string{a.Address}
		crowded.Warnings = append(crowded.Warnings, long[:500])
		crowded.Notices = append(crowded.Notices, plan.Notice{Text: long[:500]})
		crowded.Drift = append(crowded.Drift, plan.Drift{Address: a.Address, Deleted: true})
	}
	crowded.Interrupted = crowded.Actions[:300]
	for _, p := range []*plan.Plan{manyTables(1500, true), planWith(long), crowded} {
		for _, style := range []Style{{}, {Verbose: true}} {
			got := markdown(t, p, style)
			if len(got) > commentLimit || !utf8.ValidString(got) || !strings.Contains(got[:100], summary(p)) ||
				!strings.Contains(got, "This comment is shortened") || strings.Count(got, "<details>") != strings.Count(got, "\n```\n\n</details>") {
				t.Errorf("%d bytes, ending in:\n%s", len(got), got[len(got)-500:])
			}
		}
	}
}

func BenchmarkText(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		p := manyTables(n, true)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if err := Text(io.Discard, p, Style{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

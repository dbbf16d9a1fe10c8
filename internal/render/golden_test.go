package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"skep/plan"
)

// TestGolden compares each kind of output with its file. SKEP_UPDATE=1 rewrites the files.
func TestGolden(t *testing.T) {
	p := samplePlan()
	outcomes := []plan.Event{
		{Action: p.Actions[0], Status: plan.Done, Summary: []string{"copied 12 files"}},
		{Action: p.Actions[1], Status: plan.Failed, Err: errors.New("the metastore refused:\nno access")},
		{Action: p.Actions[2], Status: plan.Skipped, Err: errors.New("it needs table.sales.orders, which failed")},
	}
	failed := &plan.Result{Checkpoint: 7, Outcomes: outcomes}
	runs := []Run{
		{Number: 1, Goal: p.Goal, Time: noon, User: "etl", Host: "edge1", Commit: "0123456789abcdef-dirty", Counts: plan.Counts{Add: 1}, Collected: true},
		{Number: 2, Name: "release", Goal: plan.Goal{Command: plan.Checkpoint}, Time: noon, User: "etl", Host: "edge1", Complete: true},
		{Number: 3, Goal: plan.Goal{Command: plan.Rollback, To: 1}, Time: noon, User: "ci", Host: "runner", Counts: plan.Counts{Destroy: 1}, Complete: true},
	}
	diagnostics := []Diagnostic{
		{Summary: "Unknown type", Detail: `Did you mean "bigint"?`, Place: Place{"main.hcl", 12, 24, 32, "\tcolumn \"名前\" { type = \"bigimt\" }"}},
		{Warning: true, Address: "table.a.b", Summary: "Two lines\nof text"},
	}
	records := []*plan.Record{{Key: p.Actions[1].Key, Address: "table.sales.orders", Spec: p.Actions[1].After, Partitions: map[string]string{"day=1": ""}, PreventDestroy: true}}
	for name, write := range map[string]func(io.Writer) error{
		"plan.txt":         func(w io.Writer) error { return Text(w, p, Style{}) },
		"plan.md":          func(w io.Writer) error { return Markdown(w, p, Style{}) },
		"plan.json":        func(w io.Writer) error { return PlanJSON(w, p) },
		"folded.txt":       func(w io.Writer) error { return Text(w, manyTables(2000, false), Style{}) },
		"failed.txt":       func(w io.Writer) error { return Result(w, p.Goal, failed, "skep apply", Style{}) },
		"failed.json":      func(w io.Writer) error { return ResultJSON(w, failed) },
		"history.txt":      func(w io.Writer) error { return History(w, runs) },
		"history.json":     func(w io.Writer) error { return HistoryJSON(w, runs) },
		"run.txt":          func(w io.Writer) error { return RunText(w, runs[0], outcomes, Style{}) },
		"run.json":         func(w io.Writer) error { return RunJSON(w, runs[0], outcomes[2:]) },
		"state.txt":        func(w io.Writer) error { return Records(w, records, Style{}) },
		"state.json":       func(w io.Writer) error { return RecordsJSON(w, records) },
		"diagnostics.txt":  func(w io.Writer) error { return Diagnostics(w, diagnostics, Style{}) },
		"diagnostics.json": func(w io.Writer) error { return DiagnosticsJSON(w, diagnostics) },
		"gc.txt": func(w io.Writer) error {
			return GarbageText(w, runs[1:], []Garbage{{"table.sales.log", "its folder", "hdfs://prod/.q/1", 3 << 29}}, Style{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := []byte(rendered(t, write))
			if filepath.Ext(name) == ".json" {
				var indented bytes.Buffer
				if err := json.Indent(&indented, got, "", "  "); err != nil || bytes.Count(got, []byte("\n")) != 1 {
					t.Fatalf("not one line of JSON (%v): %s", err, got)
				}
				got = indented.Bytes()
			}
			path := filepath.Join("testdata", name)
			if os.Getenv("SKEP_UPDATE") != "" {
				if err := os.WriteFile(path, got, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%v\n%s", err, diff.Diff("want", want, "got", got))
			}
		})
	}
}

func rendered(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func text(t testing.TB, p *plan.Plan, s Style) string {
	return rendered(t, func(w io.Writer) error { return Text(w, p, s) })
}

func markdown(t testing.TB, p *plan.Plan, s Style) string {
	return rendered(t, func(w io.Writer) error { return Markdown(w, p, s) })
}

func TestDocsNameEveryJSONField(t *testing.T) {
	page, err := os.ReadFile("../../docs/json.md")
	if err != nil {
		t.Fatal(err)
	}
	sources, _ := filepath.Glob("*.go")
	for _, name := range sources {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, tag := range regexp.MustCompile(`json:"(\w+)`).FindAllSubmatch(source, -1) {
			if !bytes.Contains(page, []byte("`"+string(tag[1])+"`")) {
				t.Errorf("docs/json.md lacks %s, of %s", tag[1], name)
			}
		}
	}
}

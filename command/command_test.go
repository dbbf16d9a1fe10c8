package command

import (
	"bytes"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"skep/config"
	"skep/plan"
	"skep/state"
)

func TestHelpIsCompleteAndNarrow(t *testing.T) {
	for _, c := range commands {
		if c.synopsis == "" || c.help == "" {
			t.Errorf("%s has no help", c.name)
		}
		for line := range strings.Lines(bind(c, streams{}).Help() + "\n" + overview(nil)) {
			if len([]rune(line)) > helpWidth+1 {
				t.Errorf("%s: too wide: %s", c.name, line)
			}
		}
	}
}

func TestDocsNameEveryCommandAndFlag(t *testing.T) {
	page, err := os.ReadFile("../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range commands {
		names := []string{"`" + c.name}
		bind(c, streams{}).in.flags.VisitAll(func(f *flag.Flag) { names = append(names, "`-"+f.Name) })
		for _, name := range names {
			if !bytes.Contains(page, []byte(name)) {
				t.Errorf("docs/commands.md lacks %s` of %s", name, c.name)
			}
		}
	}
}

func TestFlagsMayFollowArguments(t *testing.T) {
	in := bind(runCommand, streams{}).in
	arguments, err := in.parse([]string{"a", "-allow", "overwrite", "b", "--json", "--", "-c", "-d"})
	if err != nil || !slices.Equal(arguments, []string{"a", "b", "-c", "-d"}) || !in.json || !slices.Equal(in.options.Allow, []string{"overwrite"}) {
		t.Errorf("%q, %v, %+v", arguments, err, in.options)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{"30d": 720 * time.Hour, " 1D12h": 36 * time.Hour, "0": 0, "0d": 0, "1.5h": 90 * time.Minute, "250ms": 250 * time.Millisecond} {
		if got, err := parseDuration(text); got != want || err != nil {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "30", "-1d", "d", "1d5", "1.5d", "999999d", "9999d2562000h", "1w"} {
		if got, err := parseDuration(text); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestApplyBefore(t *testing.T) {
	apply, partial := plan.Goal{Command: plan.Apply}, plan.Goal{Command: plan.Apply, Partial: true}
	var runs []state.Run
	for i, goal := range []plan.Goal{apply, apply, {Command: plan.Rollback, To: 2}, {Command: plan.Checkpoint}, apply, partial, {Command: plan.Rollback, To: 6}, apply} {
		runs = append(runs, state.Run{Number: i + 1, Goal: goal, Complete: i < 7})
	}
	type answer struct {
		number int
		exact  bool
	}
	for checkpoint, want := range map[int]answer{1: {0, false}, 2: {1, true}, 3: {2, true}, 5: {1, true}, 6: {5, true}, 7: {5, false}, 8: {5, true}, 9: {5, false}} {
		if match, exact := applyBefore(runs, checkpoint); (answer{match.Number, exact}) != want {
			t.Errorf("checkpoint %d: run %d, exact %v; want %v", checkpoint, match.Number, exact, want)
		}
	}
}

func samplePlanFile(t testing.TB) (savedPlan, []byte) {
	saved := savedPlan{Plan: &plan.Plan{ID: "p", Actions: []*plan.Action{{Op: plan.Drop, Address: "table.a.b"}}}, Vars: []config.Var{{Assignment: "a=b"}}}
	data, err := encodePlanFile(saved)
	if err != nil {
		t.Fatal(err)
	}
	return saved, data
}

func TestPlanFileNoticesAnyDamage(t *testing.T) {
	saved, data := samplePlanFile(t)
	if got, err := decodePlanFile("f", bytes.NewReader(data)); err != nil || !reflect.DeepEqual(got, saved) {
		t.Fatalf("%+v, %v", got, err)
	}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, data[:i]} {
			if _, err := decodePlanFile("f", bytes.NewReader(damaged)); err == nil {
				t.Errorf("damage at byte %d went unnoticed", i)
			}
		}
	}
	if _, err := decodePlanFile("f", strings.NewReader("skep plan 2\n")); err == nil || !strings.Contains(err.Error(), "has format 2") {
		t.Error(err)
	}
}

func FuzzPlanFile(f *testing.F) {
	_, data := samplePlanFile(f)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if saved, err := decodePlanFile("f", bytes.NewReader(data)); err == nil && saved.Plan == nil {
			t.Error("no plan and no error")
		}
	})
}

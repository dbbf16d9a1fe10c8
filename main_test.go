package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"skep": main}) }

// TestScripts runs testdata/script. Each case starts with cluster.hcl, which declares an embedded cluster in .sandbox.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("SKEP_UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("WAREHOUSE", filepath.Join(env.WorkDir, ".sandbox", "warehouse"))
			// A temporary folder may lie inside someone's repository.
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			path := filepath.Join(env.WorkDir, "cluster.hcl")
			if _, err := os.Stat(path); err == nil {
				return nil
			}
			return os.WriteFile(path, []byte("cluster \"sandbox\" {\n  metastore = \"embedded:.sandbox\"\n}\n"), 0o644)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "settled": settled, "edit": edit, "put": put, "json": jsonField, "roundtrip": roundTrip,
			"snapshot": snapshot, "outside": outside, "secretless": secretless, "capture": capture,
		},
	})
}

// skep runs the command and fails the case unless it exits with want.
func skep(ts *testscript.TestScript, want int, arguments ...string) {
	got := 0
	err := ts.Exec("skep", arguments...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("skep %s exited with %d, want %d", strings.Join(arguments, " "), got, want)
	}
}

// status N skep ARGUMENT... expects an exit status.
func status(ts *testscript.TestScript, _ bool, arguments []string) {
	want, err := strconv.Atoi(arguments[0])
	ts.Check(err)
	skep(ts, want, arguments[2:]...)
}

// settled [FLAG...] expects an empty plan.
func settled(ts *testscript.TestScript, _ bool, flags []string) {
	skep(ts, 0, append([]string{"plan", "-detailed-exitcode"}, flags...)...)
}

// edit OLD NEW [OLD NEW]... replaces text in main.hcl. \n is a new line.
func edit(ts *testscript.TestScript, _ bool, pairs []string) {
	text, lines := ts.ReadFile("main.hcl"), strings.NewReplacer(`\n`, "\n")
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if !strings.Contains(text, lines.Replace(pairs[0])) {
			ts.Fatalf("main.hcl does not hold %q", pairs[0])
		}
		text = strings.ReplaceAll(text, lines.Replace(pairs[0]), lines.Replace(pairs[1]))
	}
	put(ts, false, []string{"main.hcl", text})
}

// put FILE TEXT writes a file, and the folders above it.
func put(ts *testscript.TestScript, _ bool, arguments []string) {
	path := ts.MkAbs(arguments[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	ts.Check(os.WriteFile(path, []byte(arguments[1]), 0o644))
}

// capture NAME puts the standard output into a variable.
func capture(ts *testscript.TestScript, _ bool, arguments []string) {
	ts.Setenv(arguments[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// json PATH VALUE compares a part of the standard output, taken as a list of
// documents, with VALUE. PATH is like 0.actions.2.address; -1 is the last of a list.
func jsonField(ts *testscript.TestScript, _ bool, arguments []string) {
	var value any
	ts.Check(json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(ts.ReadFile("stdout")), "\n", ",")+"]"), &value))
	for step := range strings.SplitSeq(arguments[0], ".") {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			at, err := strconv.Atoi(step)
			if err != nil || at >= len(container) || -at > len(container) {
				ts.Fatalf("%s: no element %s among %d", arguments[0], step, len(container))
			}
			value = container[(at+len(container))%len(container)]
		default:
			ts.Fatalf("%s: nothing at %s", arguments[0], step)
		}
	}
	got, isText := value.(string)
	if !isText {
		encoded, err := json.Marshal(value)
		ts.Check(err)
		got = string(encoded)
	}
	if got != arguments[1] {
		ts.Fatalf("%s is %s, want %s", arguments[0], got, arguments[1])
	}
}

// roundtrip [-allow=HAZARD]... OLD NEW [OLD NEW]... edits main.hcl and proves the
// change: it applies, the next plan is empty, and a rollback gives back the same
// metastore and files. With -allow, apply must first refuse, and change nothing.
// The standard output is that of the apply; main.hcl ends as it was.
func roundTrip(ts *testscript.TestScript, _ bool, arguments []string) {
	var allow []string
	for ; strings.HasPrefix(arguments[0], "-allow="); arguments = arguments[1:] {
		allow = append(allow, arguments[0])
	}
	original, before := ts.ReadFile("main.hcl"), picture(ts)
	unchanged := func(when string) {
		if now := picture(ts); now != before {
			ts.Fatalf("the cluster differs %s:\n%s", when, difference(before, now))
		}
	}
	edit(ts, false, arguments)
	if len(allow) > 0 {
		skep(ts, 1, "apply", "-auto-approve")
		if !strings.Contains(ts.ReadFile("stderr"), "hazards that are not allowed") {
			ts.Fatalf("apply failed, but not for a hazard")
		}
		unchanged("after a refusal")
	}
	skep(ts, 0, append([]string{"apply", "-auto-approve"}, allow...)...)
	output := ts.ReadFile("stdout")
	if strings.Contains(output, "does not need") || strings.Contains(output, "No changes.") {
		ts.Fatalf("the edit needs no such -allow, or changes nothing")
	}
	settled(ts, false, nil)
	skep(ts, 0, "rollback", "-auto-approve")
	unchanged("after the rollback")
	put(ts, false, []string{"main.hcl", original})
	settled(ts, false, nil)
	_, err := ts.Stdout().Write([]byte(output))
	ts.Check(err)
}

package export_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"skep/config"
	"skep/internal/rows"
	"skep/internal/run"
	"skep/internal/testcluster"
	"skep/plan"
	"skep/providers"
	"skep/providers/targets"
)

// killAt makes the test binary run an apply or a rollback, and kill itself at that stage.
const killAt = "SKEP_TEST_KILL_AT"

func TestMain(m *testing.M) {
	if stage := os.Getenv(killAt); stage != "" {
		err := perform(".", run.Request{Command: plan.Command(os.Args[1])}, run.Options{OpenTarget: func(url string) (providers.Target, error) {
			target, err := targets.Open(url)
			return mortalTarget{target}, err
		}})
		fmt.Println("survived:", err)
		os.Exit(0)
	}
	m.Run()
}

// perform is a command within this process.
func perform(dir string, request run.Request, options run.Options) error {
	return withRun(dir, options, func(ctx context.Context, r *run.Run) error {
		p, err := r.Plan(ctx, request)
		if err != nil {
			return err
		}
		result, err := r.Apply(ctx, p, nil)
		if err != nil {
			return err
		}
		for _, outcome := range result.Outcomes {
			err = errors.Join(err, outcome.Err)
		}
		return err
	})
}

func withRun(dir string, options run.Options, work func(context.Context, *run.Run) error) error {
	cfg, diagnostics := config.Load(dir, config.Inputs{Env: os.Environ()})
	if diagnostics.HasErrors() {
		return diagnostics
	}
	r := run.Open(cfg, options)
	defer r.Close()
	if err := r.Lock(context.Background()); err != nil {
		return err
	}
	return work(context.Background(), r)
}

func reach(stage string) {
	if os.Getenv(killAt) == stage {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

type mortalTarget struct{ providers.Target }

func (t mortalTarget) Stage(ctx context.Context, load providers.Load) (providers.Loaded, error) {
	reach("start")
	defer reach("validated")
	fill := load.Fill
	load.Fill = func(ctx context.Context, sink providers.Sink) (providers.Filled, error) {
		reach("prepared")
		defer reach("loaded")
		return fill(ctx, mortalSink{sink})
	}
	return t.Target.Stage(ctx, load)
}

func (t mortalTarget) Switch(ctx context.Context, table, generation string, revert bool) error {
	reach("intended")
	defer reach("switched")
	return t.Target.Switch(ctx, table, generation, revert)
}

func (t mortalTarget) Release(ctx context.Context, table string, generations []string) error {
	defer reach("released")
	return t.Target.Release(ctx, table, generations)
}

type mortalSink struct{ providers.Sink }

func (s mortalSink) Write(ctx context.Context, source providers.Rows) error {
	return s.Sink.Write(ctx, func(emit func(*rows.Batch) error) error {
		return source(func(b *rows.Batch) error {
			defer reach("loading")
			return emit(b)
		})
	})
}

func (w *world) kill(command, stage string) {
	w.t.Helper()
	cmd := w.Command(command)
	cmd.Env = append(slices.DeleteFunc(cmd.Env, func(v string) bool { return strings.HasPrefix(v, "SKEP_TEST_AS_COMMAND=") }), killAt+"="+stage)
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != -1 {
		w.t.Fatalf("skep was not killed at %q:\n%s", stage, output)
	}
}

var stages = []string{"start", "prepared", "loading", "loaded", "validated", "intended", "switched", "released"}

// survive kills an export at each stage in turn, and then goes on, or else goes back first.
func survive(t *testing.T, db *testcluster.Target, mode string, back bool) {
	w := newWorld(t, db, mode+"keep = 1\n")
	want := "0,0,a"
	w.add(want)
	w.Apply()
	for i, stage := range stages {
		before, row := want, fmt.Sprintf("%d,%[1]d,%s", i+1, stage)
		w.add(row)
		want += " " + row
		w.kill("apply", stage)
		published := stage == "switched" || stage == "released"
		if published {
			w.expect(want)
		} else {
			w.expect(before)
		}
		if back && published {
			w.rollback()
			w.expect(before)
		}
		output := w.Apply()
		w.expect(want)
		if resumed := strings.Contains(output, "staged by an earlier run"); resumed != (stage == "validated" || stage == "intended") {
			t.Errorf("after a kill at %q:\n%s", stage, output)
		}
	}
	last := want
	w.add("9,9,z")
	w.Apply()
	for _, stage := range []string{"intended", "switched"} {
		w.kill("rollback", stage)
	}
	w.expect(last)
	w.Apply()
	w.expect(last + " 9,9,z")
	w.Must("gc", "-older-than=0s", "-auto-approve")
	w.expectCopies(0)
}

var modes = map[string]string{"full": full, "keyed": keyed, "keyless": keyless}

func TestKillAtEveryStage(t *testing.T) {
	for name, mode := range modes {
		for _, back := range []bool{false, true} {
			if isFull() || back == (name == "keyed") {
				t.Run(fmt.Sprint(name, "/back=", back), func(t *testing.T) { survive(t, sqlite(t), mode, back) })
			}
		}
	}
}

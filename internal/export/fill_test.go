package export_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"skep/internal/rows"
	"skep/internal/run"
	"skep/plan"
	"skep/providers"
	"skep/providers/targets"
)

// meddler stands between the files and a real target.
type meddler struct {
	providers.Target
	providers.Sink
	meddle func(*rows.Batch) (pass bool)
}

func (m meddler) Stage(ctx context.Context, load providers.Load) (providers.Loaded, error) {
	fill := load.Fill
	load.Fill = func(ctx context.Context, sink providers.Sink) (providers.Filled, error) {
		m.Sink = sink
		return fill(ctx, m)
	}
	return m.Target.Stage(ctx, load)
}

func (m meddler) Write(ctx context.Context, source providers.Rows) error {
	return m.Sink.Write(ctx, func(emit func(*rows.Batch) error) error {
		return source(func(b *rows.Batch) error {
			if !m.meddle(b) {
				return nil
			}
			return emit(b)
		})
	})
}

func TestValidation(t *testing.T) {
	for want, meddle := range map[string]func(*world) bool{
		"the source has 2 rows, but 0 arrived": func(*world) bool { return false },
		"part-1 has changed while it was read": func(w *world) bool {
			w.Write("data/part-1", "3,3,rewritten\n")
			return true
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, sqlite(t), full)
			w.Write("target.hcl", fmt.Sprintf(`target "t" { url = %q }`, w.db.URL))
			w.add("1,1,a 2,2,b")
			err := perform(w.Dir, run.Request{Command: plan.Apply}, run.Options{OpenTarget: func(url string) (providers.Target, error) {
				target, err := targets.Open(url)
				return meddler{Target: target, meddle: func(*rows.Batch) bool { return meddle(w) }}, err
			}})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			w.expect(absent)
			w.expectCopies(0)
		})
	}
}

// TestWatermarkOfManyFiles has several connections find the greatest text among batches that reuse their memory.
func TestWatermarkOfManyFiles(t *testing.T) {
	w := newWorld(t, sqlite(t), "mode = \"incremental\"\nincremental_column = \"note\"\nconnections = 3\n")
	write := func(from, to int) {
		for file := range 5 {
			var lines []string
			for n := to - 1 - file; n >= from; n -= 5 {
				lines = append(lines, fmt.Sprintf("%d,0,v%06[1]d", n))
			}
			w.add(strings.Join(lines, " "))
		}
	}
	write(0, 15_000)
	w.holds(w.Must("apply", "-auto-approve", "-json"), "watermark v014999", `"done":15000`)
	write(15_000, 16_000)
	w.holds(w.Apply(), "1,000 rows past the watermark", "v014999 -> v015999")
	if got := w.query("SELECT count(*), count(DISTINCT id) FROM orders"); got != "16000,16000" {
		t.Errorf("got %s", got)
	}
}

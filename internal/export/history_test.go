package export_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"skep/internal/run"
	"skep/plan"
)

// TestRandomHistories exports, reloads, names checkpoints and rolls back at
// random. A rollback gives the rows of its checkpoint, or is refused and changes
// nothing; one to a named checkpoint, or by one step, is never refused.
func TestRandomHistories(t *testing.T) {
	seeds := 3
	if isFull() {
		seeds = 30
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			mode := []string{full, keyed, keyless}[seed%3]
			w := newWorld(t, sqlite(t), mode)
			w.Write("target.hcl", fmt.Sprintf(`target "t" { url = %q }`, w.db.URL))
			h := &history{world: w, random: rand.New(rand.NewPCG(uint64(seed), 0)), keyed: mode == keyed, source: map[int]string{}, at: map[int]string{}}
			h.export(nil)
			for range 30 {
				h.step()
			}
		})
	}
}

type history struct {
	*world
	random *rand.Rand
	keyed  bool
	// source holds the rows that an export must give, and at the target's rows at each checkpoint.
	source, at map[int]string
	named      []int
	last       int
}

// record runs a command, and notes its checkpoint if it made one.
func (h *history) record(command func() error) error {
	before := h.rows()
	if err := command(); err != nil {
		return err
	}
	return withRun(h.Dir, run.Options{}, func(ctx context.Context, r *run.Run) error {
		runs, err := r.History(ctx)
		if number := runs[len(runs)-1].Number; number != h.last {
			h.last, h.at[number] = number, before
		}
		return err
	})
}

func (h *history) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *history) export(replace []string) {
	id := h.random.IntN(5)
	row := fmt.Sprintf("%d,%d,x", id, h.files)
	if h.add(row); !h.keyed {
		id = h.files
	}
	h.source[id] = row
	h.must(h.record(func() error { return perform(h.Dir, run.Request{Command: plan.Apply}, run.Options{Replace: replace}) }))
	h.expect(strings.Join(slices.Sorted(maps.Values(h.source)), " "))
}

func (h *history) step() {
	switch choice := h.random.IntN(10); {
	case choice < 3:
		h.export(nil)
	case choice == 3:
		h.export([]string{"export.orders"})
	case choice == 4:
		h.must(h.record(func() error {
			return withRun(h.Dir, run.Options{}, func(ctx context.Context, r *run.Run) error {
				_, err := r.Checkpoint(ctx, fmt.Sprint("n", h.last))
				return err
			})
		}))
		h.named = append(h.named, h.last)
	case choice == 5 && len(h.named) > 0:
		h.returnTo(h.named[h.random.IntN(len(h.named))])
	case choice == 6:
		h.returnTo(h.last)
	default:
		h.returnTo(1 + h.random.IntN(h.last))
	}
}

func (h *history) returnTo(checkpoint int) {
	want, sure := h.rows(), checkpoint == h.last || slices.Contains(h.named, checkpoint)
	err := h.record(func() error {
		return perform(h.Dir, run.Request{Command: plan.Rollback, To: strconv.Itoa(checkpoint)}, run.Options{Allow: []string{"others_data"}})
	})
	if h.t.Logf("to %d: %v", checkpoint, err); err == nil {
		want = h.at[checkpoint]
	} else if sure || !strings.Contains(err.Error(), "no longer kept") {
		h.t.Fatal(err)
	}
	h.expect(want)
}

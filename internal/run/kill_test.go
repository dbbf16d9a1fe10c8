package run_test

import (
	"fmt"
	"slices"
	"testing"

	"skep/internal/catalog"
)

// survive strikes the change, or its rollback, at every write in turn, and then goes forward or back.
func (c change) survive(t *testing.T, newWorld func() *world, fault string, strikeRollback, forward bool) (strikes int) {
	for ; ; strikes++ {
		w := newWorld()
		c.prepare(w)
		w.options.Allow, w.options.Parallelism = catalog.Hazards, 1
		before := w.snapshot()
		start := w.checkpoint("start")
		// What the change should come to is found by making it once and going back.
		w.do(apply)
		after, request := w.snapshot(), rollbackTo(start)
		if !strikeRollback {
			w.do(request)
			request = apply
		}
		struck, err := w.strike(request, faults[fault](), strikes)
		if !struck {
			must(t, err)
			return strikes
		}
		when := fmt.Sprintf("after a %s at write %d (%v)", fault, strikes, err)
		if fault == "lost answer" {
			must(t, err)
		}
		found := w.snapshot()
		_, err = w.plan(apply)
		must(t, err)
		w.expect(found, when+" and a plan")
		switch {
		case !forward:
			w.do(rollbackTo(start))
			w.expect(before, when+" and a rollback")
		default:
			w.do(apply)
			w.expect(after, when+" and an apply")
		}
	}
}

// manySteps are the changes whose actions take the most steps.
var manySteps = []string{"create", "rename managed", "drop managed", "drop transactional", "add and drop partitions", "add a column under constraints"}

func TestFaultAtEveryWrite(t *testing.T) {
	for i, c := range changes {
		if c.since > 3 || !isFull() && !slices.Contains(manySteps, c.name) {
			continue
		}
		for _, fault := range []string{"kill", "power cut", "refusal", "lost answer"} {
			for _, way := range []struct{ strikeRollback, forward bool }{{false, true}, {false, false}, {true, false}} {
				if quick := fault == "kill" || !way.strikeRollback && (fault == "power cut" && i%2 == 0 || c.name == "rename managed"); !quick && !isFull() {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%+v", c.name, fault, way), func(t *testing.T) {
					t.Parallel()
					strikes := c.survive(t, func() *world { return newWorld(t) }, fault, way.strikeRollback, way.forward)
					if t.Logf("%d faults", strikes); strikes == 0 {
						t.Error("no write was struck")
					}
				})
			}
		}
	}
}

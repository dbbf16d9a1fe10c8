package render

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"skep/plan"
)

// play runs two actions, one of which copies for a while, and calls midway while it does.
func play(p *Progress, midway func()) {
	actions := samplePlan().Actions
	long, short := actions[0], actions[1]
	p.Observe(plan.Event{Action: long, Status: plan.Started})
	p.Observe(plan.Event{Action: short, Status: plan.Started})
	p.Observe(plan.Event{Action: short, Status: plan.Done, Elapsed: 12 * time.Millisecond})
	p.Observe(plan.Event{Action: long, Status: plan.Working, Progress: plan.Progress{Done: 1 << 30, Total: 4 << 30, Unit: "bytes"}})
	time.Sleep(reportInterval + time.Millisecond)
	p.mutex.Lock()
	midway()
	p.mutex.Unlock()
	p.Observe(plan.Event{Action: long, Status: plan.Done, Elapsed: 40 * time.Second, Summary: []string{"copied 12 files"}})
	p.Close()
}

func TestProgressInALog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		play(NewProgress(&out, Style{}, 2, nil), func() {})
		if want := `table.sales.clicks: creating...
table.sales.orders: updated in 12ms
table.sales.clicks: still creating, 10s: 25% of 4.0 GiB, 102 MiB/s, 30s left
table.sales.clicks: created in 40s
    copied 12 files
`; out.String() != want {
			t.Errorf("got:\n%s", &out)
		}
	})
}

// screen is what a terminal shows after obeying the codes that go up and erase.
func screen(output string) string {
	var lines []string
	erase := regexp.MustCompile("^\r\x1b\\[(\\d+)A\x1b\\[J")
	for _, line := range strings.SplitAfter(output, "\n") {
		if code := erase.FindStringSubmatch(line); code != nil {
			up, _ := strconv.Atoi(code[1])
			lines, line = lines[:len(lines)-up], line[len(code[0]):]
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "")
}

func TestProgressOnATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		play(NewProgress(&out, Style{}, 2, func() int { return 62 }), func() {
			if want := `table.sales.orders: updated in 12ms
table.sales.clicks: creating, 10s: 25% of 4.0 GiB, 102 MiB/s,
[============            ] 1 of 2 actions, 10s
`; screen(out.String()) != want {
				t.Errorf("midway:\n%s", screen(out.String()))
			}
		})
		if want := "table.sales.orders: updated in 12ms\ntable.sales.clicks: created in 40s\n    copied 12 files\n"; screen(out.String()) != want {
			t.Errorf("at the end:\n%s", screen(out.String()))
		}
	})
}

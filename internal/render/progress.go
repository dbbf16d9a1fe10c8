package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"

	"skep/plan"
)

const (
	redrawInterval = 100 * time.Millisecond
	// reportInterval is how often a log hears of a long action.
	reportInterval = 10 * time.Second
	// runningLimit is how many running actions a terminal shows.
	runningLimit = 8
	barWidth     = 24
)

// Progress shows a run as it goes: a line for each action that ends, and on a
// terminal, below those, what is running.
type Progress struct {
	out   io.Writer
	style Style
	width func() int
	total int
	start time.Time
	stop  chan struct{}
	timer sync.WaitGroup

	mutex   sync.Mutex
	running []*task
	ended   int
	pending strings.Builder // lines that the terminal has not seen yet
	drawn   int             // the height of what the next redraw replaces
}

type task struct {
	action          *plan.Action
	start, reported time.Time
	progress        plan.Progress
}

// NewProgress starts to show total actions. width gives the terminal's, and is nil off a terminal.
func NewProgress(out io.Writer, s Style, total int, width func() int) *Progress {
	p := &Progress{out: out, style: s, width: width, total: total, start: time.Now(), stop: make(chan struct{})}
	p.timer.Go(func() {
		ticker := time.NewTicker(redrawInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				p.mutex.Lock()
				p.refresh(true)
				p.mutex.Unlock()
			case <-p.stop:
				return
			}
		}
	})
	return p
}

// Observe takes an event. Several goroutines may call it.
func (p *Progress) Observe(e plan.Event) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	at := slices.IndexFunc(p.running, func(t *task) bool { return t.action == e.Action })
	switch e.Status {
	case plan.Started:
		p.running = append(p.running, &task{action: e.Action, start: time.Now(), reported: time.Now()})
		if e.Action.Content != nil && p.width == nil {
			p.print(prose(plain, "%s: %s...", e.Action.Address, verbOf(e.Action).doing))
		}
	case plan.Working:
		if at >= 0 {
			p.running[at].progress = e.Progress
		}
	default:
		if at >= 0 {
			p.running = slices.Delete(p.running, at, at+1)
		}
		p.ended++
		// The closing summary lists what was not started.
		if e.Status != plan.Skipped {
			p.print(p.style.outcomeLines(e)...)
		}
	}
}

// Say prints a message between the lines of the actions.
func (p *Progress) Say(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.print(line{text: text, color: warn})
	p.refresh(true)
}

// Close leaves only the lines of the actions that have ended.
func (p *Progress) Close() {
	close(p.stop)
	p.timer.Wait()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.refresh(false)
}

func (p *Progress) print(lines ...line) {
	for _, l := range lines {
		if p.width == nil {
			fmt.Fprintln(p.out, p.style.format(l))
		} else {
			p.pending.WriteString(p.style.format(l) + "\n")
		}
	}
}

func (p *Progress) refresh(live bool) {
	if p.width == nil {
		for _, t := range p.running {
			if time.Since(t.reported) >= reportInterval {
				t.reported = time.Now()
				p.print(line{text: t.status("still ")})
			}
		}
		return
	}
	var screen strings.Builder
	if p.drawn > 0 {
		fmt.Fprintf(&screen, "\r\x1b[%dA\x1b[J", p.drawn)
	}
	screen.WriteString(p.pending.String())
	p.pending.Reset()
	var status []string
	if live {
		for _, t := range p.running[:min(len(p.running), runningLimit)] {
			status = append(status, t.status(""))
		}
		filled := barWidth * min(p.ended, p.total) / max(p.total, 1)
		status = append(status, fmt.Sprintf("[%s%s] %s of %s, %s", strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled),
			number(p.ended), Count(p.total, "action"), time.Since(p.start).Round(time.Second)))
	}
	// A line that wrapped would throw off the count of lines to erase.
	for _, text := range status {
		screen.WriteString(p.style.paint(faint, runewidth.Truncate(Escape(text), p.width()-1, "")) + "\n")
	}
	p.drawn = len(status)
	fmt.Fprint(p.out, screen.String())
}

func (t *task) status(still string) string {
	elapsed := time.Since(t.start)
	text := fmt.Sprintf("%s: %s%s, %s", t.action.Address, still, verbOf(t.action).doing, elapsed.Round(time.Second))
	done, total := t.progress.Done, t.progress.Total
	if done <= 0 || elapsed <= 0 {
		return text
	}
	amount := func(n int64) string {
		if t.progress.Unit == "bytes" {
			return size(n)
		}
		return number(n) + " " + t.progress.Unit
	}
	rate := float64(done) / elapsed.Seconds()
	if total < done {
		return fmt.Sprintf("%s: %s, %s/s", text, amount(done), amount(int64(rate)))
	}
	left := time.Duration(float64(total-done) / rate * float64(time.Second))
	return fmt.Sprintf("%s: %d%% of %s, %s/s, %s left", text, int(100*float64(done)/float64(total)), amount(total), amount(int64(rate)), left.Round(time.Second))
}

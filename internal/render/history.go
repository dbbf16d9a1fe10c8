package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"skep/plan"
)

// Run is one entry of the history.
type Run struct {
	Number             int
	Name               string
	Goal               plan.Goal
	Time               time.Time
	User, Host, Commit string
	Counts             plan.Counts
	Complete           bool
	Collected          bool
	Summary            []string
}

// shortCommit abbreviates a commit's hash, and keeps a suffix such as -dirty.
func shortCommit(commit string) string {
	const shown = 10
	hash, _, _ := strings.Cut(commit, "-")
	return hash[:min(len(hash), shown)] + commit[len(hash):]
}

func (r Run) what() string {
	text := string(r.Goal.Command)
	switch {
	case r.Goal.Run > 0:
		text += fmt.Sprintf(" of run %d", r.Goal.Run)
	case r.Goal.To > 0:
		text += fmt.Sprintf(" to %d", r.Goal.To)
	}
	if r.Goal.Data {
		text += " with data"
	}
	if r.Goal.Partial {
		text += " (partial)"
	}
	if r.Goal.Command != plan.Checkpoint {
		text += ": " + pastCounts(r.Counts)
	}
	if !r.Complete {
		text += " (not finished)"
	}
	if r.Collected {
		text += " (checkpoint deleted by gc)"
	}
	return text
}

// table writes rows in aligned columns.
func table(w io.Writer, rows [][]string) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := each(row, func(cell string) string { return strings.ReplaceAll(Escape(cell), "\t", `\t`) })
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	return out.Flush()
}

// History writes runs as a table.
func History(w io.Writer, runs []Run) error {
	if len(runs) == 0 {
		_, err := fmt.Fprintln(w, "No checkpoints yet. Each run that changes something records one.")
		return err
	}
	rows := [][]string{{"N", "NAME", "TIME", "USER", "COMMIT", "RUN"}}
	for _, r := range runs {
		rows = append(rows, []string{strconv.Itoa(r.Number), cmp.Or(r.Name, "-"), timestamp(r.Time), r.User + "@" + r.Host, cmp.Or(shortCommit(r.Commit), "-"), r.what()})
		for _, line := range r.Summary {
			rows = append(rows, []string{"", "", "", "", "", "  " + line})
		}
	}
	return table(w, rows)
}

// RunText writes what a past run did.
func RunText(w io.Writer, r Run, events []plan.Event, s Style) error {
	head := []line{
		prose(bold, "Run %d, %s", r.Number, r.what()),
		prose(plain, "By %s@%s at %s", r.User, r.Host, timestamp(r.Time)),
	}
	if r.Name != "" {
		head = append(head, prose(plain, "Name: %s", r.Name))
	}
	if r.Commit != "" {
		head = append(head, prose(plain, "Commit: %s", r.Commit))
	}
	head = append(head, fold(s, r.Summary, "line", func(text string) line { return line{depth: 1, text: text} })...)
	actions := func(events []plan.Event) []*plan.Action {
		return each(events, func(e plan.Event) *plan.Action { return e.Action })
	}
	open := slices.DeleteFunc(slices.Clone(events), func(e plan.Event) bool { return e.Status == plan.Done || e.Status == plan.Failed })
	return s.write(w, func(yield func([]line) bool) {
		yield(head)
		s.actionBlocks(actions(withStatus(events, plan.Done)), past)(yield)
		yield(s.failureLines(withStatus(events, plan.Failed)))
		if len(open) > 0 {
			yield(append([]line{prose(bold, "Not finished (%s):", number(len(open)))},
				fold(s, open, "action", func(e plan.Event) line { return line{depth: 1, text: e.Action.Address} })...))
		}
	})
}

type runJSON struct {
	Number    int        `json:"number"`
	Name      string     `json:"name,omitempty"`
	Goal      goalJSON   `json:"goal"`
	Time      time.Time  `json:"time"`
	User      string     `json:"user"`
	Host      string     `json:"host"`
	Commit    string     `json:"commit,omitempty"`
	Counts    countsJSON `json:"counts"`
	Complete  bool       `json:"complete"`
	Collected bool       `json:"collected"`
	Summary   []string   `json:"summary,omitempty"`
}

func runOf(r Run) runJSON {
	return runJSON{r.Number, r.Name, goalOf(r.Goal), r.Time.UTC(), r.User, r.Host, r.Commit, countsJSON(r.Counts), r.Complete, r.Collected, r.Summary}
}

// HistoryJSON writes runs for machines.
func HistoryJSON(w io.Writer, runs []Run) error {
	return writeJSON(w, struct {
		header
		Runs []runJSON `json:"runs"`
	}{document("history"), each(runs, runOf)})
}

// RunJSON writes what a past run did for machines.
func RunJSON(w io.Writer, r Run, events []plan.Event) error {
	type outcome struct {
		actionJSON
		Status  plan.Status `json:"status"`
		Error   string      `json:"error,omitempty"`
		Summary []string    `json:"summary,omitempty"`
	}
	return writeJSON(w, struct {
		header
		runJSON
		Actions []outcome `json:"actions"`
	}{document("run"), runOf(r), each(events, func(e plan.Event) outcome { return outcome{actionOf(e.Action), e.Status, errorText(e.Err), e.Summary} })})
}

package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"skep/plan"
)

func (s Style) outcomeLines(e plan.Event) []line {
	if e.Status == plan.Failed {
		return []line{prose(red, "%s: failed after %s", e.Action.Address, duration(e.Elapsed))}
	}
	return append([]line{prose(plain, "%s: %s in %s", e.Action.Address, verbOf(e.Action).done, duration(e.Elapsed))},
		fold(s, e.Summary, "line", func(text string) line { return line{depth: 1, text: text} })...)
}

func pastCounts(c plan.Counts) string {
	text := fmt.Sprintf("%d added, %d changed, %d destroyed", c.Add, c.Change, c.Destroy)
	if c.Import > 0 {
		text = fmt.Sprintf("%d imported, %s", c.Import, text)
	}
	if c.Release > 0 {
		text = fmt.Sprintf("%s, %d released", text, c.Release)
	}
	return text
}

func withStatus(events []plan.Event, status plan.Status) []plan.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e plan.Event) bool { return e.Status != status })
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// Result writes how a run ended. again is the command that would finish it.
func Result(w io.Writer, goal plan.Goal, r *plan.Result, again string, s Style) error {
	name := strings.ToUpper(string(goal.Command[:1])) + string(goal.Command[1:])
	undo := fmt.Sprintf("skep rollback -to=%d", r.Checkpoint)
	if r.Complete() {
		lines := []line{prose(good, "%s complete! Resources: %s.", name, pastCounts(r.Counts()))}
		// A rollback does not take back what has been let go.
		if counts := r.Counts(); counts != (plan.Counts{Release: counts.Release}) {
			lines = append(lines, prose(plain, "To undo it: %s", undo))
		}
		return s.write(w, one(lines))
	}
	how := "failed"
	if r.Interrupted {
		how = "interrupted"
	}
	paragraphs := [][]line{
		{prose(alarm, "%s %s. Done: %s.", name, how, pastCounts(r.Counts()))},
		s.failureLines(withStatus(r.Outcomes, plan.Failed)),
	}
	if skipped := withStatus(r.Outcomes, plan.Skipped); len(skipped) > 0 {
		paragraphs = append(paragraphs, append([]line{prose(bold, "Not started (%s):", number(len(skipped)))},
			fold(s, skipped, "action", func(e plan.Event) line {
				return line{depth: 1, text: strings.TrimSuffix(e.Action.Address+": "+errorText(e.Err), ": ")}
			})...))
	}
	if r.Checkpoint > 0 {
		paragraphs = append(paragraphs, []line{
			prose(bold, "There are two ways on:"),
			{depth: 1, text: "To finish the work:    " + again},
			{depth: 1, text: "To undo what was done: " + undo},
		})
	}
	return s.write(w, slices.Values(paragraphs))
}

// failureLines give each cause once, with the actions that it stopped.
func (s Style) failureLines(failed []plan.Event) []line {
	if len(failed) == 0 {
		return nil
	}
	var causes []string
	addresses := map[string][]string{}
	for _, e := range failed {
		cause := errorText(e.Err)
		if addresses[cause] == nil {
			causes = append(causes, cause)
		}
		addresses[cause] = append(addresses[cause], e.Action.Address)
	}
	lines := []line{prose(bold, "Failed (%s):", number(len(failed)))}
	for _, cause := range causes {
		lines = append(lines, fold(s, addresses[cause], "action", func(address string) line {
			return line{depth: 1, mark: hazard, text: address, color: red}
		})...)
		lines = append(lines, indented(2, cause)...)
	}
	return lines
}

type progressJSON struct {
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
	Unit  string `json:"unit"`
}

type eventJSON struct {
	objectJSON
	Op       plan.Op      `json:"op"`
	Status   plan.Status  `json:"status"`
	Elapsed  float64      `json:"elapsed_seconds"`
	Error    string       `json:"error,omitempty"`
	Summary  []string     `json:"summary,omitempty"`
	Progress progressJSON `json:"progress,omitzero"`
}

func eventOf(e plan.Event) eventJSON {
	return eventJSON{objectOf(e.Action), e.Action.Op, e.Status, e.Elapsed.Seconds(), errorText(e.Err), e.Summary, progressJSON(e.Progress)}
}

// EventStream returns an observer that writes each event as a line of JSON,
// but an action's progress at most once a second. Several goroutines may call it.
func EventStream(w io.Writer) func(plan.Event) {
	var mutex sync.Mutex
	reported := map[*plan.Action]time.Time{}
	return func(e plan.Event) {
		mutex.Lock()
		defer mutex.Unlock()
		now := time.Now()
		if e.Status == plan.Working {
			if now.Sub(reported[e.Action]) < time.Second {
				return
			}
			reported[e.Action] = now
		}
		// A reader that has gone must not stop the run.
		_ = writeJSON(w, struct {
			header
			Time time.Time `json:"time"`
			eventJSON
		}{document("action"), now.UTC(), eventOf(e)})
	}
}

// ResultJSON writes the last line of a run's stream.
func ResultJSON(w io.Writer, r *plan.Result) error {
	address := func(e plan.Event) string { return e.Action.Address }
	return writeJSON(w, struct {
		header
		Complete    bool       `json:"complete"`
		Interrupted bool       `json:"interrupted"`
		Checkpoint  int        `json:"checkpoint,omitempty"`
		Counts      countsJSON `json:"counts"`
		Failed      []string   `json:"failed"`
		Skipped     []string   `json:"skipped"`
	}{
		document("result"), r.Complete(), r.Interrupted, r.Checkpoint, countsJSON(r.Counts()),
		each(withStatus(r.Outcomes, plan.Failed), address), each(withStatus(r.Outcomes, plan.Skipped), address),
	})
}

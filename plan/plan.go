package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"skep/internal/catalog"
)

// Plan is a set of actions in an order in which they can run.
type Plan struct {
	// ID lets a saved plan run only once.
	ID      string    `json:"id"`
	Lineage string    `json:"lineage,omitempty"`
	Time    time.Time `json:"time"`
	Goal    Goal      `json:"goal"`
	// Servers are the clusters that it was made for.
	Servers map[string]catalog.Server `json:"servers,omitempty"`
	// Interrupted are actions that a dead run left half done. They are finished first.
	Interrupted []*Action `json:"interrupted,omitempty"`
	Actions     []*Action `json:"actions,omitempty"`
	// Records change in the state alone, as when a block moves into a module.
	Records []RecordChange `json:"records,omitempty"`
	// Drift is what has changed outside skep since the last apply.
	Drift    []Drift  `json:"drift,omitempty"`
	Notices  []Notice `json:"notices,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Command is what a run is for.
type Command string

// A checkpoint run changes nothing.
const (
	Apply      Command = "apply"
	Destroy    Command = "destroy"
	Rollback   Command = "rollback"
	Checkpoint Command = "checkpoint"
)

// Goal is what a plan or a run was asked for.
type Goal struct {
	Command Command `json:"command"`
	// To is the checkpoint that a rollback returns to; Run is the one run that it reverts.
	To  int `json:"to,omitempty"`
	Run int `json:"run,omitempty"`
	// Data: a checkpoint records files and partitions too, and a rollback returns to them.
	Data bool `json:"data,omitempty"`
	// Partial: only some objects were selected.
	Partial bool `json:"partial,omitempty"`
}

// RecordChange replaces, or with a nil After removes, the record of Key.
type RecordChange struct {
	Key    Key     `json:"key"`
	Before *Record `json:"before,omitempty"`
	After  *Record `json:"after,omitempty"`
}

// Drift is how an object differs from what was last applied. Changes go from that to the live object.
type Drift struct {
	Address string   `json:"address"`
	Key     Key      `json:"key"`
	Deleted bool     `json:"deleted,omitempty"`
	Changes []Change `json:"changes,omitempty"`
}

// Counts are the numbers of a plan's summary line.
type Counts struct {
	Import  int `json:"import,omitempty"`
	Add     int `json:"add,omitempty"`
	Change  int `json:"change,omitempty"`
	Destroy int `json:"destroy,omitempty"`
	Release int `json:"release,omitempty"`
}

// Count adds an action. One that adopts and changes counts as both, as in Terraform.
func (c *Counts) Count(a *Action) {
	if a.Adopts {
		c.Import++
	}
	switch a.Op {
	case Create:
		c.Add++
	case Update:
		c.Change++
	case Drop:
		c.Destroy++
	case Release:
		c.Release++
	case Import:
	}
}

// Counts sums up the plan.
func (p *Plan) Counts() (counts Counts) {
	for _, a := range slices.Concat(p.Interrupted, p.Actions) {
		counts.Count(a)
	}
	return counts
}

// Empty reports whether there is nothing to approve.
func (p *Plan) Empty() bool { return len(p.Actions)+len(p.Interrupted) == 0 }

// Blocked reports whether some hazard has not been allowed.
func (p *Plan) Blocked() bool { return slices.ContainsFunc(p.Actions, (*Action).Blocked) }

// Problem is a reason why no plan can be made.
type Problem struct {
	Address string `json:"address,omitempty"`
	Source  string `json:"source,omitempty"` // file:line:column
	Text    string `json:"text"`
}

// Problems is the error that holds them all.
type Problems []Problem

// Add records a problem with an object.
func (p *Problems) Add(o *Object, format string, args ...any) {
	*p = append(*p, Problem{o.Address, o.Source, fmt.Sprintf(format, args...)})
}

// Take records an error, if there is one: its own problems, or else itself at that place.
func (p *Problems) Take(err error, address, source string) {
	found, ok := errors.AsType[Problems](err)
	if !ok && err != nil {
		found = Problems{{Text: err.Error()}}
	}
	for _, problem := range found {
		*p = append(*p, Problem{cmp.Or(problem.Address, address), cmp.Or(problem.Source, source), problem.Text})
	}
}

// Err returns nil where there is no problem.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	return p
}

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = strings.Join(slices.DeleteFunc([]string{problem.Source, problem.Address, problem.Text},
			func(part string) bool { return part == "" }), ": ")
	}
	return strings.Join(lines, "\n")
}

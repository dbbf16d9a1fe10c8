// Package apply is the executor. It turns each action into steps, makes them
// durable in the journal, and takes them, many actions at a time. An action
// whose step fails is taken back, so that it is done whole or not at all.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"skep/plan"
	"skep/providers"
	"skep/state"
)

// Executor runs actions.
type Executor struct {
	// Cluster connects to a cluster by name.
	Cluster     func(ctx context.Context, name string) (*providers.Cluster, error)
	Runners     map[string]plan.Runner
	Parallelism int
	// Observe gets every event, one at a time.
	Observe func(plan.Event)

	observing sync.Mutex
	// parking lets one action at a time make a quarantine database.
	parking sync.Mutex
}

// ErrInterrupted is why an action was not started after Ctrl-C.
var ErrInterrupted = errors.New("the run was interrupted")

// Run carries out ordered actions. A failure stops only what needs it. Once ctx
// is cancelled, no action starts, and those under way finish.
func (e *Executor) Run(ctx context.Context, journal *state.Journal, actions []*plan.Action) []plan.Event {
	started := time.Now()
	outcomes := make([]plan.Event, len(actions))
	waiting, followers := make([]int, len(actions)), make([][]int, len(actions))
	var ready []int
	for i, a := range actions {
		if waiting[i] = len(a.Needs); waiting[i] == 0 {
			ready = append(ready, i)
		}
		for _, need := range a.Needs {
			followers[need] = append(followers[need], i)
		}
	}
	finished := make(chan int)
	for running := 0; len(ready)+running > 0; running-- {
		for ; len(ready) > 0 && running < max(e.Parallelism, 1); ready, running = ready[1:], running+1 {
			i := ready[0]
			go func() {
				outcomes[i] = plan.Event{Action: actions[i], Status: plan.Skipped, Err: obstacle(ctx, journal, actions[i], outcomes)}
				if outcomes[i].Err == nil {
					deed := plan.Deed{ID: fmt.Sprintf("%s_%d", journal.Name, i+1), Action: actions[i], Time: started}
					outcomes[i] = e.timed(ctx, journal, &state.Intent{Deed: deed}, (*task).perform)
				} else {
					e.observe(outcomes[i])
				}
				finished <- i
			}()
		}
		for _, follower := range followers[<-finished] {
			if waiting[follower]--; waiting[follower] == 0 {
				ready = append(ready, follower)
			}
		}
	}
	return outcomes
}

// obstacle returns why an action must not start, or nil.
func obstacle(ctx context.Context, journal *state.Journal, a *plan.Action, outcomes []plan.Event) error {
	for _, need := range a.Needs {
		switch outcomes[need].Status {
		case plan.Failed:
			return fmt.Errorf("it needs %s, which failed", outcomes[need].Action.Address)
		case plan.Skipped:
			return outcomes[need].Err
		}
	}
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return journal.Check()
}

// timed runs work on an intent between its two events.
func (e *Executor) timed(ctx context.Context, journal *state.Journal, intent *state.Intent, work func(*task, context.Context) error) plan.Event {
	start, planned := time.Now(), intent.Action
	e.observe(plan.Event{Action: planned, Status: plan.Started})
	t, err := e.newTask(ctx, journal, intent)
	if err == nil {
		err = work(t, ctx)
	}
	event := plan.Event{Action: planned, Status: plan.Done, Elapsed: time.Since(start), Summary: intent.Summary}
	if err != nil {
		event.Status, event.Err, event.Summary = plan.Failed, err, nil
	}
	e.observe(event)
	return event
}

func (e *Executor) observe(event plan.Event) {
	if e.Observe != nil {
		e.observing.Lock()
		defer e.observing.Unlock()
		e.Observe(event)
	}
}

// task is one action at work.
type task struct {
	*Executor
	*state.Intent
	// cluster is nil for an export.
	cluster *providers.Cluster
	journal *state.Journal
	// planned is the action that events name.
	planned *plan.Action
	started time.Time
	// stagings are the folders that its runner has asked for.
	stagings map[string]bool
}

func (e *Executor) newTask(ctx context.Context, journal *state.Journal, intent *state.Intent) (*task, error) {
	t := &task{Executor: e, Intent: intent, journal: journal, planned: intent.Action, started: time.Now(), stagings: map[string]bool{}}
	var err error
	if name := intent.Action.Key.Cluster; name != "" {
		t.cluster, err = e.Cluster(ctx, name)
	}
	return t, err
}

// perform takes the action from its plan to its outcome. Only staging stops at an interrupt.
func (t *task) perform(interruptible context.Context) error {
	ctx := context.WithoutCancel(interruptible)
	if t.Action.Op == plan.Import || t.Action.Op == plan.Release {
		return t.journal.Note(t.Intent, nil)
	}
	// What is staged may differ from the plan's picture of it, and the plan must stay as shown.
	t.Action = new(*t.Action)
	if c := t.Action.Content; c != nil && c.AfterDefinition && t.Action.After.Exists() {
		if err := t.defineFirst(ctx); err != nil {
			return err
		}
	}
	return t.carryOut(interruptible)
}

func (t *task) carryOut(interruptible context.Context) error {
	ctx := context.WithoutCancel(interruptible)
	err := t.prepare(interruptible)
	if err == nil {
		t.Staging = false
		if err := t.journal.Intend(t.Intent); err != nil {
			return err
		}
		return t.finish(ctx, false)
	}
	if t.Staging {
		t.discard(ctx)
	}
	t.Steps = nil
	return cmp.Or(t.journal.Note(t.Intent, err), err)
}

// prepare checks that the object is as the plan found it, stages, and works out the steps.
func (t *task) prepare(interruptible context.Context) error {
	ctx := context.WithoutCancel(interruptible)
	var staged plan.Staged
	if t.Action.Content != nil || t.Action.DeriveView {
		t.Staging = true
		err := t.journal.Intend(t.Intent)
		if err == nil {
			staged, err = t.stage(interruptible)
		}
		if err != nil {
			return err
		}
	}
	return t.compile(ctx, staged)
}

// FirstHalf ends the ID of the deed that put a definition in place ahead of its content.
const FirstHalf = "_first"

// defineFirst puts the definition in place as a deed of its own, and leaves the content to do.
func (t *task) defineFirst(ctx context.Context) error {
	a := t.Action
	if len(a.Changes())+len(a.Partitions) == 0 {
		return nil
	}
	definition := *a
	definition.Content = nil
	if a.Record != nil {
		definition.Record = new(*a.Record)
		definition.Record.Version = ""
	}
	first := *t
	first.Intent = &state.Intent{Deed: plan.Deed{ID: t.ID + FirstHalf, Action: &definition, Time: t.Time}}
	if err := first.carryOut(ctx); err != nil {
		return err
	}
	live, err := ReadImage(ctx, t.cluster, a.Key, len(a.After.Constraints) > 0)
	*a = plan.Action{
		Op: plan.Update, Address: a.Address, Key: a.Key, From: a.Key, Before: live, After: live,
		Applied: definition.Record, Record: a.Record, Content: a.Content, Part: true,
	}
	return err
}

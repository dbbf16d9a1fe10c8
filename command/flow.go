package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"skep/internal/render"
	"skep/internal/run"
	"skep/plan"
)

// planAndApply is the whole of a command that changes the cluster: lock, plan, show, ask, run.
func (in *invocation) planAndApply(ctx context.Context, request run.Request) error {
	if err := in.openLocked(ctx); err != nil {
		return err
	}
	p, err := in.run.Plan(ctx, request)
	if err != nil {
		return err
	}
	return in.approveAndApply(ctx, p)
}

// approveAndApply shows a plan, asks, and runs it. The state must be locked.
func (in *invocation) approveAndApply(ctx context.Context, p *plan.Plan) error {
	if err := in.showPlan(p); err != nil {
		return err
	}
	if p.Blocked() {
		return errors.New("The plan has hazards that are not allowed, so nothing was changed.\nTake the safe way, or accept each hazard as the plan shows.")
	}
	if !p.Empty() {
		question := "Perform these actions?"
		if p.Goal.Command == plan.Destroy {
			question = "Destroy all of this?"
		}
		if err := in.confirm(ctx, question); err != nil {
			return err
		}
	}
	result, err := in.execute(ctx, p)
	if replanned, ok := errors.AsType[*run.Replanned](err); ok {
		fmt.Fprintf(in.stderr, "\n%v\n\n", replanned)
		return in.approveAndApply(ctx, replanned.Plan)
	}
	if result == nil || err != nil && result.Checkpoint == 0 {
		return err
	}
	if shown := in.showResult(ctx, p, result, err == nil); err != nil || shown != nil {
		return errors.Join(err, shown)
	}
	if !result.Complete() {
		return exitStatus(1)
	}
	return nil
}

func (in *invocation) showPlan(p *plan.Plan) error {
	switch {
	case in.json:
		return render.PlanJSON(in.stdout, p)
	case in.markdown:
		return render.Markdown(in.stdout, p, in.style(in.stdout))
	}
	return render.Text(in.stdout, p, in.style(in.stdout))
}

// confirm returns nil after a yes, or with -auto-approve.
func (in *invocation) confirm(ctx context.Context, question string) error {
	const noAnswer = "Nothing was changed, because skep could not ask for approval. Add -auto-approve to go ahead without it."
	switch {
	case in.autoApprove:
		return nil
	case !in.input || in.json:
		return errors.New(noAnswer)
	}
	fmt.Fprintf(in.stderr, "\n%s Only \"yes\" goes ahead.\n  Enter a value: ", question)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(in.stdin).ReadString('\n') // any failure is no answer
		answers <- answer
	}()
	select {
	case <-ctx.Done():
		return errors.New("Interrupted. Nothing was changed.")
	case answer := <-answers:
		switch {
		case answer == "":
			in.remark("")
			return errors.New(noAnswer)
		case !strings.EqualFold(strings.TrimSpace(answer), "yes"):
			return errors.New("Cancelled. Nothing was changed.")
		}
		return nil
	}
}

func (in *invocation) execute(ctx context.Context, p *plan.Plan) (*plan.Result, error) {
	// Ctrl-C also ends a tee that reads the output, and the run must outlive that.
	signal.Ignore(syscall.SIGPIPE)
	observe := func(plan.Event) {}
	if in.json {
		observe = render.EventStream(in.stdout)
	} else if !p.Empty() {
		in.say("")
		progress := render.NewProgress(in.stdout, in.style(in.stdout), len(p.Interrupted)+len(p.Actions), in.terminalWidth(in.stdout))
		in.progress.Store(progress)
		defer progress.Close()
		defer in.progress.Store(nil)
		observe = progress.Observe
	}
	return in.run.Apply(ctx, p, func(e plan.Event) { observe(in.redactEvent(e)) })
}

// showResult prints the closing summary. recorded: the state has taken the run's end.
func (in *invocation) showResult(ctx context.Context, p *plan.Plan, result *plan.Result, recorded bool) error {
	for i, outcome := range result.Outcomes {
		result.Outcomes[i] = in.redactEvent(outcome)
	}
	switch {
	case !recorded && result.Complete():
		return nil
	case in.json:
		return render.ResultJSON(in.stdout, result)
	case p.Empty():
		return nil
	}
	in.say("")
	if err := render.Result(in.stdout, p.Goal, result, in.finishingCommand(p.Goal), in.style(in.stdout)); err != nil || !result.Complete() {
		return err
	}
	if p.Goal.Command == plan.Rollback {
		return in.explainRollback(context.WithoutCancel(ctx), p.Goal, result.Checkpoint)
	}
	if p.Goal.Command == plan.Apply && !p.Goal.Partial && len(in.config.Outputs) > 0 {
		fmt.Fprint(in.stdout, "\nOutputs:\n\n")
		in.showOutputs()
	}
	return nil
}

// finishingCommand is what takes up a run that has stopped short.
func (in *invocation) finishingCommand(goal plan.Goal) string {
	words := []string{"skep", string(goal.Command)}
	switch {
	case goal.Run > 0:
		words = append(words, fmt.Sprintf("-run=%d", goal.Run))
	case goal.To > 0:
		words = append(words, fmt.Sprintf("-to=%d", goal.To))
	case len(in.options.Only) > 0:
		words = []string{"skep", "run"}
	}
	if goal.Data {
		words = append(words, "-data")
	}
	for _, list := range []struct {
		prefix string
		values []string
	}{{"-target=", in.options.Targets}, {"-exclude=", in.options.Excludes}, {"-allow=", in.options.Allow}, {"", in.options.Only}} {
		for _, value := range list.values {
			words = append(words, render.ShellQuote(list.prefix+value))
		}
	}
	if len(in.inputs.Vars) > 0 {
		words = append(words, "(with the same variables)")
	}
	return strings.Join(words, " ")
}

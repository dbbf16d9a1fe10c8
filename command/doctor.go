package command

import (
	"context"

	"skep/providers/connect"
)

var doctorCommand = command{
	name:     "doctor",
	synopsis: "Check each server, and say how to mend what fails",
	help: `Tries each server and target by itself, also the stand-ins: whether it answers,
whom it takes skep for, which version it is, and what may be written. It changes
nothing. SKEP_LOG=debug shows each call.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		return func(ctx context.Context, _ []string) error {
			if err := in.open(); err != nil {
				return err
			}
			healthy := true
			for _, p := range in.patients() {
				in.say("%s", p.address)
				for _, finding := range p.examine(ctx) {
					healthy = in.showFinding(finding) && healthy
				}
			}
			if !healthy {
				return exitStatus(1)
			}
			return nil
		}
	},
}

// patient is a block that doctor examines.
type patient struct {
	address string
	examine func(context.Context) []connect.Finding
}

func (in *invocation) patients() (all []patient) {
	for _, c := range in.config.Clusters {
		all = append(all, patient{"cluster." + c.Name, func(ctx context.Context) []connect.Finding { return in.run.CheckCluster(ctx, c) }})
	}
	for _, t := range in.config.Targets {
		all = append(all, patient{"target." + t.Name, func(ctx context.Context) []connect.Finding { return in.run.CheckTarget(ctx, t.Name) }})
	}
	return append(all, patient{"state", in.run.CheckState})
}

func (in *invocation) showFinding(f connect.Finding) (ok bool) {
	verdict, text := "ok    ", f.Detail
	if f.Err != nil {
		verdict, text = "FAILED", f.Err.Error()
	}
	in.sayLines(in.redact("  " + verdict + " " + f.Subject + ": " + text))
	return f.Err == nil
}

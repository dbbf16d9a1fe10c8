package command

import (
	"context"

	"skep/config"
	"skep/internal/render"
)

var validateCommand = command{
	name:     "validate",
	synopsis: "Check the configuration, offline",
	help: `Checks the configuration without a cluster or a state, and lists all errors at
once. Variables need no value; what depends on a missing one is not checked.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.jsonFlag()
		return func(context.Context, []string) error {
			in.inputs.Validate = true
			if in.json {
				_, diagnostics := config.Load(".", in.inputs)
				if err := render.DiagnosticsJSON(in.stdout, configDiagnostics(diagnostics)); err != nil || !diagnostics.HasErrors() {
					return err
				}
				return exitStatus(1)
			}
			err := in.load()
			if err == nil {
				in.say("The configuration is valid.")
			}
			return err
		}
	},
}

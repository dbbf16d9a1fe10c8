package command

import "context"

var forceUnlockCommand = command{
	name:     "force-unlock",
	instead:  ". The state has one lock, which needs no ID.",
	synopsis: "Take the lock from a run that is stuck",
	help: `Releases the state's lock, whoever holds it. That is seldom needed: the lock of
a dead run expires by itself. A holder that is still alive starts no new action
once it notices, and cannot overwrite the state.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.approvalFlag()
		in.flags.BoolVar(&in.autoApprove, "force", false, "The same as -auto-approve.")
		return func(ctx context.Context, _ []string) error {
			if err := in.open(); err != nil {
				return err
			}
			if err := in.confirm(ctx, "Take the lock from whoever holds it?"); err != nil {
				return err
			}
			holder, err := in.run.ForceUnlock(ctx)
			switch {
			case err != nil:
				return err
			case holder == "":
				in.say("The state was not locked.")
			default:
				in.say("Released the lock of %s.", holder)
			}
			return nil
		}
	},
}

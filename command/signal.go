package command

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// statusKilled is what shells give a process that Ctrl-C has ended.
const statusKilled = 130

// watchSignals returns a context that the first Ctrl-C or SIGTERM cancels. The second ends
// the process, as the first does where the command only reads.
func (in *invocation) watchSignals() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	if !in.writes {
		return ctx, cancel
	}
	signals, done := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	received := func() bool {
		select {
		case <-signals:
			return true
		case <-done:
			return false
		}
	}
	go func() {
		if !received() {
			return
		}
		cancel()
		in.interject("Stopping once the calls in flight have finished. Interrupt again to leave at once.")
		if received() {
			in.interject("Leaving at once. The next apply finishes what was half done; a rollback undoes it.")
			os.Exit(statusKilled)
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(done)
		cancel()
	}
}

// interject prints a message without tearing the progress display.
func (in *invocation) interject(text string) {
	if progress := in.progress.Load(); progress != nil && in.terminalWidth(in.stdout) != nil {
		progress.Say(text)
	} else {
		in.remark("%s", text)
	}
}

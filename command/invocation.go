package command

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/term"

	"skep/config"
	"skep/internal/render"
	"skep/internal/run"
)

type streams struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// invocation is one use of a command: its streams, its flags, and what it has opened.
type invocation struct {
	streams
	flags *flag.FlagSet

	inputs                           config.Inputs
	options                          run.Options
	noColor, verbose, json, markdown bool
	input, autoApprove               bool
	// writes: an interrupt must not end the command on the spot.
	writes bool

	// config and run are set by open. The run is closed when the command ends.
	config *config.Config
	run    *run.Run
	// progress is set while actions are being shown.
	progress atomic.Pointer[render.Progress]
}

func newInvocation(s streams) *invocation {
	in := &invocation{streams: s, flags: flag.NewFlagSet("", flag.ContinueOnError), inputs: config.Inputs{Env: os.Environ()}}
	in.flags.SetOutput(io.Discard)
	in.flags.BoolVar(&in.noColor, "no-color", false, "Print no escape codes.")
	in.flags.BoolVar(&in.input, "input", true, "Fail instead of asking a question.")
	return in
}

// load reads the configuration of the working folder, and prints its warnings.
func (in *invocation) load() error {
	cfg, diagnostics := config.Load(".", in.inputs)
	if diagnostics.HasErrors() {
		return diagnostics
	}
	in.config = cfg
	return render.Diagnostics(in.stderr, configDiagnostics(diagnostics), in.style(in.stderr))
}

// open loads the configuration and sets in.run, for a command that only reads.
func (in *invocation) open() error {
	err := in.load()
	if err == nil {
		in.run = run.Open(in.config, in.options)
	}
	return err
}

// openLocked is open for a command that writes.
func (in *invocation) openLocked(ctx context.Context) error {
	if err := in.open(); err != nil {
		return err
	}
	return in.run.Lock(ctx)
}

// terminalWidth returns nil unless w is a terminal that obeys escape codes.
func (in *invocation) terminalWidth(w io.Writer) func() int {
	file, ok := w.(*os.File)
	if !ok || in.noColor || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	return func() int {
		width, _, _ := term.GetSize(int(file.Fd()))
		return cmp.Or(max(width, 0), helpWidth)
	}
}

func (in *invocation) style(w io.Writer) render.Style {
	return render.Style{Color: in.terminalWidth(w) != nil && os.Getenv("NO_COLOR") == "", Verbose: in.verbose}
}

// say prints one line of the command's result, with users' text escaped.
func (in *invocation) say(format string, args ...any) {
	fmt.Fprintln(in.stdout, render.Escape(fmt.Sprintf(format, args...)))
}

// remark is say for what must stay out of a pipe.
func (in *invocation) remark(format string, args ...any) {
	fmt.Fprintln(in.stderr, render.Escape(fmt.Sprintf(format, args...)))
}

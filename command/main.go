// Package command is skep's command line. Each command has a file and an entry in commands.go.
package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mitchellh/cli"
	"github.com/posener/complete"

	"skep/config"
)

// command is one subcommand.
type command struct {
	name string
	// arguments is their form in the usage line.
	arguments string
	// minArguments and maxArguments bound their number.
	minArguments, maxArguments int
	// instead follows the error for an argument too many.
	instead  string
	synopsis string
	help     string
	// setup declares the flags, and returns what runs once they are parsed.
	setup func(in *invocation) action
}

type action func(ctx context.Context, arguments []string) error

// many is a maxArguments without a bound.
const many = 1 << 30

// exitStatus ends a command that has printed all that it has to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs a command line and returns its exit status. -chdir changes the process's folder.
func Main(arguments []string, stdin io.Reader, stdout, stderr io.Writer) int {
	streams := streams{stdin, stdout, stderr}
	arguments, err := takeGlobals(arguments)
	if err = errors.Join(err, startLog(stderr)); err != nil {
		return newInvocation(streams).report(err)
	}
	app := &cli.CLI{
		Name: "skep", Version: versionLine(), Args: arguments, Commands: map[string]cli.CommandFactory{},
		HelpFunc: overview, HelpWriter: stdout, ErrorWriter: stderr,
		Autocomplete: true, AutocompleteInstall: "install-autocomplete", AutocompleteUninstall: "uninstall-autocomplete",
		AutocompleteGlobalFlags: complete.Flags{"-chdir": complete.PredictDirs("*")},
	}
	for _, c := range commands {
		app.Commands[c.name] = func() (cli.Command, error) { return bind(c, streams), nil }
	}
	app.Commands["state"] = func() (cli.Command, error) {
		return &cli.MockCommand{HelpText: "Usage: skep state list|show|rm [FLAGS] [ADDRESS...]", RunResult: cli.RunResultHelp}, nil
	}
	if err := checkCommand(app); err != nil && os.Getenv("COMP_LINE") == "" {
		return newInvocation(streams).report(err)
	}
	status, err := app.Run()
	if err != nil {
		return newInvocation(streams).report(err)
	}
	return status
}

// checkCommand says what is wrong with the words up to the command's name.
func checkCommand(app *cli.CLI) error {
	name, first := app.Subcommand(), app.Args[0]
	if rest := app.SubcommandArgs(); name == "state" && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		name += " " + rest[0]
	}
	switch {
	case name == "":
	case strings.HasPrefix(first, "-") && !app.IsHelp() && !app.IsVersion():
		flag, _, _ := strings.Cut(first, "=")
		return fmt.Errorf("%s goes after the command. Only -chdir=DIR goes before it.", flag)
	case name == "state mv":
		return errors.New("skep needs no state mv: it knows objects by their names, so a block can move freely. To rename a table, set renamed_from in it.")
	case app.Commands[name] == nil:
		return fmt.Errorf("skep has no command %q.%s\nskep -help lists the commands.", name, nearest(name, commandNames()))
	}
	return nil
}

// takeGlobals obeys and takes off a leading -chdir, and turns a call for help into -help.
func takeGlobals(arguments []string) ([]string, error) {
	if len(arguments) == 0 {
		return []string{"-help"}, nil
	}
	if arguments[0] == "help" {
		return append(arguments[1:], "-help"), nil
	}
	name, folder, joined := strings.Cut(arguments[0], "=")
	if name != "-chdir" && name != "--chdir" {
		return arguments, nil
	}
	arguments = arguments[1:]
	if !joined || folder == "" {
		return nil, errors.New("-chdir needs a folder, as in: skep -chdir=warehouse plan")
	}
	if err := os.Chdir(folder); err != nil {
		return nil, fmt.Errorf("-chdir=%s: %w", folder, errors.Unwrap(err))
	}
	return takeGlobals(arguments)
}

func commandNames() (names []string) {
	for _, c := range commands {
		names = append(names, c.name)
	}
	return names
}

// nearest offers the name that given may be a slip for.
func nearest(given string, names []string) string {
	if best := config.Nearest(given, names); best != "" {
		return " Did you mean " + best + "?"
	}
	return ""
}

// bound is a command with its flags declared. It implements cli.Command.
type bound struct {
	command
	in     *invocation
	action action
}

func bind(c command, s streams) *bound {
	in := newInvocation(s)
	return &bound{c, in, c.setup(in)}
}

func (b *bound) Run(words []string) int {
	arguments, err := b.in.parse(words)
	switch {
	case err != nil:
	case len(arguments) < b.minArguments:
		err = fmt.Errorf("skep %s needs %s", b.name, b.arguments)
	case slices.ContainsFunc(arguments, isBlank):
		err = errors.New("an argument must not be empty")
	case len(arguments) > b.maxArguments:
		err = fmt.Errorf("unexpected argument %q%s", arguments[b.maxArguments], b.instead)
	}
	if err != nil {
		return b.in.report(fmt.Errorf("%w\n%s\nskep %s -help lists the flags.", err, b.usage(), b.name))
	}
	ctx, stop := b.in.watchSignals()
	defer stop()
	err = b.action(ctx, arguments)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("Interrupted.")
	}
	status := b.in.report(err)
	if b.in.run != nil {
		if err := b.in.run.Close(); err != nil {
			return b.in.report(err)
		}
	}
	return status
}

func (b *bound) AutocompleteArgs() complete.Predictor { return complete.PredictFiles("*") }

func (b *bound) AutocompleteFlags() complete.Flags {
	flags := complete.Flags{}
	b.in.flags.VisitAll(func(f *flag.Flag) { flags["-"+f.Name] = complete.PredictNothing })
	return flags
}

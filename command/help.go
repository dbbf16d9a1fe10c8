package command

import (
	"flag"
	"fmt"
	"strings"

	"github.com/mitchellh/cli"
	"github.com/mitchellh/go-wordwrap"
)

const helpWidth = 80

func overview(map[string]cli.CommandFactory) string {
	var text strings.Builder
	text.WriteString("Usage: skep [-chdir=DIR] COMMAND [FLAGS] [ARGUMENTS]\n\n" +
		"skep keeps a Hadoop warehouse as the *.hcl files of a folder describe it.\n\nCommands:\n")
	for _, c := range commands {
		fmt.Fprintf(&text, "  %-14s%s\n", c.name, c.synopsis)
	}
	text.WriteString(`
Before the command:
  -chdir=DIR               Work in another folder
  -install-autocomplete    Set up completion for bash, zsh and fish
  -uninstall-autocomplete  Take it out again

skep COMMAND -help describes a command.`)
	return text.String()
}

func (b *bound) Synopsis() string { return b.synopsis }

func (b *bound) usage() string {
	return strings.TrimSpace("Usage: skep " + b.name + " [FLAGS] " + b.arguments)
}

func (b *bound) Help() string {
	const indent = 24
	var text strings.Builder
	text.WriteString(b.usage() + "\n\n" + b.help + "\n\nFlags:")
	b.in.flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		form := strings.TrimSuffix("-"+f.Name+"="+value, "=")
		if f.DefValue == "true" {
			form += "=false"
		}
		usage = strings.ReplaceAll(wordwrap.WrapString(usage, helpWidth-indent), "\n", "\n"+strings.Repeat(" ", indent))
		fmt.Fprintf(&text, "\n  %-*s %s", indent-3, form, usage)
	})
	return text.String()
}

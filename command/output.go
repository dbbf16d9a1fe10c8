package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/render"
)

var outputCommand = command{
	name: "output", arguments: "[NAME]", maxArguments: 1,
	synopsis: "Print the configuration's outputs",
	help: `Prints the outputs of the configuration as it is now; no cluster is asked. The
value of a sensitive output is printed only when it is asked for by NAME.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		in.jsonFlag()
		raw := in.flags.Bool("raw", false, "Print one string, number or boolean as it is, for a script.")
		return func(_ context.Context, arguments []string) error {
			if *raw && (in.json || len(arguments) == 0) {
				return errors.New("-raw needs the NAME of one output, and does not go with -json.")
			}
			if err := in.load(); err != nil {
				return err
			}
			switch {
			case len(arguments) > 0:
				return in.showOutput(arguments[0], *raw)
			case in.json:
				return in.showOutputsJSON(in.config.Outputs, false)
			case len(in.config.Outputs) == 0:
				in.remark("The configuration has no outputs.")
			}
			in.showOutputs()
			return nil
		}
	},
}

func (in *invocation) showOutputs() {
	for _, o := range in.config.Outputs {
		if o.Sensitive {
			o.Text = render.Sensitive
		}
		in.sayLines(o.Name + " = " + o.Text)
	}
}

func (in *invocation) sayLines(text string) {
	for line := range strings.Lines(text) {
		in.say("%s", strings.TrimSuffix(line, "\n"))
	}
}

func (in *invocation) showOutputsJSON(outputs []config.Output, reveal bool) error {
	shown := map[string]render.Output{}
	for _, o := range outputs {
		if o.Sensitive && !reveal {
			o.JSON = nil
		}
		shown[o.Name] = render.Output{Description: o.Description, Sensitive: o.Sensitive, Value: o.JSON}
	}
	return render.OutputsJSON(in.stdout, shown)
}

func (in *invocation) showOutput(name string, raw bool) error {
	var names []string
	for _, o := range in.config.Outputs {
		names = append(names, o.Name)
	}
	at := slices.Index(names, name)
	if at < 0 {
		return fmt.Errorf("There is no output %q.%s", name, nearest(name, names))
	}
	o := in.config.Outputs[at]
	switch {
	case in.json:
		return in.showOutputsJSON([]config.Output{o}, true)
	case !raw:
		in.sayLines(o.Text)
		return nil
	case strings.ContainsRune("[{n", rune(o.JSON[0])):
		return fmt.Errorf("-raw prints only a string, a number or a boolean. Use -json for %s.", name)
	}
	text := string(o.JSON)
	if text[0] == '"' {
		if err := json.Unmarshal(o.JSON, &text); err != nil {
			return err
		}
	}
	_, err := io.WriteString(in.stdout, text)
	return err
}

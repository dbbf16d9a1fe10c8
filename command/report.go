package command

import (
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"

	"skep/config"
	"skep/internal/render"
	"skep/plan"
)

// report prints err and returns the exit status for it.
func (in *invocation) report(err error) int {
	var status exitStatus
	if err == nil || errors.As(err, &status) {
		return int(status)
	}
	// Nowhere is left to report a failure to print.
	diagnostics := in.diagnose(err)
	if in.json {
		_ = render.DiagnosticsJSON(in.stdout, diagnostics)
	}
	_ = render.Diagnostics(in.stderr, diagnostics, in.style(in.stderr))
	return 1
}

func (in *invocation) diagnose(err error) (all []render.Diagnostic) {
	if diagnostics, ok := errors.AsType[config.Diagnostics](err); ok {
		return configDiagnostics(diagnostics)
	}
	problems, ok := errors.AsType[plan.Problems](err)
	if !ok {
		return []render.Diagnostic{{Summary: in.redact(err.Error())}}
	}
	files := map[string][]string{}
	for _, p := range problems {
		place := placeOf(p.Source)
		place.Snippet = blockHeader(files, place)
		all = append(all, render.Diagnostic{Address: p.Address, Summary: in.redact(p.Text), Place: place})
	}
	return all
}

// blockHeader returns a block's first line up to its brace, after which a secret may stand. files keeps what was read.
func blockHeader(files map[string][]string, place render.Place) string {
	lines, read := files[place.File]
	if !read {
		text, _ := os.ReadFile(place.File) // the error then has no snippet
		lines = strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n")
		files[place.File] = lines
	}
	if place.Line < 1 || place.Line > len(lines) {
		return ""
	}
	if header, _, found := strings.Cut(lines[place.Line-1], "{"); found {
		return header + "{"
	}
	return ""
}

var sourcePosition = regexp.MustCompile(`^(.+):(\d+):(\d+)$`)

func placeOf(source string) render.Place {
	parts := sourcePosition.FindStringSubmatch(source)
	if parts == nil {
		return render.Place{}
	}
	line, _ := strconv.Atoi(parts[2])
	column, _ := strconv.Atoi(parts[3])
	return render.Place{File: parts[1], Line: line, Column: column}
}

func configDiagnostics(diagnostics config.Diagnostics) (all []render.Diagnostic) {
	for _, d := range diagnostics {
		place := render.Place{File: d.Range.File, Line: d.Range.Line, Column: d.Range.Column, Snippet: d.Snippet}
		if d.Range.EndLine == d.Range.Line {
			place.EndColumn = d.Range.EndColumn
		}
		all = append(all, render.Diagnostic{Warning: d.Severity == config.SeverityWarning, Summary: d.Summary, Detail: d.Detail, Place: place})
	}
	return all
}

// shortestSecret: blanking out anything shorter would garble a message and so give it away.
const shortestSecret = 4

// redact takes the configuration's secrets out of a message, since servers quote what they refuse.
func (in *invocation) redact(text string) string {
	if in.config == nil {
		return text
	}
	for _, secret := range in.config.Secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, render.Sensitive)
		}
	}
	return text
}

func (in *invocation) redactEvent(e plan.Event) plan.Event {
	if e.Err != nil {
		e.Err = errors.New(in.redact(e.Err.Error()))
	}
	return e
}

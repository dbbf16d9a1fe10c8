package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Diagnostic is an error or a warning, perhaps with its place in a file.
type Diagnostic struct {
	Warning bool
	Summary string
	Detail  string
	Address string
	Place   Place
}

// Place is a part of a line. Columns count characters from 1.
type Place struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndColumn int    `json:"end_column,omitempty"`
	// Snippet is the line's text.
	Snippet string `json:"snippet,omitempty"`
}

// snippetLimit is how many characters of a line are shown on each side of the place.
const snippetLimit = 100

// Diagnostics writes errors and warnings for people.
func Diagnostics(w io.Writer, diagnostics []Diagnostic, s Style) error {
	return s.write(w, func(yield func([]line) bool) {
		for _, d := range diagnostics {
			yield(d.lines())
		}
	})
}

func (d Diagnostic) lines() []line {
	summary, rest, _ := strings.Cut(d.Summary, "\n")
	if d.Address != "" {
		summary = d.Address + ": " + summary
	}
	lines := []line{prose(alarm, "Error: %s", summary)}
	if d.Warning {
		lines[0] = prose(warn, "Warning: %s", summary)
	}
	lines = append(lines, indented(1, rest)...)
	if p := d.Place; p.File != "" {
		lines = append(lines, prose(plain, "  at %s:%d:%d", p.File, p.Line, p.Column))
		lines = append(lines, p.snippetLines(lines[0].color)...)
	}
	for _, l := range indented(0, d.Detail) {
		lines = append(lines, line{text: strings.TrimRight("  "+l.text, " ")})
	}
	return lines
}

func (p Place) snippetLines(c color) []line {
	if p.Snippet == "" {
		return nil
	}
	text := []rune(strings.ReplaceAll(p.Snippet, "\t", " "))
	from := min(max(p.Column-1, 0), len(text))
	to := min(max(p.EndColumn-1, from+1), from+snippetLimit, len(text))
	first, last := max(from-snippetLimit, 0), min(from+snippetLimit, len(text))
	width := func(part []rune) int { return runewidth.StringWidth(Escape(string(part))) }
	gutter := fmt.Sprintf("  %4d | ", p.Line)
	return []line{
		{text: gutter + string(text[first:last])},
		{text: strings.Repeat(" ", len(gutter)+width(text[first:from])) + strings.Repeat("^", max(width(text[from:to]), 1)), color: c},
	}
}

type diagnosticJSON struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail,omitempty"`
	Address  string `json:"address,omitempty"`
	Place    Place  `json:"place,omitzero"`
}

// DiagnosticsJSON writes errors and warnings for machines.
func DiagnosticsJSON(w io.Writer, diagnostics []Diagnostic) error {
	valid := true
	all := each(diagnostics, func(d Diagnostic) diagnosticJSON {
		severity := "warning"
		if !d.Warning {
			severity, valid = "error", false
		}
		return diagnosticJSON{severity, d.Summary, d.Detail, d.Address, d.Place}
	})
	return writeJSON(w, struct {
		header
		Valid       bool             `json:"valid"`
		Diagnostics []diagnosticJSON `json:"diagnostics"`
	}{document("diagnostics"), valid, all})
}

package config

import (
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a diagnostic stops the run.
type Severity string

// The two severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Diagnostic is one problem in a configuration. It holds no sensitive value.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	Detail   string   `json:"detail,omitempty"`
	Range    Range    `json:"range,omitzero"`
	// Snippet is the line on which Range starts, unless that could show a secret.
	Snippet string `json:"snippet,omitempty"`
}

// Range is a stretch of a file. Lines and columns count from 1; the end is exclusive.
type Range struct {
	File      string `json:"file"` // relative to the configuration's folder
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"end_line"`
	EndColumn int    `json:"end_column"`
}

func (r Range) String() string { return fmt.Sprintf("%s:%d:%d", r.File, r.Line, r.Column) }

func (d Diagnostic) String() string {
	text := d.Summary
	if d.Range.File != "" {
		text = d.Range.String() + ": " + text
	}
	if d.Detail != "" {
		text += ": " + d.Detail
	}
	return text
}

// Diagnostics are sorted by file and position.
type Diagnostics []Diagnostic

// HasErrors reports whether any is more than a warning.
func (d Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(d, func(d Diagnostic) bool { return d.Severity == SeverityError })
}

// Error lists them, one a line.
func (d Diagnostics) Error() string {
	lines := make([]string, len(d))
	for i := range d {
		lines[i] = d[i].String()
	}
	return strings.Join(lines, "\n")
}

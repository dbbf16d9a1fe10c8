package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

const undeclaredSummary = "Reference to something undeclared"

// reporter collects diagnostics, and the secrets to keep out of them, from any goroutine.
type reporter struct {
	mutex     sync.Mutex
	found     map[Diagnostic]bool
	secrets   map[string]bool
	sources   map[string][]byte // of the files whose lines may be shown
	private   []hcl.Range       // lines that may not
	badSyntax bool
}

func (r *reporter) errorf(at hcl.Range, summary, detail string, args ...any) {
	r.add(SeverityError, at, summary, fmt.Sprintf(detail, args...))
}

func (r *reporter) add(severity Severity, at hcl.Range, summary, detail string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.found) < maxDiagnostics {
		put(&r.found, Diagnostic{Severity: severity, Summary: summary, Detail: unshield(detail), Range: plainRange(at)}, true)
	}
}

// full reports whether further errors would be dropped, so that work can stop.
func (r *reporter) full() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return len(r.found) >= maxDiagnostics
}

// functionPanic is how cty reports log(-1, 2) and the like, with a stack trace.
var functionPanic = regexp.MustCompile(`(?s)panic in function implementation: .*`)

// report takes over HCL's diagnostics, and tells whether there was none.
func (r *reporter) report(diagnostics hcl.Diagnostics) bool {
	for _, d := range diagnostics {
		var at hcl.Range
		if d.Subject != nil {
			at = *d.Subject
		}
		detail := functionPanic.ReplaceAllString(d.Detail, "it has no result for these arguments.")
		if usesSensitive(d.Expression, d.EvalContext) {
			detail = "The details are withheld, because the expression uses a sensitive value."
		}
		r.add(SeverityError, at, d.Summary, detail)
	}
	return len(diagnostics) == 0
}

func (r *reporter) reportSyntax(diagnostics hcl.Diagnostics) bool {
	if r.report(diagnostics) {
		return true
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.badSyntax = true
	return false
}

func (r *reporter) showLinesOf(file string, src []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	put(&r.sources, file, src)
}

func (r *reporter) hideLines(lines hcl.Range) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.private = append(r.private, lines)
}

// keepSecret records every string within a value.
func (r *reporter) keepSecret(value cty.Value) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	value, _ = value.UnmarkDeep()
	for _, part := range cty.DeepValues(value) {
		if part.IsKnown() && !part.IsNull() && part.Type() == cty.String && part.AsString() != "" {
			put(&r.secrets, goString(part), true)
		}
	}
}

func (r *reporter) holdsSecret(text string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for secret := range r.secrets {
		if strings.Contains(text, secret) {
			return true
		}
	}
	return false
}

// sortedSecrets puts the longest first, so that masking one leaves no part of another.
func (r *reporter) sortedSecrets() []string {
	return slices.SortedFunc(maps.Keys(r.secrets), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
}

func (r *reporter) diagnostics() Diagnostics {
	var all Diagnostics
	lines := map[string][]string{}
	for d := range r.found {
		if r.badSyntax && d.Summary == undeclaredSummary {
			continue // it may well be declared in what could not be read
		}
		file := d.Range.File
		if lines[file] == nil {
			lines[file] = strings.Split(string(r.sources[file]), "\n")
		}
		if line := d.Range.Line; line > 0 && line <= len(lines[file]) && r.mayShow(d.Range, lines[file][line-1]) {
			d.Snippet = lines[file][line-1]
		}
		all = append(all, d)
	}
	slices.SortFunc(all, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Range.File, b.Range.File), a.Range.Line-b.Range.Line, a.Range.Column-b.Range.Column,
			cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	})
	if len(r.found) >= maxDiagnostics {
		all = append(all, Diagnostic{Severity: SeverityError, Summary: "Too many errors",
			Detail: fmt.Sprintf("Checking stopped after %d.", maxDiagnostics)})
	}
	return all
}

func (r *reporter) mayShow(at Range, line string) bool {
	return len(line) <= maxSnippet && !r.holdsSecret(line) && !strings.Contains(line, "sensitive(") && !spellsCredential(line) &&
		!slices.ContainsFunc(r.private, func(p hcl.Range) bool {
			return p.Filename == at.File && p.Start.Line <= at.Line && at.Line <= p.End.Line
		})
}

var textAssignment = regexp.MustCompile(`([\w.-]+)"?\s*[=:]\s*"([^"]*)`)

// spellsCredential finds one in a line that could not be decoded, or that is not marked as secret.
func spellsCredential(line string) bool {
	return slices.ContainsFunc(textAssignment.FindAllStringSubmatch(line, -1), func(parts []string) bool {
		return catalog.LooksLikeCredential(parts[1], parts[2])
	})
}

func plainRange(r hcl.Range) Range {
	return Range{r.Filename, r.Start.Line, r.Start.Column, r.End.Line, r.End.Column}
}

func position(r hcl.Range) string { return plainRange(r).String() }

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

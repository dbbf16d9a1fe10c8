package config

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// edit replaces a stretch of source.
type edit struct {
	start, end int
	text       string
}

func replace(r hcl.Range, text string) edit { return edit{r.Start.Byte, r.End.Byte, text} }

// apply returns a stretch of the source with the edits that lie in it.
func (m *merger) apply(start, end int, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	for _, e := range edits {
		out.Write(m.src[start:max(start, e.start)])
		out.WriteString(e.text)
		start = max(start, e.end)
	}
	out.Write(m.src[start:end])
	return out.String()
}

func lineStart(src []byte, at int) int { return bytes.LastIndexByte(src[:at], '\n') + 1 }

func lineEnd(src []byte, at int) int {
	line, _, _ := bytes.Cut(src[at:], []byte("\n"))
	return at + len(line)
}

// leadingComments returns where the comment lines start that stand right above the line at an offset.
func leadingComments(src []byte, at int) int {
	for at = lineStart(src, at); at > 0; {
		above := lineStart(src, at-1)
		if line := bytes.TrimSpace(src[above:at]); !bytes.HasPrefix(line, []byte("#")) && !bytes.HasPrefix(line, []byte("//")) {
			break
		}
		at = above
	}
	return at
}

// remove takes out a stretch with its comma, and its line too unless more stands there.
func (m *merger) remove(r hcl.Range) edit {
	e := replace(r, "")
	end := lineEnd(m.src, e.end)
	if rest, ok := bytes.CutPrefix(bytes.TrimLeft(m.src[e.end:end], " \t"), []byte(",")); ok {
		e.end = end - len(rest)
	}
	if start := lineStart(m.src, e.start); len(bytes.TrimSpace(m.src[start:e.start]))+len(bytes.TrimSpace(m.src[e.end:end])) == 0 {
		e.start, e.end = start, min(end+1, len(m.src))
	}
	return e
}

// insertAfter starts a new line after the one on which an offset lies, or else right
// before the closing brace, if that stands on the same line.
func (m *merger) insertAfter(at int, open, closing hcl.Range, text string) []edit {
	if end := lineEnd(m.src, at); end < closing.Start.Byte {
		return []edit{{end + 1, end + 1, text + "\n"}}
	}
	var edits []edit
	if !m.opened[open] {
		put(&m.opened, open, true)
		if open.Start.Line == closing.Start.Line && len(bytes.TrimSpace(m.src[open.End.Byte:closing.Start.Byte])) > 0 {
			edits = append(edits, edit{open.End.Byte, open.End.Byte, "\n"})
		}
		text = "\n" + text
	}
	return append(edits, edit{closing.Start.Byte, closing.Start.Byte, text + "\n"})
}

// Package render writes plans, progress and results for people and for machines.
package render

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Style is how text is shown.
type Style struct {
	Color bool
	// Verbose folds nothing.
	Verbose bool
}

// color is the parameter of an ANSI escape code.
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
	alarm  color = "1;31"
	good   color = "1;32"
	warn   color = "1;33"
)

// The marks in front of what changes.
const (
	added    = "+"
	removed  = "-"
	changed  = "~"
	replaced = "-/+"
	imported = "<="
	released = "."
	hazard   = "!"
)

var markColors = map[string]color{added: green, removed: red, changed: yellow, replaced: red, imported: cyan, released: cyan, hazard: alarm}

// line is one line of output. Its text is escaped when it is written.
type line struct {
	// depth is 0 for prose, 1 for a block and more inside one.
	depth int
	mark  string
	text  string
	color color
	// located: the text holds paths, in which alike objects differ.
	located bool
}

func prose(c color, format string, args ...any) line {
	return line{text: fmt.Sprintf(format, args...), color: c}
}

func (s Style) paint(c color, text string) string {
	if !s.Color || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (s Style) format(l line) string {
	text := s.paint(l.color, Escape(l.text))
	if l.depth == 0 {
		return text
	}
	return strings.Repeat(" ", 4*l.depth-1-len(l.mark)) + s.paint(markColors[l.mark], l.mark) + " " + text
}

// write prints paragraphs with an empty line between them.
func (s Style) write(w io.Writer, paragraphs iter.Seq[[]line]) error {
	out := bufio.NewWriter(w)
	gap := ""
	for paragraph := range paragraphs {
		if len(paragraph) == 0 {
			continue
		}
		fmt.Fprint(out, gap)
		gap = "\n"
		for _, l := range paragraph {
			fmt.Fprintln(out, s.format(l))
		}
	}
	return out.Flush()
}

// Escape spells out, as in a string literal, all that a terminal would obey or
// hide: control characters, marks of direction and bytes that are not UTF-8. Tabs stay.
func Escape(text string) string {
	hidden := func(r rune) bool { return r == utf8.RuneError || r != '\t' && !strconv.IsPrint(r) }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if hidden(r) {
			quoted := strconv.Quote(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// indented makes a line of each line of text.
func indented(depth int, text string) (lines []line) {
	for part := range strings.Lines(text) {
		lines = append(lines, line{depth: depth, text: strings.TrimRight(part, "\r\n")})
	}
	return lines
}

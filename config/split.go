package config

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
)

// statement is the source of one top-level block or argument. HCL's tokens and
// trees take some fifty times the room of their source, so a file is parsed one
// statement at a time.
type statement struct {
	file   string
	line   int
	offset int
	src    []byte
	brace  int // where in src its body opens; 0 without one
}

func (s statement) start() hcl.Pos { return hcl.Pos{Line: s.line, Column: 1, Byte: s.offset} }

// frame is an open bracket, string or heredoc.
type frame struct {
	kind      byte
	marker    []byte // ends a heredoc
	operators int
}

const (
	inString   = '"'
	inHeredoc  = '<'
	inTemplate = 't' // a whole template file
)

var heredocStart = regexp.MustCompile(`^<<-?([\pL_][\pL\pN\pM_-]*)([ \t]*)\r?\n`)

// splitter finds where statements end, and refuses nesting that would exhaust
// the stack of HCL's parser. Syntax errors are left to that parser.
type splitter struct {
	src     []byte
	at      int
	frames  []frame
	brace   int
	content bool
	// unseen is a mistake that an editor does not show, and that HCL's errors would not name.
	unseen string
}

func split(file string, src []byte, outermost byte) ([]statement, hcl.Diagnostics) {
	s := splitter{src: src, frames: []frame{{kind: outermost}}}
	var statements []statement
	for line := 1; s.at < len(src); {
		start := s.at
		s.brace, s.content = start, false
		for ended := false; !ended && s.at < len(src); {
			ended = s.step()
			if summary, detail := s.fault(start); summary != "" {
				here := hcl.Pos{Line: line + bytes.Count(src[start:s.at], []byte("\n")), Column: 1}
				return nil, failure(hcl.Range{Filename: file, Start: here, End: here}, summary, "%s", detail)
			}
		}
		if s.content {
			statements = append(statements, statement{file, line, start, src[start:s.at], s.brace - start})
		}
		line += bytes.Count(src[start:s.at], []byte("\n"))
	}
	return statements, nil
}

// fault says why the statement that began at start cannot go on, if so.
func (s *splitter) fault(start int) (summary, detail string) {
	switch {
	case s.unseen != "":
		return "Invisible character", s.unseen
	case len(s.frames) > maxNesting || s.top().operators > maxOperators || s.at-start > maxBlockSize:
		return "Too deep or too long", fmt.Sprintf(
			"A block may be %d MiB long and nest %d levels deep, and an expression may hold %d operators. Check for a missing closing bracket, or split it up.",
			maxBlockSize>>20, maxNesting, maxOperators)
	}
	return "", ""
}

func (s *splitter) top() *frame { return &s.frames[len(s.frames)-1] }

func (s *splitter) push(f frame) { s.frames = append(s.frames, f) }

func (s *splitter) pop() { s.frames = s.frames[:max(1, len(s.frames)-1)] }

func (s *splitter) ahead(text string) bool { return bytes.HasPrefix(s.src[s.at:], []byte(text)) }

// until returns the source up to the next text, or up to the end.
func (s *splitter) until(text string) []byte {
	before, _, _ := bytes.Cut(s.src[s.at:], []byte(text))
	return before
}

// step moves on, and reports whether a statement has ended.
func (s *splitter) step() bool {
	top := s.top()
	if top.kind == inString || top.kind == inHeredoc || top.kind == inTemplate {
		s.stepText(top)
		return false
	}
	c := s.src[s.at]
	s.at++
	switch {
	case c == ' ' || c == '\t' || c == '\r':
	case c == '\n':
		if top.kind == '{' || len(s.frames) == 1 {
			top.operators = 0
		}
		return len(s.frames) == 1
	case c == '#' || c == '/' && s.ahead("/"):
		s.at += len(s.until("\n"))
	case c == '/' && s.ahead("*") && len(s.until("*/")) < len(s.src)-s.at:
		s.at++
		s.at = min(len(s.src), s.at+len(s.until("*/"))+2)
	case c == '/' && s.ahead("*"):
		s.at, s.content = len(s.src), true
	default:
		s.content = true
		s.stepCode(c, top)
	}
	return false
}

func (s *splitter) stepCode(c byte, top *frame) {
	switch c {
	case '{':
		if len(s.frames) == 1 {
			s.brace = s.at - 1
		}
		s.push(frame{kind: c})
	case '[', '(', inString:
		top.operators++
		s.push(frame{kind: c})
	case '}', ']', ')':
		s.pop()
	case ',':
		top.operators = 0
	case '<':
		if match := heredocStart.FindSubmatch(s.src[s.at-1:]); match != nil && len(match[2]) > 0 {
			s.unseen = fmt.Sprintf("There is space after <<%s. Remove it: the marker must end its line.", match[1])
		} else if match != nil {
			s.at += len(match[0]) - 1
			s.push(frame{kind: inHeredoc, marker: match[1]})
			return
		}
		top.operators++
	case '!', '-', '+', '*', '/', '%', '?', '&', '|', '>', '=':
		top.operators++
	case 0xc2, 0xe2, 0xe3:
		if r, _ := utf8.DecodeRune(s.src[s.at-1:]); unicode.IsSpace(r) || r == '\u200b' {
			s.unseen = fmt.Sprintf("This line has %U, a special space such as web pages use. Type a plain one in its place.", r)
		}
	}
}

func (s *splitter) stepText(top *frame) {
	if top.kind == inHeredoc && s.src[s.at-1] == '\n' {
		if line := s.until("\n"); bytes.Equal(bytes.TrimSpace(line), top.marker) {
			s.at += len(line)
			s.pop()
			return
		}
	}
	switch c := s.src[s.at]; {
	case c == '$' && s.ahead("$${"), c == '%' && s.ahead("%%{"):
		s.at += 2
	case c == '$' && s.ahead("${"), c == '%' && s.ahead("%{"):
		if c == '%' {
			top.operators++
		}
		s.at++
		s.push(frame{kind: '('})
	case top.kind != inString:
	case c == '\\' && (s.ahead(`\\`) || s.ahead(`\"`)):
		s.at++
	case c == '"':
		s.pop()
	case c == '\n':
		s.pop()
		return
	}
	s.at++
}

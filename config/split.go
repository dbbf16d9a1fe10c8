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
	pieces    int // of text, which HCL takes quadratic time to join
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
	// mistake is one that HCL would accept, or whose errors would not name it.
	mistake struct{ summary, detail string }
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
	case s.mistake.summary != "":
		return s.mistake.summary, s.mistake.detail
	case s.top().pieces > maxPieces:
		return "Text too long", fmt.Sprintf("A string, heredoc or template may hold %d line breaks, $ and %% in all. Put it in a file, and read that with file().", maxPieces)
	case len(s.frames) > maxNesting || s.top().operators > maxOperators || s.at-start > maxBlockSize:
		return "Too deep or too long", fmt.Sprintf(
			"A block may be %d MiB long and nest %d levels deep, and an expression may hold %d operators. Check for a missing closing bracket, or split it up.",
			maxBlockSize>>20, maxNesting, maxOperators)
	}
	return "", ""
}

func (s *splitter) refuse(summary, detail string, args ...any) {
	s.mistake.summary, s.mistake.detail = summary, fmt.Sprintf(detail, args...)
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
			s.refuse("Invisible character", "There is space after <<%s. Remove it: the marker must end its line.", match[1])
		} else if match != nil {
			s.at += len(match[0]) - 1
			s.push(frame{kind: inHeredoc, marker: match[1]})
			return
		}
		top.operators++
	case '!', '-', '+', '*', '/', '%', '?', '&', '|', '>', '=':
		top.operators++
	case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		s.checkNumber()
	case 0xc2, 0xe2, 0xe3:
		if r, _ := utf8.DecodeRune(s.src[s.at-1:]); unicode.IsSpace(r) || r == '\u200b' {
			s.refuse("Invisible character", "This line has %U, a special space such as web pages use. Type a plain one in its place.", r)
		}
	}
}

var (
	bareDate   = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?(?:\D|$)`)
	hugeNumber = regexp.MustCompile(`^(?:[\d.]{1000}|[\d.]+[eE][-+]?0*[1-9]\d{3})`)
)

// checkNumber looks at what starts with the digit just taken, unless that is within a name or a number.
func (s *splitter) checkNumber() {
	before, _ := utf8.DecodeLastRune(bytes.TrimRight(s.src[:s.at-1], "-"))
	switch rest := s.src[s.at-1:]; {
	case unicode.IsLetter(before) || unicode.IsDigit(before) || before == '_' || before == '.':
	case bareDate.Match(rest):
		s.refuse("Date without quotes", `It would be read as a subtraction. Put it in double quotes, as in "2026-01-31".`)
	case hugeNumber.Match(rest):
		s.refuse("Value too large", "A number must be within 1e±308. If it is meant as text, put it in double quotes.")
	}
}

func (s *splitter) stepText(top *frame) {
	if c := s.src[s.at]; c == '\n' || c == '$' || c == '%' {
		top.pieces++
	}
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

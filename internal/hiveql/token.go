package hiveql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	symbol tokenKind = iota
	word
	quotedName
	stringLiteral
)

// token is a piece of a query. Its text is lower case, and without back-ticks.
type token struct {
	kind       tokenKind
	text       string
	start, end int
}

func (t token) isName() bool { return t.kind == word || t.kind == quotedName }

// is reports whether the token is one of some keywords or symbols.
func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if t.text == text && (t.kind == word || t.kind == symbol) {
			return true
		}
	}
	return false
}

type tokens []token

// at returns the zero token beyond either end.
func (t tokens) at(i int) token {
	if i < 0 || i >= len(t) {
		return token{}
	}
	return t[i]
}

// tokenize drops spaces and comments. What is left open runs to the end.
func tokenize(query string) tokens {
	var all tokens
	for rest := query; rest != ""; {
		t := token{start: len(query) - len(rest)}
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r):
			rest = rest[size:]
			continue
		case strings.HasPrefix(rest, "--"):
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		case strings.HasPrefix(rest, "/*"):
			_, rest, _ = strings.Cut(rest[2:], "*/")
			continue
		case r == '\'' || r == '"':
			t.kind, size = stringLiteral, quotedLength(rest)
		case r == '`':
			t.kind, size = quotedName, quotedLength(rest)
			t.text = strings.ReplaceAll(strings.TrimSuffix(rest[1:size], "`"), "``", "`")
		case isWordRune(r):
			t.kind, size = word, len(rest)-len(strings.TrimLeftFunc(rest, isWordRune))
			t.text = rest[:size]
		default:
			t.text = rest[:size]
		}
		t.text, t.end, rest = strings.ToLower(t.text), t.start+size, rest[size:]
		all = append(all, t)
	}
	return all
}

func quotedLength(text string) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case quote != '`' && text[i] == '\\', quote == '`' && strings.HasPrefix(text[i:], "``"):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

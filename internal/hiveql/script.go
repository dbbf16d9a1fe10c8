package hiveql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// CheckPart says why text cannot be a query or a condition within one statement, or returns nil.
func CheckPart(text string) error {
	if !strings.Contains(text, ";") && !wrongStart.MatchString(text) {
		return nil
	}
	all := tokenize(text)
	switch {
	case slices.ContainsFunc(all, func(t token) bool { return t.is(";") }):
		return errors.New("It has a semicolon that is not at its very end. Write one statement, without one")
	case all.at(0).is("create") && all.at(1).is("view", "or"):
		return errors.New("It starts with CREATE VIEW. Keep only the query after AS")
	case all.at(0).is("where"):
		return errors.New("It starts with WHERE. Keep only the condition after that word")
	}
	return nil
}

var (
	wrongStart = regexp.MustCompile(`(?i)^\s*(create|where)\s`)
	// In a literal, each of these means the same with and without a backslash before it.
	literalEscapes = strings.NewReplacer(`\\`, `\\`, `\;`, `\073`, ";", `\073`, "\\\n", `\n`, "\n", `\n`, "${", `$\173`)
	commentMarks   = strings.NewReplacer(";", ",", "${", "$ {")
)

// ForScript ends a statement with a semicolon, and respells it so that it holds no other, and no
// ${variable}. Clients act on both, and do not agree with Hive on where quotes and comments end.
func ForScript(statement string) (string, error) {
	statement = strings.TrimRight(statement, "; \t\r\n")
	// A comment on the last line would swallow the semicolon.
	if strings.Contains(statement[strings.LastIndex(statement, "\n")+1:], "--") {
		statement += "\n"
	}
	statement += ";"
	var out strings.Builder
	done := 0
	all := tokenize(statement)
	for i, t := range all {
		out.WriteString(commentMarks.Replace(statement[done:t.start]))
		text, last := statement[t.start:t.end], i == len(all)-1
		switch done = t.end; {
		case last && t.is(";") && done == len(statement):
			return out.String() + text, nil
		case last:
		case t.kind == stringLiteral:
			out.WriteString(literalEscapes.Replace(text))
		case t.is(";"), t.is("$") && statement[done] == '{':
			return "", errors.New("its SQL holds a ; or a ${ outside quotes")
		case t.kind == quotedName && (commentMarks.Replace(text) != text || strings.ContainsFunc(text, unicode.IsControl)):
			return "", fmt.Errorf("a script cannot hold the name %s", text)
		default:
			out.WriteString(text)
		}
	}
	return "", errors.New("its SQL leaves a quote or a comment open")
}

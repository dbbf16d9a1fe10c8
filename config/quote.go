package config

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// quote spells text as an HCL string.
func quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for i, r := range text {
		switch escape := strings.IndexRune("\"\\\n\r\t", r); {
		case escape >= 0:
			out.WriteString([]string{`\"`, `\\`, `\n`, `\r`, `\t`}[escape])
		case r == '{' && i > 1 && text[i-1] == text[i-2] && (text[i-1] == '$' || text[i-1] == '%'):
			out.WriteString(`\u007b`) // $$${ would be misread
		case r == '{' && i > 0 && (text[i-1] == '$' || text[i-1] == '%'):
			out.WriteString(text[i-1 : i+1])
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	out.WriteByte('"')
	return out.String()
}

// entry is a key with its value as HCL.
type entry struct{ key, value string }

// mapExpression quotes all keys if any needs it.
func mapExpression(entries []entry) string {
	bare := true
	for _, e := range entries {
		bare = bare && isBareKey(e.key)
	}
	lines := make([]string, len(entries))
	for i, e := range entries {
		if !bare {
			e.key = quote(e.key)
		}
		lines[i] = e.key + " = " + e.value
	}
	switch {
	case len(lines) == 0:
		return "{}"
	case len(lines) == 1 && !strings.Contains(lines[0], "\n"):
		return "{ " + lines[0] + " }"
	}
	return "{\n" + strings.Join(lines, "\n") + "\n}"
}

func isBareKey(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII }) && hclsyntax.ValidIdentifier(key) &&
		key != "for" && key != "null" && key != "true" && key != "false"
}

func listExpression(elements []string) string {
	line := strings.Join(elements, ", ")
	if len(line) > 100 || strings.Contains(line, "\n") {
		return "[\n" + strings.Join(elements, ",\n") + ",\n]"
	}
	return "[" + line + "]"
}

// longestHeredoc is in lines. HCL reads a longer text much faster in quotes.
const longestHeredoc = 3000

// heredoc spells text that ends in a line break as indented lines, where that keeps it exactly.
func heredoc(text, marker string) (string, bool) {
	plain := func(r rune) bool { return r == '\n' || r == '\t' || unicode.IsPrint(r) }
	if lines := strings.Count(text, "\n"); lines < 2 || lines > longestHeredoc || strings.TrimLeftFunc(text, unicode.IsSpace) != text || strings.TrimLeftFunc(text, plain) != "" ||
		strings.Contains(text, "${") || strings.Contains(text, "%{") {
		return "", false
	}
	var lines strings.Builder
	for line := range strings.Lines(text) {
		if bare := strings.TrimSpace(line); bare == marker {
			return "", false
		} else if bare != "" {
			lines.WriteString("    ")
		}
		lines.WriteString(line)
	}
	return "<<-" + marker + "\n" + lines.String() + "  " + marker, true
}

// queryText may add a line break, which does not count in a query.
func queryText(query string) string {
	if text, ok := heredoc(query+"\n", "SQL"); ok {
		return text
	}
	return quote(query)
}

// longText keeps the lines of a text such as an Avro schema readable.
func longText(text string) string {
	if lines, ok := heredoc(text+"\n", "TEXT"); ok && !strings.HasSuffix(text, "\n") {
		return "chomp(" + lines + "\n)"
	}
	return quote(text)
}

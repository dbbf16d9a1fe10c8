// Package hiveql writes HiveQL, and reads as much of it as skep needs to know about a view.
package hiveql

import (
	"fmt"
	"strings"

	"skep/internal/catalog"
)

// Identifier quotes the name of a database, table or column.
func Identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// TableName quotes both parts of a name.
func TableName(name catalog.Name) string {
	return Identifier(name.Database) + "." + Identifier(name.Table)
}

// Literal quotes text for Hive and Spark. It also escapes what their clients
// would act on inside quotes: a semicolon, and the ${ of a variable.
func Literal(text string) string {
	var out strings.Builder
	out.WriteByte('\'')
	for i, c := range []byte(text) {
		switch escape := strings.IndexByte("'\\\n\r\t", c); {
		case escape >= 0:
			out.WriteString([]string{`\'`, `\\`, `\n`, `\r`, `\t`}[escape])
		case c < ' ' || c == 0x7f || c == ';' || c == '{' && i > 0 && text[i-1] == '$':
			fmt.Fprintf(&out, `\%03o`, c)
		default:
			out.WriteByte(c)
		}
	}
	out.WriteByte('\'')
	return out.String()
}

// Type spells a stored type for a statement, where a struct's fields need quotes.
func Type(stored string) string {
	t, err := catalog.ParseType(stored)
	if err != nil {
		return stored
	}
	return typeText(t)
}

func typeText(t catalog.Type) string {
	if !t.IsNested() {
		return t.String()
	}
	return string(t.Kind) + "<" + join(t.Fields, ",", func(f catalog.Field) string {
		if t.Kind == catalog.Struct {
			return Identifier(f.Name) + ":" + typeText(f.Type)
		}
		return typeText(f.Type)
	}) + ">"
}

func join[T any](items []T, separator string, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, separator)
}

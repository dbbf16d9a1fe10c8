package sqltarget

import (
	"fmt"
	"strings"
)

// Quote quotes an identifier as standard SQL does.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal quotes text as standard SQL does.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Assignments joins "PREFIX column = skep_s.column" for each quoted column.
func Assignments(prefix string, columns []string) string {
	return join(columns, ", ", func(c string) string { return prefix + c + " = skep_s." + c })
}

// UpdateFrom is Dialect.Update for the databases that have UPDATE … FROM.
func UpdateFrom(table, from, condition string, columns []string) string {
	return fmt.Sprintf("UPDATE %s SET %s FROM %s skep_s WHERE %s", table, Assignments("", columns), from, condition)
}

// Digest is Dialect.Exact by a format that hashes text and binary.
func Digest(format string) func(string, Capacity) string {
	return func(column string, c Capacity) string {
		if c.Class == Text || c.Class == Binary {
			return fmt.Sprintf(format, column)
		}
		return column
	}
}

func join[T any](items []T, separator string, text func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return strings.Join(parts, separator)
}

// Standard is DDL in standard SQL, for dialects to embed and correct.
type Standard struct{ Quote func(string) string }

func (s Standard) Definition(c Column) string {
	if c.NotNull {
		return s.Quote(c.Name) + " " + c.Type + " NOT NULL"
	}
	return s.Quote(c.Name) + " " + c.Type
}

func (s Standard) Comment(table Name, column *Column, text string) []string {
	if column == nil {
		return []string{fmt.Sprintf("COMMENT ON TABLE %s IS %s", table, Literal(text))}
	}
	return []string{fmt.Sprintf("COMMENT ON COLUMN %s.%s IS %s", table, s.Quote(column.Name), Literal(text))}
}

func (s Standard) AddColumn(table Name, c Column) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s ADD %s", table, s.Definition(c))}
}

func (s Standard) RenameColumn(table Name, from, to string) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s RENAME COLUMN %s TO %s", table, s.Quote(from), s.Quote(to))}
}

// SetNullability is the part of ChangeColumn that the standard has.
func (s Standard) SetNullability(table Name, from, to Column) []string {
	if from.NotNull == to.NotNull {
		return nil
	}
	verb := "DROP"
	if to.NotNull {
		verb = "SET"
	}
	return []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s %s NOT NULL", table, s.Quote(to.Name), verb)}
}

// Retype changes a type through a new column, where a database cannot do it in place.
func (s Standard) Retype(table Name, to Column) []string {
	name, spare := s.Quote(to.Name), s.Quote("skep_retyped")
	return []string{
		fmt.Sprintf("ALTER TABLE %s ADD %s %s", table, spare, to.Type),
		fmt.Sprintf("UPDATE %s SET %s = %s", table, spare, name),
		fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s", table, name),
		fmt.Sprintf("ALTER TABLE %s RENAME COLUMN %s TO %s", table, spare, name),
	}
}

func (s Standard) AddKey(table Name, columns string) string {
	return fmt.Sprintf("ALTER TABLE %s ADD PRIMARY KEY (%s)", table, columns)
}

func (s Standard) DropKey(table Name, keyName string) string {
	return fmt.Sprintf("ALTER TABLE %s DROP CONSTRAINT %s", table, s.Quote(keyName))
}

func (s Standard) RenameTable(from, to Name) string {
	return fmt.Sprintf("ALTER TABLE %s RENAME TO %s", from, s.Quote(to.Table))
}

package hiveql

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// statement is DDL with one clause a line, and no final semicolon.
type statement []string

func (s *statement) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func (s *statement) addText(keyword, text string) {
	if text != "" {
		s.add("%s %s", keyword, Literal(text))
	}
}

func (s *statement) addProperties(keyword string, properties map[string]string) {
	if len(properties) > 0 {
		s.add("%s %s", keyword, indented(slices.Sorted(maps.Keys(properties)), func(key string) string {
			return Literal(key) + "=" + Literal(properties[key])
		}))
	}
}

func (s statement) String() string { return strings.Join(s, "\n") }

func indented[T any](items []T, spell func(T) string) string {
	return "(\n  " + join(items, ",\n  ", spell) + ")"
}

func identifiers(names []string) string { return "(" + join(names, ", ", Identifier) + ")" }

func comment(text string) string {
	if text == "" {
		return ""
	}
	return " COMMENT " + Literal(text)
}

// column spells a column with those of the constraints that are on it.
func column(c catalog.Column, constraints ...catalog.Constraint) string {
	text := Identifier(c.Name) + " " + Type(c.Type)
	for _, on := range constraints {
		if slices.Equal(on.Columns, []string{c.Name}) {
			text += constraint(on)
		}
	}
	return text + comment(c.Comment)
}

// tableProperties leaves out what has a clause of its own, and what loads change.
// An Iceberg table keeps its pointer, without which it would start empty.
func tableProperties(t *catalog.Table) map[string]string {
	properties := maps.Clone(t.Properties)
	maps.DeleteFunc(properties, func(key, _ string) bool {
		return catalog.IsVolatile(key) && key != catalog.IcebergPointerProperty ||
			key == catalog.CommentProperty || key == catalog.StorageHandlerProperty || key == catalog.ExternalProperty
	})
	return properties
}

// CreateDatabase leaves alone a database that exists, as default always does.
func CreateDatabase(d *catalog.Database) string {
	s := statement{"CREATE DATABASE IF NOT EXISTS " + Identifier(d.Name)}
	s.addText("COMMENT", d.Comment)
	s.addText("LOCATION", d.Location)
	s.addText("MANAGEDLOCATION", d.ManagedLocation)
	s.addProperties("WITH DBPROPERTIES", d.Properties)
	return s.String()
}

// CreateTable spells a table without its owner and statistics. With constraints, at
// most one a column, it must be a managed one, and is left to Hive 4 to translate.
func CreateTable(t *catalog.Table, onColumns ...catalog.Constraint) string {
	head, storage := "CREATE TABLE ", t.Storage
	if t.IsExternal() && len(onColumns) == 0 {
		head = "CREATE EXTERNAL TABLE "
	}
	column := func(c catalog.Column) string { return column(c, onColumns...) }
	if head += TableName(t.Name); len(storage.Columns) > 0 {
		head += " " + indented(storage.Columns, column)
	}
	s := statement{head}
	s.addText("COMMENT", t.Properties[catalog.CommentProperty])
	if len(t.PartitionKeys) > 0 {
		s.add("PARTITIONED BY %s", indented(t.PartitionKeys, column))
	}
	s.addBucketing(storage.Bucketing)
	if skew := storage.Skew; len(skew.Columns) > 0 {
		s.add("SKEWED BY %s ON (%s)", identifiers(skew.Columns), join(skew.Values, ", ", func(row []string) string {
			if len(row) == 1 {
				return Literal(row[0])
			}
			return "(" + join(row, ", ", Literal) + ")"
		}))
		if skew.AsDirectories {
			s.add("STORED AS DIRECTORIES")
		}
	}
	s.addText("ROW FORMAT SERDE", storage.Format.Serde)
	handler := t.Properties[catalog.StorageHandlerProperty]
	s.addText("STORED BY", handler)
	if handler != "" || storage.Format.Serde != "" {
		s.addProperties("WITH SERDEPROPERTIES", storage.SerdeProperties)
	}
	if handler == "" {
		s.addText("STORED AS INPUTFORMAT", storage.Format.Input)
		s.addText("OUTPUTFORMAT", storage.Format.Output)
	}
	s.addText("LOCATION", storage.Location)
	s.addProperties("TBLPROPERTIES", tableProperties(t))
	return s.String()
}

func (s *statement) addBucketing(b catalog.Bucketing) {
	if b.Count <= 0 || len(b.Columns) == 0 {
		return
	}
	s.add("CLUSTERED BY %s", identifiers(b.Columns))
	if len(b.SortedBy) > 0 {
		s.add("SORTED BY (%s)", join(b.SortedBy, ", ", func(o catalog.SortOrder) string {
			return Identifier(o.Column) + pick(o.Descending, " DESC", " ASC")
		}))
	}
	s.add("INTO %d BUCKETS", b.Count)
}

// CreateView lists the view's columns if it has any. Hive looks for the query's
// unqualified tables in the session's database.
func CreateView(v *catalog.Table) string {
	head := "CREATE VIEW " + TableName(v.Name)
	if len(v.Storage.Columns) > 0 {
		head += " " + indented(slices.Concat(v.Storage.Columns, v.PartitionKeys), func(c catalog.Column) string {
			return Identifier(c.Name) + comment(c.Comment)
		})
	}
	s := statement{head}
	s.addText("COMMENT", v.Properties[catalog.CommentProperty])
	if len(v.PartitionKeys) > 0 {
		s.add("PARTITIONED ON %s", identifiers(catalog.ColumnNames(v.PartitionKeys)))
	}
	s.addProperties("TBLPROPERTIES", tableProperties(v))
	s.add("AS %s", v.ViewText)
	return s.String()
}

// AddPartitions adds at least one partition, each at its location if it has one.
func AddPartitions(t *catalog.Table, partitions []*catalog.Partition) string {
	s := statement{"ALTER TABLE " + TableName(t.Name) + " ADD IF NOT EXISTS"}
	for _, p := range partitions {
		values := make([]string, len(t.PartitionKeys))
		for i, key := range t.PartitionKeys {
			values[i] = Identifier(key.Name) + "=" + Literal(p.Values[i])
		}
		s.add("PARTITION (%s)", strings.Join(values, ", "))
		s.addText("  LOCATION", p.Storage.Location)
	}
	return s.String()
}

// AddConstraint adds a named constraint to its table.
func AddConstraint(t *catalog.Table, c catalog.Constraint) string {
	alter := "ALTER TABLE " + TableName(t.Name)
	// Hive takes a constraint on one column only as a change of that column.
	if c.Kind == catalog.NotNull || c.Kind == catalog.Default || c.Kind == catalog.Check {
		for _, columns := range [][]catalog.Column{t.Storage.Columns, t.PartitionKeys} {
			if at := slices.IndexFunc(columns, func(col catalog.Column) bool { return slices.Equal(c.Columns, []string{col.Name}) }); at >= 0 {
				return alter + " CHANGE COLUMN " + Identifier(columns[at].Name) + " " + column(columns[at], c)
			}
		}
	}
	return alter + " ADD" + constraint(c)
}

func constraint(c catalog.Constraint) string {
	traits := pick(c.Enable, " ENABLE", " DISABLE") + pick(c.Validate, " VALIDATE", " NOVALIDATE") + pick(c.Rely, " RELY", " NORELY")
	var rule string
	switch c.Kind {
	case catalog.PrimaryKey:
		rule = " PRIMARY KEY " + identifiers(c.Columns)
	case catalog.Unique:
		rule = " UNIQUE " + identifiers(c.Columns)
	case catalog.ForeignKey:
		rule = " FOREIGN KEY " + identifiers(c.Columns) + " REFERENCES " + TableName(c.Parent) + " " + identifiers(c.ParentColumns)
	case catalog.Check:
		rule = " CHECK (" + c.Expression + ")"
	case catalog.NotNull:
		rule = " NOT NULL"
	case catalog.Default:
		rule = " DEFAULT " + c.Expression
	}
	return " CONSTRAINT " + Identifier(c.Name) + rule + traits
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

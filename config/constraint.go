package config

import (
	"slices"

	"skep/internal/catalog"
)

var constraintKinds = []catalog.ConstraintKind{
	catalog.PrimaryKey, catalog.ForeignKey, catalog.Unique, catalog.NotNull, catalog.Default, catalog.Check,
}

// enabledByDefault follows Hive, which enforces these kinds unless told not to, and nothing on external tables.
func enabledByDefault(kind catalog.ConstraintKind, table *catalog.Table) bool {
	return table.Kind() != catalog.External && (kind == catalog.NotNull || kind == catalog.Default || kind == catalog.Check)
}

func (b *body) constraints(table *catalog.Table) []catalog.Constraint {
	var all []catalog.Constraint
	for _, kind := range constraintKinds {
		b.blocks(string(kind), nil, func(b *body) {
			c := b.constraint(kind, table)
			if !b.instance.unknown && slices.ContainsFunc(all, func(other catalog.Constraint) bool { return clash(c, other) }) {
				b.errorf(b.header, "Declared twice", "The table has this %s, or a constraint of this name, already.", kind)
			}
			all = append(all, c)
		})
	}
	return all
}

func clash(a, b catalog.Constraint) bool {
	if a.Name != "" && a.Name == b.Name {
		return true
	}
	return a.Kind == b.Kind && (a.Kind == catalog.PrimaryKey ||
		slices.Equal(a.Columns, b.Columns) && a.Parent == b.Parent && (a.Kind != catalog.Check || a.Expression == b.Expression))
}

func (b *body) constraint(kind catalog.ConstraintKind, table *catalog.Table) catalog.Constraint {
	c := catalog.Constraint{
		Kind: kind, Table: table.Name, Name: catalog.Fold(b.limited("name", maxConstraintText)),
		Enable: b.flag("enable", enabledByDefault(kind, table)), Validate: b.flag("validate", false), Rely: b.flag("rely", false),
	}
	var columns []catalog.Column
	if len(table.Storage.Columns) > 0 {
		columns = slices.Concat(table.Storage.Columns, table.PartitionKeys)
	}
	var column string
	switch kind {
	case catalog.NotNull, catalog.Default:
		column = b.required("column")
	case catalog.Check:
		column = b.optional("column")
	default:
		c.Columns = b.columnList("columns", columns)
	}
	if column != "" {
		c.Columns = []string{b.columnName("column", column, columns)}
	}
	switch kind {
	case catalog.Default, catalog.Check:
		c.Expression = b.required("expression")
		b.checkLength("expression", "expression", c.Expression, maxConstraintText)
	case catalog.ForeignKey:
		b.require("references")
		c.Parent, _ = b.tableName("references")
		c.ParentColumns = b.columnList("referenced_columns", nil)
		if len(c.ParentColumns) != len(c.Columns) && len(c.ParentColumns) > 0 && len(c.Columns) > 0 {
			b.invalid("referenced_columns", "It must name as many columns as columns does: %d.", len(c.Columns))
		}
	default:
	}
	return c
}

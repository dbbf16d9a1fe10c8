package config

import (
	"fmt"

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
	var taken map[string]bool
	columns := newColumnSet(table.Storage.Columns, table.PartitionKeys)
	for _, kind := range constraintKinds {
		b.blocks(string(kind), nil, func(b *body) {
			c := b.constraint(kind, table, columns)
			for _, key := range uniqueIn(c) {
				if taken[key] && !b.instance.unknown {
					b.errorf(b.header, "Declared twice", "The table has this %s, or a constraint of this name, already.", kind)
				}
				put(&taken, key, true)
			}
			all = append(all, c)
		})
	}
	return all
}

// uniqueIn spells what no other constraint of the table may share with c.
func uniqueIn(c catalog.Constraint) []string {
	keys := []string{fmt.Sprintf("%s %q %s", c.Kind, c.Columns, c.Parent)}
	switch c.Kind {
	case catalog.PrimaryKey:
		keys[0] = string(c.Kind)
	case catalog.Check:
		keys[0] += " " + c.Expression
	default:
	}
	if c.Name != "" {
		keys = append(keys, "name "+c.Name)
	}
	return keys
}

func (b *body) constraint(kind catalog.ConstraintKind, table *catalog.Table, columns columnSet) catalog.Constraint {
	c := catalog.Constraint{
		Kind: kind, Table: table.Name, Name: catalog.Fold(b.limited("name", maxConstraintText)),
		Enable: b.flag("enable", enabledByDefault(kind, table)), Validate: b.flag("validate", false), Rely: b.flag("rely", false),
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
		b.checkSQL("expression", c.Expression)
	case catalog.ForeignKey:
		b.require("references")
		c.Parent, _ = b.tableName("references")
		c.ParentColumns = b.columnList("referenced_columns", newColumnSet(nil, nil))
		if len(c.ParentColumns) != len(c.Columns) && len(c.ParentColumns) > 0 && len(c.Columns) > 0 {
			b.invalid("referenced_columns", "It must name as many columns as columns does: %d.", len(c.Columns))
		}
	default:
	}
	return c
}

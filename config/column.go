package config

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

var nameLabel = []string{"name"}

// columns reads the column and partition_key blocks.
func (b *body) columns(t *Table) {
	seen := make(map[string]string, len(b.syntax.Blocks))
	read := func(b *body, longestName int) (catalog.Column, catalog.Type) {
		column := catalog.Column{Name: catalog.Fold(b.labels[0]), Comment: b.limited("comment", maxText)}
		b.checkLength("", "name", column.Name, longestName)
		switch first, taken := seen[column.Name]; {
		case column.Name == "":
			b.errorf(b.header, "Invalid name", "A %s needs a name.", b.typeName)
		case b.instance.unknown:
		case taken && first != b.typeName:
			b.errorf(b.header, "Declared twice", "%q is both a column and a partition key. Hive adds the keys to the columns, so remove the column.", column.Name)
		case taken:
			b.errorf(b.header, "Declared twice", "There is a %s %q already. Letter case makes no difference.", b.typeName, column.Name)
		}
		seen[column.Name] = b.typeName
		parsed := b.hiveType()
		column.Type = parsed.String()
		return column, parsed
	}
	formerNames := map[string]string{}
	b.blocks("column", nameLabel, func(b *body) {
		column, _ := read(b, maxColumnName)
		t.Table.Storage.Columns = append(t.Table.Storage.Columns, column)
		old := catalog.Fold(b.optional("renamed_from"))
		switch {
		case old == "" || b.instance.unknown:
			return
		case old == column.Name:
			b.invalid("renamed_from", "That is the name it has now. Give the name that it had before.")
		case formerNames[old] != "":
			b.invalid("renamed_from", "The column %q is renamed from %q already.", formerNames[old], old)
		}
		formerNames[old] = column.Name
		put(&t.ColumnRenames, column.Name, old)
	})
	b.blocks("partition_key", nameLabel, func(b *body) {
		key, parsed := read(b, maxKeyName)
		if parsed.IsNested() {
			b.invalid("type", "A partition key must be of a primitive type, not %s.", parsed.Kind)
		}
		b.checkLength("type", "type", key.Type, maxKeyType)
		t.Table.PartitionKeys = append(t.Table.PartitionKeys, key)
	})
}

func (b *body) hiveType() catalog.Type {
	if a := b.argument("type"); a != nil {
		if call, ok := a.Expr.(*hclsyntax.FunctionCallExpr); ok && slices.Contains(catalog.TypeNames(), catalog.Fold(call.Name)) {
			b.invalid("type", `A type is text. Put it in double quotes, as in "decimal(12,2)".`)
			return catalog.Type{}
		}
	}
	text := b.required("type")
	if text == "" {
		return catalog.Type{}
	}
	parsed, err := catalog.ParseType(text)
	if unknown, ok := errors.AsType[*catalog.UnknownTypeError](err); ok {
		b.invalid("type", "%v.%s", err, offer(unknown.Word, catalog.TypeNames()))
	} else if err != nil {
		b.invalid("type", "%v.", err)
	} else {
		return parsed
	}
	return catalog.Type{}
}

// columnSet gives the names that an argument may hold. It is empty where the table's columns are not declared.
type columnSet func() map[string]bool

func newColumnSet(columns, keys []catalog.Column) columnSet {
	return sync.OnceValue(func() (names map[string]bool) {
		if len(columns) > 0 {
			for _, c := range slices.Concat(columns, keys) {
				put(&names, c.Name, true)
			}
		}
		return names
	})
}

// columnList reads a required list of names, each one of the columns given.
func (b *body) columnList(argument string, columns columnSet) []string {
	names, ok := b.texts(argument)
	if !ok {
		b.require(argument)
	} else if len(names) == 0 {
		b.invalid(argument, "It must name at least one column.")
	}
	for i, name := range names {
		names[i] = b.columnName(argument, name, columns)
		if slices.Contains(names[:i], names[i]) {
			b.invalid(argument, "It names %q twice.", name)
		}
	}
	return names
}

// columnName folds a name and checks it, if the table's columns are known.
func (b *body) columnName(argument, name string, columns columnSet) string {
	name = catalog.Fold(name)
	if known := columns(); len(known) > 0 && !b.instance.unknown && !known[name] {
		b.invalid(argument, "The table has no column %q that can stand here.%s", name, suggest(name, slices.Collect(maps.Keys(known))))
	}
	return name
}

func columnsValue(columns []catalog.Column) cty.Value {
	values := make([]cty.Value, len(columns))
	for i, c := range columns {
		values[i] = object(map[string]string{"name": c.Name, "type": c.Type, "comment": c.Comment}, nil)
	}
	return cty.TupleVal(values)
}

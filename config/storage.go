package config

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

// storage reads how a table's files are read and written. Class names override those of format.
func (b *body) storage(t *Table) {
	storage := &t.Table.Storage
	format, _ := catalog.NamedFormat(b.choice("format", "", catalog.FormatNames...))
	b.block("serde", func(b *body) {
		format.Serde = cmp.Or(b.className("class"), format.Serde)
		storage.SerdeProperties = b.properties(&t.Block, maxPropertyKey)
	})
	format.Input = cmp.Or(b.className("input_format"), format.Input)
	format.Output = cmp.Or(b.className("output_format"), format.Output)
	storage.Format = format
	if handler := b.className("storage_handler"); handler != "" {
		t.Table.SetProperty(catalog.StorageHandlerProperty, handler)
	} else if (format.Input == "") != (format.Output == "") && !b.instance.unknown {
		b.errorf(b.header, "Missing argument", "input_format and output_format go together. Set both, or set format.")
	}

	delimiter, ok := b.text("delimiter")
	if !ok {
		return
	}
	if fault := delimiterFault(delimiter, format); fault != "" {
		b.invalid("delimiter", "%s", fault)
	}
	for _, key := range []string{catalog.DelimiterProperty, catalog.SerializationProperty} {
		if other, set := storage.SerdeProperties[key]; set && other != delimiter {
			b.invalid("delimiter", "It sets the serde property %q, to which the serde block gives another value. Keep one of them.", key)
		}
		put(&storage.SerdeProperties, key, delimiter)
	}
}

// delimiterFault explains why a serde would split at something else, or returns "".
func delimiterFault(delimiter string, format catalog.Format) string {
	text, _ := catalog.NamedFormat("text")
	_, notCode := strconv.ParseInt(delimiter, 10, 8)
	switch {
	case delimiter == "":
		return "It must not be empty."
	case format.Name() == "csv":
		return `The csv format ignores it. Write serde { properties = { separatorChar = ";" } } instead.`
	case (format.Serde == "" || format.Serde == text.Serde) && len([]rune(delimiter)) > 1 && notCode != nil:
		return `Hive splits text at a single character, such as "\t" or "\u0001". For several, use the serde class MultiDelimitSerDe.`
	}
	return ""
}

func (b *body) className(argument string) string {
	name := strings.TrimSpace(b.limited(argument, maxText))
	if _, short := catalog.NamedFormat(name); short || strings.ContainsAny(name, " \t\n/") {
		b.invalid(argument, "It takes the full name of a Java class. A short name goes in format.")
	}
	return name
}

func (b *body) bucketing(table *catalog.Table) {
	b.block("bucketing", func(b *body) {
		columns := newColumnSet(table.Storage.Columns, nil)
		b.require("count")
		bucketing := catalog.Bucketing{Columns: b.columnList("columns", columns), Count: b.whole("count", 0, 1, math.MaxInt32)}
		sorted, _ := b.texts("sorted_by")
		for _, entry := range sorted {
			name, descending := catalog.Fold(entry), false
			if !columns()[name] {
				name, descending = strings.CutSuffix(strings.TrimSuffix(name, " asc"), " desc")
			}
			bucketing.SortedBy = append(bucketing.SortedBy, catalog.SortOrder{Column: b.columnName("sorted_by", name, columns), Descending: descending})
		}
		table.Storage.Bucketing = bucketing
	})
}

func (b *body) skew(table *catalog.Table) {
	b.block("skew", func(b *body) {
		skew := catalog.Skew{Columns: b.columnList("columns", newColumnSet(table.Storage.Columns, nil)), AsDirectories: b.flag("as_directories", false)}
		b.require("values")
		if flat := b.evaluate("values"); len(skew.Columns) == 1 && !holdsLists(flat) {
			values, _ := b.texts("values")
			for _, value := range values {
				skew.Values = append(skew.Values, []string{value})
			}
		} else if rows, ok := b.plain("values", cty.List(cty.List(cty.String))); ok {
			for _, row := range rows.Elements() {
				if row.LengthInt() != len(skew.Columns) && !b.instance.unknown {
					b.invalid("values", "Each entry needs one value for each of the %d columns.", len(skew.Columns))
				}
				skew.Values = append(skew.Values, goStrings(row))
			}
		}
		if len(skew.Values) == 0 && b.written("values") && !b.instance.unknown {
			b.invalid("values", "It must list at least one value.")
		}
		table.Storage.Skew = skew
	})
}

func holdsLists(value cty.Value) bool {
	if value, _ = value.Unmark(); value.IsKnown() && !value.IsNull() && value.CanIterateElements() {
		for _, element := range value.Elements() {
			return element.Type() != cty.DynamicPseudoType && !element.Type().IsPrimitiveType()
		}
	}
	return false
}

package plan

import (
	"slices"
	"strings"

	"skep/internal/catalog"
)

// integerDigits orders the integer types, and says what decimal holds each.
var integerDigits = map[catalog.TypeKind]int{catalog.TinyInt: 3, catalog.SmallInt: 5, catalog.Int: 10, catalog.BigInt: 19}

// Readable reports whether files that hold a column as one type give every
// value, unchanged, when the table calls it another.
func Readable(table *catalog.Table, written, read string) bool {
	from, err := catalog.ParseType(written)
	if err != nil {
		return false
	}
	to, err := catalog.ParseType(read)
	return err == nil && widens(table, from, to)
}

func widens(table *catalog.Table, from, to catalog.Type) bool {
	if from.IsNested() || to.IsNested() {
		return from.Kind == to.Kind && fieldsWiden(table, from, to)
	}
	format := table.Storage.Format.Name()
	parsed := slices.Contains([]string{"text", "csv", "json", "sequencefile"}, format)
	// Spark's own Parquet reader converts nothing, and reads its tables no other way.
	converts := parsed || format == "orc" || format == "avro" || format == "parquet" && !table.IsSparkSource()
	switch {
	case from.String() == to.String():
		return true
	case from.Kind == catalog.Varchar && (to.Kind == catalog.String || to.Kind == catalog.Varchar && to.Length >= from.Length):
		return true
	case !converts:
		return false
	case integerDigits[from.Kind] > 0 && integerDigits[to.Kind] > 0:
		return integerDigits[from.Kind] <= integerDigits[to.Kind]
	case from.Kind == catalog.Float && to.Kind == catalog.Double:
		return true
	case from.Kind == catalog.Decimal && to.Kind == catalog.Decimal && format != "avro":
		return to.Precision-to.Scale >= from.Precision-from.Scale && (to.Scale == from.Scale || to.Scale > from.Scale && format != "parquet")
	case !parsed && format != "orc":
		return false
	case integerDigits[from.Kind] > 0 && to.Kind == catalog.Decimal:
		return to.Precision-to.Scale >= integerDigits[from.Kind]
	}
	return to.Kind == catalog.String && from.Kind != catalog.Binary && from.Kind != catalog.Char && (parsed || integerDigits[from.Kind] > 0)
}

// fieldsWiden allows new struct fields: anywhere if files are read by name, else at the end.
func fieldsWiden(table *catalog.Table, from, to catalog.Type) bool {
	matching := table.Matching()
	for i, field := range from.Fields {
		at := i
		if from.Kind == catalog.Struct && matching.ByName {
			at = slices.IndexFunc(to.Fields, func(f catalog.Field) bool { return strings.EqualFold(f.Name, field.Name) })
		}
		if at < 0 || at >= len(to.Fields) || matching.ByPosition && (at != i || !strings.EqualFold(to.Fields[at].Name, field.Name)) ||
			!widens(table, field.Type, to.Fields[at].Type) {
			return false
		}
	}
	return true
}

// sameParquetType reports whether a reader that converts nothing accepts the change.
func sameParquetType(written, read string) bool {
	format, _ := catalog.NamedFormat("parquet")
	return Readable(&catalog.Table{Storage: catalog.Storage{Format: format}, Properties: map[string]string{catalog.SparkProviderProperty: "parquet"}}, written, read)
}

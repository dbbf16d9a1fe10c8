package hawq

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// SchemaKey is the key in a Parquet footer under which HAWQ gives its own types.
const SchemaKey = "hawq.schema"

// columnType is the Hive type for one of HAWQ's, and what HAWQ stores it as.
// Where private is set, the stored values mean something else to Hive.
type columnType struct {
	hive, stored catalog.TypeKind
	private      bool
}

var textType = columnType{hive: catalog.String, stored: catalog.Binary}

var columnTypes = map[string]columnType{
	"bool": {hive: catalog.Boolean, stored: catalog.Boolean}, "bytea": {hive: catalog.Binary, stored: catalog.Binary},
	"int2": {hive: catalog.SmallInt, stored: catalog.Int}, "int4": {hive: catalog.Int, stored: catalog.Int},
	"int8": {hive: catalog.BigInt, stored: catalog.BigInt}, "float4": {hive: catalog.Float, stored: catalog.Float},
	"float8":  {hive: catalog.Double, stored: catalog.Double},
	"varchar": textType, "bpchar": textType, "char": textType, "text": textType, "xml": textType,
	"date": {catalog.Date, catalog.Int, true}, "numeric": {catalog.Decimal, catalog.Binary, true},
	"timestamp": {catalog.Timestamp, catalog.BigInt, true}, "timestamptz": {catalog.Timestamp, catalog.BigInt, true},
}

// HiveKind returns what a column of HAWQ's becomes in Hive.
func HiveKind(column catalog.Column) (catalog.TypeKind, error) {
	t, ok := columnTypes[column.Type]
	if !ok {
		return "", fmt.Errorf("column %q is %s, for which Hive has no type: in HAWQ, copy the table with that column cast to text, and extract the copy", column.Name, column.Type)
	}
	return t.hive, nil
}

var schemaField = regexp.MustCompile(`(?:optional|required) (\S+) ([^;]+);`)

// FileColumns reads the value of SchemaKey.
func FileColumns(schema string) []catalog.Column {
	var columns []catalog.Column
	for _, match := range schemaField.FindAllStringSubmatch(schema, -1) {
		columns = append(columns, catalog.Column{Name: catalog.Fold(match[2]), Type: strings.ToLower(match[1])})
	}
	return columns
}

// HasTimestamps reports whether one of HAWQ's own files with these columns needs a time zone.
func HasTimestamps(columns []catalog.Column) bool {
	return slices.ContainsFunc(columns, func(c catalog.Column) bool { return columnTypes[c.Type].hive == catalog.Timestamp })
}

// Misread returns those columns of one of HAWQ's own files that Hive would misread.
func Misread(columns []catalog.Column) []catalog.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c catalog.Column) bool {
		t, known := columnTypes[c.Type]
		return known && !t.private
	})
}

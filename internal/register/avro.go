package register

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hamba/avro/v2"

	"skep/internal/catalog"
	"skep/plan"
)

// mergeAvro sets the schema that reads every variant. One that Hive derived from
// the columns would not do: it has no enums, and other names for records.
func (s *schema) mergeAvro(table *catalog.Table, all []variant) error {
	if len(table.Columns()) > 0 && table.Properties[catalog.AvroLiteralProperty] == "" {
		if plan.SameColumns(table.Columns(), s.columns) || table.SchemaKeeper() == "" {
			return nil
		}
		return fmt.Errorf("%s has columns that the table's own Avro schema lacks", s.variants[len(s.variants)-1].place)
	}
	records := make([]map[string]any, len(all))
	for i, v := range all {
		decoder := json.NewDecoder(strings.NewReader(v.avro))
		decoder.UseNumber()
		if err := decoder.Decode(&records[i]); err != nil {
			return fmt.Errorf("the Avro schema of %s: %w", v.place, err)
		}
	}
	var fields []any
	for _, column := range s.columns {
		fields = append(fields, mergedField(column, all, records))
	}
	records[0]["fields"] = fields
	literal, err := json.Marshal(records[0])
	if err != nil {
		return err
	}
	s.avro = string(literal)
	reader, err := avro.ParseWithCache(s.avro, "", &avro.SchemaCache{})
	if err != nil {
		return fmt.Errorf("the Avro schemas of %s and %s cannot be merged: %w", all[0].place, all[len(all)-1].place, err)
	}
	var faults []error
	for _, v := range all {
		writer, err := avro.ParseWithCache(v.avro, "", &avro.SchemaCache{})
		if err == nil {
			err = avro.NewSchemaCompatibility().Compatible(reader, writer)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("the Avro schema of %s cannot be merged with the others: %w", v.place, err))
		}
	}
	return errors.Join(faults...)
}

// mergedField takes a field from the last record that has the column's type, and
// lets it be NULL where some files lack it.
func mergedField(column catalog.Column, all []variant, records []map[string]any) map[string]any {
	var merged map[string]any
	missing, nullable := false, false
	for i, v := range all {
		fields, _ := records[i]["fields"].([]any)
		at := catalog.ColumnIndex(v.columns, column.Name)
		if at < 0 || at >= len(fields) {
			missing = true
			continue
		}
		field, _ := fields[at].(map[string]any)
		if union, ok := field["type"].([]any); ok {
			nullable = nullable || slices.ContainsFunc(union, isNull)
		}
		if merged == nil || catalog.SameType(v.columns[at].Type, column.Type) {
			_, hadDefault := merged["default"]
			_, hasDefault := field["default"]
			missing, merged = missing || hadDefault && !hasDefault, field
		}
	}
	union, isUnion := merged["type"].([]any)
	_, hasDefault := merged["default"]
	if missing && !hasDefault || nullable && !slices.ContainsFunc(union, isNull) {
		if !isUnion {
			union = []any{merged["type"]}
		}
		return map[string]any{
			"name": cmp.Or(merged["name"], any(column.Name)), "default": nil,
			"type": append([]any{"null"}, slices.DeleteFunc(slices.Clone(union), isNull)...),
		}
	}
	return merged
}

func isNull(t any) bool {
	name, _ := t.(string)
	return name == "null"
}

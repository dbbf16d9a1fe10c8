package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// sparkField is a field in Spark's JSON form of a schema.
type sparkField struct {
	Name     string                     `json:"name"`
	Type     json.RawMessage            `json:"type"`
	Nullable bool                       `json:"nullable"`
	Metadata map[string]json.RawMessage `json:"metadata"`
}

// sparkType is a nested type in that form. A primitive one is a plain string.
type sparkType struct {
	Type              string          `json:"type"`
	Fields            []sparkField    `json:"fields,omitempty"`
	ElementType       json.RawMessage `json:"elementType,omitempty"`
	ContainsNull      bool            `json:"containsNull,omitempty"`
	KeyType           json.RawMessage `json:"keyType,omitempty"`
	ValueType         json.RawMessage `json:"valueType,omitempty"`
	ValueContainsNull bool            `json:"valueContainsNull,omitempty"`
	SQLType           json.RawMessage `json:"sqlType,omitempty"`
}

// sparkCharKey holds a char or varchar type where Spark stores string instead.
const sparkCharKey = "__CHAR_VARCHAR_TYPE_STRING"

var sparkNames = map[TypeKind]string{TinyInt: "byte", SmallInt: "short", Int: "integer", BigInt: "long"}

func (f sparkField) column() Column {
	return Column{Name: Fold(f.Name), Type: cmp.Or(f.text(sparkCharKey), hiveTypeOf(f.Type)), Comment: f.text("comment")}
}

func (f sparkField) text(key string) (text string) {
	_ = json.Unmarshal(f.Metadata[key], &text) // absent or not a string: empty
	return text
}

func hiveTypeOf(raw json.RawMessage) string {
	var name string
	if json.Unmarshal(raw, &name) == nil {
		for kind, spelling := range sparkNames {
			if name == spelling {
				return string(kind)
			}
		}
		return name
	}
	var t sparkType
	if json.Unmarshal(raw, &t) != nil {
		return ""
	}
	switch t.Type {
	case "array":
		return "array<" + hiveTypeOf(t.ElementType) + ">"
	case "map":
		return "map<" + hiveTypeOf(t.KeyType) + "," + hiveTypeOf(t.ValueType) + ">"
	case "struct":
		parts := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			parts[i] = field.Name + ":" + hiveTypeOf(field.Type)
		}
		return "struct<" + strings.Join(parts, ",") + ">"
	}
	return hiveTypeOf(t.SQLType)
}

// newSparkField keeps the case, nullability and metadata that the column has among old.
func newSparkField(column Column, formerName string, old []sparkField) (sparkField, error) {
	field := sparkField{Name: column.Name, Nullable: true, Metadata: map[string]json.RawMessage{}}
	if known := findSparkField(old, cmp.Or(formerName, column.Name)); known != nil {
		field.Type, field.Nullable = known.Type, known.Nullable
		maps.Copy(field.Metadata, known.Metadata)
		if formerName == "" {
			field.Name = known.Name
		}
	}
	delete(field.Metadata, "comment")
	if column.Comment != "" {
		field.Metadata["comment"] = toJSON(column.Comment)
	}
	if SameType(field.column().Type, column.Type) {
		return field, nil
	}
	t, err := ParseType(column.Type)
	if err != nil {
		return field, err
	}
	delete(field.Metadata, sparkCharKey)
	field.Type, err = sparkTypeOf(t, field.Type)
	return field, err
}

// sparkTypeOf keeps the case and metadata of the struct fields that old has too.
func sparkTypeOf(t Type, old json.RawMessage) (json.RawMessage, error) {
	var was sparkType
	_ = json.Unmarshal(old, &was) // a primitive or nothing: no fields to keep
	out := sparkType{Type: string(t.Kind)}
	var err error
	switch t.Kind {
	case Union, TimestampLocalTZ, IntervalDayTime, IntervalYearMonth:
		return nil, fmt.Errorf("Spark keeps this table's schema and has no type %s", t.Kind)
	case Array:
		out.ContainsNull = true
		out.ElementType, err = sparkTypeOf(t.Fields[0].Type, was.ElementType)
	case Map:
		out.ValueContainsNull = true
		if out.KeyType, err = sparkTypeOf(t.Fields[0].Type, was.KeyType); err == nil {
			out.ValueType, err = sparkTypeOf(t.Fields[1].Type, was.ValueType)
		}
	case Struct:
		for _, part := range t.Fields {
			column := Column{Name: part.Name, Type: part.Type.String()}
			if known := findSparkField(was.Fields, part.Name); known != nil {
				column.Comment = known.text("comment")
			}
			field, err := newSparkField(column, "", was.Fields)
			if err != nil {
				return nil, err
			}
			out.Fields = append(out.Fields, field)
		}
	default:
		return toJSON(cmp.Or(sparkNames[t.Kind], t.String())), nil
	}
	return toJSON(out), err
}

func findSparkField(fields []sparkField, name string) *sparkField {
	for i := range fields {
		if strings.EqualFold(fields[i].Name, name) {
			return &fields[i]
		}
	}
	return nil
}

// toJSON leaves < and > as they are, as Spark does. The values here always encode.
func toJSON(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

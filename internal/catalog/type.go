package catalog

import (
	"fmt"
	"strings"
)

// TypeKind is a Hive type without its parameters, in Hive's own spelling.
type TypeKind string

// Every Hive type.
const (
	Void              TypeKind = "void"
	Boolean           TypeKind = "boolean"
	TinyInt           TypeKind = "tinyint"
	SmallInt          TypeKind = "smallint"
	Int               TypeKind = "int"
	BigInt            TypeKind = "bigint"
	Float             TypeKind = "float"
	Double            TypeKind = "double"
	Decimal           TypeKind = "decimal"
	String            TypeKind = "string"
	Varchar           TypeKind = "varchar"
	Char              TypeKind = "char"
	Binary            TypeKind = "binary"
	Date              TypeKind = "date"
	Timestamp         TypeKind = "timestamp"
	TimestampLocalTZ  TypeKind = "timestamp with local time zone"
	IntervalYearMonth TypeKind = "interval_year_month"
	IntervalDayTime   TypeKind = "interval_day_time"
	Array             TypeKind = "array"
	Map               TypeKind = "map"
	Struct            TypeKind = "struct"
	Union             TypeKind = "uniontype"
)

// Type is a parsed Hive type.
type Type struct {
	Kind             TypeKind
	Precision, Scale int // of a decimal
	Length           int // of a char or varchar
	// Fields are an array's element, a map's key and value, a union's
	// alternatives, or a struct's fields. Only a struct's have names.
	Fields []Field
}

// Field is one part of a nested type.
type Field struct {
	Name string
	Type Type
}

// IsNested reports whether the type is made of other types.
func (t Type) IsNested() bool {
	return t.Kind == Array || t.Kind == Map || t.Kind == Struct || t.Kind == Union
}

// String spells the type as Hive stores it. Struct fields keep their case.
func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Char, t.Kind == Varchar:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case !t.IsNested():
		return string(t.Kind)
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = field.Type.String()
		if t.Kind == Struct {
			parts[i] = field.Name + ":" + parts[i]
		}
	}
	return string(t.Kind) + "<" + strings.Join(parts, ",") + ">"
}

// SameType reports whether two spellings mean one type.
func SameType(a, b string) bool { return a == b || CanonicalType(a) == CanonicalType(b) }

// CanonicalType is alike for every spelling of a type. The metastore stores
// types that Hive cannot parse; those only lose their case and spacing.
func CanonicalType(text string) string {
	if t, err := ParseType(text); err == nil {
		return strings.ToLower(t.String())
	}
	return strings.ToLower(strings.Join(strings.Fields(text), ""))
}

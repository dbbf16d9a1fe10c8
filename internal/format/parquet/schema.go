package parquet

import (
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"skep/internal/catalog"
	"skep/internal/format/input"
)

// levels say which of a leaf's entries start a value of some node: those that
// are defined at least so far, and repeat at most so deep.
type levels struct{ definition, repetition int32 }

// node is a Hive type, and where the file keeps its values.
type node struct {
	typ      catalog.Type
	children []*node
	slot     levels
	// defined is the definition level from which the value is not NULL.
	defined int32

	// The rest is for leaves.
	chunk    int
	physical format.Type
	width    int // of a value in bytes, if that is fixed
	unsigned bool
	unit     time.Duration // of a timestamp in an INT64
	instant  bool
}

// element is a node of the file's own schema.
type element struct {
	*format.SchemaElement
	children []*element
}

func (e *element) is(repetition format.FieldRepetitionType) bool {
	return e.RepetitionType.Valid && e.RepetitionType.V == repetition
}

func (e *element) marked(mark deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == mark
}

type schema struct {
	elements []format.SchemaElement
	leaves   int
}

func (s *schema) root() *node { return s.group(catalog.Struct, s.take(1).children, levels{}, 0) }

func (s *schema) take(depth int) *element {
	if len(s.elements) == 0 || depth > 2*catalog.MaxTypeDepth {
		input.Damaged("its schema ends too early, or nests deeper than %d levels", catalog.MaxTypeDepth)
	}
	e := &element{SchemaElement: &s.elements[0]}
	s.elements = s.elements[1:]
	for range e.NumChildren.V {
		e.children = append(e.children, s.take(depth+1))
	}
	return e
}

// field builds a member of a group that is there from the level defined on.
func (s *schema) field(e *element, slot levels, defined int32) *node {
	switch {
	case e.is(format.Repeated):
		return list(s.value(e, levels{defined + 1, slot.repetition + 1}, defined+1), slot, defined)
	case e.is(format.Optional):
		defined++
	}
	return s.value(e, slot, defined)
}

func list(item *node, slot levels, defined int32) *node {
	t := catalog.Type{Kind: catalog.Array, Fields: []catalog.Field{{Type: item.typ}}}
	return &node{typ: t, children: []*node{item}, slot: slot, defined: defined}
}

// value builds an element without regard to its own repetition.
func (s *schema) value(e *element, slot levels, defined int32) *node {
	if len(e.children) == 0 {
		return s.leaf(e, slot, defined)
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	isList = isList || e.marked(deprecated.List)
	isMap = isMap || e.marked(deprecated.Map) || e.marked(deprecated.MapKeyValue)
	repeated, inner := e.children[0], levels{defined + 1, slot.repetition + 1}
	switch {
	case !isList && !isMap, len(e.children) != 1, !repeated.is(format.Repeated):
		return s.group(catalog.Struct, e.children, slot, defined)
	case isMap && len(repeated.children) == 2:
		n := s.group(catalog.Map, repeated.children, inner, defined+1)
		n.slot, n.defined = slot, defined
		return n
	case len(repeated.children) != 1, repeated.Name == "array", repeated.Name == e.Name+"_tuple":
		// Older writers have no level between the list and its element.
		return list(s.value(repeated, inner, defined+1), slot, defined)
	}
	return list(s.field(repeated.children[0], inner, defined+1), slot, defined)
}

func (s *schema) group(kind catalog.TypeKind, members []*element, slot levels, defined int32) *node {
	n := &node{typ: catalog.Type{Kind: kind}, slot: slot, defined: defined}
	for _, member := range members {
		child := s.field(member, slot, defined)
		field := catalog.Field{Type: child.typ}
		if kind == catalog.Struct {
			field.Name = member.Name
		}
		n.children, n.typ.Fields = append(n.children, child), append(n.typ.Fields, field)
	}
	return n
}

var physicalTypes = map[format.Type]struct {
	kind  catalog.TypeKind
	width int
}{
	format.Boolean: {catalog.Boolean, 0}, format.Int32: {catalog.Int, 4}, format.Int64: {catalog.BigInt, 8},
	format.Int96: {catalog.Timestamp, 12}, format.Float: {catalog.Float, 4}, format.Double: {catalog.Double, 8},
	format.ByteArray: {catalog.Binary, 0}, format.FixedLenByteArray: {catalog.Binary, 0},
}

func (s *schema) leaf(e *element, slot levels, defined int32) *node {
	physical, known := physicalTypes[e.Type.V]
	n := &node{
		typ: catalog.Type{Kind: physical.kind}, slot: slot, defined: defined,
		chunk: s.leaves, physical: e.Type.V, width: physical.width,
	}
	s.leaves++
	if n.physical == format.FixedLenByteArray {
		n.width = int(e.TypeLength.V)
		known = n.width > 0
	}
	if !known || !e.Type.Valid {
		input.Damaged("its column %q has no valid type", e.Name)
	}
	n.annotate(e.annotation())
	return n
}

// annotate ignores what Hive has no type for, and what does not suit the physical type.
func (n *node) annotate(annotation format.LogicalTypeValue) {
	stored := n.typ.Kind
	integer := stored == catalog.Int || stored == catalog.BigInt
	switch a := annotation.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		if stored == catalog.Binary {
			n.typ.Kind = catalog.String
		}
	case *format.DecimalType:
		if (integer || stored == catalog.Binary) && a.Precision > 0 && a.Precision <= 38 && a.Scale >= 0 && a.Scale <= a.Precision {
			n.typ = catalog.Type{Kind: catalog.Decimal, Precision: int(a.Precision), Scale: int(a.Scale)}
		} else {
			input.Fail("the file has a decimal(%d,%d), which Hive cannot read", a.Precision, a.Scale)
		}
	case *format.DateType:
		if stored == catalog.Int {
			n.typ.Kind = catalog.Date
		}
	case *format.TimestampType:
		if stored == catalog.BigInt && a.Unit.Value != nil {
			n.typ.Kind, n.unit, n.instant = catalog.Timestamp, a.Unit.Value.Duration(), a.IsAdjustedToUTC
		}
	case *format.IntType:
		n.unsigned = integer && !a.IsSigned
		if n.unsigned && stored == catalog.BigInt {
			n.typ = catalog.Type{Kind: catalog.Decimal, Precision: 20}
		} else if kind, ok := smallIntegers[*a]; ok && stored == catalog.Int {
			n.typ.Kind = kind
		}
	}
}

var smallIntegers = map[format.IntType]catalog.TypeKind{
	{BitWidth: 8, IsSigned: true}: catalog.TinyInt, {BitWidth: 16, IsSigned: true}: catalog.SmallInt,
	{BitWidth: 8}: catalog.SmallInt, {BitWidth: 32}: catalog.BigInt,
}

var convertedTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.EnumType{}, deprecated.Json: &format.JsonType{},
	deprecated.Date:            &format.DateType{},
	deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}},
	deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}},
	deprecated.Int8:            &format.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Int16:           &format.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Uint8:           &format.IntType{BitWidth: 8}, deprecated.Uint16: &format.IntType{BitWidth: 16},
	deprecated.Uint32: &format.IntType{BitWidth: 32}, deprecated.Uint64: &format.IntType{BitWidth: 64},
}

func (e *element) annotation() format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.marked(deprecated.Decimal):
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	}
	return convertedTypes[e.ConvertedType.V]
}

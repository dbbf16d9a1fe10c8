package avro

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/hamba/avro/v2"

	"skep/internal/catalog"
	"skep/internal/format/input"
)

// node is an Avro type and the Hive type for it.
type node struct {
	stored   avro.Type
	typ      catalog.Type
	children []*node
	// branches are a union's types; tags are their places among those that are not null.
	branches []*node
	tags     []int
	size     int      // of a fixed
	symbols  [][]byte // of an enum
	// perSecond is the unit of a timestamp; instant says that it is not a wall clock.
	perSecond int64
	instant   bool
}

type parsedSchema struct {
	text   string
	record *avro.RecordSchema
}

// lastSchema spares parsing the same schema for each of a table's files.
var lastSchema atomic.Pointer[parsedSchema]

func parseRecord(text string) *avro.RecordSchema {
	if last := lastSchema.Load(); last != nil && last.text == text {
		return last.record
	}
	schema, err := avro.ParseWithCache(text, "", &avro.SchemaCache{})
	if err != nil {
		input.Fail("the Avro schema cannot be read: %w", err)
	}
	record, ok := schema.(*avro.RecordSchema)
	if !ok {
		input.Fail("the Avro schema is a %s, and a table needs a record", schema.Type())
	}
	lastSchema.Store(&parsedSchema{text, record})
	return record
}

// Columns returns the columns of a table's own schema. It is not plain if a
// field has an alias or a default other than null, which only Hive applies.
func Columns(literal string) (fields []catalog.Field, plain bool) {
	var b builder
	root := b.node(parseRecord(literal), 1)
	return root.typ.Fields, !b.resolves
}

// A named type can be used many times, so a short schema can describe a huge tree.
const maxNodes = 1 << 18

type builder struct {
	nodes    int
	resolves bool
}

var kinds = map[avro.Type]catalog.TypeKind{
	avro.Null: catalog.Void, avro.Boolean: catalog.Boolean, avro.Int: catalog.Int, avro.Long: catalog.BigInt,
	avro.Float: catalog.Float, avro.Double: catalog.Double, avro.String: catalog.String, avro.Enum: catalog.String,
	avro.Bytes: catalog.Binary, avro.Fixed: catalog.Binary, avro.Record: catalog.Struct, avro.Array: catalog.Array,
	avro.Map: catalog.Map, avro.Union: catalog.Union,
}

func (b *builder) node(schema avro.Schema, depth int) *node {
	if b.nodes++; depth > catalog.MaxTypeDepth || b.nodes > maxNodes {
		input.Fail("the Avro schema refers to itself, nests deeper than %d levels or has more than %d fields", catalog.MaxTypeDepth, maxNodes)
	}
	n := &node{stored: schema.Type(), typ: catalog.Type{Kind: kinds[schema.Type()]}}
	add := func(name string, child *node) {
		n.children, n.typ.Fields = append(n.children, child), append(n.typ.Fields, catalog.Field{Name: name, Type: child.typ})
	}
	switch s := schema.(type) {
	case *avro.RefSchema:
		return b.node(s.Schema(), depth)
	case *avro.RecordSchema:
		for _, field := range s.Fields() {
			add(field.Name(), b.node(field.Type(), depth+1))
			b.resolves = b.resolves || len(field.Aliases()) > 0 || field.Default() != nil
		}
	case *avro.ArraySchema:
		add("", b.node(s.Items(), depth+1))
	case *avro.MapSchema:
		add("", &node{stored: avro.String, typ: catalog.Type{Kind: catalog.String}})
		add("", b.node(s.Values(), depth+1))
	case *avro.UnionSchema:
		for _, member := range s.Types() {
			branch := b.node(member, depth+1)
			n.branches, n.tags = append(n.branches, branch), append(n.tags, len(n.children))
			if branch.stored != avro.Null {
				add("", branch)
			}
		}
		if len(n.children) == 0 {
			n.typ.Kind = catalog.Void
		} else if len(n.children) == 1 {
			n.typ = n.children[0].typ
		}
	case *avro.EnumSchema:
		for _, symbol := range s.Symbols() {
			n.symbols = append(n.symbols, []byte(symbol))
		}
	case *avro.FixedSchema:
		n.size = s.Size()
		n.annotate(s.Logical(), s)
	case *avro.PrimitiveSchema:
		n.annotate(s.Logical(), s)
	}
	return n
}

var timestampUnits = map[string]int64{"timestamp-millis": 1e3, "timestamp-micros": 1e6, "timestamp-nanos": 1e9}

func (n *node) annotate(logical avro.LogicalSchema, properties avro.PropertySchema) {
	name, _ := properties.Prop("logicalType").(string)
	if logical != nil {
		name = string(logical.Type())
	}
	unit, local := strings.CutPrefix(name, "local-")
	switch decimal, isDecimal := logical.(*avro.DecimalLogicalSchema); {
	case isDecimal:
		if decimal.Precision() > 38 {
			input.Fail("the Avro schema has a decimal of %d digits, and Hive has at most 38", decimal.Precision())
		}
		n.typ = catalog.Type{Kind: catalog.Decimal, Precision: decimal.Precision(), Scale: decimal.Scale()}
	case name == "date" && n.stored == avro.Int:
		n.typ.Kind = catalog.Date
	case timestampUnits[unit] > 0 && n.stored == avro.Long:
		n.typ.Kind, n.perSecond, n.instant = catalog.Timestamp, timestampUnits[unit], !local
	case (name == "char" || name == "varchar") && n.stored == avro.String:
		if t, err := catalog.ParseType(fmt.Sprintf("%s(%v)", name, properties.Prop("maxLength"))); err == nil {
			n.typ = t
		}
	}
}

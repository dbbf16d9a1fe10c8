package postgres

import (
	"fmt"

	"skep/internal/catalog"
	"skep/providers/sqltarget"
)

var types = map[catalog.TypeKind]string{
	catalog.Boolean: "boolean", catalog.TinyInt: "smallint", catalog.SmallInt: "smallint", catalog.Int: "integer", catalog.BigInt: "bigint",
	catalog.Float: "real", catalog.Double: "double precision", catalog.Binary: "bytea", catalog.String: "text", catalog.Void: "text",
	catalog.Date: "date", catalog.Timestamp: "timestamp(6)", catalog.TimestampLocalTZ: "timestamptz",
}

func typeFor(t catalog.Type, use sqltarget.Use) string {
	switch {
	case t.Kind == catalog.Decimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Kind == catalog.Varchar, t.Kind == catalog.Char:
		return fmt.Sprintf("varchar(%d)", t.Length)
	case t.IsNested() && use.Indexed:
		return "text"
	case t.IsNested():
		return "json" // jsonb would reorder keys and refuse NUL
	}
	return types[t.Kind]
}

// Days since 1970 that both dates and timestamps reach.
const (
	firstDay = -2440588
	lastDay  = 100_000_000
)

func capacity(text string) (c sqltarget.Capacity, ok bool) {
	name := sqltarget.ParseType(text)
	calendar := func(class sqltarget.Class, scale int) sqltarget.Capacity {
		return sqltarget.Capacity{Class: class, Scale: min(scale, 6), Min: firstDay, Max: lastDay}
	}
	switch name.Words {
	case "boolean", "bool":
		c.Class = sqltarget.Boolean
	case "smallint", "int2":
		c = sqltarget.Signed(16)
	case "integer", "int", "int4":
		c = sqltarget.Signed(32)
	case "bigint", "int8":
		c = sqltarget.Signed(64)
	case "real", "float4":
		c = sqltarget.Capacity{Class: sqltarget.Float, Bits: 32}
	case "double precision", "float8":
		c = sqltarget.Capacity{Class: sqltarget.Float, Bits: 64}
	case "numeric", "decimal":
		if c = name.Decimal(sqltarget.Unbounded); name.Arguments == nil {
			c.Scale = sqltarget.Unbounded
		}
	case "text", "varchar", "character varying":
		c = sqltarget.Capacity{Class: sqltarget.Text, NoNUL: true, Chars: name.Argument(0, 0)}
	case "char", "character":
		c = sqltarget.Capacity{Class: sqltarget.Text, NoNUL: true, Chars: name.Argument(0, 1), Trims: true}
	case "json", "jsonb", "uuid":
		c = sqltarget.Capacity{Class: sqltarget.Text, NoNUL: true, Flavor: name.Words}
	case "bytea":
		c.Class = sqltarget.Binary
	case "date":
		c = calendar(sqltarget.Date, 0)
	case "timestamp", "timestamp without time zone":
		c = calendar(sqltarget.Timestamp, name.Argument(0, 6))
	case "timestamptz", "timestamp with time zone":
		c = calendar(sqltarget.Instant, name.Argument(0, 6))
	}
	return c, c.Class != 0
}

package oracle

import (
	"cmp"
	"fmt"
	"math"

	"skep/internal/catalog"
	"skep/providers/sqltarget"
)

var types = map[catalog.TypeKind]string{
	catalog.Boolean: "NUMBER(1)", catalog.TinyInt: "NUMBER(3)", catalog.SmallInt: "NUMBER(5)", catalog.Int: "NUMBER(10)", catalog.BigInt: "NUMBER(19)",
	catalog.Float: "BINARY_FLOAT", catalog.Double: "BINARY_DOUBLE",
	catalog.Date: "DATE", catalog.Timestamp: "TIMESTAMP(9)", catalog.TimestampLocalTZ: "TIMESTAMP(9) WITH LOCAL TIME ZONE",
}

const (
	lob = "lob"
	// A VARCHAR2 holds textBytes, and so always textChars.
	textBytes = 4000
	textChars = textBytes / 4
	keyLength = 255
)

func typeFor(t catalog.Type, use sqltarget.Use) string {
	switch {
	case types[t.Kind] != "":
		return types[t.Kind]
	case t.Kind == catalog.Decimal:
		return fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale)
	case t.Kind == catalog.Binary && use.Indexed:
		return fmt.Sprintf("RAW(%d)", keyLength)
	case t.Kind == catalog.Binary:
		return "BLOB"
	case use.Indexed, t.Length > 0 && t.Length <= textChars:
		return fmt.Sprintf("VARCHAR2(%d CHAR)", min(cmp.Or(t.Length, keyLength), textChars))
	}
	return "CLOB"
}

func capacity(text string) (c sqltarget.Capacity, ok bool) {
	name := sqltarget.ParseType(text)
	switch length := name.Argument(0, 1); name.Words {
	case "number", "decimal", "numeric":
		const int64Digits = 18
		if c = name.Decimal(38); name.Words == "number" && name.Arguments == nil {
			c.Scale = sqltarget.Unbounded
		} else if c.Scale == 0 && c.Whole <= int64Digits {
			most := int64(math.Pow10(c.Whole)) - 1
			c = sqltarget.Capacity{Class: sqltarget.Integer, Bits: 64, Min: -most, Max: most}
		}
	case "binary_float":
		c = sqltarget.Capacity{Class: sqltarget.Float, Bits: 32}
	case "binary_double":
		c = sqltarget.Capacity{Class: sqltarget.Float, Bits: 64}
	case "varchar2 char":
		c = sqltarget.Capacity{Class: sqltarget.Text, Chars: length, Bytes: min(4*length, textBytes), NoEmpty: true}
	case "nvarchar2":
		c = sqltarget.Capacity{Class: sqltarget.Text, Chars: length, Bytes: textBytes, UTF16: true, NoEmpty: true}
	case "varchar2", "varchar2 byte":
		c = sqltarget.Capacity{Class: sqltarget.Text, Chars: length, Bytes: min(length, textBytes), NoEmpty: true}
	case "char", "char byte", "char char":
		c = sqltarget.Capacity{Class: sqltarget.Text, Chars: length, Bytes: length, NoEmpty: true, Trims: true}
	case "clob":
		c = sqltarget.Capacity{Class: sqltarget.Text, Flavor: lob}
	case "raw":
		c = sqltarget.Capacity{Class: sqltarget.Binary, Bytes: min(length, textBytes/2), NoEmpty: true}
	case "blob":
		c = sqltarget.Capacity{Class: sqltarget.Binary, Flavor: lob}
	case "date":
		c = sqltarget.Calendar(sqltarget.Timestamp, 0)
	case "timestamp":
		c = sqltarget.Calendar(sqltarget.Timestamp, min(name.Argument(0, 6), 9))
	case "timestamp with time zone", "timestamp with local time zone":
		c = sqltarget.Calendar(sqltarget.Instant, min(name.Argument(0, 6), 9))
	}
	return c, c.Class != 0
}

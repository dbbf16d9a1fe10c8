package sqlite

import (
	"strings"

	"skep/internal/catalog"
	"skep/providers/sqltarget"
)

func typeFor(t catalog.Type, _ sqltarget.Use) string {
	switch t.Kind {
	case catalog.Boolean, catalog.TinyInt, catalog.SmallInt, catalog.Int, catalog.BigInt:
		return "INTEGER"
	case catalog.Float, catalog.Double:
		return "REAL"
	case catalog.Binary:
		return "BLOB"
	default:
		return "TEXT"
	}
}

// A number that is no integer is kept as a double, which holds this many digits.
const doubleDigits = 15

// capacity follows the rules by which SQLite gives a column its affinity.
func capacity(text string) (sqltarget.Capacity, bool) {
	name := sqltarget.ParseType(text)
	has := func(part string) bool { return strings.Contains(name.Words, part) }
	switch {
	case has("int"):
		return sqltarget.Signed(64), true
	case has("char"), has("clob"), has("text"):
		return sqltarget.Capacity{Class: sqltarget.Text}, true
	case has("blob"):
		return sqltarget.Capacity{Class: sqltarget.Binary}, true
	case has("real"), has("floa"), has("double"):
		return sqltarget.Capacity{Class: sqltarget.Float, Bits: 64, NoNaN: true, Rounds: true}, true
	}
	switch name.Words {
	case "boolean", "bool":
		return sqltarget.Capacity{Class: sqltarget.Boolean}, true
	case "date":
		return sqltarget.Calendar(sqltarget.Date, 0), true
	case "datetime", "timestamp":
		return sqltarget.Calendar(sqltarget.Timestamp, 9), true
	case "decimal", "numeric":
		c := name.Decimal(doubleDigits)
		c.Scale = min(c.Scale, doubleDigits)
		c.Whole = min(c.Whole, doubleDigits-c.Scale)
		return c, true
	}
	return sqltarget.Capacity{}, false
}

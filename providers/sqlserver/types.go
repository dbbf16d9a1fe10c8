package sqlserver

import (
	"cmp"
	"fmt"
	"strings"

	"skep/internal/catalog"
	"skep/providers/sqltarget"
)

// SQL Server's own tinyint has no sign.
var types = map[catalog.TypeKind]string{
	catalog.Boolean: "bit", catalog.TinyInt: "smallint", catalog.SmallInt: "smallint", catalog.Int: "int", catalog.BigInt: "bigint",
	catalog.Float: "real", catalog.Double: "float", catalog.Date: "date", catalog.Timestamp: "datetime2(7)", catalog.TimestampLocalTZ: "datetimeoffset(7)",
}

const (
	binaryCollation = "Latin1_General_100_BIN2"
	// The most UTF-16 code units in a key, and in any other column that is not max.
	keyUnits  = 450
	textUnits = 4000
)

func typeFor(t catalog.Type, use sqltarget.Use) string {
	switch units := 2 * t.Length; {
	case types[t.Kind] != "":
		return types[t.Kind]
	case t.Kind == catalog.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == catalog.Binary && use.Indexed:
		return fmt.Sprintf("varbinary(%d)", 2*keyUnits)
	case t.Kind == catalog.Binary:
		return "varbinary(max)"
	case use.Indexed:
		return fmt.Sprintf("nvarchar(%d) COLLATE %s", min(cmp.Or(units, keyUnits), keyUnits), binaryCollation)
	case units > 0 && units <= textUnits:
		return fmt.Sprintf("nvarchar(%d)", units)
	}
	return "nvarchar(max)"
}

func capacity(text string) (c sqltarget.Capacity, ok bool) {
	name := sqltarget.ParseType(text)
	word, collation, _ := strings.Cut(name.Words, " collate ")
	switch word {
	case "bit":
		c.Class, c.Rounds = sqltarget.Boolean, true
	case "tinyint":
		c = sqltarget.Capacity{Class: sqltarget.Integer, Bits: 8, Max: 255}
	case "smallint":
		c = sqltarget.Signed(16)
	case "int", "integer":
		c = sqltarget.Signed(32)
	case "bigint":
		c = sqltarget.Signed(64)
	case "real", "float":
		if c = (sqltarget.Capacity{Class: sqltarget.Float, Bits: 64, NoNaN: true, NoInfinity: true, Rounds: true}); word == "real" || name.Argument(0, 53) <= 24 {
			c.Bits = 32
		}
	case "decimal", "numeric":
		c = name.Decimal(18)
	case "nvarchar", "nchar":
		c = sqltarget.Capacity{Class: sqltarget.Text, Chars: name.Argument(0, 1), UTF16: true, Trims: word == "nchar"}
	case "varchar", "char":
		c = sqltarget.Capacity{Class: sqltarget.Text, Chars: name.Argument(0, 1), Narrow: true, Trims: word == "char"}
	case "varbinary":
		c = sqltarget.Capacity{Class: sqltarget.Binary, Bytes: name.Argument(0, 1)}
	case "date":
		c = sqltarget.Calendar(sqltarget.Date, 0)
	case "datetime2":
		c = sqltarget.Calendar(sqltarget.Timestamp, min(name.Argument(0, 7), 7))
	case "datetimeoffset":
		c = sqltarget.Calendar(sqltarget.Instant, min(name.Argument(0, 7), 7))
	case "datetime":
		// It counts three-hundredths of a second, from 1753.
		c = sqltarget.Capacity{Class: sqltarget.Timestamp, Scale: 2, Min: -79257, Max: sqltarget.LastDay, Rounds: true}
	}
	return c, c.Class != 0 && !strings.Contains(collation, " ")
}

package mysql

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"skep/internal/catalog"
	"skep/providers/sqltarget"
)

var types = map[catalog.TypeKind]string{
	catalog.Boolean: "tinyint(1)", catalog.TinyInt: "tinyint", catalog.SmallInt: "smallint", catalog.Int: "int", catalog.BigInt: "bigint",
	catalog.Float: "float", catalog.Double: "double", catalog.Date: "date", catalog.Timestamp: "datetime(6)", catalog.TimestampLocalTZ: "datetime(6)",
}

const (
	maxScale = 30
	// Three columns of keyLength characters fit in an index, as one of maxKeyLength does.
	keyLength    = 255
	maxKeyLength = 768
	// A row has room for rowChars in all, and for inlineChars in the columns that are shorter than shortChars.
	rowChars    = 15000
	inlineChars = 1900
	shortChars  = 64
)

func typeFor(t catalog.Type, use sqltarget.Use) string {
	room := t.Length * use.Columns
	switch {
	case types[t.Kind] != "":
		return types[t.Kind]
	case t.Kind == catalog.Decimal && t.Scale <= maxScale:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == catalog.Binary && use.Indexed:
		return fmt.Sprintf("varbinary(%d)", keyLength)
	case t.Kind == catalog.Binary:
		return "longblob"
	case use.Indexed && t.Length == 0:
		return fmt.Sprintf("varchar(%d)", keyLength)
	case use.Indexed:
		return fmt.Sprintf("varchar(%d)", min(t.Length, maxKeyLength))
	case t.Length > 0 && room <= rowChars && (t.Length >= shortChars || room <= inlineChars):
		return fmt.Sprintf("varchar(%d)", t.Length)
	}
	return "longtext"
}

var (
	integerBits = map[string]int{"tinyint": 8, "bool": 8, "boolean": 8, "smallint": 16, "mediumint": 24, "int": 32, "integer": 32, "bigint": 64}
	lobBytes    = map[string]int{"tiny": 1<<8 - 1, "": 1<<16 - 1, "medium": 1<<24 - 1, "long": 0}
	lob         = regexp.MustCompile(`^(tiny|medium|long|)(text|blob)$`)
	// What a character set cannot hold makes the server warn, which stops the load.
	collated = regexp.MustCompile(`(?i) (character set \w+( collate \w+)?|collate \w+)$`)
)

func capacity(text string) (c sqltarget.Capacity, ok bool) {
	name := sqltarget.ParseType(collated.ReplaceAllString(text, ""))
	word, unsigned := strings.CutSuffix(name.Words, " unsigned")
	if bits := integerBits[word]; bits != 0 {
		if c = sqltarget.Signed(bits); unsigned {
			c.Min, c.Max = 0, int64(min(2*uint64(c.Max)+1, math.MaxInt64))
		}
		return c, true
	}
	if match := lob.FindStringSubmatch(name.Words); match != nil && name.Arguments == nil {
		if c = (sqltarget.Capacity{Class: sqltarget.Text, Bytes: lobBytes[match[1]]}); match[2] == "blob" {
			c.Class = sqltarget.Binary
		}
		return c, true
	}
	switch name.Words {
	case "float":
		c = sqltarget.Capacity{Class: sqltarget.Float, Bits: 32, NoNaN: true, NoInfinity: true, Rounds: true}
	case "double", "double precision":
		c = sqltarget.Capacity{Class: sqltarget.Float, Bits: 64, NoNaN: true, NoInfinity: true}
	case "decimal", "numeric":
		c = name.Decimal(10)
	case "varchar":
		c = sqltarget.Capacity{Class: sqltarget.Text, Chars: name.Argument(0, 1)}
	case "char":
		c = sqltarget.Capacity{Class: sqltarget.Text, Chars: name.Argument(0, 1), Trims: true}
	case "json":
		c = sqltarget.Capacity{Class: sqltarget.Text, Flavor: "json"}
	case "varbinary":
		c = sqltarget.Capacity{Class: sqltarget.Binary, Bytes: name.Argument(0, 1)}
	case "date":
		c = sqltarget.Calendar(sqltarget.Date, 0)
	case "datetime":
		c = sqltarget.Calendar(sqltarget.Timestamp, min(name.Argument(0, 0), 6))
	case "timestamp":
		const lastDay = 24854 // 2038-01-18
		c = sqltarget.Capacity{Class: sqltarget.Instant, Scale: min(name.Argument(0, 0), 6), Min: 1, Max: lastDay}
	}
	// float(m,d) rounds.
	return c, c.Class != 0 && (c.Class != sqltarget.Float || name.Arguments == nil)
}

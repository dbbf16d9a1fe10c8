package sqltarget

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"skep/internal/catalog"
)

// Class is a family of target types whose values are written alike.
type Class uint8

// An Instant is a timestamp with a time zone.
const (
	Boolean Class = iota + 1
	Integer
	Float
	Decimal
	Text
	Binary
	Date
	Timestamp
	Instant
)

// Capacity says which values a target's type holds unchanged.
type Capacity struct {
	Class Class
	// Min and Max bound an integer, or the day since 1970 of a date or timestamp.
	Min, Max int64
	// Bits is the size of an integer or a float.
	Bits int
	// Whole and Scale are the digits before and after the point; a timestamp has Scale too.
	Whole, Scale int
	// Chars and Bytes limit text and binary, where they are not 0. With UTF16,
	// Chars counts UTF-16 code units.
	Chars, Bytes int
	UTF16        bool
	// What it cannot hold; Narrow is anything but ASCII, and Trims is spaces at the end.
	NoNaN, NoInfinity, NoNUL, NoEmpty, Narrow, Trims bool
	// Rounds: the database's own text of a value loses digits.
	Rounds bool
	// Flavor tells types of one class apart that a dialect treats differently.
	Flavor string
}

// The days since 1970 of 0001-01-01 and 9999-12-31.
const (
	FirstDay = -719162
	LastDay  = 2932896
)

// Unbounded stands for digits without a limit.
const Unbounded = 1000

// Signed returns the capacity of a two's complement integer.
func Signed(bits int) Capacity {
	return Capacity{Class: Integer, Bits: bits, Min: math.MinInt64 >> (64 - bits), Max: math.MaxInt64 >> (64 - bits)}
}

// Calendar returns the capacity of a date or timestamp from the year 1 to 9999.
func Calendar(class Class, scale int) Capacity {
	return Capacity{Class: class, Scale: scale, Min: FirstDay, Max: LastDay}
}

// Holds reports whether the database converts every value of other to c without loss.
func (c Capacity) Holds(other Capacity) bool {
	within := func(limit, size int) bool { return limit == 0 || size != 0 && size <= limit }
	switch {
	case c == other:
		return true
	case c.Class == Text && other.Class != Text:
		return c.Chars == 0 && c.Flavor == "" && other.Class != Binary && !other.Rounds
	case c.Class == Decimal && other.Class == Integer:
		return c.Whole >= len(strconv.FormatInt(other.Max, 10))
	case c.Class == Float && other.Class == Integer:
		return other.Bits <= c.Bits/2
	case c.Class == Timestamp && other.Class == Date:
		return true
	case c.Class != other.Class:
		return false
	case c.Class == Text || c.Class == Binary:
		bytes := other.Bytes
		if other.Chars != 0 {
			bytes = 4 * other.Chars
		}
		return within(c.Chars, other.Chars) && (within(c.Bytes, bytes) || within(c.Bytes, other.Bytes)) &&
			(c.Flavor == "" || c.Flavor == other.Flavor) && (!c.Narrow || other.Narrow) && (!c.Trims || other.Trims)
	}
	return c.Min <= other.Min && c.Max >= other.Max && c.Bits >= other.Bits && c.Whole >= other.Whole && c.Scale >= other.Scale
}

// TypeName is a type's spelling, taken apart.
type TypeName struct {
	// Words are all but the arguments, in lower case with single spaces.
	Words     string
	Arguments []int
}

var typePattern = regexp.MustCompile(`^([a-z][a-z0-9_ ]*)(?:\( *(\d{1,9}|max) *(?:, *(\d{1,9}) *)?(char|byte)? *\)([a-z0-9_ ]*))?$`)

// ParseType takes "timestamp(6) with time zone" apart; max is 0. Its Words are
// empty for text that is more than a type, which so never reaches a statement.
func ParseType(text string) TypeName {
	match := typePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return TypeName{}
	}
	name := TypeName{Words: strings.Join(strings.Fields(match[1]+" "+match[4]+" "+match[5]), " ")}
	for _, argument := range match[2:4] {
		if argument != "" {
			n, _ := strconv.Atoi(argument) // max is 0
			name.Arguments = append(name.Arguments, n)
		}
	}
	return name
}

// Argument returns the i-th argument, or otherwise if there is none.
func (n TypeName) Argument(i, otherwise int) int {
	if i < len(n.Arguments) {
		return n.Arguments[i]
	}
	return otherwise
}

// Decimal returns the capacity of decimal(p,s), whose precision may be left out.
func (n TypeName) Decimal(precision int) Capacity {
	scale := n.Argument(1, 0)
	return Capacity{Class: Decimal, Whole: n.Argument(0, precision) - scale, Scale: scale}
}

// IsText reports whether Hive holds values of that type as text.
func IsText(t catalog.Type) bool {
	return t.Kind == catalog.String || t.Kind == catalog.Varchar || t.Kind == catalog.Char
}

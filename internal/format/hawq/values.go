package hawq

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/rows"
)

// HAWQ counts days and microseconds from 2000-01-01.
const (
	epochDay     = 10957
	microsPerDay = rows.SecondsPerDay * 1_000_000
	// Before 1582-10-15 Hive's and Spark's versions disagree on the calendar, and Hive ends with 9999.
	firstDay, lastDay = -141427, 2932896
)

var errCalendar = errors.New("a date is infinite, before 1582-10-15 or after 9999, which Hive would misread")

// unixDay turns HAWQ's day into days since 1970.
func unixDay(day int64) (int64, error) {
	if day += epochDay; day < firstDay || day > lastDay {
		return 0, errCalendar
	}
	return day, nil
}

// timeline turns the timestamps of one column into instants.
type timeline struct {
	// today and oldJava are how readers make wall clocks of them. Without a zone, the column holds instants.
	today, oldJava clock.Rules
}

func newTimeline(column catalog.Column, zone *time.Location) *timeline {
	if column.Type == "timestamptz" || zone == time.UTC {
		return &timeline{}
	}
	return &timeline{clock.Rules{Zone: zone}, clock.Rules{Zone: zone, OldJava: true}}
}

// instant returns days since 1970 and nanoseconds of the day, in UTC.
func (t *timeline) instant(micros int64) (day, nanos int64, err error) {
	day, micros = rows.FloorDiv(micros, microsPerDay)
	if day, err = unixDay(day); err != nil || t.today.Zone == nil {
		return day, micros * 1000, err
	}
	wall := day*rows.SecondsPerDay + micros/1e6
	at := clock.Instant(wall, t.today.Zone)
	if t.today.Wall(at) != wall || t.oldJava.Wall(at) != wall {
		return 0, 0, fmt.Errorf("Hive or Spark would show %s as another time in %s, whose clocks skipped it or had no standard yet", time.Unix(wall, 0).UTC().Format(time.DateTime), t.today.Zone)
	}
	day, seconds := rows.FloorDiv(at, rows.SecondsPerDay)
	return day, seconds*1e9 + micros%1e6*1000, nil
}

// numeric is PostgreSQL 8's packed decimal.
type numeric struct {
	negative bool
	// groups are little-endian numbers of four digits; the first is worth 10000^weight.
	groups []byte
	weight int
	// shown is the number of digits that PostgreSQL prints after the point.
	shown int
}

func readNumeric(b []byte) (numeric, error) {
	// The length comes first: one byte with its top bit set, or four, big-endian.
	switch {
	case len(b) >= 5 && int(b[0]) == 0x80+len(b):
		b = b[1:]
	case len(b) >= 8 && int(binary.BigEndian.Uint32(b)) == len(b):
		b = b[4:]
	default:
		return numeric{}, errors.New("a numeric is damaged")
	}
	flags := binary.LittleEndian.Uint16(b[2:])
	n := numeric{negative: flags&0x4000 != 0, groups: b[4:], weight: int(int16(binary.LittleEndian.Uint16(b))), shown: int(flags & 0x3fff)}
	if flags&0x8000 != 0 {
		return n, errors.New("a numeric is NaN, which Hive's decimals cannot hold")
	}
	for i := 0; i < len(n.groups); i += 2 {
		if i+1 == len(n.groups) || binary.LittleEndian.Uint16(n.groups[i:]) > 9999 {
			return n, errors.New("a numeric is damaged")
		}
	}
	return n, nil
}

// digit returns the one that is worth 10^power.
func (n numeric) digit(power int) uint64 {
	at := 2 * (n.weight - power>>2)
	if at < 0 || at >= len(n.groups) {
		return 0
	}
	return uint64(binary.LittleEndian.Uint16(n.groups[at:]) / [...]uint16{1, 10, 100, 1000}[power&3] % 10)
}

// Digits is how many digits numerics need before and after the point.
type Digits struct {
	Whole, Fraction int
	// Shown includes trailing zeros.
	Shown int
}

// Max returns what is enough for both.
func (d Digits) Max(other Digits) Digits {
	return Digits{max(d.Whole, other.Whole), max(d.Fraction, other.Fraction), max(d.Shown, other.Shown)}
}

func (n numeric) digits() Digits {
	high, low := 4*n.weight+3, 4*(n.weight-len(n.groups)/2+1)
	for high >= low && n.digit(high) == 0 {
		high--
	}
	for low <= high && n.digit(low) == 0 {
		low++
	}
	if low > high {
		return Digits{Shown: n.shown}
	}
	return Digits{max(0, high+1), max(0, -low), max(n.shown, -low)}
}

// unscaled never rounds.
func (n numeric) unscaled(precision, scale int) (d rows.Int128, err error) {
	need := n.digits()
	if need.Whole > precision-scale || need.Fraction > scale {
		return d, fmt.Errorf("a numeric with %d digits before the point and %d after it does not fit decimal(%d,%d)", need.Whole, need.Fraction, precision, scale)
	}
	for power := need.Whole - 1; power >= -scale; power-- {
		d = d.MulAdd(10, n.digit(power))
	}
	if n.negative {
		d = d.Neg()
	}
	return d, nil
}

// Package clock turns stored days and instants into the dates and wall clocks
// that their writer meant.
package clock

import (
	"cmp"
	"math"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // files name zones that the machine may not know

	"skep/internal/format/input"
	"skep/internal/rows"
)

const (
	firstGregorianDay = -141427     // 1582-10-15
	year1900          = -2208988800 // in seconds
)

// FromHybrid turns days as Java's old calendar counts them, which is Julian
// before 1582-10-15, into the proleptic Gregorian days of the same names.
func FromHybrid(days []int64) {
	for i, day := range days {
		if day < firstGregorianDay {
			days[i] = fromJulian(day)
		}
	}
}

func fromJulian(day int64) int64 {
	// Counted from 1 March of year 0, a leap day ends each cycle of four years.
	year, rest := rows.FloorDiv(4*(day+719470)+3, 1461)
	month := (5*(rest/4) + 2) / 153
	dayOfMonth := rest/4 - (153*month+2)/5 + 1
	return time.Date(int(year), time.Month(month+3), int(dayOfMonth), 0, 0, 0, 0, time.UTC).Unix() / rows.SecondsPerDay
}

// Rules say how a writer stored wall clocks. A value remembers the last offset
// that it looked up, so each goroutine needs a copy.
type Rules struct {
	// Zone is nil where the wall clock is stored as it is.
	Zone *time.Location
	// OldJava: as in java.util.TimeZone, today's standard offset holds before 1900.
	OldJava bool
	// Hybrid: days are counted as FromHybrid takes them.
	Hybrid bool

	from, until, offset int64
}

// Wall returns the wall clock of an instant, both in seconds since 1970.
func (r *Rules) Wall(seconds int64) int64 {
	if seconds < r.from || seconds >= r.until {
		r.lookUp(seconds)
	}
	seconds += r.offset
	if r.Hybrid && seconds < firstGregorianDay*rows.SecondsPerDay {
		day, clock := rows.FloorDiv(seconds, rows.SecondsPerDay)
		return fromJulian(day)*rows.SecondsPerDay + clock
	}
	return seconds
}

func (r *Rules) lookUp(seconds int64) {
	zone := cmp.Or(r.Zone, time.UTC)
	r.from, r.until = math.MinInt64, math.MaxInt64
	if r.OldJava && seconds < year1900 {
		_, winter := time.Date(2037, time.January, 1, 0, 0, 0, 0, zone).Zone()
		_, summer := time.Date(2037, time.July, 1, 0, 0, 0, 0, zone).Zone()
		r.until, r.offset = year1900, int64(min(winter, summer))
		return
	}
	at := time.Unix(seconds, 0).In(zone)
	_, offset := at.Zone()
	r.offset = int64(offset)
	from, until := at.ZoneBounds()
	if !from.IsZero() {
		r.from = from.Unix()
	}
	if !until.IsZero() {
		r.until = until.Unix()
	}
	if r.OldJava {
		r.from = max(r.from, year1900)
	}
}

// Instant returns when clocks in a zone showed that wall clock.
func Instant(wall int64, zone *time.Location) int64 {
	t := time.Unix(wall, 0).UTC()
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone).Unix()
}

// Writer is what a Parquet or Avro file's metadata tells of its dates and times.
type Writer struct {
	Times       Rules
	HybridDates bool
	// IsSpark3 is set from Spark 3 on, which marks whatever it stores the old way.
	IsSpark3 bool
}

// FromMetadata reads Hive's and Spark's marks. A file without any counts as
// written by an old Hive in the cluster's zone, as it does for Hive.
func FromMetadata(metadata map[string]string, cluster *time.Location) Writer {
	w := Writer{Times: Rules{Zone: cluster, OldJava: true}, HybridDates: true}
	if major, _, _ := strings.Cut(metadata["org.apache.spark.version"], "."); len(major) > 1 || major >= "3" {
		_, legacy := metadata["org.apache.spark.legacyDateTime"]
		w.IsSpark3, w.HybridDates, w.Times.OldJava = true, legacy, legacy
	}
	if name := metadata["writer.time.zone"]; name != "" {
		// Hive began to name the zone after it had left Java's old classes.
		w.Times, w.HybridDates = Rules{Zone: Zone(name), OldJava: metadata["writer.zone.conversion.legacy"] == "true"}, false
	}
	if proleptic := cmp.Or(metadata["writer.date.proleptic"], metadata["writer.proleptic"]); proleptic != "" {
		w.HybridDates = proleptic != "true"
	}
	w.Times.Hybrid = w.HybridDates
	return w
}

// Zone finds a zone by one of Java's names for it, or calls input.Fail.
func Zone(name string) *time.Location {
	zone, ok := FindZone(name)
	if !ok {
		input.Fail("the file was written in the time zone %q, which is unknown", name)
	}
	return zone
}

// FindZone reads the name of a zone as Java spells it. The empty name is UTC.
func FindZone(name string) (*time.Location, bool) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), true
	}
	zone, err := time.LoadLocation(cmp.Or(shortZones[name], name))
	if fixed, notFixed := time.Parse("Z07:00", strings.TrimLeft(name, "GMTUC")); notFixed == nil {
		_, offset := fixed.Zone()
		zone, err = time.FixedZone(name, offset), nil
	}
	if err == nil {
		zones.Store(name, zone)
	}
	return zone, err == nil
}

var zones sync.Map

// shortZones are Java's own abbreviations.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
	"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", //nolint:misspell // a zone
	"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}

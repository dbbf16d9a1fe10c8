package clock

import (
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/internal/rows"
)

func TestFromHybrid(t *testing.T) {
	// The days are Julian day numbers less that of 1970-01-01.
	for day, want := range map[int64]string{-719164: "0001-01-01", -141428: "1582-10-04", -141427: "1582-10-15", -353914: "1001-01-01", 0: "1970-01-01"} {
		days := []int64{day}
		if FromHybrid(days); string(rows.AppendDate(nil, days[0])) != want {
			t.Errorf("day %d is %s, want %s", day, rows.AppendDate(nil, days[0]), want)
		}
	}
}

func TestWallFollowsTheZone(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "PST", "Australia/Lord_Howe", "GMT+05:30"} {
		rules := Rules{Zone: Zone(name)}
		for seconds := int64(-4e9); seconds < 5e9; seconds += 86_399 {
			if _, offset := time.Unix(seconds, 0).In(rules.Zone).Zone(); rules.Wall(seconds) != seconds+int64(offset) {
				t.Fatalf("%s at %d: got the offset %d, want %d", name, seconds, rules.Wall(seconds)-seconds, offset)
			}
		}
	}
}

func TestParsedInstants(t *testing.T) {
	for _, text := range []string{"2020-07-01 14:00:00", "2020-07-01 12:00:00.0 UTC", "2020-07-01T12:00:00Z", "2020-07-01 17:30:00+05:30", "2020-07-01 05:00:00 US/Pacific"} {
		v := rows.NewVector(catalog.Type{Kind: catalog.TimestampLocalTZ})
		if AppendParsed(v, []byte(text), Zone("Europe/Berlin")); string(v.AppendPrimitive(nil, 0)) != "2020-07-01 12:00:00" {
			t.Errorf("%s is %s", text, v.AppendPrimitive(nil, 0))
		}
	}
}

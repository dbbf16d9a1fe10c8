package clock

import (
	"bytes"
	"time"

	"skep/internal/catalog"
	"skep/internal/rows"
)

// AppendParsed is the vector's own AppendParsed, except that a timestamp with
// local time zone may end in a zone, and is in cluster if it does not.
func AppendParsed(v *rows.Vector, text []byte, cluster *time.Location) {
	if v.Layout != rows.Times || v.Type.Kind != catalog.TimestampLocalTZ {
		v.AppendParsed(text)
		return
	}
	const shortestDate = len("2006-1-2")
	zone, known := cluster, true
	if at := bytes.IndexByte(text, ':'); at >= shortestDate {
		if name := bytes.TrimLeft(text[at:], "0123456789:."); len(bytes.TrimSpace(name)) > 0 {
			zone, known = FindZone(string(bytes.TrimSpace(name)))
			text = text[:len(text)-len(name)]
		}
	}
	if wall, nanos, ok := rows.ParseTimestamp(text); ok && known {
		v.AppendTime(Instant(wall, zone), nanos)
	} else {
		v.AppendNull()
	}
}

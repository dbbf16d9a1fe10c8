package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Garbage is one thing that gc would delete.
type Garbage struct {
	Address, What, Location string
	Bytes                   int64
}

// GarbageText writes what gc would delete.
func GarbageText(w io.Writer, runs []Run, garbage []Garbage, s Style) error {
	var total int64
	for _, g := range garbage {
		total += g.Bytes
	}
	return s.write(w, slices.Values([][]line{
		{prose(bold, "skep will delete for good:")},
		fold(s, runs, "checkpoint", func(r Run) line {
			name := strings.TrimSpace(strconv.Itoa(r.Number) + " " + r.Name)
			return line{depth: 1, mark: removed, text: fmt.Sprintf("checkpoint %s, of %s (%s)", name, timestamp(r.Time), r.what())}
		}),
		fold(s, garbage, "item", func(g Garbage) line {
			text := strings.TrimPrefix(g.Address+": "+g.What, ": ")
			if g.Location != "" {
				text += fmt.Sprintf(", %q", g.Location)
			}
			if g.Bytes > 0 {
				text += " (" + size(g.Bytes) + ")"
			}
			return line{depth: 1, mark: removed, text: text}
		}),
		{prose(bold, "To delete: %s and %s, %s in all.", Count(len(runs), "checkpoint"), Count(len(garbage), "kept item"), size(total))},
	}))
}

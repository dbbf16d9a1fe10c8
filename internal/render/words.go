package render

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// number groups the digits of n.
func number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count gives "1 table" or "2,000 tables".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05Z") }

var shellWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellQuote returns text as one word of a command line.
func ShellQuote(text string) string {
	if shellWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

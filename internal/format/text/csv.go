package text

import (
	"bytes"
	"cmp"
	"errors"
	"unicode/utf8"

	"skep/internal/rows"
)

// csv parses as OpenCSVSerde does, which is not as RFC 4180 does.
type csv struct {
	separator, quote, escape byte
	field                    []byte
}

func newCSV(settings map[string]string) (func() parser, error) {
	c := csv{
		separator: cmp.Or(settings["separatorChar"], ",")[0],
		quote:     cmp.Or(settings["quoteChar"], `"`)[0],
		escape:    cmp.Or(settings["escapeChar"], `"`)[0],
	}
	if c.escape == '"' {
		c.escape = '\\'
	}
	if c.separator|c.quote|c.escape >= utf8.RuneSelf {
		return nil, errors.New("its separator, quote or escape character is not ASCII")
	}
	return func() parser {
		own := c
		return own.parse
	}, nil
}

func (c *csv) parse(line []byte, targets []*rows.Vector) error {
	at := 0
	for _, v := range targets {
		var whole bool
		if at <= len(line) && len(line) > 0 {
			at, whole = c.readField(line, at)
		}
		switch {
		case v == nil:
		case whole:
			v.AppendBytes(v.Keep(c.field))
		default:
			v.AppendNull()
		}
	}
	return nil
}

// readField returns where the next field starts. A field whose quote never closes is not whole.
func (c *csv) readField(line []byte, at int) (next int, whole bool) {
	c.field = c.field[:0]
	quoted, started := false, false
	for ; at < len(line); at++ {
		b := line[at]
		if b != c.quote && b != c.escape {
			if b == c.separator && !quoted {
				break
			}
			c.field, started = append(c.field, b), true
			continue
		}
		if at+1 < len(line) && (quoted || started) && (line[at+1] == c.quote || b == c.escape && line[at+1] == c.escape) {
			at++
			c.field = append(c.field, line[at])
		} else if b != c.escape {
			quoted = !quoted
			c.keepInnerQuote(line, at)
		}
		if b != c.escape {
			started = !started
		}
	}
	return at + 1, !quoted
}

// keepInnerQuote keeps a quote in the middle of a field, unless only spaces came before it.
func (c *csv) keepInnerQuote(line []byte, at int) {
	if utf8.RuneCount(line[:min(at, 3*utf8.UTFMax)]) <= 2 || line[at-1] == c.separator || at+1 == len(line) || line[at+1] == c.separator {
		return
	}
	if len(c.field) > 0 && len(bytes.TrimSpace(c.field)) == 0 {
		c.field = c.field[:0]
	} else {
		c.field = append(c.field, c.quote)
	}
}

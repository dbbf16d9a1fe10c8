package text

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"skep/internal/catalog"
	"skep/internal/rows"
)

// delimited parses as LazySimpleSerDe does.
type delimited struct {
	primitives
	separators    []byte // by level of nesting
	null          string
	escaped       bool
	escape        byte
	escapesBreaks bool
	lastTakesRest bool
}

// deeperSeparators follow the three that a table can set: the control
// characters that mean nothing else, then the bytes above ASCII.
var deeperSeparators = func() (separators []byte) {
	for b := 4; b < 256; b++ {
		if b < ' ' && !strings.ContainsRune("\t\n\f\r\x1b", rune(b)) || b >= 128 {
			separators = append(separators, byte(b))
		}
	}
	return separators
}()

func newDelimited(fields []catalog.Field, settings map[string]string, cluster *time.Location) (func() parser, error) {
	d := &delimited{
		primitives: primitives{cluster, !strings.EqualFold(settings["hive.serialization.decode.binary.as.base64"], "false")},
		separators: append([]byte{
			delimiter(cmp.Or(settings[catalog.DelimiterProperty], settings[catalog.SerializationProperty]), 1),
			// Hive misspelled the key until version 3.
			delimiter(cmp.Or(settings["collection.delim"], settings["colelction.delim"]), 2),
			delimiter(settings["mapkey.delim"], 3),
		}, deeperSeparators...),
		null:          `\N`,
		escape:        delimiter(settings["escape.delim"], '\\'),
		escapesBreaks: strings.EqualFold(settings["serialization.escape.crlf"], "true"),
		lastTakesRest: strings.EqualFold(settings["serialization.last.column.takes.rest"], "true"),
	}
	_, d.escaped = settings["escape.delim"]
	if null, ok := settings["serialization.null.format"]; ok {
		d.null = null
	}
	if levels(catalog.Type{Kind: catalog.Struct, Fields: fields}) > len(d.separators) {
		return nil, fmt.Errorf("its types nest deeper than the %d delimiters of text allow", len(d.separators))
	}
	return func() parser {
		return func(line []byte, targets []*rows.Vector) error {
			d.members(line, targets, 0)
			return nil
		}
	}, nil
}

func levels(t catalog.Type) (deepest int) {
	for _, field := range t.Fields {
		deepest = max(deepest, levels(field.Type))
	}
	if t.Kind == catalog.Map {
		deepest++
	}
	if t.IsNested() {
		deepest++
	}
	return deepest
}

// delimiter takes a number for the byte of that value.
func delimiter(setting string, otherwise byte) byte {
	if n, err := strconv.ParseInt(setting, 10, 8); err == nil {
		return byte(n)
	}
	if first, size := utf8.DecodeRuneInString(setting); size > 0 {
		return byte(first)
	}
	return otherwise
}

// cut splits text at the first separator of a level that is not escaped.
func (d *delimited) cut(text []byte, level int) (before, after []byte, found bool) {
	separator := d.separators[level]
	if !d.escaped {
		if i := bytes.IndexByte(text, separator); i >= 0 {
			return text[:i], text[i+1:], true
		}
		return text, nil, false
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case separator:
			return text[:i], text[i+1:], true
		case d.escape:
			i++
		}
	}
	return text, nil, false
}

func (d *delimited) members(text []byte, targets []*rows.Vector, level int) {
	more := true
	for i, v := range targets {
		field, present := text, more
		if !d.lastTakesRest || i < len(targets)-1 {
			field, text, more = d.cut(text, level)
		}
		switch {
		case v == nil:
		case present:
			d.value(field, v, level+1)
		default:
			v.AppendNull()
		}
	}
}

func (d *delimited) value(text []byte, v *rows.Vector, level int) {
	if string(text) == d.null {
		v.AppendNull()
		return
	}
	switch v.Layout {
	case rows.Structs:
		d.members(text, v.Children, level)
		v.AppendNested()
	case rows.Lists:
		d.list(text, v, level)
	case rows.Unions:
		digits, rest, _ := d.cut(text, level)
		if tag, err := strconv.Atoi(string(digits)); err == nil && tag >= 0 && tag < len(v.Children) {
			d.value(rest, v.Children[tag], level+1)
			v.AppendUnion(tag)
		} else {
			v.AppendNull()
		}
	default:
		if d.escaped && v.Layout == rows.Bytes && v.Type.Kind != catalog.Binary {
			text = d.unescape(text)
		}
		d.append(v, text)
	}
}

// unescape works in place.
func (d *delimited) unescape(text []byte) []byte {
	out := text[:indexOrLength(text, d.escape)]
	for i := len(out); i < len(text); i++ {
		c := text[i]
		if c == d.escape && i+1 < len(text) {
			i++
			switch c = text[i]; {
			case d.escapesBreaks && c == 'n':
				c = '\n'
			case d.escapesBreaks && c == 'r':
				c = '\r'
			}
		}
		out = append(out, c)
	}
	return out
}

func (d *delimited) list(text []byte, v *rows.Vector, level int) {
	keys := newKeys(v)
	for more := len(text) > 0; more; {
		var item []byte
		item, text, more = d.cut(text, level)
		if len(v.Children) == 1 {
			d.value(item, v.Children[0], level+1)
			continue
		}
		key, value, paired := d.cut(item, level+1)
		switch d.value(key, v.Children[0], level+2); {
		case !keys.keepLast():
		case paired:
			d.value(value, v.Children[1], level+2)
		default:
			v.Children[1].AppendNull()
		}
	}
	v.AppendNested()
}

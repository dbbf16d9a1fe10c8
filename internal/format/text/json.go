package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/rows"
)

// errBlank marks a line that is no row.
var errBlank = errors.New("blank line")

// object finds the members of a struct, or the columns of a table, by name.
type object struct {
	fields []catalog.Field
	places map[string]int
	found  []gjson.Result
}

func newObject(fields []catalog.Field) *object {
	o := &object{fields: fields, places: map[string]int{}, found: make([]gjson.Result, len(fields))}
	for i := range fields {
		o.places["_col"+strconv.Itoa(i)] = i
	}
	for i, field := range fields {
		o.places[strings.ToLower(field.Name)] = i
	}
	return o
}

type jsonParser struct {
	primitives
	objects map[*rows.Vector]*object
}

func newJSON(fields []catalog.Field, settings map[string]string, cluster *time.Location) func() parser {
	base64 := !strings.EqualFold(settings["json.binary.format"], "rawstring")
	return func() parser {
		p, row := &jsonParser{primitives{cluster, base64}, map[*rows.Vector]*object{}}, newObject(fields)
		return func(line []byte, targets []*rows.Vector) error {
			if line = bytes.TrimSpace(line); len(line) == 0 {
				return errBlank
			}
			if line[0] != '{' || !json.Valid(line) {
				return errors.New("the line is not one JSON object")
			}
			return p.members(row, gjson.ParseBytes(line), targets)
		}
	}
}

func (p *jsonParser) members(o *object, from gjson.Result, targets []*rows.Vector) error {
	clear(o.found)
	for key, value := range from.ForEach {
		if i, ok := o.places[strings.ToLower(key.Str)]; ok {
			o.found[i] = value
		}
	}
	for i, v := range targets {
		if v == nil {
			continue
		}
		if err := p.value(o.found[i], v); err != nil {
			return fmt.Errorf("%s: %w", o.fields[i].Name, err)
		}
	}
	return nil
}

func (p *jsonParser) value(from gjson.Result, v *rows.Vector) (err error) {
	switch kind := v.Type.Kind; {
	case from.Type == gjson.Null:
		v.AppendNull()
		return nil
	case kind == catalog.Struct && from.IsObject():
		if p.objects[v] == nil {
			p.objects[v] = newObject(v.Type.Fields)
		}
		err = p.members(p.objects[v], from, v.Children)
	case kind == catalog.Array && from.IsArray(), kind == catalog.Map && from.IsObject():
		err = p.list(from, v)
	default:
		return p.primitive(from, v)
	}
	v.AppendNested()
	return err
}

func (p *jsonParser) list(from gjson.Result, v *rows.Vector) error {
	items := from.ForEach
	if v.Type.Kind == catalog.Map {
		items = lastOfEachKey(from)
	}
	for key, value := range items {
		if v.Type.Kind == catalog.Map {
			if err := p.primitive(key, v.Children[0]); err != nil {
				return err
			}
		}
		if err := p.value(value, v.Children[len(v.Children)-1]); err != nil {
			return err
		}
	}
	return nil
}

func lastOfEachKey(from gjson.Result) func(func(key, value gjson.Result) bool) {
	return func(yield func(key, value gjson.Result) bool) {
		values := map[string]gjson.Result{}
		for key, value := range from.ForEach {
			values[key.Str] = value
		}
		for key := range from.ForEach {
			if value, ok := values[key.Str]; ok && !yield(key, value) {
				return
			}
			delete(values, key.Str)
		}
	}
}

// primitive refuses a value of another type, as Hive's JSON serdes do.
func (p *jsonParser) primitive(from gjson.Result, v *rows.Vector) error {
	text := from.Raw
	if from.Type == gjson.String {
		text = from.Str
	}
	if v.Layout == rows.Bytes {
		p.append(v, v.Keep([]byte(text)))
		return nil
	}
	clock.AppendParsed(v, []byte(text), p.cluster)
	if tooLarge := v.Layout == rows.Decimals && from.Type == gjson.Number; v.Nulls[v.Len()-1] && !tooLarge {
		return fmt.Errorf("%.40s is no %s", from.Raw, v.Type)
	}
	return nil
}

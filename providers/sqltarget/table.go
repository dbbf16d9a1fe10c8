package sqltarget

import (
	"slices"
	"strings"
)

// Table is a table's shape.
type Table struct {
	Columns []Column `json:"columns"`
	Key     []string `json:"key,omitempty"`
	Comment string   `json:"comment,omitempty"`
	// OwnKey: skep added the key. Declared is the comment that the source gave.
	OwnKey   bool   `json:"own_key,omitempty"`
	Declared string `json:"declared,omitempty"`

	KeyName string `json:"-"`
	// Dependents are the views and tables that would follow the table through a rename.
	Dependents []string `json:"-"`
	Cascades   bool     `json:"-"`
}

// Column is a column's shape.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	NotNull bool   `json:"not_null,omitempty"`
	Comment string `json:"comment,omitempty"`

	// ID follows the column through renames. Found: skep did not add it.
	ID    string `json:"id,omitempty"`
	Found bool   `json:"found,omitempty"`
	// Source is the source's column that fills it, or last did.
	Source string `json:"source,omitempty"`
	// Declared is what the last export asked for. Only a change of that alters
	// the column, so that what its owners have made of it stays.
	Declared Declaration `json:"declared,omitzero"`

	// Automatic: it has a default.
	Automatic bool `json:"-"`
	// Options is the rest of its definition, where changing a column means restating it.
	Options string `json:"-"`
	// Holder is a view that keeps its type from changing.
	Holder string `json:"-"`
}

// Declaration is a column's type and comment as an export wants them.
type Declaration struct {
	Type    string `json:"type,omitempty"`
	Comment string `json:"comment,omitempty"`
}

func (t *Table) clone() *Table {
	c := *t
	c.Columns, c.Key = slices.Clone(t.Columns), slices.Clone(t.Key)
	return &c
}

func (t *Table) find(match func(Column) bool) *Column {
	if t == nil {
		return nil
	}
	if i := slices.IndexFunc(t.Columns, match); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

func (t *Table) named(name string) *Column {
	if c := t.find(func(c Column) bool { return c.Name == name }); c != nil {
		return c
	}
	return t.find(func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

func (t *Table) withID(id string) *Column {
	return t.find(func(c Column) bool { return c.ID == id })
}

func (t *Table) names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

func (t *Table) rename(c *Column, name string) {
	if i := slices.Index(t.Key, c.Name); i >= 0 {
		t.Key[i] = name
	}
	c.Name = name
}

// recognize gives an inspected table what the ledger knows of it. Later shapes
// explain the columns that a switch, which then died, has already changed.
func (t *Table) recognize(shapes ...*Table) {
	for _, shape := range shapes {
		for i := range t.Columns {
			c := &t.Columns[i]
			known := shape.find(func(k Column) bool { return k.Name == c.Name && t.withID(k.ID) == nil })
			if known != nil && c.ID == "" {
				c.ID, c.Found, c.Source, c.Declared = known.ID, known.Found, known.Source, known.Declared
			}
		}
	}
	for i := range t.Columns {
		if c := &t.Columns[i]; c.ID == "" {
			c.ID, c.Found = t.freeID("found:"+c.Name), true
		}
	}
	if known := shapes[0]; known != nil {
		t.OwnKey, t.Declared = known.OwnKey && len(t.Key) > 0, known.Declared
	}
}

func (t *Table) freeID(id string) string {
	for t.withID(id) != nil {
		id += "'"
	}
	return id
}

// bare returns the shape of a table that holds copies of t's rows.
func (t *Table) bare(key []string) *Table {
	if !subset(key, t.names()) {
		key = nil // it has a computed column
	}
	bare := &Table{Key: key}
	for _, c := range t.Columns {
		bare.Columns = append(bare.Columns, Column{Name: c.Name, Type: c.Type, NotNull: slices.Contains(key, c.Name)})
	}
	return bare
}

func subset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(name string) bool { return !slices.Contains(whole, name) })
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

package sqltarget

import (
	"fmt"
	"slices"
	"strings"
)

// create returns the statements that make a table.
func (d *Dialect) create(name Name, t *Table) []string {
	parts := join(t.Columns, ",\n  ", d.DDL.Definition)
	if len(t.Key) > 0 {
		parts += ",\n  PRIMARY KEY (" + d.list(t.Key) + ")"
	}
	statements := []string{fmt.Sprintf("CREATE TABLE %s (\n  %s\n)", name, parts)}
	if t.Comment != "" {
		statements = append(statements, d.DDL.Comment(name, nil, t.Comment)...)
	}
	for _, c := range t.Columns {
		if c.Comment != "" {
			statements = append(statements, d.DDL.Comment(name, &c, c.Comment)...)
		}
	}
	return statements
}

func (d *Dialect) list(names []string) string { return join(names, ", ", d.Quote) }

// reshaping changes a table in two steps: grow loses nothing and comes before
// the rows change; shrink fits only the new rows and comes after.
type reshaping struct {
	grow, shrink []string
	// grown is the table between the two.
	grown *Table
}

func (r reshaping) statements() []string { return slices.Concat(r.grow, r.shrink) }

// reshape makes of the live table what differs between the shapes from and to.
// Where rows stay, it narrows nothing, and drops only the columns that are unused.
func (d *Dialect) reshape(name Name, live, from, to *Table, rowsStay bool, unused func(Column) bool) (r reshaping, err error) {
	t := live.clone()
	r.grown = t
	if len(t.Key) > 0 && len(to.Key) == 0 && from.OwnKey {
		r.grow = append(r.grow, d.DDL.DropKey(name, t.KeyName))
		t.Key = nil
	}
	addsKey := len(t.Key) == 0 && to.OwnKey && !from.OwnKey
	r.grow = append(r.grow, d.renameColumns(name, t, to)...)
	for _, want := range to.Columns {
		c := t.withID(want.ID)
		if c == nil {
			added := want
			added.NotNull = false
			r.grow = append(r.grow, d.DDL.AddColumn(name, added)...)
			if want.Comment != "" {
				r.grow = append(r.grow, d.DDL.Comment(name, &added, want.Comment)...)
			}
			t.Columns = append(t.Columns, added)
			c = &t.Columns[len(t.Columns)-1]
		}
		was := from.withID(want.ID)
		if was == nil || live.withID(want.ID) == nil {
			was = c
		}
		wide, final, err := d.columnSteps(*c, *was, want)
		if err != nil {
			return r, err
		}
		if addsKey && rowsStay && slices.Contains(to.Key, want.Name) {
			wide.NotNull = true
		}
		r.grow = append(r.grow, d.changeColumn(name, *c, wide)...)
		if *c = wide; !rowsStay {
			r.shrink = append(r.shrink, d.changeColumn(name, wide, final)...)
		}
	}
	for _, c := range t.Columns {
		if !c.Found && to.withID(c.ID) == nil && (!rowsStay || unused(*live.withID(c.ID))) {
			r.shrink = append(r.shrink, fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s", name, d.Quote(c.Name)))
		}
	}
	if to.Comment != from.Comment {
		r.grow = append(r.grow, d.DDL.Comment(name, nil, to.Comment)...)
	}
	if addsKey && rowsStay {
		r.grow = append(r.grow, d.DDL.AddKey(name, d.list(to.Key)))
	} else if addsKey {
		r.shrink = append(r.shrink, d.DDL.AddKey(name, d.list(to.Key)))
	}
	return r, nil
}

// renameColumns gives t's columns their names in to. What holds a wanted name steps aside first.
func (d *Dialect) renameColumns(name Name, t, to *Table) (statements []string) {
	rename := func(c *Column, as string) {
		statements = append(statements, d.DDL.RenameColumn(name, c.Name, as)...)
		t.rename(c, as)
	}
	for _, want := range to.Columns {
		holder := t.find(func(c Column) bool { return strings.EqualFold(c.Name, want.Name) })
		switch c := t.withID(want.ID); {
		case c != nil && c.Name == want.Name:
		case c == nil && holder != nil && to.withID(holder.ID) == nil && holder.Found:
			holder.ID = want.ID
		default:
			if holder != nil && holder != c {
				rename(holder, fmt.Sprintf("skep_%d_%.40s", len(statements), holder.Name))
			}
			if c != nil {
				rename(c, want.Name)
			}
		}
	}
	return statements
}

// columnSteps returns a column as it takes the rows of both shapes, and as it ends up.
func (d *Dialect) columnSteps(live, was, want Column) (wide, final Column, err error) {
	final = live
	if was.Comment != want.Comment {
		final.Comment = want.Comment
	}
	if was.NotNull != want.NotNull {
		final.NotNull = want.NotNull
	}
	wide = final
	wide.NotNull = live.NotNull && final.NotNull
	have, _ := d.Capacity(live.Type)
	needed, known := d.Capacity(want.Type)
	switch {
	case live.Type == want.Type || known && have == needed:
	case known && have.Holds(needed):
		if before, _ := d.Capacity(was.Type); before != needed {
			final.Type = want.Type
		}
	case known && needed.Holds(have):
		wide.Type, final.Type = want.Type, want.Type
	default:
		err = fmt.Errorf("the column %s is %s now, which may not hold its rows of type %s: change it back in the target", live.Name, live.Type, want.Type)
	}
	return wide, final, err
}

func (d *Dialect) changeColumn(name Name, from, to Column) (statements []string) {
	if d.DDL.Definition(from) != d.DDL.Definition(to) {
		statements = d.DDL.ChangeColumn(name, from, to)
	}
	if from.Comment != to.Comment {
		statements = append(statements, d.DDL.Comment(name, &to, to.Comment)...)
	}
	return statements
}

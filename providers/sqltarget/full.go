package sqltarget

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// switchFull exchanges all rows of the table with those of a side table.
func (v *visit) switchFull(ctx context.Context, g *generation, live *Table) error {
	in, out := v.sides(g)
	r, err := v.reshape(v.name, live, v.ledger.Head.Table, g.Other.Table, false, nil)
	if err != nil {
		return err
	}
	columns := g.Loaded
	if g.Used {
		columns = g.Other.Table.names()
	}
	if v.Swap != nil && len(r.statements()) == 0 && len(columns) == len(live.Columns) && v.sameColumns(live, g.Other.Table) {
		done, err := v.rename(ctx, g, live, in, func(s Session, before func() error) (bool, error) {
			return v.Swap.Swap(ctx, s, v.name, in, out, before)
		})
		if done || err != nil {
			return err
		}
	}
	ready := func(s Session) error { return v.remake(ctx, s, out, live.bare(live.Key)) }
	return v.rewrite(ctx, g, live, ready, r, func(tx Session) (int64, error) {
		saved, err := affect(ctx, tx, fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s", out, v.list(live.names()), v.asBefore(live, r.grown), v.name))
		if err != nil {
			return 0, err
		}
		v.leave(g, saved)
		statements := []string{v.delete(v.name, always), v.copy(v.name, in, columns, always)}
		// Rows that stay are updated, so that foreign keys to them hold and cascade to nothing.
		if key := r.grown.Key; len(key) > 0 && subset(key, columns) {
			statements = append([]string{v.delete(v.name, "NOT "+v.matched(v.name, in, key))}, v.upsert(v.name, in, key, columns)...)
		}
		if err := Exec(ctx, tx, statements...); err != nil {
			return 0, err
		}
		return 0, v.sameCount(ctx, tx, in, always)
	}, "DROP TABLE "+in.String())
}

// asBefore lists the grown table's columns in the types that they had in live.
func (v *visit) asBefore(live, grown *Table) string {
	expressions := make([]string, len(live.Columns))
	for i, c := range live.Columns {
		now := grown.Columns[i]
		if expressions[i] = v.Quote(now.Name); now.Type != c.Type && v.Cast != "" {
			expressions[i] = fmt.Sprintf(v.Cast, expressions[i], c.Type)
		}
	}
	return strings.Join(expressions, ", ")
}

// sameCount fails unless as many of the table's rows meet the condition as source has. A trigger may have turned some away.
func (v *visit) sameCount(ctx context.Context, s Session, source Name, condition string) error {
	want, err := count(ctx, s, source, always)
	if err != nil {
		return err
	}
	got, err := count(ctx, s, v.name, condition)
	if err == nil && got != want {
		err = miscounted(want, got)
	}
	return err
}

func miscounted(want, got int64) error {
	return fmt.Errorf("the table should have taken %d rows, but took %d: nothing was published", want, got)
}

func (d *Dialect) delete(table Name, condition string) string {
	return fmt.Sprintf(cmp.Or(d.Delete, "DELETE FROM %s"), table) + " WHERE " + condition
}

func (d *Dialect) copy(to, from Name, columns []string, condition string) string {
	return fmt.Sprintf("INSERT INTO %s (%s)%s SELECT %[2]s FROM %[4]s WHERE %s", to, d.list(columns), d.Overriding, from, condition)
}

func (d *Dialect) sameKey(table Name, key []string) string {
	return join(key, " AND ", func(name string) string { return fmt.Sprintf("skep_s.%s = %s.%[1]s", d.Quote(name), table) })
}

// matched is the condition that a row of table has its key in other.
func (d *Dialect) matched(table, other Name, key []string) string {
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s skep_s WHERE %s)", other, d.sameKey(table, key))
}

// update is empty where all columns are in the key.
func (d *Dialect) update(table, from Name, key, columns []string) []string {
	var quoted []string
	for _, name := range columns {
		if !slices.Contains(key, name) {
			quoted = append(quoted, d.Quote(name))
		}
	}
	if len(quoted) == 0 {
		return nil
	}
	return []string{d.Update(table.String(), from.String(), d.sameKey(table, key), quoted)}
}

func (d *Dialect) upsert(table, from Name, key, columns []string) []string {
	return append(d.update(table, from, key, columns), d.copy(table, from, columns, "NOT "+d.matched(from, table, key)))
}

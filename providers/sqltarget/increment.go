package sqltarget

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// increment is the rows of one generation, and the rows of the table that they touch.
type increment struct {
	*visit
	key   []string
	order string
	// staged holds the increment's rows, and saved those that were there before it.
	staged, saved Name
	shape         *Table
}

// switchIncrement adds an increment's rows to the table, or takes them out again.
func (v *visit) switchIncrement(ctx context.Context, g *generation, live *Table) error {
	i := increment{visit: v, key: g.Key, order: v.Quote(g.Order), staged: v.side(g, newRows), saved: v.side(g, oldRows)}
	var err error
	if i.shape, err = v.Catalog.inspect(ctx, v.conn, i.staged); i.shape == nil {
		return cmp.Or(err, gone(g.ID))
	}
	if g.Published {
		return i.revert(ctx, g, live)
	}
	r, err := v.reshape(v.name, live, v.ledger.Head.Table, g.Other.Table, true, func(Column) bool { return false })
	if err != nil {
		return err
	}
	columns := g.Loaded
	if g.Used {
		columns = i.shape.names()
	}
	ready := func(s Session) error { return v.remake(ctx, s, i.saved, i.shape.bare(i.key)) }
	return v.rewrite(ctx, g, live, ready, r, func(tx Session) (int64, error) {
		saved, err := i.copyTouched(ctx, tx, i.saved, i.staged)
		if err != nil {
			return 0, err
		}
		if len(i.key) == 0 {
			return i.append(ctx, tx, g, live, columns, saved)
		}
		staged, err := count(ctx, tx, i.staged, always)
		if err == nil {
			err = Exec(ctx, tx, v.upsert(v.name, i.staged, i.key, columns)...)
		}
		if err != nil {
			return 0, err
		}
		return staged - saved, v.sameCount(ctx, tx, i.staged, v.matched(v.name, i.staged, i.key))
	})
}

// touched returns conditions, of which each row of table that bears on the rows of other meets exactly one.
func (i increment) touched(table, other Name) []string {
	if len(i.key) > 0 {
		return []string{i.matched(table, other, i.key)}
	}
	return []string{fmt.Sprintf("%s.%s IN (SELECT %[2]s FROM %s)", table, i.order, other), i.order + " IS NULL"}
}

// copyTouched copies the table's rows that bear on those of other.
func (i increment) copyTouched(ctx context.Context, tx Session, to, other Name) (copied int64, err error) {
	for _, condition := range i.touched(i.name, other) {
		n, err := affect(ctx, tx, i.copy(to, i.name, i.shape.names(), condition))
		if err != nil {
			return 0, err
		}
		copied += n
	}
	return copied, nil
}

// append adds the staged rows that the table lacks. Those at the watermark or
// without a value are read again by every increment, so each is added only as
// often as the source has it more than the table.
func (i increment) append(ctx context.Context, tx Session, g *generation, live *Table, columns []string, saved int64) (int64, error) {
	// A column that is new is NULL in the rows that are there, whatever the source says now.
	compared := slices.DeleteFunc(slices.Clone(g.Loaded), func(name string) bool {
		c := g.Other.Table.named(name)
		return c == nil || live.withID(c.ID) == nil
	})
	known := fmt.Sprintf("(SELECT DISTINCT %s FROM %s WHERE %[1]s IS NOT NULL)", i.order, i.saved)
	lacking := fmt.Sprintf(`(SELECT %[1]s FROM (SELECT %[1]s, skep_new,
  ROW_NUMBER() OVER (PARTITION BY %[2]s, skep_new ORDER BY skep_new) AS skep_copy,
  SUM(1 - skep_new) OVER (PARTITION BY %[2]s) AS skep_had
FROM (SELECT %[1]s, 1 AS skep_new FROM %[3]s WHERE %[5]s IS NULL OR %[5]s IN %[6]s UNION ALL SELECT %[1]s, 0 FROM %[4]s) together
) numbered WHERE skep_new = 1 AND skep_copy > skep_had) lacking`,
		i.list(columns), i.exact(i.shape, compared), i.staged, i.saved, i.order, known)
	fresh := fmt.Sprintf("%s WHERE %s IS NOT NULL AND %[2]s NOT IN %s", i.staged, i.order, known)

	var added, held int64
	for _, from := range []string{fresh, lacking} {
		var n int64
		if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM "+from).Scan(&n); err != nil {
			return 0, err
		}
		if added += n; n == 0 {
			continue
		}
		if err := Exec(ctx, tx, fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", i.name, i.list(columns), from)); err != nil {
			return 0, err
		}
	}
	for _, condition := range i.touched(i.name, i.staged) {
		n, err := count(ctx, tx, i.name, condition)
		if err != nil {
			return 0, err
		}
		held += n
	}
	if held != saved+added {
		return 0, miscounted(added, held-saved)
	}
	return added, nil
}

// restore returns the statements that replace the touched rows with the saved ones.
func (i increment) restore(columns []string) []string {
	if len(i.key) > 0 {
		added := i.matched(i.name, i.staged, i.key) + " AND NOT " + i.matched(i.name, i.saved, i.key)
		return append([]string{i.delete(i.name, added)}, i.upsert(i.name, i.saved, i.key, columns)...)
	}
	return []string{
		i.delete(i.name, fmt.Sprintf("%s IN (SELECT%s %[1]s FROM %[3]s)", i.order, i.Once, i.staged)),
		i.delete(i.name, i.order+" IS NULL"),
		i.copy(i.name, i.saved, columns, always),
	}
}

// revert puts the saved rows back. The rows that leave replace the staged ones
// as they are today, so that undoing this loses no one's edits.
func (i increment) revert(ctx context.Context, g *generation, live *Table) error {
	leaving := i.side(g, rawRows)
	columns := i.shape.names()
	var failure error
	r, err := i.reshape(i.name, live, i.ledger.Head.Table, g.Other.Table, true, func(c Column) bool {
		condition := i.Quote(c.Name) + " IS NOT NULL"
		all, err := count(ctx, i.conn, i.name, condition)
		for _, touched := range i.touched(i.name, i.staged) {
			var n int64
			if err == nil {
				n, err = count(ctx, i.conn, i.name, condition+" AND "+touched)
			}
			all -= n
		}
		failure = cmp.Or(failure, err)
		return all == 0 && slices.Contains(columns, c.Name)
	})
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	// The side tables have the columns' present names, so those change last.
	r = reshaping{shrink: r.statements()}
	ready := func(s Session) error { return i.remake(ctx, s, leaving, i.shape.bare(nil)) }
	return i.rewrite(ctx, g, live, ready, r, func(tx Session) (int64, error) {
		left, err := i.copyTouched(ctx, tx, leaving, i.staged)
		if err != nil {
			return 0, err
		}
		statements := append(i.restore(columns), i.delete(i.staged, always), i.copy(i.staged, leaving, columns, always))
		if err := Exec(ctx, tx, statements...); err != nil {
			return 0, err
		}
		back, err := count(ctx, tx, i.saved, always)
		return back - left, err
	}, "DROP TABLE "+leaving.String())
}

package sqltarget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"skep/providers"
)

func (t *Target) CheckSwitch(ctx context.Context, table, generation string, revert bool) error {
	if t.absent() {
		return gone(generation)
	}
	return t.visit(ctx, table, func(v *visit) error {
		_, _, err := v.check(ctx, generation, revert)
		return err
	})
}

func gone(generation string) error {
	return fmt.Errorf("the target no longer keeps generation %s: %w", generation, providers.ErrNotFound)
}

// check returns the generation and the live table.
func (v *visit) check(ctx context.Context, id string, revert bool) (*generation, *Table, error) {
	g := v.ledger.generation(id)
	if g == nil || g.Filled == nil {
		return nil, nil, gone(id)
	}
	live, err := v.live(ctx, v.conn)
	if err != nil || g.Published != revert {
		return g, live, err
	}
	if g.Other.Table == nil {
		if live != nil && len(live.Dependents) > 0 {
			err = fmt.Errorf("the table did not exist before, and cannot go while %s depends on it: drop that first", strings.Join(live.Dependents, ", "))
		}
		return g, live, err
	}
	in, _ := v.sides(g)
	if exists, err := v.exists(ctx, in); err != nil || !exists {
		return nil, nil, cmp.Or(err, gone(id))
	}
	return g, live, nil
}

// sides returns the tables from which the next switch takes rows, and to which it gives them.
func (v *visit) sides(g *generation) (in, out Name) {
	if g.Published {
		return v.side(g, oldRows), v.side(g, newRows)
	}
	return v.side(g, newRows), v.side(g, oldRows)
}

func (t *Target) Switch(ctx context.Context, table, generation string, revert bool) error {
	return t.visit(ctx, table, func(v *visit) error {
		g, live, err := v.check(ctx, generation, revert)
		if err != nil || g.Published != revert {
			return err
		}
		expected := g.Base
		if revert {
			expected = g.ID
		}
		switch head := v.ledger.Head; {
		case (g.Increment || !g.Used) && head.Mark.Generation != expected:
			return errRaced
		case live != nil && head.Table == nil:
			return errors.New("someone else has created the table meanwhile: rename or drop that one")
		case live == nil && (g.Increment || head.Table != nil):
			return errors.New("the table has been dropped: apply exports it anew")
		case live == nil || g.Other.Table == nil:
			return v.switchExistence(ctx, g, live)
		case g.Increment:
			return v.switchIncrement(ctx, g, live)
		}
		return v.switchFull(ctx, g, live)
	})
}

// switchExistence makes the table appear or disappear.
func (v *visit) switchExistence(ctx context.Context, g *generation, live *Table) error {
	from, to := v.name, v.name
	if in, out := v.sides(g); live == nil {
		from = in
	} else {
		to = out
	}
	_, err := v.rename(ctx, g, live, from, func(s Session, before func() error) (bool, error) {
		if err := before(); err != nil {
			return false, err
		}
		return true, Exec(ctx, s, v.DDL.RenameTable(from, to))
	})
	return err
}

// rename switches by renames, of which one takes the table witness away. It reports whether work did them.
func (v *visit) rename(ctx context.Context, g *generation, live *Table, witness Name, work func(s Session, before func() error) (bool, error)) (done bool, err error) {
	_, out := v.sides(g)
	if err := v.drop(ctx, v.conn, out); err != nil {
		return false, err
	}
	var next *ledger
	turn := func(s Session) error {
		if live != nil {
			n, err := count(ctx, s, v.name, always)
			if err != nil {
				return err
			}
			v.leave(g, n)
		}
		next = v.ledger.turned(g, live, 0)
		return nil
	}
	if v.AtomicDDL {
		err = Transact(ctx, v.conn, v.Isolation, func(tx Session) (err error) {
			if done, err = work(tx, func() error { return turn(tx) }); err != nil || !done {
				return err
			}
			return v.save(ctx, tx, next)
		})
		return done, err
	}
	done, err = work(v.conn, func() error {
		if err := turn(v.conn); err != nil {
			return err
		}
		pending := *v.ledger
		pending.Next, pending.Witness = next, witness.Table
		return v.save(ctx, v.conn, &pending)
	})
	if err != nil || !done {
		return false, err
	}
	return true, v.save(ctx, v.conn, next)
}

// leave notes how many rows a full switch takes out of the table. More than skep put in are someone else's.
func (v *visit) leave(g *generation, rows int64) {
	g.Precious = g.Precious || rows > v.ledger.Head.Mark.Rows
}

// rewrite switches by changing rows in place, between the two steps of a
// reshaping. ready makes the tables for the rows that leave.
func (v *visit) rewrite(ctx context.Context, g *generation, live *Table, ready func(Session) error, r reshaping, work func(tx Session) (added int64, err error), after ...string) error {
	before := func(s Session) error {
		if err := ready(s); err != nil {
			return err
		}
		return Exec(ctx, s, r.grow...)
	}
	rows := func(tx Session) error {
		if v.LockRows != "" {
			if err := Exec(ctx, tx, fmt.Sprintf(v.LockRows, v.name)); err != nil {
				return err
			}
		}
		added, err := work(tx)
		if err != nil {
			return err
		}
		return v.save(ctx, tx, v.ledger.turned(g, live, added))
	}
	after = append(after, r.shrink...)
	if v.AtomicDDL {
		return Transact(ctx, v.conn, v.Isolation, func(tx Session) error {
			if err := before(tx); err != nil {
				return err
			}
			if err := rows(tx); err != nil {
				return err
			}
			return Exec(ctx, tx, after...)
		})
	}
	if err := before(v.conn); err != nil {
		return err
	}
	if err := Transact(ctx, v.conn, v.Isolation, rows); err != nil {
		return err
	}
	return Exec(ctx, v.conn, after...)
}

// remake replaces a side table with an empty one.
func (v *visit) remake(ctx context.Context, s Session, name Name, shape *Table) error {
	if err := v.drop(ctx, s, name); err != nil {
		return err
	}
	return Exec(ctx, s, v.create(name, shape)...)
}

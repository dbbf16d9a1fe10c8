package sqltarget

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skep/providers"
)

// staging is a generation on its way into the target.
type staging struct {
	db *sql.DB
	*Dialect
	*design
	// table takes the rows: the generation's own, or a raw one from which they are picked.
	table Name
	raw   bool
	// shape is that of the generation's table, and make the statements for it, less the key if keyLater.
	shape    *Table
	make     []string
	keyLater bool
}

func (t *Target) Stage(ctx context.Context, load providers.Load) (loaded providers.Loaded, err error) {
	s := &staging{db: t.db}
	err = t.visit(ctx, load.Table.Name, func(v *visit) error { return v.begin(ctx, load, s, &loaded) })
	if err != nil || loaded.Resumed {
		return loaded, err
	}
	if loaded.Filled, err = load.Fill(ctx, s); err == nil {
		err = t.visit(ctx, load.Table.Name, func(v *visit) error { return v.finish(ctx, s, &loaded) })
	}
	if err != nil {
		// The next Stage cleans up if this cannot.
		_ = t.Release(context.WithoutCancel(ctx), load.Table.Name, []string{loaded.Generation})
	}
	return loaded, err
}

// begin enters the generation in the ledger, so that no kill leaves a table that nothing knows of, and makes its table.
func (v *visit) begin(ctx context.Context, load providers.Load, s *staging, loaded *providers.Loaded) error {
	live, err := v.live(ctx, v.conn)
	if err != nil {
		return err
	}
	if v.ledger.Head.Mark.Generation != load.Base || live == nil && load.Increment {
		return errRaced
	}
	design, ddl, err := v.plan(v.name, live, load.Table, load.Increment)
	if err != nil {
		return err
	}
	for _, statement := range ddl {
		// A switch that died may have run some of the planned statements.
		if !slices.Contains(load.DDL, statement) {
			return errors.New("the table's columns have changed since the plan: plan again")
		}
	}
	if g := v.resumable(load, design); g != nil {
		*loaded = providers.Loaded{Generation: g.ID, Filled: *g.Filled, Superseded: g.Superseded, Resumed: true}
		// A crash of the server, or a cleaner, may have taken rows since.
		if n, err := count(ctx, v.conn, v.side(g, newRows), always); err == nil && n == g.Other.Mark.Rows {
			return nil
		}
	}
	if err := v.createLedger(ctx); err != nil {
		return err
	}
	if err := v.release(ctx, func(g *generation) bool { return !g.Used }); err != nil {
		return err
	}
	g := &generation{Other: state{load.Mark, design.after}, Base: load.Base, Key: design.key, Order: design.order}
	g.ID, g.Increment, g.Precious = strings.ToLower(rand.Text()[:12]), load.Increment, load.Precious
	g.Other.Mark.Generation = g.ID
	for _, c := range design.after.Columns {
		mapped := slices.ContainsFunc(design.slots, func(s Slot) bool { return s.Name == c.Name })
		if mapped || !load.Increment && !c.Automatic && c.Source != "" {
			g.Loaded = append(g.Loaded, c.Name)
		}
	}
	*loaded = providers.Loaded{Generation: g.ID}
	v.ledger.Head.Table, v.ledger.Generations = live, append(v.ledger.Generations, g)
	if err := v.save(ctx, v.conn, v.ledger); err != nil {
		return err
	}
	return Exec(ctx, v.conn, v.prepare(s, g, design, live, len(ddl) == 0)...)
}

// resumable finds the generation that a failed run staged from the same source for the same table.
func (v *visit) resumable(load providers.Load, design *design) *generation {
	for _, g := range v.ledger.Generations {
		mark := g.Other.Mark
		if !g.Used && !g.Released && g.Filled != nil && g.Base == load.Base && g.Increment == load.Increment &&
			mark.Version == load.Mark.Version && mark.Selection == load.Mark.Selection && v.sameColumns(g.Other.Table, design.after) {
			return g
		}
	}
	return nil
}

func (d *Dialect) sameColumns(a, b *Table) bool {
	return slices.EqualFunc(a.Columns, b.Columns, func(a, b Column) bool {
		x, known := d.Capacity(a.Type)
		y, _ := d.Capacity(b.Type)
		return a.Name == b.Name && (a.Type == b.Type || known && x == y)
	})
}

// prepare lays out the staging tables, and returns the statements for the one that takes the rows.
func (v *visit) prepare(s *staging, g *generation, design *design, live *Table, sameShape bool) []string {
	s.Dialect, s.design, s.table = v.Dialect, design, v.side(g, newRows)
	key := design.after.Key
	if g.Increment || !subset(key, g.Loaded) {
		key = design.key
	}
	if s.shape = design.after.bare(key); live == nil {
		s.shape = design.after
	}
	shape := s.shape
	if s.keyLater = v.KeyAfterLoad && len(key) > 0; s.keyLater {
		shape = shape.clone()
		shape.Key = nil
	}
	create := func(table Name) []string {
		if v.Swap != nil && sameShape && !g.Increment && len(g.Loaded) == len(shape.Columns) {
			return []string{v.Swap.Like(table, v.name)}
		}
		return v.create(table, shape)
	}
	s.make = create(s.table)
	// Rows may be versions of one another. Only a table without the key takes them all.
	if s.raw = len(design.key) > 0 && design.order != ""; s.raw {
		if s.table = v.side(g, rawRows); s.keyLater {
			return create(s.table)
		}
		return v.create(s.table, shape.bare(nil))
	}
	return s.make
}

func (s *staging) Write(ctx context.Context, source providers.Rows) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return s.Load(ctx, conn, s.table.String(), s.slots, fitted(s.slots, source))
}

func (s *staging) JDBC() (providers.JDBC, error) {
	way := s.Dialect.JDBC
	if way.URL == "" {
		return way, fmt.Errorf("%s has no server that another engine could reach", s.Product)
	}
	if s.foreign != "" {
		return way, fmt.Errorf("the type of the column %s may not hold every value, which only the native engine checks", s.foreign)
	}
	way.Table = s.table.String()
	for _, slot := range s.slots {
		way.Columns = append(way.Columns, slot.Name)
	}
	way.Others = slices.DeleteFunc(s.shape.names(), func(name string) bool { return slices.Contains(way.Columns, name) })
	return way, nil
}

// finish validates the staged rows, and enters them in the ledger.
func (v *visit) finish(ctx context.Context, s *staging, loaded *providers.Loaded) error {
	g := v.ledger.generation(loaded.Generation)
	if g == nil {
		return errRaced
	}
	staged, err := count(ctx, v.conn, s.table, always)
	if err != nil {
		return err
	}
	if staged != loaded.Rows {
		return fmt.Errorf("the source has %d rows, but %d arrived: nothing was published", loaded.Rows, staged)
	}
	table := v.side(g, newRows)
	if s.raw {
		if err := v.pickNewest(ctx, s, table); err != nil {
			return err
		}
	}
	if s.keyLater {
		if err := Exec(ctx, v.conn, v.DDL.AddKey(table, v.list(s.shape.Key))); err != nil {
			return v.explainKey(ctx, s, table, err)
		}
	}
	if s.raw {
		if err := v.dropOutdated(ctx, g, table); err != nil {
			return err
		}
		if staged, err = count(ctx, v.conn, table, always); err != nil {
			return err
		}
	}
	loaded.Superseded = loaded.Rows - staged
	g.Filled, g.Superseded, g.Other.Mark.Rows, g.Other.Mark.Watermark = &loaded.Filled, loaded.Superseded, staged, loaded.Watermark
	return v.save(ctx, v.conn, v.ledger)
}

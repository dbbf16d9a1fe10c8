package sqltarget

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/providers"
)

// LedgerTable holds, in each schema, one row for each table exported there.
const LedgerTable = "skep_exports"

const ledgerFormat = 1

// ledger is what the target knows of one exported table.
type ledger struct {
	Format      int           `json:"format"`
	Head        state         `json:"head"`
	Generations []*generation `json:"generations,omitempty"`
	// Next is the ledger as of the moment that the table Witness is renamed
	// away. It makes a rename atomic with the ledger where no transaction can.
	Next    *ledger `json:"next,omitempty"`
	Witness string  `json:"witness,omitempty"`
}

// state is a table at one time. Table is nil where there was none.
type state struct {
	Mark  providers.Mark `json:"mark"`
	Table *Table         `json:"table,omitempty"`
}

// generation is one load. A switch, in either direction, exchanges Other with the head.
type generation struct {
	providers.Generation
	Other state `json:"other"`
	// Base is the generation that it was staged over.
	Base string `json:"base,omitempty"`
	// Filled is set once the rows are staged and validated.
	Filled     *providers.Filled `json:"filled,omitempty"`
	Superseded int64             `json:"superseded,omitempty"`
	// Loaded are the columns that the first switch writes; the others are the table's owners'.
	Loaded []string `json:"loaded,omitempty"`
	// Key, or else Order, tells which rows an increment touches.
	Key   []string `json:"key,omitempty"`
	Order string   `json:"order,omitempty"`
	// Released: its tables are being dropped.
	Released bool `json:"released,omitempty"`
}

func (l *ledger) generation(id string) *generation {
	if i := slices.IndexFunc(l.Generations, func(g *generation) bool { return g.ID == id && !g.Released }); i >= 0 {
		return l.Generations[i]
	}
	return nil
}

// turned returns the ledger after a switch of g, which leaves the table as it
// is in left, and with added more rows if g is an increment.
func (l *ledger) turned(g *generation, left *Table, added int64) *ledger {
	after := *g
	after.Used, after.Published, after.Other = true, !g.Published, state{l.Head.Mark, left}
	next := &ledger{Head: g.Other, Generations: slices.Clone(l.Generations)}
	if g.Increment {
		next.Head.Mark.Rows = l.Head.Mark.Rows + added
	}
	next.Generations[slices.Index(l.Generations, g)] = &after
	return next
}

// visit is one connection's work on one exported table.
type visit struct {
	*Dialect
	conn *sql.Conn
	name Name
	// ledger is as of revision, which is 0 while it has no row.
	ledger   *ledger
	revision int64
}

// own names one of skep's own tables.
func (v *visit) own(table string) Name {
	folded, _ := v.checkName(table) // they are short
	return v.name.Sibling(folded)
}

// The tables of a generation. Its own rows are in newRows, but for a full load that is published.
const (
	rawRows = "raw"
	newRows = "new"
	oldRows = "old"
)

func (v *visit) side(g *generation, rows string) Name { return v.own("skep_" + g.ID + "_" + rows) }

func (v *visit) exists(ctx context.Context, name Name) (bool, error) {
	return v.Catalog.has(ctx, v.conn, name)
}

func (v *visit) drop(ctx context.Context, s Session, names ...Name) error {
	for _, name := range names {
		exists, err := v.Catalog.has(ctx, s, name)
		if exists {
			err = Exec(ctx, s, "DROP TABLE "+name.String())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) readLedger(ctx context.Context) error {
	v.ledger = &ledger{}
	table := v.own(LedgerTable)
	if exists, err := v.exists(ctx, table); !exists {
		return err
	}
	var text string
	err := v.conn.QueryRowContext(ctx, fmt.Sprintf("SELECT revision, ledger FROM %s WHERE table_name = %s", table, v.Parameter(1)),
		v.name.Table).Scan(&v.revision, &text)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), v.ledger); err != nil {
		return fmt.Errorf("its row in %s is damaged (%w): restore it, or delete it and export in full", table, err)
	}
	if v.ledger.Format > ledgerFormat {
		return fmt.Errorf("its row in %s was written by a newer skep: upgrade", table)
	}
	if next := v.ledger.Next; next != nil {
		waiting, err := v.exists(ctx, v.name.Sibling(v.ledger.Witness))
		if v.ledger.Next, v.ledger.Witness = nil, ""; !waiting {
			v.ledger = next
		}
		return err
	}
	return nil
}

func (v *visit) createLedger(ctx context.Context) error {
	table := v.own(LedgerTable)
	if exists, err := v.exists(ctx, table); exists || err != nil {
		return err
	}
	column := func(name string, kind catalog.TypeKind, indexed bool) Column {
		return Column{Name: v.own(name).Table, Type: v.Type(catalog.Type{Kind: kind}, Use{Indexed: indexed}), NotNull: true}
	}
	t := &Table{Columns: []Column{
		column("table_name", catalog.String, true), column("revision", catalog.BigInt, false), column("ledger", catalog.String, false),
	}}
	t.Key = t.names()[:1]
	err := Exec(ctx, v.conn, v.create(table, t)...)
	if exists, _ := v.exists(ctx, table); exists {
		return nil // perhaps another export was faster
	}
	return err
}

// save replaces the ledger, unless someone else has since it was read.
func (v *visit) save(ctx context.Context, s Session, l *ledger) error {
	l.Format = ledgerFormat
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	statement := "UPDATE %s SET ledger = %s, revision = %d WHERE table_name = %s AND revision = %[3]d - 1"
	if v.revision == 0 {
		statement = "INSERT INTO %s (ledger, revision, table_name) VALUES (%s, %d, %s)"
	}
	var text any = string(data)
	if v.LongValue != nil {
		text = v.LongValue(string(data))
	}
	result, err := s.ExecContext(ctx, fmt.Sprintf(statement, v.own(LedgerTable), v.Parameter(1), v.revision+1, v.Parameter(2)), text, v.name.Table)
	if err != nil {
		return err
	}
	if changed, err := result.RowsAffected(); err != nil || changed != 1 {
		return errors.Join(errRaced, err)
	}
	v.ledger = l
	v.revision++
	return nil
}

// release drops generations. A kill leaves them marked, for the next release to finish.
func (v *visit) release(ctx context.Context, which func(*generation) bool) error {
	released := func(g *generation) bool { return g.Released }
	for _, g := range v.ledger.Generations {
		g.Released = g.Released || which(g)
	}
	if !slices.ContainsFunc(v.ledger.Generations, released) {
		return nil
	}
	if err := v.save(ctx, v.conn, v.ledger); err != nil {
		return err
	}
	for _, g := range v.ledger.Generations {
		if !g.Released {
			continue
		}
		if err := v.drop(ctx, v.conn, v.side(g, rawRows), v.side(g, newRows), v.side(g, oldRows)); err != nil {
			return err
		}
	}
	v.ledger.Generations = slices.DeleteFunc(v.ledger.Generations, released)
	return v.save(ctx, v.conn, v.ledger)
}

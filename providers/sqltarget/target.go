package sqltarget

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"skep/internal/catalog"
	"skep/internal/rows"
	"skep/providers"
)

var (
	errRaced  = errors.New("another export has changed the table since the plan: plan again")
	errCommit = fmt.Errorf("commit: %w", providers.ErrUnknownOutcome)
	ownName   = regexp.MustCompile(`(?i)^skep_(exports|[a-z2-7]+_(raw|new|old))$`)
)

// Target is a providers.Target in some Dialect.
type Target struct {
	db      *sql.DB
	dialect *Dialect
	// Refine, if set, corrects a copy of the dialect for the server that answers.
	Refine func(ctx context.Context, s Session, d *Dialect) error
	// Absent, if set, reports that there is no database yet, which only a write may make.
	Absent func() bool

	mutex  sync.Mutex
	opened *Dialect
	schema string
}

// New returns a target that connects when first used.
func New(connector driver.Connector, dialect *Dialect) *Target {
	return &Target{db: sql.OpenDB(connector), dialect: dialect}
}

func (t *Target) Product() (string, bool) { return t.dialect.Product, t.dialect.Experimental }

func (t *Target) Close() error { return t.db.Close() }

func (t *Target) absent() bool { return t.Absent != nil && t.Absent() }

func (t *Target) greet(ctx context.Context, conn *sql.Conn) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.opened != nil {
		return nil
	}
	dialect := *t.dialect
	if t.Refine != nil {
		if err := t.Refine(ctx, conn, &dialect); err != nil {
			return err
		}
	}
	var schema sql.NullString
	if dialect.DefaultSchema != "" {
		if err := conn.QueryRowContext(ctx, dialect.DefaultSchema).Scan(&schema); err != nil {
			return err
		}
	}
	t.opened, t.schema = &dialect, schema.String
	return nil
}

func (d *Dialect) parseName(table, defaultSchema string) (name Name, err error) {
	name = Name{Schema: defaultSchema, Table: table, quote: d.Quote}
	if schema, rest, qualified := strings.Cut(table, "."); qualified {
		if d.DefaultSchema == "" {
			return name, fmt.Errorf("%s has no schemas: name the table without one", d.Product)
		}
		if name.Schema, err = d.checkName(schema); err != nil {
			return name, err
		}
		name.Table = rest
	}
	if name.Schema == "" && d.DefaultSchema != "" {
		return name, errors.New("the connection has no default schema: name the table as schema.table")
	}
	if ownName.MatchString(name.Table) {
		return name, fmt.Errorf("skep keeps tables of its own under names like %s: choose another", name.Table)
	}
	name.Table, err = d.checkName(name.Table)
	return name, err
}

func (t *Target) connect(ctx context.Context) (*sql.Conn, error) {
	start := time.Now()
	conn, err := t.db.Conn(ctx)
	providers.LogCall(t.dialect.Product, "connect", "", start, err)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", t.dialect.Product, err)
	}
	if err := t.greet(ctx, conn); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// visit runs work on a connection that holds the table's lock and has read its ledger.
func (t *Target) visit(ctx context.Context, table string, work func(*visit) error) error {
	conn, err := t.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	v := &visit{Dialect: t.opened, conn: conn}
	if v.name, err = v.parseName(table, t.schema); err != nil {
		return err
	}
	if v.Lock != "" {
		if _, err := conn.ExecContext(ctx, v.Lock, v.name.String()); err != nil {
			return err
		}
		// A connection that cannot unlock is broken, and its end frees the lock.
		defer conn.ExecContext(context.WithoutCancel(ctx), v.Unlock, v.name.String()) //nolint:errcheck
	}
	if err := v.readLedger(ctx); err != nil {
		return err
	}
	return work(v)
}

// live inspects the exported table, and tells its columns by the ledger.
func (v *visit) live(ctx context.Context, s Session) (*Table, error) {
	live, err := v.Catalog.inspect(ctx, s, v.name)
	if live == nil {
		return nil, err
	}
	shapes := []*Table{v.ledger.Head.Table}
	for _, g := range slices.Backward(v.ledger.Generations) {
		shapes = append(shapes, g.Other.Table)
	}
	live.recognize(shapes...)
	return live, nil
}

func (v *visit) anyRow(ctx context.Context, s Session, table Name, condition string, args ...any) (bool, error) {
	found, err := Query(ctx, s, fmt.Sprintf(v.AnyRow, table, condition), args...)
	return len(found) > 0, err
}

func (t *Target) Survey(ctx context.Context, table string) (survey providers.Survey, err error) {
	if t.absent() {
		return survey, nil
	}
	err = t.visit(ctx, table, func(v *visit) error {
		survey.Mark = v.ledger.Head.Mark
		for _, g := range v.ledger.Generations {
			if !g.Released {
				survey.Generations = append(survey.Generations, g.Generation)
			}
		}
		live, err := v.live(ctx, v.conn)
		if live == nil {
			return err
		}
		filled, err := v.anyRow(ctx, v.conn, v.name, always)
		survey.Exists, survey.Empty, survey.Cascades = true, !filled, live.Cascades
		return err
	})
	return survey, err
}

func (t *Target) Design(ctx context.Context, table providers.TargetTable, increment bool) (ddl []string, err error) {
	if t.absent() {
		name, err := t.dialect.parseName(table.Name, "")
		if err == nil {
			_, ddl, err = t.dialect.plan(name, nil, table, increment)
		}
		return ddl, err
	}
	err = t.visit(ctx, table.Name, func(v *visit) error {
		live, err := v.live(ctx, v.conn)
		if err == nil {
			_, ddl, err = v.plan(v.name, live, table, increment)
		}
		return err
	})
	return ddl, err
}

// plan returns the design and its statements.
func (d *Dialect) plan(name Name, live *Table, want providers.TargetTable, increment bool) (*design, []string, error) {
	design, err := d.design(live, want, increment)
	if err != nil {
		return nil, nil, err
	}
	if live == nil {
		return design, d.create(name, design.after), nil
	}
	r, err := d.reshape(name, live, live, design.after, increment, nil)
	return design, r.statements(), err
}

func (t *Target) HasValue(ctx context.Context, table providers.TargetTable, value string) (has bool, err error) {
	wanted := table.Columns[slices.IndexFunc(table.Columns, func(c providers.TargetColumn) bool { return c.Source.Name == table.Order })]
	source, err := catalog.ParseType(wanted.Source.Type)
	if err != nil {
		return false, err
	}
	err = t.visit(ctx, table.Name, func(v *visit) error {
		live, err := v.live(ctx, v.conn)
		c := live.find(func(c Column) bool { return c.Source == table.Order })
		if c == nil && wanted.RenamedFrom != "" {
			c = live.find(func(c Column) bool { return c.Source == wanted.RenamedFrom })
		}
		if c == nil {
			return err
		}
		capacity, _ := v.Capacity(c.Type)
		slot, parsed := Slot{Capacity: capacity}, rows.NewVector(source)
		parsed.AppendParsed([]byte(value))
		fit, _, misfit := slot.fit(parsed, new(*rows.Vector))
		condition := v.Quote(c.Name) + " = " + v.Parameter(1)
		if v.Equals != nil {
			condition = v.Equals(v.Quote(c.Name), capacity)
		}
		if misfit == nil {
			has, err = v.anyRow(ctx, v.conn, v.name, condition, slot.Value(fit, 0))
		}
		return err
	})
	return has, err
}

func (t *Target) Release(ctx context.Context, table string, generations []string) error {
	if t.absent() {
		return nil
	}
	return t.visit(ctx, table, func(v *visit) error {
		return v.release(ctx, func(g *generation) bool { return slices.Contains(generations, g.ID) })
	})
}

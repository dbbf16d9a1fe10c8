package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skep/internal/catalog"
	"skep/providers"
)

// layout is how the metastore sends one kind of constraint: a struct for each
// column, with these field ids (0: none). The table and the column follow the
// database, and validate and rely follow enable.
type layout struct {
	kind     catalog.ConstraintKind
	get, add string
	since    int // generation

	catalog, database, parent, position, expression, name, enable int16
}

// layouts are in the order of the fields of SQLAllTableConstraints.
var layouts = []layout{
	{kind: catalog.PrimaryKey, get: "get_primary_keys", add: "add_primary_key", since: 2, catalog: 9, database: 1, position: 4, name: 5, enable: 6},
	{kind: catalog.ForeignKey, get: "get_foreign_keys", add: "add_foreign_key", since: 2, catalog: 15, database: 4, parent: 1, position: 7, name: 10, enable: 12},
	{kind: catalog.Unique, get: "get_unique_constraints", add: "add_unique_constraint", since: 3, catalog: 1, database: 2, position: 5, name: 6, enable: 7},
	{kind: catalog.NotNull, get: "get_not_null_constraints", add: "add_not_null_constraint", since: 3, catalog: 1, database: 2, name: 5, enable: 6},
	{kind: catalog.Default, get: "get_default_constraints", add: "add_default_constraint", since: 3, catalog: 1, database: 2, expression: 5, name: 6, enable: 7},
	{kind: catalog.Check, get: "get_check_constraints", add: "add_check_constraint", since: 3, catalog: 1, database: 2, expression: 5, name: 6, enable: 7},
}

var primaryKeys, foreignKeys = layouts[0], layouts[1]

func (l layout) decode(rows []record) []catalog.Constraint {
	slices.SortStableFunc(rows, func(a, b record) int { return cmp.Compare(get[int32](a, l.position), get[int32](b, l.position)) })
	nameAt := func(r record, id int16) catalog.Name {
		return catalog.NewName(get[string](r, id), get[string](r, id+1))
	}
	var constraints []catalog.Constraint
	indexes := map[[2]string]int{}
	for _, r := range rows {
		key := [2]string{nameAt(r, l.database).String(), get[string](r, l.name)}
		if _, ok := indexes[key]; !ok {
			indexes[key] = len(constraints)
			constraints = append(constraints, catalog.Constraint{
				Kind: l.kind, Name: get[string](r, l.name), Table: nameAt(r, l.database), Expression: get[string](r, l.expression),
				Enable: get[bool](r, l.enable), Validate: get[bool](r, l.enable+1), Rely: get[bool](r, l.enable+2),
			})
		}
		c, column := &constraints[indexes[key]], get[string](r, l.database+2)
		// A foreign key comes once for each key of its parent that has the column.
		if column == "" || slices.Contains(c.Columns, column) {
			continue
		}
		c.Columns = append(c.Columns, column)
		if l.parent != 0 {
			c.Parent, c.ParentColumns = nameAt(r, l.parent), append(c.ParentColumns, get[string](r, l.parent+2))
		}
	}
	return constraints
}

func (l layout) encode(c catalog.Constraint, catalogName string) []record {
	table, parent := fold(c.Table), fold(c.Parent)
	// A check on the whole table has no column.
	rows := make([]record, max(len(c.Columns), 1))
	for i := range rows {
		r := record{
			l.catalog: catalogName, l.database: table.Database, l.database + 1: table.Table,
			l.enable: c.Enable, l.enable + 1: c.Validate, l.enable + 2: c.Rely,
		}.text(l.name, catalog.Fold(c.Name)).text(l.expression, c.Expression)
		r[l.position] = int32(i + 1)
		if i < len(c.Columns) {
			r[l.database+2] = catalog.Fold(c.Columns[i])
		}
		if l.parent != 0 {
			maps.Copy(r, record{l.parent: parent.Database, l.parent + 1: parent.Table, l.parent + 2: catalog.Fold(c.ParentColumns[i])})
		}
		r.drop(0)
		rows[i] = r
	}
	return rows
}

func (m *Metastore) Constraints(ctx context.Context, table catalog.Name) ([]catalog.Constraint, error) {
	rows, err := m.constraintRows(ctx, fold(table))
	if err != nil {
		return nil, during(m.unlessNoTable(ctx, err, table), "read the constraints of", table)
	}
	var constraints []catalog.Constraint
	for i, l := range layouts {
		constraints = append(constraints, l.decode(rows[i])...)
	}
	return sortConstraints(constraints), nil
}

func sortConstraints(constraints []catalog.Constraint) []catalog.Constraint {
	slices.SortFunc(constraints, func(a, b catalog.Constraint) int {
		return cmp.Or(cmp.Compare(a.Table.String(), b.Table.String()), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return constraints
}

// constraintRows returns the rows of each layout.
func (m *Metastore) constraintRows(ctx context.Context, table catalog.Name) ([][]record, error) {
	server, err := m.Describe(ctx)
	if err != nil {
		return nil, err
	}
	rows, catalogName := make([][]record, len(layouts)), cmp.Or(m.Catalog, defaultCatalog)
	if server.Generation >= 4 {
		result, err := m.ask(ctx, getAllConstraints, record{1: table.Database, 2: table.Table, 3: catalogName})
		if !errors.Is(err, providers.ErrUnsupported) {
			for i := range rows {
				rows[i] = get[[]record](get[record](result, 1), int16(i+1))
			}
			return rows, err
		}
	}
	return rows, inParallel(m.Connections, len(layouts), func(i int) error {
		l, argument := layouts[i], record{1: catalogName, 2: table.Database, 3: table.Table}
		switch {
		case l.since > server.Generation:
			return nil
		case l.kind == catalog.PrimaryKey:
			argument = record{1: table.Database, 2: table.Table, 3: catalogName}
		case l.kind == catalog.ForeignKey:
			argument = record{3: table.Database, 4: table.Table, 5: catalogName}
		}
		result, err := m.ask(ctx, reading(l.get, nil, missing), argument)
		rows[i] = get[[]record](result, 1)
		return err
	})
}

func (m *Metastore) ReferencingKeys(ctx context.Context, table catalog.Name) ([]catalog.Constraint, error) {
	rows, err := m.referencingRows(ctx, fold(table))
	keys := slices.DeleteFunc(foreignKeys.decode(rows), func(key catalog.Constraint) bool { return key.Table == fold(table) })
	return sortConstraints(keys), during(m.unlessNoTable(ctx, err, table), "read the foreign keys to", table)
}

func (m *Metastore) referencingRows(ctx context.Context, table catalog.Name) ([]record, error) {
	server, err := m.Describe(ctx)
	if err != nil {
		return nil, err
	}
	databases := []string{""}
	if server.Generation == 2 {
		// Hive 2 must be asked about each database, and references only primary keys.
		primary, err := m.ask(ctx, reading(primaryKeys.get, nil, missing), record{1: table.Database, 2: table.Table})
		if len(get[[]record](primary, 1)) == 0 {
			return nil, err
		}
		if databases, err = m.DatabaseNames(ctx); err != nil {
			return nil, err
		}
	}
	rows := make([][]record, len(databases))
	err = inParallel(m.Connections, len(databases), func(i int) error {
		result, err := m.ask(ctx, reading(foreignKeys.get, nil, missing), record{1: table.Database, 2: table.Table}.text(3, databases[i]).text(5, m.Catalog))
		rows[i] = get[[]record](result, 1)
		return err
	})
	return slices.Concat(rows...), err
}

func (m *Metastore) AddConstraint(ctx context.Context, c catalog.Constraint) error {
	return during(m.addConstraint(ctx, c), "add a "+string(c.Kind)+" constraint to", c.Table)
}

func (m *Metastore) addConstraint(ctx context.Context, c catalog.Constraint) error {
	server, err := m.Describe(ctx)
	i := slices.IndexFunc(layouts, func(l layout) bool { return l.kind == c.Kind && l.since <= server.Generation })
	switch {
	case err != nil:
		return err
	case i < 0:
		return fmt.Errorf("%w on Hive %d", providers.ErrUnsupported, server.Generation)
	case c.Kind == catalog.ForeignKey && (len(c.Columns) == 0 || len(c.Columns) != len(c.ParentColumns)):
		return fmt.Errorf("it has %d columns and references %d", len(c.Columns), len(c.ParentColumns))
	}
	_, err = m.ask(ctx, writing(layouts[i].add, missing), record{1: layouts[i].encode(c, cmp.Or(m.Catalog, defaultCatalog))})
	return m.blameConstraints(ctx, err, c.Table, providers.ErrExists, func(others []catalog.Constraint) bool {
		return refused(err) && slices.ContainsFunc(others, func(other catalog.Constraint) bool {
			return other.Name == catalog.Fold(c.Name) || other.Kind == catalog.PrimaryKey && c.Kind == catalog.PrimaryKey
		})
	})
}

func (m *Metastore) DropConstraint(ctx context.Context, table catalog.Name, name string) error {
	table, name = fold(table), catalog.Fold(name)
	_, err := m.ask(ctx, dropConstraint, record{1: table.Database, 2: table.Table, 3: name}.text(4, m.Catalog))
	err = m.blameConstraints(ctx, err, table, providers.ErrNotFound, func(others []catalog.Constraint) bool {
		return !slices.ContainsFunc(others, func(other catalog.Constraint) bool { return other.Name == name })
	})
	return during(err, "drop the constraint "+name+" of", table)
}

// blameConstraints returns kind if the table's constraints explain a failure. The server's own words do not.
func (m *Metastore) blameConstraints(ctx context.Context, err error, table catalog.Name, kind error, explain func([]catalog.Constraint) bool) error {
	if answered(err) {
		if constraints, failure := m.Constraints(ctx, table); failure == nil && explain(constraints) {
			return kind
		}
	}
	return err
}

package embedded

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/providers"
)

func (m *Metastore) Constraints(ctx context.Context, table catalog.Name) (constraints []catalog.Constraint, err error) {
	err = m.store.view(ctx, func() error {
		constraints, err = m.constraints(fold(table))
		return err
	})
	return constraints, err
}

func (m *Metastore) constraints(table catalog.Name) ([]catalog.Constraint, error) {
	var constraints []catalog.Constraint
	for _, data := range m.store.buckets[constraintsBucket(table)] {
		var c catalog.Constraint
		if err := json.Unmarshal(data, &c); err != nil {
			return nil, err
		}
		constraints = append(constraints, c)
	}
	slices.SortFunc(constraints, func(a, b catalog.Constraint) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return constraints, nil
}

func (m *Metastore) ReferencingKeys(ctx context.Context, table catalog.Name) (keys []catalog.Constraint, err error) {
	err = m.store.view(ctx, func() error {
		keys, err = m.referencingKeys(fold(table))
		return err
	})
	return keys, err
}

func (m *Metastore) referencingKeys(table catalog.Name) ([]catalog.Constraint, error) {
	var keys []catalog.Constraint
	for _, key := range m.keys(childrenBucket(table)) {
		child, err := catalog.ParseName(key)
		if err != nil {
			return nil, err
		}
		constraints, err := m.constraints(child)
		if err != nil {
			return nil, err
		}
		for _, c := range constraints {
			if c.Parent == table && child != table {
				keys = append(keys, c)
			}
		}
	}
	return keys, nil
}

func (t *transaction) putConstraint(c catalog.Constraint) error {
	if c.Kind == catalog.ForeignKey {
		t.put(childrenBucket(c.Parent), c.Table.String(), member)
	}
	return t.putJSON(constraintsBucket(c.Table), c.Name, c)
}

func (m *Metastore) AddConstraint(ctx context.Context, c catalog.Constraint) error {
	c.Table, c.Parent = fold(c.Table), fold(c.Parent)
	c.Name = catalog.Fold(cmp.Or(c.Name, string(c.Kind)+"_"+rand.Text()))
	return m.store.update(ctx, func(t *transaction) (err error) {
		if c.Columns, err = m.storedColumns(c.Table, c.Columns); err != nil {
			return err
		}
		if c.Kind == catalog.ForeignKey {
			if c.ParentColumns, err = m.storedColumns(c.Parent, c.ParentColumns); err != nil {
				return err
			}
		}
		var others []catalog.Constraint
		if c.Kind == catalog.PrimaryKey || m.get(constraintsBucket(c.Table), c.Name) != nil {
			others, err = m.constraints(c.Table)
		}
		for _, other := range others {
			if other.Name == c.Name || other.Kind == catalog.PrimaryKey && c.Kind == catalog.PrimaryKey {
				return fmt.Errorf("constraint %s of table %s: %w", other.Name, c.Table, providers.ErrExists)
			}
		}
		return errors.Join(err, t.putConstraint(c))
	})
}

// storedColumns spells columns as the table does, which must have them.
func (m *Metastore) storedColumns(name catalog.Name, columns []string) ([]string, error) {
	table, err := m.table(name)
	if err != nil {
		return nil, err
	}
	var folded []string
	for _, column := range columns {
		if catalog.ColumnIndex(table.Storage.Columns, column) < 0 && catalog.ColumnIndex(table.PartitionKeys, column) < 0 {
			return nil, fmt.Errorf("table %s has no column %s for a constraint to name", name, column)
		}
		folded = append(folded, catalog.Fold(column))
	}
	return folded, nil
}

func (m *Metastore) DropConstraint(ctx context.Context, table catalog.Name, name string) error {
	table, name = fold(table), catalog.Fold(name)
	return m.store.update(ctx, func(t *transaction) error {
		if m.get(constraintsBucket(table), name) == nil {
			return fmt.Errorf("constraint %s of table %s: %w", name, table, providers.ErrNotFound)
		}
		t.remove(constraintsBucket(table), name)
		return nil
	})
}

func (m *Metastore) renameConstraints(t *transaction, from, to catalog.Name) error {
	own, err := m.constraints(from)
	if err != nil {
		return err
	}
	keys, err := m.referencingKeys(from)
	for _, c := range append(own, keys...) {
		if c.Table == from {
			c.Table = to
		}
		if c.Parent == from {
			c.Parent = to
		}
		err = errors.Join(err, t.putConstraint(c))
	}
	return err
}

// dropConstraints drops a table's own and the keys to it, as Hive does with any change of its columns.
func (m *Metastore) dropConstraints(t *transaction, table, renamed catalog.Name) error {
	for name := range m.store.buckets[constraintsBucket(table)] {
		t.remove(constraintsBucket(renamed), name)
	}
	keys, err := m.referencingKeys(table)
	for _, key := range keys {
		t.remove(constraintsBucket(key.Table), key.Name)
	}
	return err
}

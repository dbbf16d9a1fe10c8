package sqltarget

import (
	"context"
	"fmt"
)

// Catalog is the queries that describe a table. Each takes the schema and the
// table's name, in that order, and gives 1 for yes.
type Catalog struct {
	// Table has a row if the name is taken: the comment, and why skep cannot write there, if so.
	Table string
	// Columns has, for each that is not computed, the Name, Type, NotNull, Comment, Automatic, Options and Holder.
	Columns string
	// Key has the primary key's name, and one of its columns in each row.
	Key string
	// Dependents has the name of each, and whether deleting a row changes its rows.
	Dependents string
}

func (c Catalog) has(ctx context.Context, s Session, name Name) (bool, error) {
	found, err := Query(ctx, s, c.Table, name.Schema, name.Table)
	return len(found) > 0, err
}

// inspect returns nil if there is no such table.
func (c Catalog) inspect(ctx context.Context, s Session, name Name) (*Table, error) {
	var found [4][][]string
	for i, query := range []string{c.Table, c.Columns, c.Key, c.Dependents} {
		var err error
		if found[i], err = Query(ctx, s, query, name.Schema, name.Table); err != nil || len(found[0]) == 0 {
			return nil, err
		}
	}
	if problem := found[0][0][1]; problem != "" {
		return nil, fmt.Errorf("%s %s: export to another table", name, problem)
	}
	t := &Table{Comment: found[0][0][0]}
	for _, row := range found[1] {
		t.Columns = append(t.Columns, Column{
			Name: row[0], Type: row[1], NotNull: row[2] == "1", Comment: row[3], Automatic: row[4] == "1", Options: row[5], Holder: row[6],
		})
	}
	for _, row := range found[2] {
		t.KeyName, t.Key = row[0], append(t.Key, row[1])
	}
	for _, row := range found[3] {
		t.Dependents, t.Cascades = append(t.Dependents, row[0]), t.Cascades || row[1] == "1"
	}
	return t, nil
}

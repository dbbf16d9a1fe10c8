// Package catalog is the model of a warehouse: databases, tables, partitions,
// Hive types and locations. It does no I/O.
package catalog

import (
	"fmt"
	"strings"
)

// Name identifies a table or view. Both parts are lower case, as the metastore keeps them.
type Name struct {
	Database string `json:"database"`
	Table    string `json:"table"`
}

// NewName folds both parts as Hive does.
func NewName(database, table string) Name {
	return Name{Fold(database), Fold(table)}
}

// ParseName reads "database.table".
func ParseName(text string) (Name, error) {
	database, table, _ := strings.Cut(text, ".")
	name := NewName(database, table)
	if name.Database == "" || name.Table == "" || strings.Contains(table, ".") {
		return Name{}, fmt.Errorf("%q is not a table name: write it as database.table", text)
	}
	return name, nil
}

func (n Name) String() string { return n.Database + "." + n.Table }

// Fold gives the spelling under which Hive stores an identifier.
func Fold(identifier string) string { return strings.ToLower(strings.TrimSpace(identifier)) }

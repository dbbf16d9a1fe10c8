// Package sqlite exports to a SQLite file.
package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"

	"skep/providers/sqltarget"
)

// With legacy_alter_table, a view keeps naming a table when that is renamed.
const settings = "_txlock=immediate&_pragma=busy_timeout(600000)&_pragma=foreign_keys(1)&_pragma=legacy_alter_table(1)&_pragma=cache_size(-32000)"

// Open returns the database in a file, which the first export creates.
func Open(path string) (*sqltarget.Target, error) {
	if path == "" {
		return nil, errors.New("the URL names no file: write sqlite:PATH")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	connector, err := sqlite.NewConnector((&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: settings}).String())
	if err != nil {
		return nil, err
	}
	target := sqltarget.New(inFolder{connector, path}, &sqltarget.Dialect{
		Product: "SQLite", NameLimit: 1024, AtomicDDL: true,
		About:     "SELECT sqlite_version(), NULL, NULL",
		Quote:     sqltarget.Quote,
		Parameter: func(int) string { return "?" },
		AnyRow:    "SELECT 1 FROM %s WHERE %s LIMIT 1",
		Update:    sqltarget.UpdateFrom,
		Exact:     func(column string, _ sqltarget.Capacity) string { return column + " COLLATE BINARY" },
		Bytewise:  "%s COLLATE BINARY",
		Type:      typeFor, Capacity: capacity, Catalog: tables,
		DDL:  ddl{sqltarget.Standard{Quote: sqltarget.Quote}},
		Load: new(loader).load,
	})
	target.Absent = func() bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	return target, nil
}

// A table cannot gain a primary key, so a unique index with this prefix stands for one.
const keyPrefix = "skep_key_"

var tables = sqltarget.Catalog{
	Table: `SELECT '', iif(type = 'table', '', 'is no table but a ' || type) FROM sqlite_schema WHERE name = ?2 COLLATE NOCASE AND type <> 'trigger'`,
	Columns: `SELECT name, type, "notnull", '',
  dflt_value IS NOT NULL OR upper(type) = 'INTEGER' AND pk = 1 AND max(pk) OVER () = 1, '', ''
FROM pragma_table_info(?2) ORDER BY cid`,
	Key: `SELECT '', name, pk FROM pragma_table_info(?2) WHERE pk > 0
UNION ALL SELECT i.name, c.name, c.seqno FROM pragma_index_list(?2) i, pragma_index_info(i.name) c WHERE i.name GLOB '` + keyPrefix + `*'
ORDER BY 3`,
	Dependents: `SELECT t.name, max(k.on_delete NOT IN ('NO ACTION', 'RESTRICT')) FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
WHERE t.type = 'table' AND k."table" = ?2 COLLATE NOCASE GROUP BY t.name`,
}

type ddl struct{ sqltarget.Standard }

func (ddl) Comment(sqltarget.Name, *sqltarget.Column, string) []string { return nil }

func (d ddl) ChangeColumn(table sqltarget.Name, from, to sqltarget.Column) (statements []string) {
	if from.Type != to.Type {
		statements, from.NotNull = d.Retype(table, to), false
	}
	return append(statements, d.SetNullability(table, from, to)...)
}

func (d ddl) AddKey(table sqltarget.Name, columns string) string {
	return fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", d.Quote(keyPrefix+table.Table), table, columns)
}

func (d ddl) DropKey(_ sqltarget.Name, keyName string) string {
	return "DROP INDEX " + d.Quote(keyName)
}

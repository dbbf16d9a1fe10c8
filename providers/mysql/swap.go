package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"skep/providers/sqltarget"
)

const lockWaitTimeout, lacksPrivilege = 1205, 1227

// swapper renames two tables in one statement. Grants and views go by name, and so stay.
type swapper struct {
	// innoDBKeys lists the foreign keys of all databases, also of those that the user cannot see.
	innoDBKeys string
}

func (swapper) Like(staging, live sqltarget.Name) string {
	return fmt.Sprintf("CREATE TABLE %s LIKE %s", staging, live)
}

// triggers has a row if the table has triggers, or if the user could not see them.
const triggers = `SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?
UNION ALL SELECT 1 FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM (
  SELECT grantee, privilege_type FROM information_schema.user_privileges
  UNION ALL SELECT grantee, privilege_type FROM information_schema.schema_privileges WHERE ? LIKE table_schema) AS granted
WHERE privilege_type = 'TRIGGER' AND CAST(REPLACE(grantee, '''', '') AS BINARY) = CAST(CURRENT_USER() AS BINARY))`

func (w swapper) Swap(ctx context.Context, s sqltarget.Session, live, in, out sqltarget.Name, before func() error) (bool, error) {
	// Triggers and foreign keys would go with the old table.
	if found, err := sqltarget.Query(ctx, s, triggers, live.Schema, live.Table, live.Schema); err != nil || len(found) > 0 {
		return false, err
	}
	if found, err := sqltarget.Query(ctx, s, foreignKeys, live.Schema, live.Table); err != nil || len(found) > 0 {
		return false, err
	}
	old, err := definition(ctx, s, live)
	if err != nil {
		return false, err
	}
	if staged, err := definition(ctx, s, in); err != nil || staged != old {
		return false, err
	}
	if clear, err := w.unhindered(ctx, s, live); errors.Is(err, &mysql.MySQLError{Number: lacksPrivilege}) {
		return false, nil
	} else if !clear {
		return false, err
	}
	if err := before(); err != nil {
		return false, err
	}
	// The rename waits for the transactions that have read the table, and new readers wait behind it.
	err = sqltarget.Exec(ctx, s, fmt.Sprint("SET lock_wait_timeout = ", sqltarget.Patience.Seconds()), fmt.Sprintf("RENAME TABLE %s TO %s, %s TO %[1]s", live, out, in))
	reset := sqltarget.Exec(ctx, s, "SET lock_wait_timeout = DEFAULT")
	if errors.Is(err, &mysql.MySQLError{Number: lockWaitTimeout}) {
		return false, reset
	}
	return true, cmp.Or(err, reset)
}

// unhindered looks at what only the PROCESS privilege shows.
func (w swapper) unhindered(ctx context.Context, s sqltarget.Session, live sqltarget.Name) (bool, error) {
	found, err := sqltarget.Query(ctx, s, "SELECT 1 FROM information_schema."+w.innoDBKeys+" WHERE ref_name = ?", live.Schema+"/"+live.Table)
	if err != nil || len(found) > 0 {
		return false, err
	}
	// The transactions on a replica are out of sight, and a reader of changes would miss a rename's rows.
	if found, err := sqltarget.Query(ctx, s, "SELECT 1 FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"); err != nil || len(found) > 0 {
		return false, err
	}
	return sqltarget.Outlast(ctx, s, "SELECT CONCAT(trx_mysql_thread_id, ' ', trx_started) FROM information_schema.innodb_trx WHERE trx_mysql_thread_id NOT IN (0, CONNECTION_ID())")
}

// A character set is spelled out or not, by how the column came to be; its collation implies it.
var incidental = regexp.MustCompile(` CHARACTER SET \w+( COLLATE )`)

// definition is equal for tables that may stand in for one another.
func definition(ctx context.Context, s sqltarget.Session, table sqltarget.Name) (string, error) {
	var name, text string
	err := s.QueryRowContext(ctx, "SHOW CREATE TABLE "+table.String()).Scan(&name, &text)
	return incidental.ReplaceAllString(strings.TrimPrefix(text, "CREATE TABLE "+quote(name)), "$1"), err
}

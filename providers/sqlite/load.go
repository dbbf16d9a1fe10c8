package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"skep/providers"
	"skep/providers/sqltarget"
)

// Each chunk is a transaction, so that others get their turn at the file.
const chunkBytes = 16 << 20

// loader lets one connection write at a time: SQLite's own waiting sleeps.
type loader struct{ turn sync.Mutex }

func (l *loader) load(ctx context.Context, conn *sql.Conn, table string, slots []sqltarget.Slot, source providers.Rows) error {
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", table, sqltarget.Names(slots, sqltarget.Quote), strings.Repeat(", ?", len(slots)-1))
	return sqltarget.Chunks(source, slots, chunkBytes, func(values []any) error {
		l.turn.Lock()
		defer l.turn.Unlock()
		return sqltarget.Transact(ctx, conn, sql.LevelDefault, func(sqltarget.Session) error {
			return conn.Raw(func(raw any) error { return insertAll(raw.(driver.Conn), insert, slots, values) })
		})
	})
}

// insertAll goes past database/sql, which would copy each row and watch a context for it.
func insertAll(conn driver.Conn, insert string, slots []sqltarget.Slot, values []any) error {
	statement, err := conn.Prepare(insert)
	if err != nil {
		return err
	}
	defer statement.Close()
	arguments := make([]driver.NamedValue, len(slots))
	for row := range slices.Chunk(values, len(slots)) {
		for i, value := range row {
			arguments[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
		}
		if _, err := statement.(driver.StmtExecContext).ExecContext(context.Background(), arguments); err != nil {
			return explain(err, slots, row)
		}
	}
	return nil
}

func explain(err error, slots []sqltarget.Slot, row []any) error {
	var names, values []string
	for i, slot := range slots {
		if slot.Key {
			names, values = append(names, slot.Name), append(values, fmt.Sprint(row[i]))
		}
	}
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok && refusal.Code() == codes.SQLITE_CONSTRAINT_PRIMARYKEY && names != nil {
		return sqltarget.RepeatedKey(fmt.Sprintf("(%s) = (%s)", strings.Join(names, ", "), strings.Join(values, ", ")))
	}
	return err
}

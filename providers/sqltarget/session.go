package sqltarget

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"skep/providers"
)

// Session is a connection or a transaction.
type Session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Exec runs statements in order.
func Exec(ctx context.Context, s Session, statements ...string) error {
	for _, statement := range statements {
		if _, err := affect(ctx, s, statement); err != nil {
			return err
		}
	}
	return nil
}

// affect runs a statement and counts the rows that it changed.
func affect(ctx context.Context, s Session, statement string) (int64, error) {
	start := time.Now()
	result, err := s.ExecContext(ctx, statement)
	logStatement(statement, start, err)
	if err != nil {
		return 0, fmt.Errorf("%w (in: %.160s)", err, statement)
	}
	count, _ := result.RowsAffected() // DDL has none
	return count, nil
}

// logStatement tells only the first word, since the rest may hold values.
func logStatement(statement string, start time.Time, err error) {
	verb, _, _ := strings.Cut(strings.TrimSpace(statement), " ")
	providers.LogCall("target", verb, "", start, err)
}

// Query returns all rows of a query as text, with "" for NULL.
func Query(ctx context.Context, s Session, query string, args ...any) ([][]string, error) {
	start := time.Now()
	found, err := s.QueryContext(ctx, query, args...)
	logStatement(query, start, err)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	names, err := found.Columns()
	if err != nil {
		return nil, err
	}
	cells, pointers := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		pointers[i] = &cells[i]
	}
	var result [][]string
	for found.Next() {
		if err := found.Scan(pointers...); err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
		}
		result = append(result, row)
	}
	return result, found.Err()
}

// Strings returns the first column of a query.
func Strings(ctx context.Context, s Session, query string, args ...any) ([]string, error) {
	found, err := Query(ctx, s, query, args...)
	var column []string
	for _, row := range found {
		column = append(column, row[0])
	}
	return column, err
}

const always = "1 = 1"

func count(ctx context.Context, s Session, table Name, condition string) (n int64, err error) {
	err = s.QueryRowContext(ctx, fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", table, condition)).Scan(&n)
	return n, err
}

// Transact commits what work does, or nothing.
func Transact(ctx context.Context, conn *sql.Conn, isolation sql.IsolationLevel, work func(tx Session) error) error {
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: isolation})
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the server ends it with the connection otherwise
		return err
	}
	if err := tx.Commit(); err != nil {
		return errors.Join(errCommit, err)
	}
	return nil
}

// Package sqltarget is what all targets share: the ledger, staging, the checks
// of values, and the switch. A Dialect holds what differs between databases.
package sqltarget

import (
	"context"
	"database/sql"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

// ConnectTimeout is how long a server may take to answer, unless its URL says otherwise.
const ConnectTimeout = 30 * time.Second

// Dialect is one kind of database. Its formats take quoted names.
type Dialect struct {
	Product      string
	Experimental bool
	// NameLimit is the longest name, in bytes.
	NameLimit int
	// UpperCase: the database's users write names in upper case.
	UpperCase bool
	// AtomicDDL: a transaction takes DDL back too.
	AtomicDDL bool
	// KeyAfterLoad: a primary key is built faster over a full table.
	KeyAfterLoad bool

	Quote     func(name string) string
	Parameter func(number int) string
	// DefaultSchema is a query; empty where there are no schemas.
	DefaultSchema string
	// About is a query for the version, the user, and 1 or 0 for whether she may create tables. The last two may be NULL.
	About string
	// Lock waits for, and Unlock frees, a session's lock on their one
	// parameter, so that a dead client's last statement ends before anyone looks.
	Lock, Unlock string
	// LockRows keeps others from writing to a table until the transaction ends.
	LockRows string
	// Isolation, where there is no LockRows, makes a transaction lock the rows that it copies.
	Isolation sql.IsolationLevel
	// Delete, if set, starts a DELETE from a table.
	Delete string
	// Once follows the SELECT of a subquery that has no index to help it, so that it runs only once.
	Once string
	// Overriding follows an INSERT's columns, so that it may fill one that counts by itself.
	Overriding string
	// AnyRow is a query with one row if the table has a row that meets a condition.
	AnyRow string
	// Update sets columns of a table from the rows of another, called skep_s, that meet a condition.
	Update func(table, from, condition string, columns []string) string
	// Exact turns a column into an expression that is equal only for equal values.
	Exact func(column string, c Capacity) string
	// Bytewise turns a column of text into an expression that sorts as Hive does.
	Bytewise string
	// Equals, if set, compares a column with the parameter that holds a Slot's Value.
	Equals func(column string, c Capacity) string
	// Cast, if set, converts an expression to a type, where an INSERT does not do so by itself.
	Cast string

	// Type chooses the type that loses nothing.
	Type func(t catalog.Type, use Use) string
	// LongValue, if set, makes a parameter of text of any length.
	LongValue func(string) any
	// Capacity parses a type, and reports whether skep can write to it.
	Capacity func(text string) (Capacity, bool)
	Catalog  Catalog
	DDL      DDL

	// Load writes rows by the database's bulk path.
	Load func(ctx context.Context, conn *sql.Conn, table string, columns []Slot, source providers.Rows) error
	// JDBC has its URL, User and Password set; it is zero where there is no server.
	JDBC providers.JDBC
	// Swap, if set, replaces a table by renaming where that loses nothing.
	Swap Swapper
}

// DDL writes a dialect's statements.
type DDL interface {
	// Definition is a column's part of CREATE TABLE.
	Definition(c Column) string
	// Comment describes a column, or with a nil column the table, where Definition does not.
	Comment(table Name, column *Column, text string) []string
	AddColumn(table Name, c Column) []string
	RenameColumn(table Name, from, to string) []string
	// ChangeColumn changes the type, the nullability and what else is in a Definition.
	ChangeColumn(table Name, from, to Column) []string
	AddKey(table Name, columns string) string
	DropKey(table Name, keyName string) string
	RenameTable(from, to Name) string
}

// Swapper replaces a table with another of the same columns by renaming both.
type Swapper interface {
	// Like returns a statement that makes a staging table fit for Swap. With KeyAfterLoad, it has no key.
	Like(staging, live Name) string
	// Swap reports false, having changed nothing, where something that belongs to
	// the live table would be lost. It calls before ahead of the renames.
	Swap(ctx context.Context, s Session, live, in, out Name, before func() error) (bool, error)
}

// Use is what else bears on a column's type.
type Use struct {
	// Indexed: it is a key or the incremental column.
	Indexed bool
	// Columns counts the table's columns.
	Columns int
}

// Name is a table's name. It prints quoted.
type Name struct {
	Schema, Table string
	quote         func(string) string
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.quote(n.Table)
	}
	return n.quote(n.Schema) + "." + n.quote(n.Table)
}

// Sibling names another table in the same schema.
func (n Name) Sibling(table string) Name {
	n.Table = table
	return n
}

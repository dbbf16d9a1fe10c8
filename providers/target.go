package providers

import (
	"context"

	"skep/internal/catalog"
	"skep/internal/rows"
)

// Target is a SQL database that tables are exported to. Each load is a
// generation, which is staged out of sight, and then published or reverted in
// one atomic step. Tables are named TABLE or SCHEMA.TABLE. A Target connects
// when first used.
type Target interface {
	// Product names the kind of database, and tells whether skep's support for it is unproven.
	Product() (name string, experimental bool)
	// Describe connects, and tells the version, the user and what she may write.
	Describe(ctx context.Context) (string, error)
	// Survey tells what the target holds of a table. It writes nothing.
	Survey(ctx context.Context, table string) (Survey, error)
	// Design returns the statements that would give the table its wanted shape. It writes nothing.
	Design(ctx context.Context, table TargetTable, increment bool) ([]string, error)
	// HasValue reports whether some row has this value, as text, in the wanted table's Order column.
	HasValue(ctx context.Context, table TargetTable, value string) (bool, error)
	// Stage loads and validates a generation, or finds the one that a failed run staged from the same source.
	Stage(ctx context.Context, load Load) (Loaded, error)
	// Switch publishes a generation or reverts it. Its rows, the rows that they
	// replace and the Mark change together.
	Switch(ctx context.Context, table, generation string, revert bool) error
	// CheckSwitch returns why Switch would refuse, as far as that does not depend on other switches.
	CheckSwitch(ctx context.Context, table, generation string, revert bool) error
	// Release deletes what is kept of these generations. Unknown ones are no error.
	Release(ctx context.Context, table string, generations []string) error
	Close() error
}

// TargetTable is a table as an export wants it.
type TargetTable struct {
	Name    string         `json:"name"`
	Comment string         `json:"comment,omitempty"`
	Columns []TargetColumn `json:"columns"`
	// Key and Order, the incremental column, hold names of the source's columns.
	Key   []string `json:"key,omitempty"`
	Order string   `json:"order,omitempty"`
}

// TargetColumn is a source's column on its way into a target.
type TargetColumn struct {
	Source catalog.Column `json:"source"`
	// RenamedFrom is the name that the column had in the source.
	RenamedFrom string `json:"renamed_from,omitempty"`
	Name        string `json:"name"`
	// Type is in the target's SQL; empty for the default.
	Type string `json:"type,omitempty"`
}

// Mark says which rows a table holds.
type Mark struct {
	// Generation is the one that brought them; empty where skep did not.
	Generation string `json:"generation,omitempty"`
	Source     string `json:"source,omitempty"`
	// Selection is a digest of what decides which rows are exported, and
	// Version one of the source's files and columns.
	Selection string `json:"selection,omitempty"`
	Version   string `json:"version,omitempty"`
	// Watermark is the greatest value of the incremental column, as text.
	Watermark *string `json:"watermark,omitempty"`
	Rows      int64   `json:"rows"`
}

// Survey is what a target holds of a table.
type Survey struct {
	Exists, Empty bool
	// Cascades: deleting a row deletes or changes rows of other tables.
	Cascades bool
	Mark     Mark
	// Generations are oldest first.
	Generations []Generation
}

// Generation is one load that a target keeps.
type Generation struct {
	ID        string `json:"id"`
	Increment bool   `json:"increment,omitempty"`
	// Used: it has been published at least once.
	Used      bool `json:"used,omitempty"`
	Published bool `json:"published,omitempty"`
	// Precious: it holds rows that no export can bring again.
	Precious bool `json:"precious,omitempty"`
}

// Load is a generation to stage.
type Load struct {
	Table     TargetTable
	Increment bool
	// Base is the generation that the table must be at, and DDL what Design returned.
	Base string
	DDL  []string
	// Mark is what the table will be marked with; Stage fills in Generation, Watermark and Rows.
	Mark Mark
	// Precious: the rows that it replaces may be gone from the source.
	Precious bool
	// Fill brings the rows.
	Fill func(ctx context.Context, sink Sink) (Filled, error)
}

// Filled is the source's own account of the rows that went into a Sink.
type Filled struct {
	Rows int64 `json:"rows"`
	// Again counts those at the old watermark or without a value in the incremental column.
	Again     int64   `json:"again,omitempty"`
	Watermark *string `json:"watermark,omitempty"`
}

// Loaded is a staged generation.
type Loaded struct {
	Generation string
	Filled
	// Superseded counts the rows left out for a newer one with the same key.
	Superseded int64
	Resumed    bool
}

// Rows calls emit with one batch after another. Their columns are the TargetTable's.
type Rows func(emit func(*rows.Batch) error) error

// Sink is a staging table.
type Sink interface {
	// Write loads rows over a connection of its own. Calls may overlap.
	Write(ctx context.Context, source Rows) error
	// JDBC tells another engine how to load the table, or why none may.
	JDBC() (JDBC, error)
}

// JDBC is the way to a staging table. All but Table and Columns is secret.
type JDBC struct {
	URL, User, Password string
	// Table is quoted; Columns are not, and follow the TargetTable's.
	Table   string
	Columns []string
	// Others are the table's further columns, which stay NULL.
	Others []string
}

// Package rows holds column batches, which carry values from file readers to targets.
package rows

import (
	"fmt"

	"skep/internal/catalog"
)

// BatchRows is the most rows that a reader puts in one batch.
const BatchRows = 2048

// Batch is some rows of one file, column by column. A reader fills the same
// batch again and again, so whoever keeps a value must copy it.
type Batch struct {
	Names   []string
	Columns []*Vector
	Len     int

	File string
	// FirstRow counts the rows before this batch, from the byte Start of File.
	FirstRow int64
	// Start is 0 except in a later range of a large text or Avro file.
	Start int64
	// numbers are the rows' places among those read, once Filter has dropped some.
	numbers []int
}

// NewBatch makes an empty batch with one column for each field.
func NewBatch(fields []catalog.Field) *Batch {
	b := &Batch{}
	for _, field := range fields {
		b.Names = append(b.Names, field.Name)
		b.Columns = append(b.Columns, NewVector(field.Type))
	}
	return b
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.Len, b.numbers = 0, b.numbers[:0]
	for _, column := range b.Columns {
		column.Reset()
	}
}

// Filter makes b the rows of from, a batch of the same columns, for which keep
// is true. They still name their place in the file, and share from's bytes.
func (b *Batch) Filter(from *Batch, keep func(row int) bool) {
	b.Reset()
	b.File, b.FirstRow, b.Start = from.File, from.FirstRow, from.Start
	for row := range from.Len {
		if !keep(row) {
			continue
		}
		b.Len++
		b.numbers = append(b.numbers, from.number(row))
		for i, column := range b.Columns {
			column.AppendFrom(from.Columns[i], row)
		}
	}
}

func (b *Batch) number(row int) int {
	if len(b.numbers) > 0 {
		return b.numbers[row]
	}
	return row
}

// Place names a value for an error message. Rows count from 1.
func (b *Batch) Place(row, column int) string {
	place := fmt.Sprintf("%s, row %d", b.File, b.FirstRow+int64(b.number(row))+1)
	if b.Start > 0 {
		place += fmt.Sprintf(" after byte %d", b.Start)
	}
	return place + ", column " + b.Names[column]
}

package export

import (
	"slices"

	"skep/internal/catalog"
	"skep/internal/rows"
	"skep/providers"
)

// window lets through the rows from a watermark on, and those without a value,
// and counts them. Each connection has its own.
type window struct {
	// column is the incremental one, or -1.
	column int
	// from and greatest hold one value each, or none.
	from, greatest *rows.Vector
	kept           *rows.Batch
	rows, again    int64
}

func newWindow(fields []catalog.Field, order string, watermark *string) *window {
	w := &window{column: slices.IndexFunc(fields, func(f catalog.Field) bool { return order != "" && catalog.Fold(f.Name) == order })}
	if w.column < 0 {
		return w
	}
	w.from, w.greatest, w.kept = rows.NewVector(fields[w.column].Type), rows.NewVector(fields[w.column].Type), rows.NewBatch(fields)
	if watermark != nil {
		w.from.AppendParsed([]byte(*watermark))
	}
	return w
}

// pass returns the batch's rows that belong in the load.
func (w *window) pass(b *rows.Batch) *rows.Batch {
	if w.column < 0 {
		w.rows += int64(b.Len)
		return b
	}
	v, top, older := b.Columns[w.column], -1, 0
	for row := range b.Len {
		switch position := w.position(v, row); {
		case position < 0:
			older++
		case position == 0:
			w.again++
		case !v.Nulls[row] && (top < 0 || rows.Compare(v, row, v, top) > 0):
			top = row
		}
	}
	if top >= 0 {
		w.raise(v, top)
	}
	if w.rows += int64(b.Len - older); older == 0 {
		return b
	}
	w.kept.Filter(b, func(row int) bool { return w.position(v, row) >= 0 })
	return w.kept
}

// position is negative for a row that an earlier load has brought, and 0 for one that it may have brought.
func (w *window) position(v *rows.Vector, row int) int {
	switch {
	case w.from.Len() == 0:
		return 1
	case v.Nulls[row]:
		return 0
	}
	return rows.Compare(v, row, w.from, 0)
}

func (w *window) raise(v *rows.Vector, row int) {
	if w.greatest.Len() == 0 || rows.Compare(v, row, w.greatest, 0) > 0 {
		w.greatest.Reset()
		if w.greatest.AppendFrom(v, row); v.Layout == rows.Bytes {
			w.greatest.Bytes[0] = w.greatest.Keep(v.Bytes[row])
		}
	}
}

// sum adds up the windows of one load. Without a newer value the watermark stays.
func sum(windows []*window, watermark *string) providers.Filled {
	filled := providers.Filled{Watermark: watermark}
	for _, w := range windows {
		filled.Rows, filled.Again = filled.Rows+w.rows, filled.Again+w.again
		if w.column >= 0 && w.greatest.Len() > 0 {
			windows[0].raise(w.greatest, 0)
			filled.Watermark = new(string(windows[0].greatest.AppendPrimitive(nil, 0)))
		}
	}
	return filled
}

package plan

import (
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// DroppedColumn is one that skep has taken out of a table, and that older files still hold.
type DroppedColumn struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Position int    `json:"position"`
}

// droppedAfter returns the dropped columns that no column reads once the action is done.
func droppedAfter(a *Action) []DroppedColumn {
	before, after := a.Before.Table.Columns(), a.After.Table.Columns()
	dropped := slices.Clone(orZero(a.Applied).Dropped)
	if a.Before.Table.IsView() || a.Content != nil && a.Content.Replaces {
		return nil
	} else if SameColumns(before, after) {
		return dropped
	}
	for _, i := range droppedPositions(columnOrigins(before, after, a.ColumnRenames), len(before)) {
		dropped = append(dropped, DroppedColumn{before[i].Name, before[i].Type, i})
	}
	return unread(a.After.Table, dropped)
}

// unread returns those of the dropped columns that no column of the table reads, once each.
func unread(t *catalog.Table, dropped []DroppedColumn) (left []DroppedColumn) {
	matching, columns := t.Matching(), t.Columns()
	for _, d := range dropped {
		if (matching.ByPosition && d.Position >= len(columns) || matching.ByName && catalog.ColumnIndex(columns, d.Name) < 0) && !slices.Contains(left, d) {
			left = append(left, d)
		}
	}
	return left
}

// pastRecord returns the record of the checkpoint. Unless the files return too, they still hold what was dropped since.
func (o *Object) pastRecord() *Record {
	past := o.Past
	if past.Record == nil || past.Data || len(past.DroppedColumns) == 0 || o.Spec.Table == nil {
		return past.Record
	}
	record := *past.Record
	record.Dropped = unread(o.Spec.Table, slices.Concat(record.Dropped, past.DroppedColumns))
	return &record
}

// Hold makes hazards of the risks that have data to harm. The columns that a
// rollback drops are remembered only then: most were never written.
func (a *Action) Hold(risks []Risk) {
	for _, risk := range risks {
		a.Hazards = append(a.Hazards, risk.Hazard)
		if risk.Name == "others_data" && risk.Column != "" && a.Object.Past != nil && a.Record != nil {
			columns, record := a.Base().Columns(), *a.Record
			at := catalog.ColumnIndex(columns, risk.Column)
			record.Dropped = unread(a.After.Table, append(slices.Clip(record.Dropped), DroppedColumn{columns[at].Name, columns[at].Type, at}))
			a.Record = &record
		}
	}
	a.Hazards = slices.Compact(a.Hazards)
}

// droppedPositions returns those of count old columns that are the origin of no new one.
func droppedPositions(origins []int, count int) (dropped []int) {
	kept := slices.Sorted(slices.Values(origins))
	for i := range count {
		if _, stays := slices.BinarySearch(kept, i); !stays {
			dropped = append(dropped, i)
		}
	}
	return dropped
}

// inheritanceHazards finds the dropped columns whose values a new column, at that position, would read.
func inheritanceHazards(a *Action, column catalog.Column, position int) (hazards []Hazard) {
	table := a.Base()
	matching := table.Matching()
	for _, d := range orZero(a.Applied).Dropped {
		sameName, samePlace := strings.EqualFold(d.Name, column.Name), matching.ByPosition && d.Position == position && position >= len(table.Columns())
		switch {
		case samePlace && !sameName:
			hazards = append(hazards, Hazard{"column_shift", column.Name,
				fmt.Sprintf("Files are read by position: column %q would read the values of %q, which was dropped earlier.", column.Name, d.Name),
				fmt.Sprintf("Declare %q again before it, or rewrite the table with INSERT … SELECT.", d.Name), false})
		case sameName && (samePlace || matching.ByName) && !Readable(table, d.Type, column.Type):
			hazards = append(hazards, Hazard{"type_change", column.Name,
				fmt.Sprintf("Older files hold a column %q as %s; read as %s it may fail, be cut, or give NULL.", d.Name, d.Type, column.Type),
				"Give the new column another name.", false})
		}
	}
	return hazards
}

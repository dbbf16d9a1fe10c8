package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"skep/internal/catalog"
)

const copyRows = "Declare a new table, copy the rows with INSERT … SELECT, then rename it."

// readingProperties are the table properties that change how files are read.
var readingProperties = []string{
	"skip.header.line.count", "skip.footer.line.count", "field.delim", "line.delim", "collection.delim", "colelction.delim",
	"mapkey.delim", "escape.delim", "separatorChar", "quoteChar", "escapeChar", "input.regex", "timestamp.formats",
	"parquet.column.index.access", "orc.force.positional.evolution", "orc.schema.evolution.case.sensitive",
	catalog.AvroURLProperty, catalog.AvroLiteralProperty, catalog.SparkProviderProperty,
}

// since returns the time before which files are known to fit the wanted definition.
func (o *Object) since() time.Time {
	if o.Past == nil {
		return time.Time{}
	}
	return o.Past.Since
}

// updateRisks lists what the action would do to the table's files, if it has any.
func updateRisks(a *Action, o *Object) []Risk {
	before, after := a.Base(), a.After.Table
	if before.IsView() || a.Rewinds || a.Content != nil && a.Content.Replaces {
		return nil
	}
	var hazards []Hazard
	if len(a.ColumnRenames) > 0 || !SameColumns(before.Columns(), after.Columns()) {
		hazards = columnHazards(a, o)
	}
	// Renaming a bucket column does not change the bucketing.
	renamed := before.Clone()
	renameLayoutColumns(&renamed.Storage, a.ColumnRenames)
	for _, c := range Compare(Image{Table: renamed}, Image{Table: after}, a.ColumnRenames) {
		if changesReading(c, before, after) {
			hazards = append(hazards, Hazard{
				Name: "format_change", SafeWay: copyRows,
				Effect: fmt.Sprintf("The existing files were written before this change of %s, and may be misread after it.", strings.TrimSpace(c.Field+" "+c.Name)),
			})
		}
		if c.Field == "location" && (a.FolderMove == nil || !catalog.SameLocation(a.FolderMove.From, before.Folder())) {
			effect := "The files stay in " + before.Folder() + " and would no longer be read."
			if len(before.PartitionKeys) > 0 {
				effect = "The existing partitions stay in " + before.Folder() + "; only new ones go to the new location."
			}
			hazards = append(hazards, Hazard{Name: "location_change", Effect: effect, SafeWay: "Copy the files to the new location first."})
		}
	}
	risks := make([]Risk, len(hazards))
	for i, hazard := range hazards {
		risks[i] = Risk{Hazard: hazard, Since: o.since()}
	}
	return risks
}

func changesReading(c Change, before, after *catalog.Table) bool {
	switch c.Field {
	case "format", "storage_handler", "bucketing":
		return true
	case "skew":
		return before.Storage.Skew.AsDirectories || after.Storage.Skew.AsDirectories
	case "serde_properties":
		// These two describe their own files, and no setting is read as the default delimiter.
		name := after.Storage.Format.Name()
		selfDescribing := (name == "orc" || name == "parquet") && !slices.Contains(readingProperties, c.Name)
		isDefault := func(value *string) bool { return value == nil || *value == "1" || *value == "\x01" }
		isDelimiter := c.Name == catalog.SerializationProperty || c.Name == catalog.DelimiterProperty
		return !selfDescribing && !(isDelimiter && isDefault(c.Before) && isDefault(c.After)) &&
			!strings.HasPrefix(orText(c.After), catalog.SealPrefix)
	case "properties":
		return slices.Contains(readingProperties, c.Name) || strings.HasPrefix(c.Name, "serialization.") ||
			c.Name == catalog.BucketingVersionProperty && after.Storage.Bucketing.Count > 0
	}
	return false
}

func orText(p *string) string { return *orZero(p) }

func columnHazards(a *Action, o *Object) []Hazard {
	table := a.Base()
	before, after := table.Columns(), a.After.Table.Columns()
	matching := table.Matching()
	origins := columnOrigins(before, after, a.ColumnRenames)
	var hazards []Hazard
	shifted := false
	for i, column := range after {
		origin := origins[i]
		if matching.ByPosition && !shifted && origin != i && (origin >= 0 || i < len(before)) {
			shifted = true
			effect := fmt.Sprintf("Files are read by position: column %q would read NULL.", column.Name)
			if i < len(before) {
				effect = fmt.Sprintf("Files are read by position: column %q would read the values of %q, and those after it may shift too.", column.Name, before[i].Name)
			}
			hazards = append(hazards, Hazard{"column_shift", shiftCause(before, after, origins, i), effect,
				"Add columns at the end and keep old ones in place. For a rename, set renamed_from.", false})
		}
		if origin < 0 {
			if o.Past == nil {
				hazards = append(hazards, inheritanceHazards(a, column, i)...)
			}
			if at := catalog.ColumnIndex(before, column.Name); at >= 0 && matching.ByName {
				hazards = append(hazards, Hazard{"column_rename", column.Name,
					fmt.Sprintf("Files are read by name: the new column %q would read the values of the one that had its name.", column.Name),
					"Give the new column another name.", false})
			}
			continue
		}
		old := before[origin]
		if matching.ByName && !strings.EqualFold(old.Name, column.Name) {
			hazards = append(hazards, Hazard{"column_rename", column.Name,
				fmt.Sprintf("Files are read by name: they hold %q, so column %q would read NULL.", old.Name, column.Name),
				"Keep the name and rename it in a view, or rewrite the table with INSERT … SELECT.", false})
		}
		if catalog.SameType(old.Type, column.Type) {
			continue
		}
		if !Readable(table, old.Type, column.Type) {
			hazards = append(hazards, Hazard{"type_change", column.Name,
				fmt.Sprintf("Files hold column %q as %s; read as %s it may fail, be cut, or give NULL.", column.Name, old.Type, column.Type), copyRows, false})
		} else if table.Storage.Format.Name() == "parquet" && !sameParquetType(old.Type, column.Type) {
			a.Note(fmt.Sprintf("Hive reads the old files of column %q as %s. Spark before 4.0 needs spark.sql.hive.convertMetastoreParquet=false for that.", column.Name, column.Type))
		}
	}
	declared := catalog.ColumnSet(orZero(orZero(a.Applied).Spec.Table).Columns())
	for _, i := range droppedPositions(origins, len(before)) {
		switch column := before[i]; {
		case o.Past != nil:
			hazards = append(hazards, Hazard{"others_data", column.Name,
				fmt.Sprintf("Files have been written since column %q was added; its values would no longer be read.", column.Name),
				"Leave the table out with -exclude, or copy the values first.", false})
		case !declared(column.Name):
			hazards = append(hazards, Hazard{"others_data", column.Name,
				fmt.Sprintf("Column %q was added outside skep; its values would no longer be read.", column.Name),
				"Declare the column; skep import -update writes it into the block.", false})
		}
	}
	return hazards
}

// shiftCause names the column that was dropped, inserted or moved at position i.
func shiftCause(before, after []catalog.Column, origins []int, i int) string {
	if i < len(before) && !slices.Contains(origins, i) {
		return before[i].Name
	}
	return after[i].Name
}

// ReadingChanges names the settings, columns aside, by which one table would
// read another's files differently.
func ReadingChanges(written, read *catalog.Table) (names []string) {
	for _, c := range Compare(Image{Table: written}, Image{Table: read}, nil) {
		if changesReading(c, written, read) {
			names = append(names, strings.TrimSpace(c.Field+" "+c.Name))
		}
	}
	return names
}

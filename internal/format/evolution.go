package format

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"skep/internal/catalog"
	"skep/internal/format/input"
)

const orcPositionSetting = "orc.force.positional.evolution"

// evolution is how the columns of a file become those that a table declares now.
type evolution struct {
	columnsByPosition, fieldsByPosition bool
	// known is how many of the table's columns are looked for at all.
	known int
	orc   bool
	zone  *time.Location
}

// column finds the stored column for the declared one at index, or returns -1.
func (e evolution) column(stored []catalog.Field, name string, index int) int {
	if index >= e.known {
		return -1
	}
	return match(stored, name, index, e.columnsByPosition)
}

func match(stored []catalog.Field, name string, index int, byPosition bool) int {
	switch {
	case !byPosition:
		return byName(stored, name)
	case index < len(stored):
		return index
	}
	return -1
}

func byName(fields []catalog.Field, name string) int {
	if exact := slices.IndexFunc(fields, func(f catalog.Field) bool { return f.Name == name }); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(fields, func(f catalog.Field) bool { return strings.EqualFold(f.Name, name) })
}

// open reads a file's metadata, and decides as Hive does how its columns are found.
func (s *Scan) open(split Split, in input.Bytes) (input.File, evolution) {
	l := s.layouts[split.part]
	e := evolution{known: math.MaxInt, orc: l.format == "orc", zone: s.source.Zone}
	if l.text != nil {
		e.columnsByPosition, e.fieldsByPosition = true, true
		return l.text.Open(split.File, in.Size), e
	}
	file := selfDescribing[l.format].open(in, s.source.Zone)
	switch l.format {
	case "orc":
		e.columnsByPosition, e.fieldsByPosition = s.orcByPosition(file.Fields(), l.settings[orcPositionSetting])
	case "parquet":
		e.columnsByPosition = strings.EqualFold(l.settings["parquet.column.index.access"], "true")
		e.fieldsByPosition = e.columnsByPosition
		if own := len(s.source.Parts[split.part].Storage.Columns); own > 0 && !isSparks(s.source.Table) {
			e.known = own
		}
	}
	return file, e
}

// isSparks reports whether Spark reads the table with its own readers, which go by the table's column names.
func isSparks(t *catalog.Table) bool {
	provider := t.Properties[catalog.SparkProviderProperty]
	return provider != "" && !strings.EqualFold(provider, "hive")
}

var positionalName = regexp.MustCompile(`^_col\d+$`)

func (s *Scan) orcByPosition(stored []catalog.Field, setting string) (columns, fields bool) {
	t := s.source.Table
	switch {
	case len(stored) == 6 && stored[1].Name == "originalTransaction" && stored[5].Name == "row":
		input.Fail("the file holds the events of a transactional table, but %s is not one", t.Name)
	case !slices.ContainsFunc(stored, func(f catalog.Field) bool { return !positionalName.MatchString(f.Name) }):
		return true, true // early versions of Hive wrote no real names
	case s.source.Generation >= 4 && !isSparks(t):
		return true, false // whatever the table's property says
	case setting != "":
		return strings.EqualFold(setting, "true"), false
	case s.source.Generation == 2, isSparks(t):
		return false, false
	}
	// Between those, it depends on the vendor.
	for i, declared := range s.all[:s.firstKey] {
		named := i < len(stored) && strings.EqualFold(stored[i].Name, declared.Name)
		if !named && (i < len(stored) || byName(stored, declared.Name) >= 0) {
			input.Fail("column %s of %s is not at its place in the file, and versions of Hive differ on what it then holds: "+
				"set the table property %s to true (by position) or false (by name)", declared.Name, t.Name, orcPositionSetting)
		}
	}
	return true, false
}

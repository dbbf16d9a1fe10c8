package catalog

import (
	"maps"
	"slices"
	"strings"
)

// The metastore's table types.
const (
	ManagedTable     = "MANAGED_TABLE"
	ExternalTable    = "EXTERNAL_TABLE"
	VirtualView      = "VIRTUAL_VIEW"
	MaterializedView = "MATERIALIZED_VIEW"
)

// Table is a table or a view, as the metastore stores it. Its comment and its
// storage handler are properties.
type Table struct {
	Name          Name              `json:"name"`
	Type          string            `json:"type,omitempty"`
	Owner         string            `json:"owner,omitempty"`
	CreateTime    int64             `json:"create_time,omitempty"` // seconds; set by the server
	Storage       Storage           `json:"storage,omitzero"`
	PartitionKeys []Column          `json:"partition_keys,omitempty"`
	Properties    map[string]string `json:"properties,omitempty"`
	ViewText      string            `json:"view_text,omitempty"`
	ExpandedText  string            `json:"expanded_text,omitempty"`
	Extra         Extra             `json:"extra,omitempty"`
}

// Column is a column or a partition key. Type is the text that the metastore stores.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Comment string `json:"comment,omitempty"`
}

// Storage says where the files of a table or a partition are and how they are read.
type Storage struct {
	Columns         []Column          `json:"columns,omitempty"`
	Location        string            `json:"location,omitempty"`
	Format          Format            `json:"format,omitzero"`
	SerdeProperties map[string]string `json:"serde_properties,omitempty"`
	Bucketing       Bucketing         `json:"bucketing,omitzero"`
	Skew            Skew              `json:"skew,omitzero"`
	Extra           Extra             `json:"extra,omitempty"`
}

// Bucketing is CLUSTERED BY. Count is 0 without it, where the metastore says -1.
type Bucketing struct {
	Columns  []string    `json:"columns,omitempty"`
	Count    int         `json:"count,omitempty"`
	SortedBy []SortOrder `json:"sorted_by,omitempty"`
}

// SortOrder is one column of SORTED BY.
type SortOrder struct {
	Column     string `json:"column"`
	Descending bool   `json:"descending,omitempty"`
}

// Skew is SKEWED BY.
type Skew struct {
	Columns       []string   `json:"columns,omitempty"`
	Values        [][]string `json:"values,omitempty"`
	AsDirectories bool       `json:"as_directories,omitempty"`
	// Folders are where list bucketing has put the rows of skewed values.
	Folders []SkewFolder `json:"folders,omitempty"`
}

// SkewFolder is the folder of one skewed value.
type SkewFolder struct {
	Values   []string `json:"values"`
	Location string   `json:"location"`
}

// Clone returns a copy that shares nothing changeable.
func (t *Table) Clone() *Table {
	c := *t
	c.Storage = t.Storage.Clone()
	c.PartitionKeys = slices.Clone(t.PartitionKeys)
	c.Properties = maps.Clone(t.Properties)
	return &c
}

// Clone returns a copy that shares nothing changeable.
func (s Storage) Clone() Storage {
	s.Columns, s.SerdeProperties = slices.Clone(s.Columns), maps.Clone(s.SerdeProperties)
	return s.At(s.Location)
}

// At returns a copy for a partition at that location, which shares the columns and the serde's properties.
func (s Storage) At(location string) Storage {
	s.Location, s.Columns = location, slices.Clip(s.Columns)
	s.Bucketing.Columns = slices.Clone(s.Bucketing.Columns)
	s.Bucketing.SortedBy = slices.Clone(s.Bucketing.SortedBy)
	s.Skew.Columns = slices.Clone(s.Skew.Columns)
	s.Skew.Values = slices.Clone(s.Skew.Values)
	s.Skew.Folders = slices.Clone(s.Skew.Folders)
	return s
}

// Relocate points whatever lies in or below the folder from at the same place
// below to: the location, Spark's copy of it, and the folders of skewed values.
func (s *Storage) Relocate(from, to string) {
	s.Location = Rebase(s.Location, from, to)
	if path, ok := s.SerdeProperties[PathProperty]; ok {
		s.SerdeProperties = maps.Clone(s.SerdeProperties) // other partitions may share them
		s.SerdeProperties[PathProperty] = Rebase(path, from, to)
	}
	for i := range s.Skew.Folders {
		s.Skew.Folders[i].Location = Rebase(s.Skew.Folders[i].Location, from, to)
	}
}

// IsView reports whether the table is a plain view, which has no files.
func (t *Table) IsView() bool { return t.Type == VirtualView }

// SetProperty sets a property, making the map if needed.
func (t *Table) SetProperty(key, value string) {
	if t.Properties == nil {
		t.Properties = map[string]string{}
	}
	t.Properties[key] = value
}

// Setting looks a key up as a serde does: the table's properties override the serde's.
func (t *Table) Setting(key string) string {
	if value, ok := t.Properties[key]; ok {
		return value
	}
	return t.Storage.SerdeProperties[key]
}

// ColumnIndex finds a column by name, or returns -1.
func ColumnIndex(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// ColumnSet returns a test for the names of columns, for where ColumnIndex would be called for each.
func ColumnSet(columns []Column) func(name string) bool {
	names := make(map[string]bool, len(columns))
	for _, c := range columns {
		names[Fold(c.Name)] = true
	}
	return func(name string) bool { return names[Fold(name)] }
}

// ColumnNames lists the names of columns.
func ColumnNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// Renamed returns what a column is called after renames, which map new names to old.
func Renamed(name string, renames map[string]string) string {
	for now, before := range renames {
		if strings.EqualFold(before, name) {
			return now
		}
	}
	return name
}

// Package hawq reads and writes the manifests of hawq extract, and rewrites
// HAWQ's own Parquet files with standard types.
package hawq

import "skep/internal/catalog"

// Manifest is a table's definition and the list of its files.
type Manifest struct {
	// Table is the name of the table that it was extracted from.
	Table string
	// Format is AO or Parquet, or with Hive any name.
	Format string
	// Columns have HAWQ's types and include the partition column. With Hive, they
	// have Hive's and do not. A manifest of HAWQ 1 has none.
	Columns []catalog.Column
	// Buckets is the number of HAWQ's hash buckets, or 0.
	Buckets int
	// PartitionColumn is that of a HAWQ table.
	PartitionColumn string
	Files           []File
	Partitions      []Partition
	// Hive is the rest of the definition, in a manifest that skep wrote.
	Hive *Hive
}

// File is a data file as it was.
type File struct {
	Location string
	// Size is where the file ended. It may have grown since.
	Size int64
	// Rows is -1 where the manifest does not say.
	Rows int64
}

// Partition is a partition and its files.
type Partition struct {
	Name string
	// Values is nil for one of HAWQ's that holds a range, several values or the rest.
	Values []string
	Files  []File
	// Storage is set where it differs from the table's.
	Storage *Storage
}

// Hive is what HAWQ's keys cannot say of a Hive table.
type Hive struct {
	Storage       `yaml:",inline"`
	PartitionKeys []Column          `yaml:"PartitionKeys,omitempty"`
	Properties    map[string]string `yaml:"Properties,omitempty"`
}

// Storage says how the files of a Hive table or partition are read.
type Storage struct {
	Serde           string            `yaml:"Serde"`
	InputFormat     string            `yaml:"InputFormat"`
	OutputFormat    string            `yaml:"OutputFormat"`
	SerdeProperties map[string]string `yaml:"SerdeProperties,omitempty"`
	// Columns are a partition's own.
	Columns       []Column    `yaml:"Columns,omitempty"`
	Buckets       int         `yaml:"Buckets,omitempty"`
	BucketColumns []string    `yaml:"BucketColumns,omitempty"`
	SortedBy      []SortOrder `yaml:"SortedBy,omitempty"`
}

// Column is a catalog.Column as a manifest spells it.
type Column struct {
	Name    string `yaml:"name"`
	Type    string `yaml:"type"`
	Comment string `yaml:"comment,omitempty"`
}

// SortOrder is a catalog.SortOrder as a manifest spells it.
type SortOrder struct {
	Column     string `yaml:"column"`
	Descending bool   `yaml:"descending,omitempty"`
}

// NewStorage leaves out the location.
func NewStorage(s catalog.Storage) Storage {
	out := Storage{
		Serde: s.Format.Serde, InputFormat: s.Format.Input, OutputFormat: s.Format.Output, SerdeProperties: s.SerdeProperties,
		Columns: NewColumns(s.Columns), Buckets: s.Bucketing.Count, BucketColumns: s.Bucketing.Columns,
	}
	for _, order := range s.Bucketing.SortedBy {
		out.SortedBy = append(out.SortedBy, SortOrder(order))
	}
	return out
}

// Catalog is the reverse of NewStorage.
func (s Storage) Catalog() catalog.Storage {
	out := catalog.Storage{
		Format: catalog.Format{Serde: s.Serde, Input: s.InputFormat, Output: s.OutputFormat}, SerdeProperties: s.SerdeProperties,
		Columns: CatalogColumns(s.Columns), Bucketing: catalog.Bucketing{Count: s.Buckets, Columns: s.BucketColumns},
	}
	for _, order := range s.SortedBy {
		out.Bucketing.SortedBy = append(out.Bucketing.SortedBy, catalog.SortOrder(order))
	}
	return out.Clone()
}

// NewColumns spells columns as a manifest does.
func NewColumns(columns []catalog.Column) (out []Column) {
	for _, c := range columns {
		out = append(out, Column(c))
	}
	return out
}

// CatalogColumns is the reverse of NewColumns.
func CatalogColumns(columns []Column) (out []catalog.Column) {
	for _, c := range columns {
		out = append(out, catalog.Column{Name: catalog.Fold(c.Name), Type: c.Type, Comment: c.Comment})
	}
	return out
}

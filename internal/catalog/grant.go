package catalog

// Grant is one privilege that the metastore keeps on a database or a table, or
// on a table's column, partition, or column of a partition.
type Grant struct {
	Partition string `json:"partition,omitempty"` // its name
	Column    string `json:"column,omitempty"`
	// Data says who may do what, and who granted it.
	Data Extra `json:"data"`
}

package catalog

// ConstraintKind is the kind of a constraint, named like its block.
type ConstraintKind string

// Hive 2 has only the first two.
const (
	PrimaryKey ConstraintKind = "primary_key"
	ForeignKey ConstraintKind = "foreign_key"
	Unique     ConstraintKind = "unique"
	NotNull    ConstraintKind = "not_null"
	Default    ConstraintKind = "default"
	Check      ConstraintKind = "check"
)

// Constraint is one constraint of Table. The metastore keeps it apart from the table.
type Constraint struct {
	Kind ConstraintKind `json:"kind"`
	// Name may be empty in a declaration; the metastore then makes one up.
	Name          string   `json:"name,omitempty"`
	Table         Name     `json:"table"`
	Columns       []string `json:"columns,omitempty"`
	Parent        Name     `json:"parent,omitzero"` // what a foreign key references
	ParentColumns []string `json:"parent_columns,omitempty"`
	Expression    string   `json:"expression,omitempty"` // of a default or a check
	Enable        bool     `json:"enable,omitempty"`
	Validate      bool     `json:"validate,omitempty"`
	Rely          bool     `json:"rely,omitempty"`
}

// Statistics are the statistics of one column of a table or of a partition.
type Statistics struct {
	Partition string `json:"partition,omitempty"` // its name; empty for the table
	Column    string `json:"column"`
	Data      Extra  `json:"data"`
}

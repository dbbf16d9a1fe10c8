// Package plan compares a desired layout with the live one and yields actions,
// as data, with their hazards and their order. It does no I/O.
package plan

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"skep/internal/catalog"
)

// Kind is the namespace of an object. Tables and views share one.
type Kind string

// An export is an object with content and no definition.
const (
	DatabaseKind  Kind = "database"
	TableKind     Kind = "table"
	DirectoryKind Kind = "directory"
	ExportKind    Kind = "export"
)

// Key identifies an object, whatever its address in the configuration.
type Key struct {
	Cluster  string `json:"cluster,omitempty"`
	Kind     Kind   `json:"kind"`
	Database string `json:"database,omitempty"`
	Name     string `json:"name,omitempty"` // a table's or an export's name, or a directory's location
}

// DatabaseKey returns the key of a database.
func DatabaseKey(cluster, name string) Key {
	return Key{Cluster: cluster, Kind: DatabaseKind, Database: name}
}

// TableKey returns the key of a table or view.
func TableKey(cluster string, name catalog.Name) Key {
	return Key{Cluster: cluster, Kind: TableKind, Database: name.Database, Name: name.Table}
}

// Table returns the name of the table that k identifies.
func (k Key) Table() catalog.Name { return catalog.Name{Database: k.Database, Table: k.Name} }

// String returns the name by which the cluster knows the object.
func (k Key) String() string {
	if k.Kind == TableKind {
		return k.Table().String()
	}
	return k.Database + k.Name
}

// Compare orders keys.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Cluster, other.Cluster), cmp.Compare(k.Database, other.Database),
		cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Name, other.Name))
}

// Image is an object's definition: whole where it was read from a cluster, and
// with zero for all that is left open where it was declared. The zero Image is "absent".
type Image struct {
	Database    *catalog.Database    `json:"database,omitempty"`
	Table       *catalog.Table       `json:"table,omitempty"`
	Constraints []catalog.Constraint `json:"constraints,omitempty"`
	Directory   *catalog.Directory   `json:"directory,omitempty"`
}

// Exists reports whether the image is of something.
func (i Image) Exists() bool { return i.Database != nil || i.Table != nil || i.Directory != nil }

// Record is what the state keeps of an object that skep owns.
type Record struct {
	Key     Key    `json:"key"`
	Address string `json:"address"`
	// Origin is the address of the registration, mirror or export that yields the object.
	Origin string `json:"origin,omitempty"`
	// Guest: the origin only adds to a table that someone else made.
	Guest bool `json:"guest,omitempty"`
	// Spec is the last applied declaration.
	Spec Image `json:"spec,omitzero"`
	// Partitions are the declared ones, by name, with their declared locations.
	Partitions     map[string]string `json:"partitions,omitempty"`
	IgnoreChanges  []string          `json:"ignore_changes,omitempty"`
	DependsOn      []Key             `json:"depends_on,omitempty"`
	PreventDestroy bool              `json:"prevent_destroy,omitempty"`
	Dropped        []DroppedColumn   `json:"dropped,omitempty"`
	// Version is that of the content last published.
	Version string `json:"version,omitempty"`
	// Memo is the origin's own note on the object.
	Memo json.RawMessage `json:"memo,omitempty"`
}

// Applied is all that skep owns.
type Applied map[Key]*Record

// Layout is what is wanted. An object that it does not mention is left alone.
type Layout struct {
	Objects []*Object
	// Notices tell the user what was left out, and why.
	Notices []Notice
	// Origins are the addresses of the blocks that yield objects, even where they yield none.
	Origins []string
}

// Notice is a remark on an object that has no action.
type Notice struct {
	Address string `json:"address"`
	Text    string `json:"text"`
}

// Want is what is to become of an object.
type Want int

// Released objects stay as they are, and skep no longer owns them.
const (
	Present Want = iota
	Absent
	Released
)

// Object is one entry of a layout.
type Object struct {
	Record
	Want   Want
	Source string // file:line:column, for errors
	// Replace drops and creates a table, or runs its content again.
	Replace     bool
	RenamedFrom Key
	// ColumnRenames maps columns to their former names.
	ColumnRenames map[string]string
	// Allow accepts hazards: NAME or NAME:column.
	Allow []string
	// Hazards are those that only the object's origin can see. They count where the object changes.
	Hazards []Hazard
	// Waives names the hazards to its data that the origin has ruled out.
	Waives []string
	// Notes are shown with the object's action.
	Notes []string
	// MorePartitions are wanted without being declared one by one.
	MorePartitions []WantedPartition
	// Discover asks for the partitions that the table's folder shows to be added to those.
	Discover bool
	// After are the addresses of other blocks that it depends on.
	After []string
	// Awaits are the objects behind those addresses. Unlike DependsOn they are not recorded.
	Awaits  []Key
	Content *Content
	// FilledBy is the address of the registration that gives a declared table its Content.
	FilledBy string
	// KeepFiles forbids moving the object's folders, on a drop or a rename.
	KeepFiles bool
	// DeriveView asks Hive for a view's columns and expanded text.
	DeriveView bool
	// Past is set by a rollback.
	Past *Past
}

func (o *Object) dependencies() []Key { return slices.Concat(o.DependsOn, o.Awaits) }

// WantedPartition says what is to become of one partition. Without a format it
// takes all but its values, and its location if it has one, from its table.
type WantedPartition struct {
	Partition *catalog.Partition
	Absent    bool
	// AddOnly leaves it as it is if it exists, which spares reading it.
	AddOnly bool
	// KeepFiles: its folder has files that are not skep's to move when it is dropped.
	KeepFiles bool
	// Remains are set where a dropped partition is to come back.
	Remains *Remains
}

// Content is data that a Runner produces for an object.
type Content struct {
	// Runner names who carries out the recipe.
	Runner string          `json:"runner"`
	Recipe json.RawMessage `json:"recipe"`
	// Version is compared with the one last published. The content runs if they differ.
	Version string `json:"version"`
	// Stale runs it anyway, where the far side knows better than the state.
	Stale bool `json:"stale,omitempty"`
	// AfterDefinition stages the content once the object's definition is in
	// place. Otherwise the files come first, so that a new table appears whole.
	AfterDefinition bool `json:"after_definition,omitempty"`
	// BeforeDrop replaces a table that exists, and stages the content ahead of the
	// drop as well, so that a failure leaves the old table in place. Between drop
	// and create the state holds the new record without a version.
	BeforeDrop bool `json:"before_drop,omitempty"`
	// Replaces: none of the object's present files is read afterwards, or all
	// have been checked against the new definition, so that no hazard applies to them.
	Replaces bool `json:"replaces,omitempty"`
	// Summary is what the plan says of it, a line each.
	Summary []string `json:"summary,omitempty"`
}

// Past is what a rollback knows of an object. The object's Spec is then its
// whole image at the checkpoint.
type Past struct {
	// At is the object's key today; zero if it has been dropped.
	At Key
	// Record is what the state held of it; nil if skep did not own it.
	Record *Record
	// Fields are the parts of the image to bring back.
	Fields Fields
	// Unwanted are the constraints that skep has added since.
	Unwanted []catalog.Constraint
	// Folder is where the table's folder of that time is today.
	Folder string
	// Made are the folders that skep made, or brought back, with the table. All others stay when it is dropped.
	Made []string
	// Bare: skep made it without files and has put none in, so any in its folder are those of others, however old.
	Bare bool
	// DroppedColumns are those that skep has dropped since, and that files may hold.
	DroppedColumns []DroppedColumn
	// Since is when skep first changed it: older files fit the old definition.
	Since   time.Time
	Remains *Remains
	// Grants went with a database when skep dropped it.
	Grants []catalog.Grant
	// Filled is when skep last moved files into it: newer files are those of others.
	Filled time.Time
	// Moves put moved files back; Returns do so once the object is dropped, or has left its folder.
	Moves, Returns []Move
	// Switches revert receipts.
	Switches []Switch
	// Kept are the places to which skep has moved the table's files since.
	// Dropped are those to which it has moved the folders of dropped partitions.
	Kept, Dropped []string
	// Data: the files and partitions return too, so no hazard applies to them.
	Data bool
}

// Live is what the clusters hold. It has an image for each object of the layout
// that exists, for their former names, and for their databases.
type Live struct {
	Servers map[string]catalog.Server
	// Users are who skep is on each cluster.
	Users  map[string]string
	Images map[Key]Image
	// Partitions holds, by name, those that the layout mentions and that exist.
	// One that is only known to exist is nil.
	Partitions map[Key]map[string]*catalog.Partition
}

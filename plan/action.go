package plan

import (
	"encoding/json"
	"slices"
	"time"

	"skep/internal/catalog"
)

// Op is what an action does to its object. A replacement is a Drop and a Create.
type Op string

// Import and Release change only the state.
const (
	Create  Op = "create"
	Update  Op = "update"
	Drop    Op = "drop"
	Import  Op = "import"
	Release Op = "release"
)

// Action is one node of the graph: all that happens to one object.
type Action struct {
	Op      Op     `json:"op"`
	Address string `json:"address"`
	Key     Key    `json:"key"`
	// From is the object's key before the action. It differs from Key on a rename.
	From Key `json:"from"`
	// Adopts: skep does not own the object yet.
	Adopts bool `json:"adopts,omitempty"`
	// Part: this is the second half of an action, which has been counted already.
	Part bool `json:"part,omitempty"`
	// Reason says why an object is replaced, on both of its actions.
	Reason string `json:"reason,omitempty"`

	Before Image `json:"before,omitzero"`
	After  Image `json:"after,omitzero"`
	// Applied and Record are the state's record before and after.
	Applied *Record `json:"applied,omitempty"`
	Record  *Record `json:"record,omitempty"`

	ColumnRenames map[string]string `json:"column_renames,omitempty"`
	// DeriveView: Hive gives the view's columns and expanded text during the apply.
	DeriveView bool             `json:"derive_view,omitempty"`
	Partitions PartitionChanges `json:"partitions,omitempty"`
	// Remains are set where a Create brings a dropped table back.
	Remains *Remains `json:"remains,omitempty"`

	// Grants are those that a database had when it was dropped, and gets back.
	Grants []catalog.Grant `json:"grants,omitempty"`
	// FolderMove takes a renamed table's folder along.
	FolderMove *Move `json:"folder_move,omitempty"`
	// Quarantine lists the folders that go into quarantine with what is dropped.
	Quarantine []string `json:"quarantine,omitempty"`
	// Displace lists what goes into quarantine to make way for folders that come back.
	Displace []string `json:"displace,omitempty"`
	// Moves put files back, and Returns what was displaced. Both follow the change of definition.
	Moves    []Move   `json:"moves,omitempty"`
	Returns  []Move   `json:"returns,omitempty"`
	Content  *Content `json:"content,omitempty"`
	Switches []Switch `json:"switches,omitempty"`
	// Rewinds: the files and partitions return to a data checkpoint. Its content
	// is published last, and names locations as the change of definition leaves them.
	Rewinds bool `json:"rewinds,omitempty"`
	// OverFiles: the table is created over a folder that has files already.
	OverFiles bool `json:"over_files,omitempty"`

	Hazards []Hazard `json:"hazards,omitempty"`
	// Assumed are the hazards that are waived because there is no data. The apply checks again.
	Assumed []Risk   `json:"assumed,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// BrokenViews are the views that will no longer work.
	BrokenViews []string `json:"broken_views,omitempty"`
	// Needs are the positions in the plan of the actions that must succeed first.
	Needs []int `json:"needs,omitempty"`

	// Risks and Object serve only while the plan is made.
	Risks  []Risk  `json:"-"`
	Object *Object `json:"-"`
}

// PartitionChange adds (no Before), drops (no After) or alters a partition.
type PartitionChange struct {
	Name    string             `json:"name"`
	Before  *catalog.Partition `json:"before,omitempty"`
	After   *catalog.Partition `json:"after,omitempty"`
	Remains *Remains           `json:"remains,omitempty"`
	// KeepFiles: a dropped one's folder stays, or an added one's had files already.
	KeepFiles bool `json:"keep_files,omitempty"`
}

// Move renames a file or folder.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Reverse returns the move that undoes m.
func (m Move) Reverse() Move { return Move{m.To, m.From} }

// Remains are what a drop took away, read just before it: a table with all its
// partitions, or some partitions alone.
type Remains struct {
	// ID tells one drop from another.
	ID         string         `json:"id"`
	Table      *catalog.Table `json:"table,omitempty"`
	Partitions Partitions     `json:"partitions,omitempty"`
	// Constraints include other tables' foreign keys to this one.
	Constraints []catalog.Constraint `json:"constraints,omitempty"`
	Statistics  []catalog.Statistics `json:"statistics,omitempty"`
	Grants      []catalog.Grant      `json:"grants,omitempty"`
	// Moves took the folders into quarantine.
	Moves []Move `json:"moves,omitempty"`
	// Parked is a transactional table as it stands in its quarantine database.
	Parked *catalog.Table `json:"parked,omitempty"`
}

// Switch publishes, or with Revert takes back, content that is not files.
type Switch struct {
	Runner  string          `json:"runner"`
	Receipt json.RawMessage `json:"receipt"`
	Revert  bool            `json:"revert,omitempty"`
	// Whole: either way, it exchanges all the content with what its receipt keeps.
	Whole bool `json:"whole,omitempty"`
	// Summary is what plans and the history say of it.
	Summary string `json:"summary,omitempty"`
}

// Hazard is a change that makes data read differently, or that cannot be undone.
type Hazard struct {
	Name    string `json:"name"` // one of catalog.Hazards
	Column  string `json:"column,omitempty"`
	Effect  string `json:"effect"`
	SafeWay string `json:"safe_way,omitempty"`
	Allowed bool   `json:"allowed,omitempty"`
}

// Risk is a hazard that holds only if there is data.
type Risk struct {
	Hazard
	// Folder is where to look; empty for the whole table.
	Folder string `json:"folder,omitempty"`
	// Since leaves out older files.
	Since time.Time `json:"since,omitzero"`
}

// Block returns the kind of block that declares such an object.
func (a *Action) Block() string {
	if t := a.Table(); t != nil && t.IsView() {
		return "view"
	}
	return string(a.Key.Kind)
}

// Table returns the table as it will be, or as it was if it is dropped.
func (a *Action) Table() *catalog.Table {
	if a.After.Table != nil {
		return a.After.Table
	}
	return a.Before.Table
}

// Base returns the table that the action starts from: the live one, or the one
// that it brings back.
func (a *Action) Base() *catalog.Table {
	if a.Remains != nil {
		return a.Remains.Table
	}
	return a.Before.Table
}

// Today returns where a location of the table is now: in quarantine, if the table is yet to be brought back.
func (a *Action) Today(location string) string {
	if a.Remains != nil {
		for _, move := range a.Remains.Moves {
			location = catalog.Rebase(location, move.From, move.To)
		}
	}
	return location
}

// Changes lists the differences between Before and After.
func (a *Action) Changes() []Change { return Compare(a.Before, a.After, a.ColumnRenames) }

// Blocked reports whether a hazard of the action has not been allowed.
func (a *Action) Blocked() bool {
	return slices.ContainsFunc(a.Hazards, func(h Hazard) bool { return !h.Allowed })
}

// Note adds a remark for the plan.
func (a *Action) Note(text string) { a.Notes = append(a.Notes, text) }

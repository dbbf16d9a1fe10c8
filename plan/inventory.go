package plan

import "skep/internal/catalog"

// Inventory is what a data checkpoint keeps of one table.
type Inventory struct {
	Key Key `json:"key"`
	// Unprotected says why it keeps nothing.
	Unprotected string `json:"unprotected,omitempty"`
	// Partitions leave out their columns where those are the table's.
	Partitions []*catalog.Partition `json:"partitions,omitempty"`
	// Trees are the table's folder, and those of its partitions outside it.
	Trees []Tree `json:"trees,omitempty"`
}

// Tree is a folder with all that is below it and not hidden. Paths are relative to it.
type Tree struct {
	Folder string `json:"folder"`
	// Snapshot is where a snapshot shows the folder, if one does.
	Snapshot string   `json:"snapshot,omitempty"`
	Folders  []string `json:"folders,omitempty"`
	Files    []File   `json:"files,omitempty"`
}

// File is enough to know a file again.
type File struct {
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // nanoseconds
	ID       uint64 `json:"id"`
	// Sum tells a file that has grown from one that was written over in place.
	Sum string `json:"sum,omitempty"`
}

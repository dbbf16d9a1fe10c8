package catalog

import (
	"io/fs"
	"maps"
)

// Database is a metastore database.
type Database struct {
	Name            string            `json:"name"`
	Comment         string            `json:"comment,omitempty"`
	Location        string            `json:"location,omitempty"`
	ManagedLocation string            `json:"managed_location,omitempty"`
	Owner           string            `json:"owner,omitempty"`
	Properties      map[string]string `json:"properties,omitempty"`
	Extra           Extra             `json:"extra,omitempty"`
}

// Extra holds whatever a provider read that the model has no field for. It is
// opaque, travels with the object, and is written back as it came.
type Extra []byte

// Clone returns a copy that shares nothing changeable.
func (d *Database) Clone() *Database {
	c := *d
	c.Properties = maps.Clone(d.Properties)
	return &c
}

// Directory is a folder on a cluster's file system.
type Directory struct {
	Location string       `json:"location"`
	Mode     *fs.FileMode `json:"mode,omitempty"` // permission bits and fs.ModeSticky
	Owner    string       `json:"owner,omitempty"`
	Group    string       `json:"group,omitempty"`
}

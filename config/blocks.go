package config

import "github.com/zclconf/go-cty/cty"

// blockType says how a kind of top-level block is read.
type blockType struct {
	labels []string
	// decode reads one instance. It must ask for every argument and block that
	// the type has: whatever it has not asked for is reported as unsupported.
	decode func(*body) declaration
	// root is the first word of a reference to it; without one it cannot be referred to.
	root string
	// object: it takes for_each and depends_on, and its address goes into the
	// DependsOn of what refers to it.
	object     bool
	rootOnly   bool // declared in the root module, and visible in all
	foldLabels bool // its labels ignore letter case
	repeatable bool // several may have the same labels
	numerous   bool // worth evaluating in parallel
}

// declaration is a decoded block. It keeps nothing of its body, so that the syntax tree can go.
type declaration interface {
	addTo(*Config)
	// value is what a reference to the block gives.
	value() cty.Value
}

var blockTypes map[string]*blockType

// The table is filled here because a module's decoder leads back to it.
func init() {
	name, table := []string{"name"}, []string{"database", "name"}
	blockTypes = map[string]*blockType{
		"cluster":      {labels: name, decode: decodeCluster, root: "cluster", rootOnly: true},
		"state":        {decode: decodeState, rootOnly: true},
		"database":     {labels: name, decode: decodeDatabase, root: "database", object: true, foldLabels: true},
		"table":        {labels: table, decode: decodeTable, root: "table", object: true, foldLabels: true, numerous: true},
		"view":         {labels: table, decode: decodeView, root: "view", object: true, foldLabels: true, numerous: true},
		"directory":    {labels: name, decode: decodeDirectory, root: "directory", object: true},
		"registration": {labels: name, decode: decodeRegistration, root: "registration", object: true},
		"target":       {labels: name, decode: decodeTarget, root: "target", rootOnly: true},
		"export":       {labels: name, decode: decodeExport, root: "export", object: true},
		"mirror":       {labels: name, decode: decodeMirror, root: "mirror", object: true},
		"variable":     {labels: name, decode: decodeVariable, root: "var"},
		"locals":       {labels: nil, decode: decodeLocal, root: "local"},
		"output":       {labels: name, decode: decodeOutput},
		"module":       {labels: name, decode: decodeModule, root: "module", object: true},
		"removed":      {decode: decodeRemoved, repeatable: true},
	}
}

package config

import (
	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

// Registration is a registration block. It has one of CarbonData, Manifest and Files.
type Registration struct {
	Block
	OnApply bool
	// Table has only a database with CarbonData.
	Table      catalog.Name
	CarbonData *CarbonData
	Manifest   *Manifest
	// Files is the folder of a files block.
	Files string
}

// CarbonData is the folder of a CarbonData database.
type CarbonData struct {
	Path string
	// Tables is nil for all.
	Tables []string
}

// Manifest is a manifest block.
type Manifest struct {
	File string // local and absolute
	Mode string
	// Locations map folders in the manifest to where they have been copied.
	Locations map[string]string
}

// The modes of a manifest.
const (
	Append = "append"
	Force  = "force"
	Repair = "repair"
)

func decodeRegistration(b *body) declaration {
	block, cluster := b.onCluster()
	r, sources := Registration{Block: block, OnApply: b.flag("on_apply", true)}, 0
	b.block("carbondata", func(b *body) {
		sources++
		b.require("path")
		r.CarbonData = &CarbonData{Path: b.location("path", cluster)}
		if tables, ok := b.texts("tables"); ok {
			r.CarbonData.Tables = []string{}
			for _, table := range tables {
				r.CarbonData.Tables = append(r.CarbonData.Tables, catalog.Fold(table))
			}
		}
	})
	b.block("manifest", func(b *body) {
		sources++
		r.Manifest = &Manifest{
			File: localPath(b.dir, b.required("file")), Mode: b.choice("mode", Append, Append, Force, Repair), Locations: b.locationMap(cluster, cluster),
		}
	})
	b.block("files", func(b *body) {
		sources++
		b.require("path")
		r.Files = b.location("path", cluster)
	})
	switch {
	case sources != 1:
		b.accept("database", "table")
		if !b.instance.unknown {
			b.errorf(b.header, "Which source?", "A registration takes exactly one carbondata, manifest or files block.")
		}
	case r.CarbonData != nil:
		b.require("database")
		r.Table.Database = b.databaseName()
	default:
		b.require("table")
		var ok bool
		if r.Table, ok = b.tableName("table"); ok {
			b.checkIdentifier("table", "database", r.Table.Database, maxDatabaseName)
			b.checkIdentifier("table", "table", r.Table.Table, maxTableName)
			b.claim(cluster.Name, "the registration into "+r.Table.String())
		}
	}
	return r
}

func (r Registration) addTo(config *Config) { config.Registrations = append(config.Registrations, r) }

func (r Registration) value() cty.Value {
	return object(map[string]string{"address": r.Address, "database": r.Table.Database, "name": r.Table.Table},
		map[string]cty.Value{"cluster": Cluster{Name: r.Cluster}.value()})
}

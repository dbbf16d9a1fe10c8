package mirror

import (
	"cmp"
	"slices"

	"skep/internal/catalog"
)

// place returns where a location of one of the database's tables is on the far side.
func (p *planner) place(database, location string) string {
	if location == "" {
		return ""
	}
	location = catalog.Qualify(location, p.from.Filesystem)
	var longest, target string
	for from, to := range p.Block.Locations {
		if from = catalog.Qualify(from, p.from.Filesystem); len(from) > len(longest) && catalog.Within(location, from) {
			longest, target = from, catalog.Qualify(to, p.to.Filesystem)
		}
	}
	if longest != "" {
		return catalog.Rebase(location, longest, target)
	}
	parsed := catalog.ParseLocation(location)
	if common := p.Block.CommonStorage; common != "" {
		return catalog.Join(catalog.Qualify(common, p.to.Filesystem), parsed.Path)
	}
	// Both warehouses lead to the external one: Hive 4 keeps all but transactional tables out of the other.
	warehouses := []string{p.from.Server.Warehouse, p.from.Server.ManagedWarehouse}
	slices.SortFunc(warehouses, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, warehouse := range warehouses {
		if usual := catalog.Join(warehouse, database+".db"); catalog.Within(location, usual) {
			return catalog.Rebase(location, usual, p.to.Server.DatabaseFolder(p.Block.FarDatabase(database)))
		}
		if catalog.Within(location, warehouse) {
			return catalog.Rebase(location, warehouse, p.to.Server.Warehouse)
		}
	}
	if parsed.Scheme != catalog.ParseLocation(p.from.Filesystem).Scheme {
		return location // an object store, which both sides see
	}
	return catalog.Qualify(parsed.Path, p.to.Filesystem)
}

// placeOf is place for the files of a table, which stay where they are if they are shared.
func (p *planner) placeOf(t *table, location string) string {
	if t.method == sharingFiles {
		return catalog.Qualify(location, p.from.Filesystem)
	}
	return p.place(t.source.Name.Database, location)
}

// plainFolder is where the source would keep a transactional table if it were a plain one.
func (p *planner) plainFolder(t *table) string {
	return p.from.Server.TableFolder(t.database.source, t.source.Name.Table, catalog.External)
}

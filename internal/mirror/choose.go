package mirror

import (
	"fmt"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
)

// method is how one table's data gets to the far side.
type method string

const (
	noData       method = ""
	byCopy       method = "copy"
	bySQL        method = "sql"
	byExport     method = "export_import"
	sharingFiles method = "shared"
)

func (m method) usesHive() bool { return m == bySQL || m == byExport }

// selects reports whether include and exclude let a table through.
func (p *planner) selects(name string) bool {
	return (p.Block.Include == nil || p.Block.Include.MatchString(name)) && (p.Block.Exclude == nil || !p.Block.Exclude.MatchString(name))
}

func isNonNative(t *catalog.Table) bool {
	return !t.IsView() && (t.Folder() == "" || t.Properties[catalog.StorageHandlerProperty] != "" && !t.HasOwnMetadata())
}

// admit leaves out the tables that the block does not ask for, or that no mirror can take.
func (p *planner) admit(t *table) {
	b, source := p.Block, t.source
	acid := source.Kind().IsTransactional()
	switch {
	case !p.selects(source.Name.Table):
		t.leave(unselected, "is left out by include or exclude")
	case !p.hasFarSide() && !acid:
		t.fate = settled
	case source.IsView() && !b.Views:
		t.leave(unselected, "is left out, because views = false")
	case acid && b.ACID == config.SkipACID:
		t.leave(unselected, `is left out, because it is transactional: set acid = "include"`)
	case !acid && b.ACID == config.OnlyACID && p.replacedMemo(t).Replaced == "":
		t.leave(unselected, `is left out, because acid = "only"`)
	case source.SchemaKeeper() == catalog.Iceberg:
		t.leave(unselected, "is left out, because an Iceberg table's metadata holds its full paths: move it with Iceberg's rewrite_table_path")
	case source.Properties["presto_view"] != "" || !slices.Contains([]string{catalog.ManagedTable, catalog.ExternalTable, catalog.VirtualView}, source.Type):
		t.leave(unselected, "is left out, because only its own engine can make a materialized view, a Trino view or an index")
	case isNonNative(source) && !b.NonNative:
		t.leave(unselected, "is left out, because another system has its rows: non_native = true mirrors its definition")
	case p.isMigratedTable(t):
		t.leave(settled, "has been migrated, and is left alone")
	case p.Taken(t.key) && p.hasFarSide():
		t.leave(held, "is left out, because another block has %s", t.key)
	}
}

// chooseMethod sets how the data moves, or holds the table.
func (p *planner) chooseMethod(t *table) {
	strategy, acid := p.Block.Strategy, t.source.Kind().IsTransactional()
	switch {
	case !p.hasFarSide():
		return
	case t.source.IsView() || isNonNative(t.source):
	case acid && (strategy.Shares() || p.Block.ReadOnly):
		t.leave(held, "is left out, because a transactional table's files mean nothing without its own metastore")
	case strategy.Shares():
		t.method = sharingFiles
	case strategy == config.SchemaOnly:
	case strategy == config.Copy && !acid:
		t.method = byCopy
	case strategy == config.Copy:
		t.method, t.why = bySQL, "a copy of a transactional table's files is no copy of its rows"
	case strategy == config.SQL:
		t.method = bySQL
	case strategy == config.ExportImport:
		t.method = byExport
	default:
		t.method, t.why = byExport, fmt.Sprintf("it has %d partitions, which is within export_import_partition_limit", len(t.partitions))
		if obstacle := p.exportObstacle(t); obstacle != "" {
			t.method, t.why = bySQL, obstacle
		}
	}
	if obstacle := p.obstacle(t); obstacle != "" && t.fate == mirrored {
		t.leave(held, "is left out, because %s", obstacle)
	}
}

func (p *planner) obstacle(t *table) string {
	if obstacle := p.definitionObstacle(t); obstacle != "" || !t.method.usesHive() {
		return obstacle
	}
	switch source := t.source; {
	case p.to.Engine == nil:
		return fmt.Sprintf("its rows can move only by SQL, and cluster %q has no hiveserver", p.to.Name)
	case source.HasOwnMetadata() || source.IsSparkSource() && (!plan.SameColumns(source.Columns(), source.Storage.Columns) ||
		source.Properties[catalog.SparkSchemaProperty+".numBuckets"] != ""):
		return `Hive cannot read and write it as its own engine does: use strategy = "copy"`
	case t.method == byExport:
		return p.exportObstacle(t)
	}
	return p.sqlObstacle(t)
}

func (p *planner) definitionObstacle(t *table) string {
	source := t.source
	switch keeps := !p.Block.Downgrade; {
	case p.to.Server.Generation >= 3:
	case keeps && (source.Kind() == catalog.InsertOnly || source.Kind() == catalog.Transactional && source.Storage.Bucketing.Count == 0):
		return "Hive 2 has no insert-only or unbucketed transactional tables: set downgrade = true"
	case slices.ContainsFunc(source.Storage.Columns, func(c catalog.Column) bool { return strings.Contains(c.Type, string(catalog.TimestampLocalTZ)) }):
		return "Hive 2 has no type " + string(catalog.TimestampLocalTZ)
	}
	return ""
}

func (p *planner) exportObstacle(t *table) string {
	switch acid := t.source.Kind().IsTransactional(); {
	case p.from.Engine == nil:
		return fmt.Sprintf("EXPORT needs a hiveserver in cluster %q", p.from.Name)
	case acid && min(p.from.Server.Generation, p.to.Server.Generation) < 3:
		return "EXPORT and IMPORT cannot carry a transactional table from or to Hive 2; sql can"
	case acid && p.Block.Downgrade:
		return "IMPORT cannot downgrade a transactional table; sql can"
	}
	return overLimit(t, p.Block.ExportImportPartitionLimit, "export_import_partition_limit")
}

func (p *planner) sqlObstacle(t *table) string {
	if p.from.Engine == nil && p.needsTransfer(t) {
		return fmt.Sprintf("its rows have to be read by a hiveserver of cluster %q, which has none", p.from.Name)
	}
	return overLimit(t, p.Block.SQLPartitionLimit, "sql_partition_limit")
}

func overLimit(t *table, limit int, argument string) string {
	if limit >= 0 && len(t.partitions) > limit {
		return fmt.Sprintf("its %d partitions are more than %s (%d)", len(t.partitions), argument, limit)
	}
	return ""
}

// needsTransfer reports whether the source has to write the rows out for the far side.
func (p *planner) needsTransfer(t *table) bool {
	return t.method == byExport || t.source.Kind().IsTransactional() || p.Block.IntermediateStorage+p.Block.CommonStorage != ""
}

// holdDependents holds what reads, or shares files with, a table that will not be there.
func (p *planner) holdDependents() {
	byKey := make(map[plan.Key]*table, len(p.tables))
	for _, t := range p.tables {
		byKey[t.key] = t
	}
	for changed := true; changed; {
		changed = false
		for _, t := range p.tables {
			for _, key := range t.needs {
				if needed := byKey[key]; t.fate == mirrored && needed != nil && needed.fate != mirrored && needed.live == nil {
					t.leave(held, "is left out, because it needs %s, which is", needed.source.Name)
					changed = true
				}
			}
		}
	}
}

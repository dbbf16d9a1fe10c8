package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

// Export is an export block. The names of the source's columns in it are folded.
type Export struct {
	Block
	OnApply bool
	From    catalog.Name
	// Target names a target block, and Table is TABLE or SCHEMA.TABLE there.
	Target, Table string
	// IncrementalColumn is empty for a full export.
	IncrementalColumn string
	Key               []string
	// Columns is nil for all.
	Columns       []string
	Rename, Types map[string]string
	Where         string
	Keep          int
	// Connections is 0 for the default.
	Connections int
	// TemporaryDatabase takes the table that Hive fills where skep cannot read the source's files.
	TemporaryDatabase string
	Spark             bool
	// SparkCommand starts Spark's SQL shell. It may hold credentials, so no plan has it.
	SparkCommand []string `json:"-"`
}

func decodeExport(b *body) declaration {
	e := Export{Block: b.common(), OnApply: b.flag("on_apply", true), Target: b.target("to")}
	b.require("from")
	e.From, _ = b.tableName("from")
	e.Cluster = b.clusterOf("from")
	e.Table = e.From.Table
	if table, ok := b.text("table"); ok {
		e.Table = strings.TrimSpace(table)
		if parts := strings.Split(e.Table, "."); len(parts) > 2 || slices.Contains(parts, "") {
			b.invalid("table", `Write it as "orders" or "schema.orders".`)
		}
	}
	mode := b.choice("mode", "full", "full", "incremental")
	e.IncrementalColumn = catalog.Fold(b.optional("incremental_column"))
	e.Key, e.Columns = b.distinctNames("key"), b.distinctNames("columns")
	e.Rename, e.Types = b.columnMap("rename"), b.columnMap("types")
	e.Where = CleanQuery(b.optional("where"))
	b.checkSQL("where", e.Where)
	e.Keep, e.Connections = b.whole("keep", 2, 1, 1000), b.whole("connections", 0, 1, 64)
	e.TemporaryDatabase = b.identifier("temporary_database", cmp.Or(e.From.Database, "default"), "database", maxDatabaseName)
	e.SparkCommand = b.sparkCommand()
	e.Spark = e.SparkCommand != nil
	switch {
	case b.instance.unknown:
	case mode == "incremental" && e.IncrementalColumn == "":
		b.errorf(b.at("mode"), "Missing argument", `An incremental export needs incremental_column = "…", a column whose values grow.`)
	case mode == "full" && e.IncrementalColumn != "":
		b.invalid("incremental_column", `It needs mode = "incremental".`)
	}
	b.claim("target."+e.Target, "the export into "+catalog.Fold(e.Table))
	return e
}

// clusterOf is the cluster of the block that an argument refers to, or else the block's own.
func (b *body) clusterOf(argument string) string {
	value, ok := b.plain(argument, cty.DynamicPseudoType)
	if !ok && b.instance.unknown && !b.written("cluster") {
		return ""
	}
	if !ok || !value.Type().IsObjectType() || !value.Type().HasAttribute("cluster") {
		return b.cluster("cluster").Name
	}
	name := attribute(value.GetAttr("cluster"), "name")
	if b.written("cluster") && b.cluster("cluster").Name != name && !b.instance.unknown {
		b.invalid("cluster", "The table in %s is on cluster.%s. Leave this argument out.", argument, name)
	}
	return name
}

func (b *body) sparkCommand() []string {
	engine := b.choice("engine", "native", "native", "spark")
	command, given := b.texts("spark_command")
	switch {
	case given && len(command) == 0:
		b.invalid("spark_command", `It must not be empty. The default is ["spark-sql"].`)
	case given && engine != "spark" && !b.instance.unknown:
		b.invalid("spark_command", `It needs engine = "spark".`)
	case !given && engine == "spark":
		return []string{"spark-sql"}
	}
	return command
}

// distinctNames reads names of columns. It is nil without the argument.
func (b *body) distinctNames(argument string) []string {
	names, given := b.texts(argument)
	if given && len(names) == 0 {
		b.invalid(argument, "It must not be empty. Leave it out instead.")
	}
	for i, name := range names {
		if names[i] = catalog.Fold(name); slices.Contains(names[:i], names[i]) {
			b.invalid(argument, "It names %q twice.", name)
		}
	}
	return names
}

// columnMap reads a map from names of columns to text.
func (b *body) columnMap(argument string) (folded map[string]string) {
	written, _ := b.textMap(argument)
	for _, name := range slices.Sorted(maps.Keys(written)) {
		text := strings.TrimSpace(written[name])
		if _, taken := folded[catalog.Fold(name)]; taken {
			b.invalid(argument, "It names %q twice.", name)
		} else if text == "" {
			b.invalid(argument, "The value for %q must not be empty.", name)
		}
		put(&folded, catalog.Fold(name), text)
	}
	return folded
}

func (e Export) addTo(config *Config) { config.Exports = append(config.Exports, e) }

func (e Export) value() cty.Value {
	return object(map[string]string{"address": e.Address, "table": e.Table}, nil)
}

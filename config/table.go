package config

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
	"skep/internal/hiveql"
)

var kindNames = []string{string(catalog.External), string(catalog.Managed), string(catalog.Transactional), string(catalog.InsertOnly)}

func decodeTable(b *body) declaration {
	t, cluster := b.relation()
	table := t.Table
	kind := catalog.Kind(b.choice("kind", string(catalog.External), kindNames...))
	table.SetKind(kind)
	table.Storage.Location = b.location("location", cluster)
	b.storage(&t)
	b.bucketing(table)
	b.skew(table)
	t.Constraints = b.constraints(table)
	t.Partitions = b.partitions(table, cluster)
	t.DiscoverPartitions = b.flag("discover_partitions", false)
	if b.instance.unknown {
		return t
	}
	if t.DiscoverPartitions && len(table.PartitionKeys) == 0 {
		b.invalid("discover_partitions", "The table has no partition_key block, so it has no partitions.")
	}
	if len(table.Storage.Columns) == 0 && needsColumns(table) {
		b.errorf(b.header, "Missing columns", `Add a block such as: column "id" { type = "bigint" }. Only a table with an Avro schema or a storage handler can do without.`)
	}
	if orc, _ := catalog.NamedFormat("orc"); kind == catalog.Transactional && table.Storage.Format.Input != orc.Input {
		b.invalid("kind", `A transactional table must have format = "orc". For other formats there is kind = "insert_only".`)
	}
	return t
}

// needsColumns reports whether nothing but column blocks can give a table its columns.
func needsColumns(table *catalog.Table) bool {
	return table.SchemaKeeper() == "" && table.Properties[catalog.StorageHandlerProperty] == ""
}

func decodeView(b *body) declaration {
	t, cluster := b.relation()
	t.Table.SetKind(catalog.View)
	query := b.required("query")
	if t.Table.ViewText = CleanQuery(query); query != "" && t.Table.ViewText == "" {
		b.invalid("query", "It must not be empty.")
	}
	b.checkSQL("query", t.Table.ViewText)
	if len(t.Table.Storage.Columns) == 0 && cluster.Metastore != "" && cluster.HiveServer == "" && cluster.ConfDir == "" &&
		!b.instance.unknown && !b.clusters().unknown {
		b.errorf(b.header, "Missing columns", "Only a HiveServer2 can work out a view's columns. List them in column blocks, or give cluster.%s a hiveserver.", cluster.Name)
	}
	return t
}

// checkSQL refuses what a metastore would store, and no engine could then run.
func (b *body) checkSQL(argument, text string) {
	if err := hiveql.CheckPart(text); err != nil {
		b.invalid(argument, "%v.", err)
	}
}

// CleanQuery is what a view's query argument stands for.
func CleanQuery(query string) string {
	query = strings.TrimRightFunc(query, func(r rune) bool { return r == ';' || unicode.IsSpace(r) })
	return strings.TrimSpace(windowsLineEnd.ReplaceAllString(query, "\n"))
}

var windowsLineEnd = regexp.MustCompile(`\r+\n`)

// relation reads what tables and views have in common.
func (b *body) relation() (Table, Cluster) {
	block, cluster := b.onCluster()
	table := &catalog.Table{
		Name: catalog.Name{
			Database: b.databaseName(),
			Table:    b.identifier("name", b.labels[1], b.typeName, maxTableName),
		},
		Owner:      b.limited("owner", maxOwner),
		Properties: b.properties(&block, maxPropertyKey),
	}
	for key := range table.Properties {
		if way := ReservedProperty(key); way != "" {
			b.invalid("properties", "The property %q cannot be declared: %s.", key, way)
		}
	}
	if comment := b.optional("comment"); comment != "" {
		table.SetProperty(catalog.CommentProperty, comment)
	}
	t := Table{Block: block, Table: table, RenamedFrom: b.renamedFrom(table.Name)}
	b.columns(&t)
	b.claim(cluster.Name, table.Name.String())
	return t, cluster
}

// databaseName takes a database block as well as its name.
func (b *body) databaseName() string {
	name := b.labels[0]
	if value, ok := b.plain("database", cty.DynamicPseudoType); ok {
		if !value.Type().IsObjectType() {
			return b.identifier("database", name, "database", maxDatabaseName)
		}
		name = attribute(value, "name")
	}
	b.checkIdentifier("database", "database", name, maxDatabaseName)
	return catalog.Fold(name)
}

// ReservedProperty says why a table's block cannot set a property, or returns "".
func ReservedProperty(key string) string {
	switch {
	case catalog.IsVolatile(key):
		return "the jobs that load the table keep it up to date, so remove it"
	case slices.ContainsFunc(catalog.KindProperties, func(k string) bool { return strings.EqualFold(k, key) }):
		return `set kind = "` + strings.Join(kindNames, `" or "`) + `" instead`
	case key == catalog.CommentProperty, key == catalog.StorageHandlerProperty:
		return "set the argument " + key + " instead"
	}
	return ""
}

func (b *body) renamedFrom(name catalog.Name) catalog.Name {
	text, ok := b.text("renamed_from")
	if !ok {
		return catalog.Name{}
	}
	if !strings.Contains(text, ".") {
		text = name.Database + "." + text
	}
	old, err := catalog.ParseName(text)
	switch {
	case err != nil:
		b.invalid("renamed_from", "%v.", err)
	case old == name && !b.instance.unknown:
		b.invalid("renamed_from", "That is the name it has now. Give the name that it had before.")
	}
	return old
}

func (t Table) addTo(config *Config) { config.Tables = append(config.Tables, t) }

func (t Table) value() cty.Value {
	table := t.Table
	return object(map[string]string{
		"address": t.Address, "database": table.Name.Database, "name": table.Name.Table, "full_name": table.Name.String(),
		"kind": string(table.Kind()), "format": table.Storage.Format.Name(), "location": table.Storage.Location,
		"comment": table.Properties[catalog.CommentProperty], "owner": table.Owner, "query": table.ViewText,
	}, map[string]cty.Value{
		"columns": columnsValue(table.Storage.Columns), "partition_keys": columnsValue(table.PartitionKeys),
		"properties": propertiesValue(declarable(table.Properties), t.Block), "cluster": Cluster{Name: t.Cluster}.value(),
	})
}

// declarable returns the properties that a properties argument can hold.
func declarable(all map[string]string) map[string]string {
	var properties map[string]string
	for key, value := range all {
		if ReservedProperty(key) == "" {
			put(&properties, key, value)
		}
	}
	return properties
}

package catalog

import "strings"

// Kind says who owns a table's files and how they are written.
type Kind string

// The kinds that a table block can name, and that of a view.
const (
	External      Kind = "external"
	Managed       Kind = "managed"
	Transactional Kind = "transactional"
	InsertOnly    Kind = "insert_only"
	View          Kind = "view"
)

// IsTransactional reports whether the metastore keeps write ids for such a table.
func (k Kind) IsTransactional() bool { return k == Transactional || k == InsertOnly }

// Kind reads the kind from the type and properties. What Hive 4 has translated
// from managed to external with purge is still managed.
func (t *Table) Kind() Kind {
	switch {
	case t.IsView():
		return View
	case t.flag(TransactionalProperty) && strings.EqualFold(t.Properties[TransactionalKindProperty], "insert_only"):
		return InsertOnly
	case t.flag(TransactionalProperty):
		return Transactional
	case t.IsExternal() && !(t.flag(TranslatedProperty) && t.flag(PurgeProperty)):
		return External
	}
	return Managed
}

// SetKind writes the type and the properties that make a table of that kind.
func (t *Table) SetKind(kind Kind) {
	if t.flag(TranslatedProperty) {
		delete(t.Properties, PurgeProperty)
	}
	for _, key := range KindProperties {
		delete(t.Properties, key)
	}
	t.Type = ManagedTable
	switch kind {
	case View:
		t.Type = VirtualView
	case External:
		t.Type = ExternalTable
		t.SetProperty(ExternalProperty, "TRUE")
	case Transactional:
		t.SetProperty(TransactionalProperty, "true")
		t.SetProperty(TransactionalKindProperty, "default")
	case InsertOnly:
		t.SetProperty(TransactionalProperty, "true")
		t.SetProperty(TransactionalKindProperty, "insert_only")
	case Managed:
	}
}

// Translate makes a managed table what Hive 4 stores for one: external, with purge.
func (t *Table) Translate() {
	t.SetKind(External)
	t.SetProperty(PurgeProperty, "TRUE")
	t.SetProperty(TranslatedProperty, "TRUE")
}

// IsExternal reports whether the metastore treats the table as external.
func (t *Table) IsExternal() bool { return t.flag(ExternalProperty) }

// OwnsFiles reports whether Hive's own DROP TABLE would delete the table's files.
func (t *Table) OwnsFiles() bool {
	return !t.IsView() && t.Storage.Location != "" && (!t.IsExternal() || t.flag(PurgeProperty))
}

// SchemaKeeper names what holds a table's real schema when the metastore does not.
type SchemaKeeper string

// The keepers that skep knows.
const (
	Iceberg    SchemaKeeper = "Iceberg"
	Delta      SchemaKeeper = "Delta"
	Hudi       SchemaKeeper = "Hudi"
	CarbonData SchemaKeeper = "CarbonData"
	AvroSchema SchemaKeeper = "an Avro schema"
)

// MetadataFolders are those in which keepers list the files that count.
var MetadataFolders = map[string]SchemaKeeper{"_delta_log": Delta, ".hoodie": Hudi}

// StreamLog is the folder in which Spark's streaming sink does.
const StreamLog = "_spark_metadata"

// SchemaKeeper returns "" where the metastore's columns are the truth.
func (t *Table) SchemaKeeper() SchemaKeeper {
	marks := strings.ToLower(strings.Join([]string{
		t.Properties["table_type"], t.Properties[SparkProviderProperty],
		t.Properties[StorageHandlerProperty], t.Storage.Format.Input,
	}, " "))
	switch {
	case strings.Contains(marks, "iceberg"):
		return Iceberg
	case strings.Contains(marks, "delta"):
		return Delta
	case strings.Contains(marks, "hudi"):
		return Hudi
	case strings.Contains(marks, "carbon"):
		return CarbonData
	case t.Setting(AvroURLProperty) != "" || t.Setting(AvroLiteralProperty) != "":
		return AvroSchema
	}
	return ""
}

// HasOwnMetadata reports whether metadata among the table's files, and not the
// folder's listing, says which files count.
func (t *Table) HasOwnMetadata() bool {
	keeper := t.SchemaKeeper()
	return keeper != "" && keeper != AvroSchema
}

func (t *Table) flag(key string) bool { return strings.EqualFold(t.Properties[key], "true") }

package catalog

// Fields are the parts of a definition that skep owns, compares and can be told
// to ignore, named as in the language. Single properties and columns are
// "properties.KEY", "serde_properties.KEY" and "column.NAME".
var Fields = []string{
	"comment", "owner", "location", "managed_location", "kind", "format", "storage_handler", "column",
	"partition_key", "bucketing", "skew", "properties", "serde_properties", "query", "constraints",
	"partition", "mode", "group",
}

// Hazards are the names of the changes that must be allowed before they run.
var Hazards = []string{
	"column_rename", "column_shift", "type_change", "format_change", "location_change",
	"others_data", "mass_drop", "overwrite", "unprotected_store", "irreversible",
}

package plan

import (
	"maps"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// Fields is a set of parts of a definition: names from catalog.Fields,
// "properties.KEY", "serde_properties.KEY", and "comment.NAME" for a column's comment.
type Fields map[string]bool

// Declared returns the fields that a declaration sets.
func Declared(spec Image) Fields {
	f := Fields{}
	set := func(field string, declared bool) {
		if declared {
			f[field] = true
		}
	}
	keys := func(field string, properties map[string]string, counts func(string) bool) {
		for key := range properties {
			set(field+"."+key, counts(key))
		}
	}
	if t := spec.Table; t != nil {
		f["kind"], f["partition_key"] = true, true
		set("comment", t.Properties[catalog.CommentProperty] != "")
		set("storage_handler", t.Properties[catalog.StorageHandlerProperty] != "")
		set("format", t.Storage.Format != catalog.Format{})
		set("location", t.Folder() != "")
		set("owner", t.Owner != "")
		set("query", t.ViewText != "")
		set("column", len(t.Storage.Columns) > 0)
		set("bucketing", t.Storage.Bucketing.Count > 0)
		set("skew", len(t.Storage.Skew.Columns) > 0)
		for _, columns := range [][]catalog.Column{t.Columns(), t.PartitionKeys} {
			for _, column := range columns {
				if column.Comment != "" {
					f["comment."+column.Name] = true
				}
			}
		}
		keys("properties", t.Properties, isPlainTableProperty)
		keys("serde_properties", t.Storage.SerdeProperties, isPlainSerdeProperty)
	}
	if d := spec.Database; d != nil {
		set("comment", d.Comment != "")
		set("location", d.Location != "")
		set("managed_location", d.ManagedLocation != "")
		set("owner", d.Owner != "")
		keys("properties", d.Properties, isPlainProperty)
	}
	if d := spec.Directory; d != nil {
		set("mode", d.Mode != nil)
		set("owner", d.Owner != "")
		set("group", d.Group != "")
	}
	return f
}

// lasting are the fields that cannot be empty. Once undeclared they stay as they are.
var lasting = []string{"format", "location", "managed_location", "owner", "column", "mode", "group"}

// owned returns what is declared now, and what was and must therefore be cleared.
func owned(spec Image, applied *Record) Fields {
	f := Declared(spec)
	if applied != nil {
		for field := range Declared(applied.Spec) {
			if !slices.Contains(lasting, field) {
				f[field] = true
			}
		}
	}
	return f
}

// Add adds the fields that changes touch.
func (f Fields) Add(changes []Change) {
	for _, c := range changes {
		switch {
		case c.Part == "comment":
			f["comment."+c.Name] = true
		case c.Field == "properties", c.Field == "serde_properties":
			f[c.Field+"."+c.Name] = true
		default:
			f[c.Field] = true
		}
		// A column that comes back brings its comment.
		if c.Field == "column" && c.Before != nil && c.Part == "name" {
			f["comment."+*c.Before] = true
		} else if c.Field == "column" && c.Part == "" && c.After == nil {
			f["comment."+c.Name] = true
		}
	}
}

// Without returns the fields that ignore_changes leaves.
func (f Fields) Without(ignored []string) Fields {
	maps.DeleteFunc(f, func(field string, _ bool) bool {
		if column, ok := strings.CutPrefix(field, "comment."); ok {
			field = "column." + column
		}
		return Ignores(ignored, field)
	})
	return f
}

// Ignores reports whether ignore_changes covers a field.
func Ignores(ignored []string, field string) bool {
	group, _, _ := strings.Cut(field, ".")
	return slices.ContainsFunc(ignored, func(entry string) bool { return entry == "all" || entry == field || entry == group })
}

func isPlainProperty(key string) bool { return !catalog.IsVolatile(key) }

// isPlainTableProperty leaves out those that stand for another field or copy one.
func isPlainTableProperty(key string) bool {
	return isPlainProperty(key) && key != catalog.CommentProperty && key != catalog.StorageHandlerProperty &&
		!slices.Contains(catalog.KindProperties, key) && !catalog.IsSparkSchemaProperty(key)
}

func isPlainSerdeProperty(key string) bool { return key != catalog.PathProperty }

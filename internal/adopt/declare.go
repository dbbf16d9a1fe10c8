package adopt

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/hiveql"
)

// Hive's comment on the columns that it has asked a serde for.
const serdeComment = "from deserializer"

// short leaves out the cluster's own file system, so that the result fits other clusters too.
func (w *Warehouse) short(location string) string {
	l := catalog.ParseLocation(location)
	if l.Filesystem() == catalog.ParseLocation(w.cluster.Filesystem).Filesystem() {
		return l.Path
	}
	return l.String()
}

// unusual is short, or "" for the place that the object would get anyway.
func (w *Warehouse) unusual(location, usual string) string {
	if catalog.SameLocation(location, usual) {
		return ""
	}
	return w.short(location)
}

// owner is "" for the user who would own the object anyway.
func (w *Warehouse) owner(name string) string {
	if name == w.user {
		return ""
	}
	return name
}

func credentials(all ...map[string]string) (keys []string) {
	for _, properties := range all {
		for key, value := range properties {
			if strings.HasPrefix(value, catalog.SealPrefix) || catalog.LooksLikeCredential(key, value) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

var errSecretLocation = errors.New("its location holds a credential")

// declareDatabase returns the shortest declaration of a database as it is.
func (w *Warehouse) declareDatabase(db *database) (config.Database, error) {
	d := db.Clone()
	d.Extra, d.Owner = nil, w.owner(d.Owner)
	d.Location = w.unusual(d.Location, w.cluster.Server.DatabaseFolder(d.Name))
	d.ManagedLocation = w.short(d.ManagedLocation)
	maps.DeleteFunc(d.Properties, func(key, _ string) bool { return catalog.IsVolatile(key) })
	if catalog.LooksLikeCredential("", d.Location+" "+d.ManagedLocation) {
		return config.Database{}, errSecretLocation
	}
	return config.Database{Block: config.Block{SensitiveKeys: credentials(d.Properties)}, Database: d}, nil
}

// foreign says why no definition of ours could stand for the object, or returns nil.
func foreign(t *catalog.Table) error {
	switch {
	case t.Type == catalog.MaterializedView:
		return errors.New("it is a materialized view")
	case t.Type != catalog.ManagedTable && t.Type != catalog.ExternalTable && !t.IsView():
		return errors.New("it is of the type " + t.Type)
	case t.Properties["presto_view"] != "":
		return errors.New("it is a Trino view, which only Trino can read")
	case catalog.LooksLikeCredential("", t.Folder()+" "+t.Storage.Location):
		return errSecretLocation
	}
	return nil
}

// declareTable returns the shortest declaration of a table or view as it is.
func (w *Warehouse) declareTable(db *database, live *table) (config.Table, error) {
	if err := foreign(live.Table); err != nil {
		return config.Table{}, err
	}
	if live.SchemaKeeper() == catalog.Iceberg {
		return config.Table{}, errors.New("it is an Iceberg table, whose definition is in its own metadata")
	}
	t := &catalog.Table{Name: live.Name, Owner: w.owner(live.Owner), PartitionKeys: cleanColumns(live.PartitionKeys)}
	for key, value := range live.Properties {
		if config.ReservedProperty(key) == "" || key == catalog.CommentProperty || key == catalog.StorageHandlerProperty {
			t.SetProperty(key, value)
		}
	}
	if live.Kind() == catalog.Managed && live.IsExternal() {
		delete(t.Properties, catalog.PurgeProperty) // part of Hive 4's translation
	}
	t.SetKind(live.Kind())
	declared := config.Table{Table: t, Constraints: live.constraints}
	if live.IsView() {
		t.ViewText, t.Storage.Columns = query(live.Table), cleanColumns(live.Columns())
	} else {
		w.declareStorage(&declared, db, live.Table)
	}
	declared.SensitiveKeys = credentials(t.Properties, t.Storage.SerdeProperties)
	return declared, nil
}

// query is the text as it was written, unless that was in another database, whose tables it then means.
func query(view *catalog.Table) string {
	home := view.Name.Database
	if view.ExpandedText != "" && !slices.Equal(hiveql.Reads(view.ViewText, home), hiveql.Reads(view.ExpandedText, home)) {
		return view.ExpandedText
	}
	return view.ViewText
}

func cleanColumns(columns []catalog.Column) []catalog.Column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		if c.Comment == serdeComment {
			columns[i].Comment = ""
		}
	}
	return columns
}

func (w *Warehouse) declareStorage(declared *config.Table, db *database, live *catalog.Table) {
	t := declared.Table
	t.Storage = live.Storage.Clone()
	s := &t.Storage
	s.Extra, s.Skew.Folders, s.Columns = nil, nil, cleanColumns(live.Columns())
	s.Location = w.unusual(live.Folder(), w.cluster.Server.TableFolder(db.Database, live.Name.Table, live.Kind()))
	if s.SerdeProperties[catalog.SerializationProperty] == "1" && s.SerdeProperties[catalog.DelimiterProperty] != "1" {
		delete(s.SerdeProperties, catalog.SerializationProperty)
	}
	if live.IsSparkSource() {
		delete(s.SerdeProperties, catalog.PathProperty)
		if followsColumns(t) {
			maps.DeleteFunc(t.Properties, func(key, _ string) bool { return catalog.IsSparkSchemaProperty(key) })
		}
	}
	switch keeper := live.SchemaKeeper(); {
	case keeper == catalog.AvroSchema:
		s.Columns = nil
	case keeper != "":
		// The jobs that write such a table also change these.
		declared.IgnoreChanges = []string{"column", "properties"}
	}
	if w.hashesTheOldWay(live) {
		t.SetProperty(catalog.BucketingVersionProperty, "1")
		declared.IgnoreChanges = append(declared.IgnoreChanges, "properties."+catalog.BucketingVersionProperty)
	} else if w.cluster.Server.Generation >= 3 && s.Bucketing.Count <= 0 && t.Properties[catalog.BucketingVersionProperty] == "2" {
		delete(t.Properties, catalog.BucketingVersionProperty)
	}
}

// hashesTheOldWay reports whether a table is bucketed without saying how, on a
// server that would give a new table another hash function.
func (w *Warehouse) hashesTheOldWay(t *catalog.Table) bool {
	return w.cluster.Server.Generation >= 3 && t.Storage.Bucketing.Count > 0 && t.Properties[catalog.BucketingVersionProperty] == ""
}

// followsColumns reports whether Spark's copy of the schema says no more than the columns do.
func followsColumns(t *catalog.Table) bool {
	rebuilt := t.Clone()
	maps.DeleteFunc(rebuilt.Properties, func(key, _ string) bool { return strings.HasPrefix(key, catalog.SparkSchemaProperty) })
	return len(t.Storage.Columns) > 0 && rebuilt.AddSparkSchema() == nil && maps.Equal(rebuilt.Properties, t.Properties)
}

package plan

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"skep/internal/catalog"
)

// Before Hive 4, names are word characters and column comments are this long.
var plainName = regexp.MustCompile(`^[\w/]+$`)

const oldCommentLength = 256

// checkDefinition refuses what this cluster's metastore would.
func (d *differ) checkDefinition(a *Action, o *Object) {
	server := d.live.Servers[o.Key.Cluster]
	if (a.Op == Create || a.From != a.Key) && (a.Key.Kind == DatabaseKind || a.Key.Kind == TableKind) &&
		server.Generation < 4 && !plainName.MatchString(a.Key.Database+a.Key.Name) {
		d.problems.Add(o, "Hive %d allows only letters, digits and _ in the name %q", server.Generation, a.Key.String())
	}
	if database := a.After.Database; database != nil && database.ManagedLocation != "" && server.Generation < 4 {
		d.problems.Add(o, "managed_location needs Hive 4, and this metastore is Hive %d: remove it", server.Generation)
	}
	t := a.After.Table
	if t == nil {
		return
	}
	if database := d.database(a.Key); database == nil {
		d.problems.Add(o, "database %q does not exist: declare it with a database block", a.Key.Database)
	} else if !catalog.SameLocation(orZero(a.Before.Table).Folder(), t.Folder()) && o.Past == nil {
		d.checkLocation(o, t, database, server)
	}
	old := orZero(a.Base())
	if t.IsView() && len(o.Spec.Table.Columns()) == 0 && t.ViewText != old.ViewText && !o.DeriveView && o.Origin == "" && o.Past == nil {
		d.problems.Add(o, "only a HiveServer2 can work out a view's columns, and the site files name none: list them in column blocks, or give cluster.%s a hiveserver", o.Key.Cluster)
	}
	for _, column := range t.Storage.Columns {
		if server.Generation < 4 && o.Past == nil && utf8.RuneCountInString(column.Comment) > oldCommentLength && !slices.Contains(old.Storage.Columns, column) {
			d.problems.Add(o, "the comment of column %q is longer than the %d characters that Hive %d keeps: shorten it", column.Name, oldCommentLength, server.Generation)
		}
		if server.Generation < 3 && strings.Contains(column.Type, string(catalog.TimestampLocalTZ)) {
			d.problems.Add(o, "column %q: Hive 2 has no type %s: use timestamp", column.Name, catalog.TimestampLocalTZ)
		}
	}
	if t.Kind() == catalog.InsertOnly && server.Generation < 3 {
		d.problems.Add(o, "Hive 2 has no insert-only tables: use kind = \"transactional\" or \"managed\"")
	}
	if t.Kind() == catalog.Transactional && server.Generation < 3 && t.Storage.Bucketing.Count == 0 {
		d.problems.Add(o, "on Hive 2 a transactional table must be bucketed: add a bucketing block")
	}
	for _, c := range a.After.Constraints {
		if server.Generation < 3 && c.Kind != catalog.PrimaryKey && c.Kind != catalog.ForeignKey {
			d.problems.Add(o, "Hive 2 has no %s constraints: remove the block", c.Kind)
		}
		parent := TableKey(o.Key.Cluster, c.Parent)
		if c.Kind == catalog.ForeignKey && !hasConstraint(a.Before.Constraints, c) && d.desired[parent] == nil && !d.live.Images[parent].Exists() {
			d.problems.Add(o, "the foreign key references %s, which does not exist: declare it, or correct the name", c.Parent)
		}
	}
	for _, name := range slices.Concat(t.Storage.Bucketing.Columns, t.Storage.Skew.Columns) {
		if len(t.Columns()) > 0 && catalog.ColumnIndex(t.Columns(), name) < 0 {
			d.problems.Add(o, "the table is bucketed or skewed by column %q, so that column has to stay", name)
		}
	}
}

// checkLocation applies Hive 4's rule that keeps managed and external files apart.
func (d *differ) checkLocation(o *Object, t *catalog.Table, database *catalog.Database, server catalog.Server) {
	if !server.TranslatesManaged || server.ManagedWarehouse == "" || t.IsView() {
		return
	}
	managed := server.ManagedWarehouse
	take(database.ManagedLocation != "", &managed, database.ManagedLocation)
	switch {
	case t.Kind().IsTransactional() && !catalog.Within(t.Folder(), managed):
		d.problems.Add(o, "Hive 4 keeps transactional tables within %s: remove location", managed)
	case !t.Kind().IsTransactional() && catalog.Within(t.Folder(), server.ManagedWarehouse) && !catalog.Within(t.Folder(), server.Warehouse):
		d.problems.Add(o, "Hive 4 keeps only transactional tables within %s: choose a location outside it", server.ManagedWarehouse)
	}
}

// checkUpdate refuses changes that the metastore would drop, or that belong elsewhere.
func (d *differ) checkUpdate(a *Action, o *Object, changes []Change) {
	d.checkDefinition(a, o)
	if a.Key.Kind == DatabaseKind {
		for _, c := range changes {
			if d.live.Servers[a.Key.Cluster].Generation < 3 && (c.Field == "comment" || c.Field == "location") {
				d.problems.Add(o, "Hive 2 cannot change a database's %s, which is %q: declare that, or add %[1]s to ignore_changes", c.Field, orText(c.Before))
			} else if c.Field == "managed_location" && c.After == nil {
				d.problems.Add(o, "Hive cannot take a database's managed_location away: leave the database out with -exclude")
			} else if c.Field == "location" || c.Field == "managed_location" {
				a.Note("Existing tables stay where they are; only new ones go to the new location.")
			}
		}
	}
	t := a.Before.Table
	if t == nil {
		return
	}
	if t.Type == catalog.MaterializedView || t.Properties["presto_view"] != "" {
		d.problems.Add(o, "%s is a materialized view or a Trino view, which only its own engine can change", a.From)
	}
	keeper := t.SchemaKeeper()
	newAvroSchema := slices.ContainsFunc(changes, func(c Change) bool { return strings.HasPrefix(c.Name, "avro.schema.") })
	// An origin brings the engine's metadata along with the definition, but for Iceberg's pointer.
	if o.Origin != "" && keeper != catalog.Iceberg {
		return
	}
	var refused []string
	for _, c := range changes {
		if belongsTo(keeper, c) && !(keeper == catalog.AvroSchema && newAvroSchema) {
			refused = append(refused, strings.TrimSpace(c.Field+" "+c.Name))
		}
	}
	if len(a.Partitions) > 0 && (keeper == catalog.Iceberg || keeper == catalog.Delta) {
		refused = append(refused, "partitions")
	}
	if len(refused) > 0 {
		d.problems.Add(o, "cannot change %s, because %s holds that, not the metastore: make the change there, and declare the result or add it to ignore_changes",
			strings.Join(slices.Compact(refused), ", "), describeKeeper(keeper))
	}
}

func belongsTo(keeper catalog.SchemaKeeper, c Change) bool {
	switch keeper {
	case catalog.Iceberg, catalog.Delta, catalog.Hudi:
		return c.Field != "owner" && c.Field != "constraints" && (c.Field != "name" || keeper == catalog.Hudi)
	case catalog.CarbonData:
		return c.Field == "column" || c.Field == "name"
	case catalog.AvroSchema:
		return c.Field == "column"
	}
	return false
}

func describeKeeper(keeper catalog.SchemaKeeper) string {
	if keeper == catalog.AvroSchema {
		return "the table's Avro schema"
	}
	return "the table's own " + string(keeper) + " metadata"
}

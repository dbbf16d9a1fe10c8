package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/plan"
	"skep/providers"
)

// helperPrefix starts the names of a mirror's own tables, folders and snapshots.
const helperPrefix = "skep_mirror_"

// The source writes rows into the transfer table. The far side reads them through
// the shadow, which never owns files, and writes them into the result.
const (
	transferRole = "transfer"
	shadowRole   = "shadow"
	resultRole   = "result"
)

// helperName is the same in every run, so that a later one finds what a dead one left.
func helperName(key plan.Key, spec *catalog.Table, database, role string) catalog.Name {
	return catalog.Name{Database: database, Table: helperPrefix + digest(key, spec.Folder()) + "_" + role}
}

// helperLike returns an external table that reads and writes files as the model does. Its
// partition keys are strings, so that a value such as 01 keeps its spelling.
func helperLike(model *catalog.Table, name catalog.Name, folder string) *catalog.Table {
	t := model.Clone()
	t.Name, t.Extra, t.Storage.Extra, t.Properties = name, nil, nil, plan.ForgetStatistics(t.Properties)
	t.Storage.Location, t.Storage.Skew = folder, catalog.Skew{}
	t.SetKind(catalog.External)
	for _, key := range append([]string{catalog.PurgeProperty, catalog.SparkProviderProperty}, selfActing...) {
		delete(t.Properties, key)
	}
	for i := range t.PartitionKeys {
		t.PartitionKeys[i].Type = "string"
	}
	return t
}

// createHelper makes a table with partitions. Those without a format take the table's, in their usual folders.
func createHelper(ctx context.Context, c *providers.Cluster, t *catalog.Table, partitions []*catalog.Partition) error {
	if err := c.Metastore.CreateTable(ctx, t); err != nil || len(partitions) == 0 {
		return err
	}
	for _, p := range partitions {
		if p.Storage.Format == (catalog.Format{}) {
			p.Storage = t.Storage.Clone()
			p.Storage.Location = catalog.Join(t.Folder(), catalog.PartitionName(t.PartitionKeys, p.Values))
		}
	}
	return c.Metastore.AddPartitions(ctx, t.Name, partitions)
}

// dropHelper removes a table, and the folder that the mirror has made for it, if any.
func dropHelper(ctx context.Context, c *providers.Cluster, name catalog.Name, folder string) error {
	t, err := providers.Table(ctx, c.Metastore, name)
	if err != nil {
		return err
	}
	if folder != "" {
		err = c.Storage.RemoveAll(ctx, folder)
	}
	if t == nil && errors.Is(err, providers.ErrUnreachable) {
		return nil
	} else if t == nil {
		return err
	} else if err != nil && c.Engine != nil && t.OwnsFiles() {
		// Hive may delete where skep cannot.
		_, err = c.Engine.Run(ctx, "DROP TABLE "+hiveql.TableName(name)+" PURGE")
		return err
	}
	return errors.Join(err, c.Metastore.DropTable(ctx, name))
}

// settingsToRead returns the settings under which Hive reads all of a table's rows, and no more.
func settingsToRead(source *catalog.Table) []string {
	settings := []string{"SET hive.mapred.mode=nonstrict"}
	if slices.ContainsFunc(headerProperties, func(key string) bool { return source.Setting(key) != "" }) {
		// Where Hive 4 combines files into splits, it reads their headers as rows.
		settings = append(settings, "SET hive.input.format=org.apache.hadoop.hive.ql.io.HiveInputFormat")
	}
	return settings
}

// insert copies the rows of one table into another that has the same columns.
func (w *work) insert(ctx context.Context, c *providers.Cluster, from catalog.Name, into *catalog.Table) error {
	list := func(columns []catalog.Column) string {
		names := catalog.ColumnNames(columns)
		for i, name := range names {
			names[i] = hiveql.Identifier(name)
		}
		return strings.Join(names, ", ")
	}
	statements := append(slices.Clone(w.settings), "SET hive.stats.autogather=false")
	// Hive 2 cannot overwrite a transactional table, and the helper is empty anyway.
	statement, tail := "INSERT INTO TABLE "+hiveql.TableName(into.Name), ""
	if !into.Kind().IsTransactional() {
		statement = "INSERT OVERWRITE TABLE " + hiveql.TableName(into.Name)
	}
	if keys := list(into.PartitionKeys); keys != "" {
		most := strconv.Itoa(max(1000, 2*len(w.memo.Partitions)))
		statements = append(statements, "SET hive.exec.dynamic.partition=true", "SET hive.exec.dynamic.partition.mode=nonstrict",
			"SET hive.exec.max.dynamic.partitions="+most, "SET hive.exec.max.dynamic.partitions.pernode="+most)
		if statement += " PARTITION (" + keys + ")"; into.Storage.Bucketing.Count == 0 {
			tail = " DISTRIBUTE BY " + keys // or each task writes a file in every partition
		}
	}
	if c.Server.Generation >= 3 {
		statements = append(statements, "SET hive.stats.column.autogather=false")
	}
	_, err := c.Engine.Run(ctx, append(statements, statement+" SELECT * FROM "+hiveql.TableName(from)+tail)...)
	return err
}

// countRows has Hive read the rows, whatever its statistics and its cache say.
func (w *work) countRows(ctx context.Context, c *providers.Cluster, name catalog.Name) (int64, error) {
	statements := append(slices.Clone(w.settings), "SET hive.compute.query.using.stats=false")
	if c.Server.Generation >= 3 {
		statements = append(statements, "SET hive.query.results.cache.enabled=false")
	}
	rows, err := c.Engine.Run(ctx, append(statements, "SELECT COUNT(*) FROM "+hiveql.TableName(name))...)
	if err != nil {
		return 0, err
	} else if len(rows) != 1 || len(rows[0]) != 1 || rows[0][0] == nil {
		return 0, fmt.Errorf("cluster %q gave no count for %s", c.Name, name)
	}
	return strconv.ParseInt(*rows[0][0], 10, 64)
}

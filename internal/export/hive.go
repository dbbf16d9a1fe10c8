package export

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/plan"
	"skep/providers"
)

func temporaryName(o order, job plan.Job) catalog.Name {
	// Another state may have a job of the same number.
	return catalog.NewName(o.Block.TemporaryDatabase, "skep_export_"+job.ID+"_"+digest(job.Action.Content.Recipe)[:8])
}

// copiedAsText are the types that some version of Hive does not write to ORC faithfully: Hive 2 takes
// a length for bytes, the last second of 1969 moves, and old dates may not name their calendar.
var copiedAsText = []catalog.TypeKind{catalog.Varchar, catalog.Char, catalog.Date, catalog.Timestamp, catalog.TimestampLocalTZ, catalog.Void}

// copyThroughHive has Hive write the wanted rows to an ORC table, and returns that as a source with the original's types.
func (f *filling) copyThroughHive(ctx context.Context) (*source, error) {
	s, name := f.source, temporaryName(f.order, f.job)
	c := s.cluster
	var columns []catalog.Column
	var selected, stored []string
	for _, column := range f.table.Columns {
		t, quoted := s.typeOf(column.Source.Name), hiveql.Identifier(column.Source.Name)
		switch {
		case slices.Contains(copiedAsText, t.Kind):
			selected, stored = append(selected, "CAST("+quoted+" AS string) AS "+quoted), append(stored, string(catalog.String))
		case c.Server.Generation < 3 && holdsKind(t, catalog.Varchar, catalog.Char) && s.table.Storage.Format.Name() != "orc":
			return nil, fmt.Errorf("Hive 2 may cut the char and varchar values inside column %s: leave it out with columns, or export a view that has strings there", column.Source.Name)
		default:
			selected, stored = append(selected, quoted), append(stored, column.Source.Type)
		}
		if t.Kind == catalog.Void {
			column.Source.Type = string(catalog.String)
		}
		columns = append(columns, column.Source)
	}
	_, err := c.Engine.Run(ctx, "USE "+hiveql.Identifier(f.Block.From.Database), createAs(c.Server, name)+
		" SELECT "+strings.Join(selected, ", ")+" FROM "+hiveql.TableName(f.Block.From)+f.filter(f.Block.Where))
	if err != nil {
		return nil, fmt.Errorf("Hive could not copy the rows to %s: %w", name, err)
	}
	t, err := providers.Table(ctx, c.Metastore, name)
	if err != nil {
		return nil, err
	} else if t == nil {
		return nil, fmt.Errorf("the hiveserver of cluster %q made %s in another metastore: check both addresses", c.Name, name)
	}
	for i, column := range t.Storage.Columns {
		if !catalog.SameType(column.Type, stored[i]) {
			return nil, fmt.Errorf("Hive gives column %s as %s, but the metastore says %s: create %s again", columns[i].Name, column.Type, stored[i], f.Block.From)
		}
	}
	t.Storage.Columns = columns
	files, err := list(ctx, c, t)
	if err == nil && files.obstacle != nil {
		err = fmt.Errorf("skep cannot read the temporary table %s (%w): set temporary_database to one whose folder it can read", name, files.obstacle)
	}
	return &source{cluster: c, table: t, columns: columns, files: files}, err
}

// createAs starts the statement that makes a table of plain files, which go with it.
func createAs(server catalog.Server, name catalog.Name) string {
	if server.TranslatesManaged || server.RefusesManaged || server.Generation >= 4 {
		return "CREATE EXTERNAL TABLE " + hiveql.TableName(name) + " STORED AS ORC TBLPROPERTIES ('" + catalog.PurgeProperty + "' = 'true') AS"
	}
	return "CREATE TABLE " + hiveql.TableName(name) + " STORED AS ORC TBLPROPERTIES ('" + catalog.TransactionalProperty + "' = 'false') AS"
}

// filter is the WHERE clause for a condition and the watermark, in the SQL that Hive and Spark share.
func (d *decision) filter(where string) string {
	var conditions []string
	if where != "" {
		conditions = append(conditions, "(\n"+where+"\n)")
	}
	if d.watermark() != nil {
		column := hiveql.Identifier(d.table.Order)
		conditions = append(conditions, fmt.Sprintf("(%s >= %s OR %[1]s IS NULL)", column, d.watermarkLiteral()))
	}
	if conditions == nil {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

func (d *decision) watermarkLiteral() string {
	t, text := d.source.typeOf(d.table.Order), *d.watermark()
	switch t.Kind {
	case catalog.String, catalog.Varchar, catalog.Char:
		return hiveql.Literal(text)
	case catalog.TimestampLocalTZ:
		text += " UTC"
	default:
	}
	return "CAST(" + hiveql.Literal(text) + " AS " + t.String() + ")"
}

// dropTemporary drops the job's table if there is one.
func (e *Exporter) dropTemporary(ctx context.Context, o order, job plan.Job) error {
	c, err := e.Cluster(ctx, o.Block.Cluster)
	if err != nil || c.Engine == nil {
		return err
	}
	t, err := providers.Table(ctx, c.Metastore, temporaryName(o, job))
	if t == nil {
		return err
	}
	_, err = c.Engine.Run(ctx, "DROP TABLE IF EXISTS "+hiveql.TableName(t.Name)+" PURGE")
	return err
}

// describe asks Hive for the columns that a table's serde gives.
func describe(ctx context.Context, engine providers.Engine, name catalog.Name) (columns []catalog.Column, err error) {
	found, err := engine.Run(ctx, "DESCRIBE "+hiveql.TableName(name))
	for _, row := range found {
		if row[0] == nil || row[1] == nil || strings.TrimSpace(*row[0]) == "" {
			break // the partition keys follow once more
		}
		columns = append(columns, catalog.Column{Name: strings.TrimSpace(*row[0]), Type: strings.TrimSpace(*row[1])})
	}
	return columns, err
}

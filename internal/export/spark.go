package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/hiveql"
	"skep/internal/rows"
	"skep/providers"
)

// whySparkDiffers says where Spark would not get Hive's rows from plain files, or returns "".
func whySparkDiffers(t *catalog.Table, parts []format.Part) string {
	name := t.Storage.Format.Name()
	switch {
	case t.IsSparkSource():
		return ""
	case name != "orc" && name != "parquet":
		return "Spark reads " + name + " files by other rules"
	case slices.ContainsFunc(parts, func(part format.Part) bool { return part.Storage.Format != t.Storage.Format }):
		return "Spark would misread its partitions of another format"
	case hasSubfolders(parts):
		return "Spark would miss its files in subfolders"
	}
	return ""
}

// loadWithSpark has Spark count the rows, and then write them to the sink.
func (f *filling) loadWithSpark(ctx context.Context, from *source, sink providers.Sink) (providers.Filled, error) {
	way, err := sink.JDBC()
	if err != nil {
		return providers.Filled{}, fmt.Errorf(`%w: set engine = "native"`, err)
	}
	script, err := f.sparkScript(from, way)
	if err != nil {
		return providers.Filled{}, err
	}
	output, err := f.runSpark(ctx, f.Block, from.cluster, script, way)
	if err != nil {
		return providers.Filled{}, err
	}
	match := sparkCounts.FindStringSubmatch(output)
	if match == nil {
		return providers.Filled{}, errors.New("Spark ended without printing the source's count: spark_command must start its SQL shell")
	}
	filled := providers.Filled{Watermark: f.watermark()}
	filled.Rows, _ = strconv.ParseInt(match[1], 10, 64)
	filled.Again, _ = strconv.ParseInt(match[2], 10, 64)
	if hexadecimal, found := strings.CutPrefix(match[3], "="); found {
		var text []byte
		_, _ = fmt.Sscanf(hexadecimal, "%x", &text) // the empty string has no digits
		greatest := rows.NewVector(f.source.typeOf(f.table.Order))
		if greatest.AppendParsed(text); greatest.Nulls[0] {
			return filled, fmt.Errorf("Spark gives %q as the greatest %s, which is no %s", text, f.table.Order, greatest.Type)
		}
		filled.Watermark = new(string(greatest.AppendPrimitive(nil, 0)))
	}
	if from.files == nil || from.table.HasOwnMetadata() {
		return filled, nil
	}
	return filled, from.files.checkUnchanged(ctx, from.cluster.Storage)
}

var sparkCounts = regexp.MustCompile(`(?m)^skep-counted:(\d+):(\d+):(=[0-9A-F]*)?\s*$`)

func (f *filling) sparkScript(from *source, way providers.JDBC) (string, error) {
	source := " FROM " + hiveql.TableName(from.table.Name) + f.filter(f.Block.Where)
	if from != f.source {
		// Hive has filtered the rows, and written some as text.
		var typed []string
		for _, column := range from.columns {
			typed = append(typed, fmt.Sprintf("CAST(%s AS %s) AS %[1]s", hiveql.Identifier(column.Name), hiveql.Type(column.Type)))
		}
		source = fmt.Sprintf(" FROM (SELECT %s FROM %s) copied", strings.Join(typed, ", "), hiveql.TableName(from.table.Name))
	}
	var names, values, asText []string
	for i, column := range f.table.Columns {
		value := hiveql.Identifier(column.Source.Name)
		switch t := f.source.typeOf(column.Source.Name); {
		case holdsKind(t, catalog.Union, catalog.TimestampLocalTZ):
			return "", fmt.Errorf(`Spark has no %s: leave column %s out with columns, or set engine = "native"`, t, column.Source.Name)
		case t.IsNested():
			value = "to_json(" + value + ", map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'))"
		case t.Kind == catalog.Timestamp && strings.HasPrefix(way.URL, "jdbc:mysql:"):
			// MySQL's driver takes MariaDB for a server without fractions of a second, and would cut them.
			value, asText = "CAST("+value+" AS string)", append(asText, hiveql.Identifier(way.Columns[i])+" string")
		case t.Kind == catalog.Char:
			value = "rtrim(" + value + ")"
		}
		names, values = append(names, hiveql.Identifier(way.Columns[i])), append(values, value)
	}
	for _, other := range way.Others {
		names, values = append(names, hiveql.Identifier(other)), append(values, "NULL")
	}
	again, greatest := "0", "''"
	if order := hiveql.Identifier(f.table.Order); f.table.Order != "" {
		greatest = "coalesce(concat('=', hex(CAST(max(" + order + ") AS string))), '')"
		if f.watermark() != nil {
			again = fmt.Sprintf("count(CASE WHEN %s IS NULL OR %[1]s = %s THEN 1 END)", order, f.watermarkLiteral())
		}
	}
	return strings.Join([]string{
		"USE " + hiveql.Identifier(f.Block.From.Database),
		fmt.Sprintf("CREATE TEMPORARY VIEW skep_sink USING jdbc OPTIONS (dbtable %s, customSchema %s, batchsize '10000', numPartitions '%d', ${env:%s})",
			hiveql.Literal(way.Table), hiveql.Literal(strings.Join(asText, ", ")), cmp.Or(f.Block.Connections, mostConnections), optionsVariable),
		fmt.Sprintf("SELECT concat_ws(':', 'skep-counted', CAST(count(*) AS string), CAST(%s AS string), %s)%s", again, greatest, source),
		fmt.Sprintf("INSERT INTO skep_sink (%s) SELECT %s%s", strings.Join(names, ", "), strings.Join(values, ", "), source),
	}, ";\n") + ";\n", nil
}

// describeWithSpark asks Spark for the columns of a table that only it reads.
func (e *Exporter) describeWithSpark(ctx context.Context, s *source, b config.Export) (columns []catalog.Column, err error) {
	output, err := e.runSpark(ctx, b, s.cluster, "DESCRIBE QUERY SELECT * FROM "+hiveql.TableName(b.From)+";\n", providers.JDBC{})
	for line := range strings.Lines(output) {
		if cells := strings.Split(line, "\t"); len(cells) >= 3 {
			columns = append(columns, catalog.Column{Name: strings.TrimSpace(cells[0]), Type: strings.TrimSpace(cells[1])})
		}
	}
	return columns, err
}

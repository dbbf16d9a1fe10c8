package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/hiveql"
	"skep/internal/rows"
	"skep/providers"
)

// optionsVariable carries the secrets to Spark, so that they stand in no file and no argument.
const optionsVariable = "SKEP_JDBC_OPTIONS"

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
	output, err := f.runSpark(ctx, script, way)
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
	where := f.Block.Where
	if from != f.source {
		where = "" // Hive has applied it
	}
	var names, values []string
	for i, column := range f.table.Columns {
		value := hiveql.Identifier(column.Source.Name)
		switch t := f.source.typeOf(column.Source.Name); {
		case holdsKind(t, catalog.Union, catalog.TimestampLocalTZ):
			return "", fmt.Errorf(`Spark has no %s: leave column %s out with columns, or set engine = "native"`, t, column.Source.Name)
		case t.IsNested():
			value = "to_json(" + value + ", map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'))"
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
	source := " FROM " + hiveql.TableName(from.table.Name) + f.filter(where)
	return strings.Join([]string{
		"USE " + hiveql.Identifier(f.Block.From.Database),
		fmt.Sprintf("CREATE TEMPORARY VIEW skep_sink USING jdbc OPTIONS (dbtable %s, batchsize '10000', numPartitions '%d', ${env:%s})",
			hiveql.Literal(way.Table), cmp.Or(f.Block.Connections, mostConnections), optionsVariable),
		fmt.Sprintf("SELECT concat_ws(':', 'skep-counted', CAST(count(*) AS string), CAST(%s AS string), %s)%s", again, greatest, source),
		fmt.Sprintf("INSERT INTO skep_sink (%s) SELECT %s%s", strings.Join(names, ", "), strings.Join(values, ", "), source),
	}, ";\n") + ";\n", nil
}

// runSpark returns what the script printed.
func (f *filling) runSpark(ctx context.Context, script string, way providers.JDBC) (string, error) {
	file, err := os.CreateTemp("", "skep-export-*.sql")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	if _, err := file.WriteString(script); errors.Join(err, file.Close()) != nil {
		return "", fmt.Errorf("writing %s: %w", file.Name(), err)
	}
	at := slices.IndexFunc(f.Config.Exports, func(b config.Export) bool { return b.Spark && Key(b) == Key(f.Block) })
	if at < 0 {
		return "", errors.New("the block has changed since the plan: make a new plan")
	}
	command := f.Config.Exports[at].SparkCommand
	cmd := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], []string{
		"--conf", "spark.speculation=false", "--conf", "spark.sql.variable.substitute=true",
		"--conf", "spark.sql.redaction.string.regex=(?s)skep_sink USING jdbc.*", "-f", file.Name(),
	})...)
	secrets := []string{hiveql.Literal(way.URL), hiveql.Literal(way.User), hiveql.Literal(way.Password)}
	cmd.Dir, cmd.Env = f.Config.Dir, append(os.Environ(), fmt.Sprintf("%s=url %s, user %s, password %s", optionsVariable, secrets[0], secrets[1], secrets[2]))
	if dir := f.source.cluster.ConfDir; dir != "" {
		cmd.Env = append(cmd.Env, "HADOOP_CONF_DIR="+dir)
	}
	// With time to end, Spark takes its executors along.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("Spark failed (%w): %s", err, sparkCause(string(exit.Stderr), secrets[0], secrets[2], way.URL, way.Password))
	} else if err != nil {
		return "", fmt.Errorf("starting Spark: %w: check spark_command", err)
	}
	return string(output), nil
}

// sparkCause picks the last lines of a log that are no part of a stack trace, without the secrets.
func sparkCause(log string, secrets ...string) string {
	const shownLines, shownBytes = 8, 400
	for _, secret := range secrets {
		if secret != "" && secret != "''" {
			log = strings.ReplaceAll(log, secret, "(sensitive)")
		}
	}
	var lines []string
	for line := range strings.Lines(log) {
		if line = strings.TrimRight(line, " \r\n"); line != "" && line[0] != '\t' && !strings.Contains(line, " INFO ") {
			lines = append(lines, strings.ToValidUTF8(line[:min(len(line), shownBytes)], ""))
		}
	}
	return strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
}

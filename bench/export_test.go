//go:build cluster

package bench

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"skep/internal/testcluster"
)

const exportRows = 3_000_000

// mixedColumns make twelve columns of range's id.
var mixedColumns = []string{
	"id", "CAST(pmod(hash(id), 100000) AS int) AS customer", "CAST(id % 100 AS smallint) AS quantity", "id % 3 = 0 AS paid",
	"CAST(pmod(hash(id, 1), 10000000) / 100 AS decimal(12,2)) AS total", "hash(id, 2) / 7D AS score",
	"date_add(date '2020-01-01', CAST(id % 2000 AS int)) AS day", "timestamp_micros(1600000000000000 + id * 1000003) AS seen",
	"element_at(array('new', 'paid', 'sent', 'returned'), CAST(id % 4 AS int) + 1) AS status", "concat('user', pmod(hash(id, 3), 500000), '@example.com') AS email",
	"IF(id % 10 = 0, NULL, md5(CAST(id AS string))) AS note", "xxhash64(id) AS token",
}

// exportCase is a table that Spark has written, and a database that both skep and Spark load it into.
type exportCase struct {
	b       *testing.B
	c       *testcluster.Cluster
	db      *testcluster.Target
	source  string
	rows    int
	dir     string
	exports int
}

func newExportCase(b *testing.B, kind, storage string, columns []string, rows, files int) *exportCase {
	c := testcluster.Get(b, "hive2")
	e := &exportCase{b: b, c: c, db: testcluster.NewTarget(b, kind), source: c.Database(b, "export") + ".source", rows: rows, dir: b.TempDir()}
	c.Spark(b, fmt.Sprintf("CREATE TABLE %s %s AS SELECT %s FROM range(0, %d, 1, %d)", e.source, storage, strings.Join(columns, ", "), rows, files))
	writeFile(b, e.dir, "cluster.hcl", fmt.Sprintf("cluster \"c\" {\nconf_dir = %q\ntime_zone = \"UTC\"\n}\ntarget \"t\" { url = %q }\n", c.ConfDir, e.db.URL))
	return e
}

// table is the one that the last first export has made.
func (e *exportCase) table() string { return fmt.Sprint("orders", e.exports) }

// first exports into a table that does not exist.
func (e *exportCase) first() measure {
	e.db.Query(e.b, "DROP TABLE IF EXISTS "+e.table())
	e.exports++
	writeFile(e.b, e.dir, "main.hcl", fmt.Sprintf("export \"orders\" {\nfrom = %q\nto = target.t\ntable = %q\n}\n", e.source, e.table()))
	return e.run()
}

func (e *exportCase) run(flags ...string) measure {
	e.rest()
	m := skep(e.b, e.dir, append([]string{"run", "export.orders"}, flags...)...)
	e.check(e.table())
	return m
}

// rest keeps one contender from paying for what the one before it has left unwritten.
func (e *exportCase) rest() {
	if e.db.Kind == "postgres" {
		e.db.Admin().Query(e.b, "CHECKPOINT")
	}
}

func (e *exportCase) check(table string) {
	if got := e.db.Query(e.b, "SELECT count(*) FROM "+table)[0][0]; got != strconv.Itoa(e.rows) {
		e.b.Fatalf("%s has %s rows, want %d", table, got, e.rows)
	}
}

// renew makes an empty table of the shape that skep chose, so that its peers write the same types.
func (e *exportCase) renew(table string) {
	e.db.Query(e.b, fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s AS SELECT * FROM %s WHERE 1 = 0", table, e.table()))
}

// spark loads the table peer in batches, over one connection for each core.
func (e *exportCase) spark(verb, filter string) time.Duration {
	e.rest()
	return timed(func() {
		e.c.Spark(e.b, fmt.Sprintf("CREATE TEMPORARY VIEW sink USING jdbc OPTIONS (url '%s', user '%s', password '%s', dbtable 'peer', batchsize '10000', truncate 'true')",
			e.db.JDBC, e.db.User, e.db.Password), "INSERT "+verb+" sink SELECT * FROM "+e.source+filter)
	})
}

// warmUp gives Spark's JVM time to compile the path, and the peers a table to take their shape from.
func (e *exportCase) warmUp() {
	e.first()
	e.renew("peer")
	e.spark("INTO", " WHERE id % 8 = 0")
}

func (e *exportCase) sparkFirst() time.Duration {
	e.renew("peer")
	defer e.check("peer")
	return e.spark("INTO", "")
}

// copier returns two parallel binary COPYs of the rows, prepared beforehand.
func (e *exportCase) copier() func() time.Duration {
	file := func(half int) string { return filepath.Join(e.dir, fmt.Sprint("half", half)) }
	for half := range 2 {
		e.db.Query(e.b, fmt.Sprintf("\\copy (SELECT * FROM %s WHERE id %% 2 = %d) TO '%s' (FORMAT binary)\n", e.table(), half, file(half)))
	}
	return func() time.Duration {
		e.renew("peer")
		e.rest()
		defer e.check("peer")
		return timed(func() {
			var halves [2]*exec.Cmd
			for half := range halves {
				halves[half] = e.db.Client("-c", fmt.Sprintf("\\copy peer FROM '%s' (FORMAT binary)", file(half)))
				must(e.b, halves[half].Start())
			}
			must(e.b, errors.Join(halves[0].Wait(), halves[1].Wait()))
		})
	}
}

var loadTime = regexp.MustCompile(`msg=load server=target took=(\S+)`)

func (e *exportCase) versusSpark(what string, rounds int, goal string) {
	e.warmUp()
	times := medians(rounds, func() time.Duration { return e.first().time }, e.sparkFirst)
	report(what+": skep", times[0])
	report(what+": Spark", times[1])
	ratio(what+": Spark / skep", times[1], times[0], goal)
}

func BenchmarkExportFromORC(b *testing.B)     { firstExport(b, "orc") }
func BenchmarkExportFromParquet(b *testing.B) { firstExport(b, "parquet") }

func firstExport(b *testing.B, format string) {
	e := newExportCase(b, "postgres", "USING "+format, mixedColumns, scaled(exportRows), 4)
	e.warmUp()
	b.Setenv("SKEP_LOG", "debug")
	var last measure
	times := medians(3, func() time.Duration {
		last = e.first()
		return last.time
	}, func() time.Duration {
		load, err := time.ParseDuration(loadTime.FindStringSubmatch(last.output)[1])
		must(b, err)
		return load
	}, e.sparkFirst, e.copier())
	what := fmt.Sprintf("%d rows, %s to PostgreSQL", e.rows, format)
	report(what+": skep run", times[0])
	report(what+": of that, the load", times[1])
	report(what+": Spark", times[2])
	report(what+": two binary COPYs", times[3])
	ratio(what+": Spark / skep", times[2], times[0], "at least 4")
	ratio(what+": load / COPY", times[1], times[3], "at most 1.5")
}

func BenchmarkExportRepeat(b *testing.B) {
	e := newExportCase(b, "postgres", "USING orc", mixedColumns, scaled(exportRows), 4)
	e.warmUp()
	for _, table := range []string{e.table(), "peer"} {
		e.db.Query(b, fmt.Sprintf("CREATE INDEX ON %s (customer); CREATE VIEW paid_%[1]s AS SELECT * FROM %[1]s WHERE paid", table))
	}
	times := medians(3, func() time.Duration { return e.run("-replace=export.orders").time }, func() time.Duration {
		defer e.check("peer")
		return e.spark("OVERWRITE", "")
	})
	what := fmt.Sprintf("%d rows again, under an index and a view", e.rows)
	report(what+": skep", times[0])
	report(what+": Spark, truncating", times[1])
	ratio(what+": Spark / skep", times[1], times[0], "at least 2")
}

func BenchmarkExportToMySQL(b *testing.B) {
	e := newExportCase(b, "mysql", "USING orc", mixedColumns, scaled(exportRows), 4)
	e.versusSpark(fmt.Sprintf("%d rows, orc to MySQL", e.rows), 1, "at least 2")
}

func BenchmarkExportFromText(b *testing.B) {
	e := newExportCase(b, "postgres", "STORED AS TEXTFILE", mixedColumns, scaled(exportRows), 4)
	e.versusSpark(fmt.Sprintf("%d rows, text to PostgreSQL", e.rows), 3, "at least 2")
}

func BenchmarkExportWide(b *testing.B) {
	columns := []string{"id"}
	for i := range 299 {
		columns = append(columns, fmt.Sprint(mixedColumns[1+i%11], i)) // numbers its name
	}
	e := newExportCase(b, "postgres", "USING parquet", columns, scaled(100_000), 4)
	e.versusSpark(fmt.Sprintf("%d rows of 300 columns", e.rows), 3, "at least 2")
}

func BenchmarkExportSmallFiles(b *testing.B) {
	files := scaled(2000)
	e := newExportCase(b, "postgres", "USING orc", mixedColumns, 100*files, files)
	e.versusSpark(fmt.Sprintf("%d files of 100 rows", files), 3, "at least 2")
}

// BenchmarkExportMemory reads the same files as ten partitions.
func BenchmarkExportMemory(b *testing.B) {
	for _, format := range []string{"orc", "parquet"} {
		b.Run(format, func(b *testing.B) {
			e := newExportCase(b, "postgres", "STORED AS "+format, mixedColumns, scaled(exportRows), 2)
			var columns []string
			for _, column := range e.c.Spark(b, "DESCRIBE "+e.source) {
				columns = append(columns, column[0]+" "+column[1])
			}
			folder := e.c.Warehouse + "/" + strings.Replace(e.source, ".", ".db/", 1)
			e.source, e.rows = e.source+"_tenfold", 10*e.rows
			statements := []string{fmt.Sprintf("CREATE TABLE %s (%s) PARTITIONED BY (copy int) STORED AS %s", e.source, strings.Join(columns, ", "), format)}
			for i := range 10 {
				statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD PARTITION (copy = %d) LOCATION '%s'", e.source, i, folder))
			}
			e.c.Spark(b, statements...)
			m := e.first()
			what := fmt.Sprintf("%d rows, %s to PostgreSQL", e.rows, format)
			report(what+": skep", m.time)
			fmt.Printf("  %-72s %9d MiB (goal: under 512)\n", what+": peak memory", m.memory>>20)
		})
	}
}

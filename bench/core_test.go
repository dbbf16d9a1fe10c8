//go:build cluster

package bench

import (
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers/hive"
)

// BenchmarkMetastore plans and imports one database, which takes longer to make than to measure.
func BenchmarkMetastore(b *testing.B) {
	w := newLiveWarehouse(b, testcluster.Get(b, "hive2"), scaled(2000))
	fmt.Printf("%d tables of %d columns on Hive %s\n", len(w.tables), sampleColumns, w.Version)
	shown := w.showCreateTables(b)
	b.Run("plan", func(b *testing.B) { benchmarkPlan(b, w, shown) })
	b.Run("import", func(b *testing.B) { benchmarkImport(b, w, shown) })
}

func benchmarkPlan(b *testing.B, w *liveWarehouse, shown time.Duration) {
	times := medians(7,
		func() time.Duration { return emptyPlan(b, w.dir).time },
		func() time.Duration {
			return w.bare(b, func(m *hive.Metastore) error { return m.SkimTables(b.Context(), w.database, w.tables) })
		},
		func() time.Duration { return timed(func() { must(b, parseHCL(w.files)) }) })
	report("skep plan, without changes", times[0])
	report("bare Thrift reads", times[1])
	report("HashiCorp's parser over the files, on all cores", times[2])
	ratio("SHOW CREATE TABLE / plan", shown, times[0], "at least 10")
	ratio("plan / (bare reads + parser)", times[0], times[1]+times[2], "at most 1.3")
}

func BenchmarkOpenTofu(b *testing.B) {
	tofu, err := exec.LookPath("tofu")
	if err != nil {
		b.Skip("OpenTofu's tofu is not on the PATH; conda-forge has it as opentofu")
	}
	tables := sampleNames(scaled(1000))
	ours, theirs := embeddedWarehouse(b, tables), b.TempDir()
	var resources strings.Builder
	for _, table := range tables {
		fmt.Fprintf(&resources, "resource \"terraform_data\" %q {\n  input = {\n    database = \"sales\"\n    name = %[1]q\n"+
			"    comment = \"All about %[1]s\"\n    format = \"parquet\"\n    columns = [\n", table)
		for _, c := range sampleColumnsOf(table) {
			fmt.Fprintf(&resources, "      { name = %q, type = %q },\n", c.Name, c.Type)
		}
		resources.WriteString("    ]\n    partition_keys = [{ name = \"day\", type = \"date\" }]\n  }\n}\n")
	}
	writeFile(b, theirs, "main.tf", resources.String())
	command(b, theirs, tofu, "init")
	command(b, theirs, tofu, "apply", "-auto-approve")

	var our, their measure
	times := medians(3,
		func() time.Duration { our = emptyPlan(b, ours); return our.time },
		func() time.Duration {
			their = command(b, theirs, tofu, "plan", "-detailed-exitcode")
			return their.time
		})
	version := regexp.MustCompile(`OpenTofu v\S+`).FindString(command(b, theirs, tofu, "version").output)
	fmt.Printf("A plan without changes over %d tables of %d columns, on the embedded cluster\n", len(tables), sampleColumns)
	report(fmt.Sprintf("skep (%d MiB)", our.memory>>20), times[0])
	report(fmt.Sprintf("%s, over as many terraform_data (%d MiB)", version, their.memory>>20), times[1])
	ratio("OpenTofu / skep", times[1], times[0], "at least 10")
}

func BenchmarkManyTables(b *testing.B) {
	count := scaled(5000)
	few, many := embeddedWarehouse(b, sampleNames(count)), embeddedWarehouse(b, sampleNames(10*count))
	var small, large measure
	times := medians(3,
		func() time.Duration { small = emptyPlan(b, few); return small.time },
		func() time.Duration { large = emptyPlan(b, many); return large.time })
	fmt.Printf("A plan without changes over tables of %d columns, on the embedded cluster\n", sampleColumns)
	report(fmt.Sprintf("%d tables (%d MiB)", count, small.memory>>20), times[0])
	report(fmt.Sprintf("%d tables (%d MiB; goal for 50,000: under 2048)", 10*count, large.memory>>20), times[1])
	ratio("ten times the tables", times[1], times[0], "at most 12")
}

func emptyPlan(b *testing.B, dir string) measure { return skep(b, dir, "plan", "-detailed-exitcode") }

const sampleColumns = 20

func sampleNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("t%05d", i)
	}
	return names
}

// sampleColumnsOf gives no two tables the same columns.
func sampleColumnsOf(table string) []catalog.Column {
	types := []string{"bigint", "string", "decimal(12,2)", "timestamp", "string", "int", "array<string>"}
	columns := make([]catalog.Column, sampleColumns)
	for i := range columns {
		columns[i] = catalog.Column{Name: fmt.Sprintf("%s_column_%d", table, i), Type: types[i%len(types)]}
	}
	return columns
}

// declareTables writes a block for each table, a hundred to a file, and returns the files' texts.
func declareTables(b *testing.B, dir, database string, tables []string) (files []string) {
	for ; len(tables) > 0; tables = tables[min(100, len(tables)):] {
		var text strings.Builder
		for _, table := range tables[:min(100, len(tables))] {
			fmt.Fprintf(&text, "table %q %q {\n  comment = \"All about %[2]s\"\n  format  = \"parquet\"\n\n", database, table)
			for _, c := range sampleColumnsOf(table) {
				fmt.Fprintf(&text, "  column %q { type = %q }\n", c.Name, c.Type)
			}
			text.WriteString("\n  partition_key \"day\" { type = \"date\" }\n}\n\n")
		}
		writeFile(b, dir, tables[0]+".hcl", text.String())
		files = append(files, text.String())
	}
	return files
}

func embeddedWarehouse(b *testing.B, tables []string) string {
	dir := b.TempDir()
	writeFile(b, dir, "main.hcl", "cluster \"c\" { metastore = \"embedded:.sandbox\" }\ndatabase \"sales\" {}\n")
	declareTables(b, dir, "sales", tables)
	applied := skep(b, dir, "apply", "-auto-approve")
	report(fmt.Sprintf("skep apply, creating %d tables (%d MiB)", len(tables), applied.memory>>20), applied.time)
	return dir
}

func parseHCL(files []string) error {
	return onEach(runtime.GOMAXPROCS(0), files, func(text string) error {
		if _, diagnostics := hclsyntax.ParseConfig([]byte(text), "", hcl.InitialPos); diagnostics.HasErrors() {
			return diagnostics
		}
		return nil
	})
}

func onEach(workers int, items []string, work func(string) error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, item := range items {
		group.Go(func() error { return work(item) })
	}
	return group.Wait()
}

// liveWarehouse is a database on a real cluster, and the folder from which it was applied.
type liveWarehouse struct {
	*testcluster.Cluster
	database, dir string
	tables, files []string
}

func newLiveWarehouse(b *testing.B, c *testcluster.Cluster, count int) *liveWarehouse {
	w := &liveWarehouse{Cluster: c, database: c.Database(b, "bench"), tables: sampleNames(count)}
	w.dir = w.emptyFolder(b)
	w.files = declareTables(b, w.dir, w.database, w.tables)
	report(fmt.Sprintf("skep apply, creating %d tables", count), skep(b, w.dir, "apply", "-auto-approve").time)
	return w
}

func (w *liveWarehouse) emptyFolder(b *testing.B) string {
	dir := b.TempDir()
	writeFile(b, dir, "cluster.hcl", fmt.Sprintf("cluster \"c\" {\n  metastore = %q\n  filesystem = %q\n}\n", w.Metastore, w.Filesystem))
	return dir
}

// showCreateTables times the peer, in one session of a JVM that is warm.
func (w *liveWarehouse) showCreateTables(b *testing.B) time.Duration {
	statements := make([]string, len(w.tables))
	for i, table := range w.tables {
		statements[i] = "SHOW CREATE TABLE " + w.database + "." + table
	}
	w.Spark(b, statements[:len(statements)/10+1]...)
	elapsed := timed(func() { w.Spark(b, statements...) })
	report("SHOW CREATE TABLE for each, through Spark SQL", elapsed)
	return elapsed
}

// bare times calls on as many new connections as skep makes.
func (w *liveWarehouse) bare(b *testing.B, calls func(*hive.Metastore) error) time.Duration {
	m, err := hive.Open(hive.Options{Addresses: []string{strings.TrimPrefix(w.Metastore, "thrift://")}})
	must(b, err)
	defer m.Close()
	return timed(func() { must(b, calls(m)) })
}

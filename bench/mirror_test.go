//go:build cluster

package bench

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

// mirrorThreads is hms-mirror's default, and skep's.
const mirrorThreads = 10

// mirrorSide is a real cluster on which a benchmark makes databases.
type mirrorSide struct {
	*providers.Cluster
	real *testcluster.Cluster
}

func openMirrorSide(b *testing.B, name string) mirrorSide {
	real := testcluster.Get(b, name)
	c, err := connect.Cluster(b.Context(), connect.Settings{ConfDir: real.ConfDir, Metastore: real.Metastore})
	must(b, err)
	b.Cleanup(func() { c.Close() })
	return mirrorSide{c, real}
}

// newName returns the name of a database that goes when the benchmark ends.
func (s mirrorSide) newName(b *testing.B) string {
	name := testcluster.UniqueName("bench")
	b.Cleanup(func() {
		ctx := context.Background()
		tables, err := s.Metastore.TableNames(ctx, name)
		must(b, err)
		must(b, onEach(mirrorThreads, tables, func(table string) error { return s.Metastore.DropTable(ctx, catalog.NewName(name, table)) }))
		_ = s.Metastore.DropDatabase(ctx, name) // DistCp makes none
		must(b, s.Storage.RemoveAll(ctx, s.Server.DatabaseFolder(name)))
	})
	return name
}

func (s mirrorSide) table(database, name string, partitioned bool) *catalog.Table {
	format, _ := catalog.NamedFormat("parquet")
	t := &catalog.Table{Name: catalog.NewName(database, name), Storage: catalog.Storage{
		Columns: sampleColumnsOf(name), Format: format, Location: catalog.Join(s.Server.DatabaseFolder(database), name),
	}}
	if t.SetKind(catalog.External); partitioned {
		t.PartitionKeys = []catalog.Column{{Name: "day", Type: "int"}}
	}
	return t
}

// create makes a database with bare Thrift calls. days says how many partitions each table has.
func (s mirrorSide) create(b *testing.B, database string, tables []string, days map[string]int) {
	ctx := b.Context()
	must(b, s.Metastore.CreateDatabase(ctx, &catalog.Database{Name: database, Location: s.Server.DatabaseFolder(database)}))
	must(b, onEach(mirrorThreads, tables, func(name string) error {
		t := s.table(database, name, days[name] > 0)
		if err := s.Metastore.CreateTable(ctx, t); err != nil {
			return err
		}
		partitions := make([]*catalog.Partition, days[name])
		for day := range partitions {
			partitions[day] = &catalog.Partition{Values: []string{fmt.Sprint(day)}, Storage: t.Storage}
			partitions[day].Storage.Location = catalog.Join(t.Folder(), fmt.Sprint("day=", day))
		}
		return s.Metastore.AddPartitions(ctx, t.Name, partitions)
	}))
}

func mirrorFolder(b *testing.B, from, to mirrorSide, database, farDatabase, strategy string) string {
	dir, quarantine := b.TempDir(), to.Filesystem+"/tmp/"+farDatabase
	b.Cleanup(func() { must(b, to.Storage.RemoveAll(context.Background(), quarantine)) })
	writeFile(b, dir, "main.hcl", fmt.Sprintf(`
cluster "from" { conf_dir = %q }
cluster "to" {
  conf_dir   = %q
  quarantine = %q
}
mirror "m" {
  from      = cluster.from
  to        = cluster.to
  databases = [%q]
  rename    = { %[4]s = %q }
  strategy  = %q
  sync      = true
}`, from.real.ConfDir, to.real.ConfDir, quarantine, database, farDatabase, strategy))
	return dir
}

func BenchmarkMirrorSchemas(b *testing.B) {
	from, to := openMirrorSide(b, "hive2"), openMirrorSide(b, "hive4")
	tables, days, partitions := sampleNames(scaled(1000)), map[string]int{}, 0
	for i := 0; i < len(tables); i += 10 {
		days[tables[i]], partitions = 50, partitions+50
	}
	source, ours := from.newName(b), to.newName(b)
	from.create(b, source, tables, days)
	fmt.Printf("schema_only of %d tables and %d partitions, from Hive %s to Hive %s\n", len(tables), partitions, from.real.Version, to.real.Version)

	// skep goes after the bare calls, and both meet servers that the peer has warmed up.
	replayed := replayDDL(b, from, to, source, tables, days)
	bare := timed(func() {
		found, err := providers.AllTables(b.Context(), from.Metastore, source)
		must(b, err)
		must(b, providers.Each(b.Context(), found, func(_ int, t *catalog.Table) error {
			_, err := providers.AllPartitions(b.Context(), from.Metastore, t)
			return err
		}))
		to.create(b, to.newName(b), tables, days)
	})
	dir := mirrorFolder(b, from, to, source, ours, "schema_only")
	first := skep(b, dir, "run", "mirror.m").time
	again := medians(3, func() time.Duration { return skep(b, dir, "run", "mirror.m").time })[0]
	emptyPlan(b, dir)
	report("skep run", first)
	report("skep run, without changes", again)
	report("SHOW CREATE TABLE, CREATE TABLE and MSCK on 10 threads", replayed)
	report("bare Thrift calls on 10 threads", bare)
	ratio("HiveServer2 / skep", replayed, first, "at least 2, or the next")
	ratio("skep / bare Thrift calls", first, bare, "at most 1.2")
	ratio("HiveServer2 / skep without changes", replayed, again, "at least 10")
}

// replayDDL is hms-mirror's way, in sessions that last for a whole thread. The partitions' folders are made beforehand.
func replayDDL(b *testing.B, from, to mirrorSide, source string, tables []string, days map[string]int) time.Duration {
	database := to.newName(b)
	to.create(b, database, nil, nil)
	must(b, onEach(mirrorThreads, tables, func(name string) (err error) {
		for day := 0; day < days[name] && err == nil; day++ {
			err = to.Storage.MkdirAll(b.Context(), catalog.Join(to.Server.DatabaseFolder(database), name, fmt.Sprint("day=", day)), 0o755)
		}
		return err
	}))
	shares := slices.Collect(slices.Chunk(tables, (len(tables)+mirrorThreads-1)/mirrorThreads))
	return timed(func() {
		must(b, providers.Each(b.Context(), shares, func(_ int, share []string) error {
			var shows, creates []string
			for _, name := range share {
				shows = append(shows, "SHOW CREATE TABLE "+source+"."+name)
				creates = append(creates, strings.TrimRight(hiveql.CreateTable(to.table(database, name, days[name] > 0)), ";\n"))
				if days[name] > 0 {
					creates = append(creates, "MSCK REPAIR TABLE "+database+"."+name)
				}
			}
			_, err := from.real.TryHive(shows...)
			if err == nil {
				_, err = to.real.TryHive(creates...)
			}
			return err
		}))
	})
}

func BenchmarkMirrorCopy(b *testing.B) {
	b.Run("small", func(b *testing.B) { benchmarkCopy(b, scaled(50), 100, 16<<10, "at least 2") })
	b.Run("large", func(b *testing.B) { benchmarkCopy(b, 1, 4, int64(scaled(256<<20)), "at least 1.2") })
}

func benchmarkCopy(b *testing.B, partitions, filesEach int, size int64, goal string) {
	from, to := openMirrorSide(b, "hive2"), openMirrorSide(b, "hive4")
	ctx, source := b.Context(), from.newName(b)
	from.create(b, source, []string{"t"}, map[string]int{"t": partitions})
	folder := from.Server.DatabaseFolder(source)
	must(b, providers.Each(ctx, make([]int, partitions*filesEach), func(i, _ int) error {
		w, err := from.Storage.Create(ctx, catalog.Join(folder, "t", fmt.Sprint("day=", i%partitions), fmt.Sprint("part-", i)), providers.CreateOptions{})
		if err != nil {
			return err
		}
		if _, err := io.CopyN(w, rand.NewChaCha8([32]byte{byte(i)}), size); err != nil {
			return err
		}
		return w.Close()
	}))
	fmt.Printf("copy of %d files of %d KiB\n", partitions*filesEach, size>>10)
	dir, theirs := mirrorFolder(b, from, to, source, to.newName(b), "copy"), to.Server.DatabaseFolder(to.newName(b))
	// Block sizes are kept, without which DistCp could not compare checksums.
	distCp := command(b, dir, to.real.Hadoop, "distcp", "-pbpt", folder, theirs).time
	first := skep(b, dir, "run", "mirror.m")
	if want := fmt.Sprintf("verified %d files", partitions*filesEach); !strings.Contains(strings.ReplaceAll(first.output, ",", ""), want) {
		b.Fatalf("no %q in:\n%s", want, first.output)
	}
	report(fmt.Sprintf("skep run (%d MiB)", first.memory>>20), first.time)
	report("skep run, without changes", skep(b, dir, "run", "mirror.m").time)
	report("DistCp in local mode", distCp)
	ratio("DistCp / skep", distCp, first.time, goal)
}

//go:build cluster

package hive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/hdfs"
	"skep/providers/metastoretest"
)

func subject(t testing.TB, c *testcluster.Cluster) (*Metastore, metastoretest.Subject) {
	m, err := Open(Options{Addresses: []string{strings.TrimPrefix(c.Metastore, "thrift://")}, User: c.User})
	if err != nil {
		t.Fatal(err)
	}
	namenode := catalog.ParseLocation(c.Filesystem).Authority
	storage := hdfs.New(hdfs.Options{Authority: namenode, Addresses: []string{namenode}, User: c.User})
	t.Cleanup(func() {
		m.Close()
		storage.Close()
	})
	return m, metastoretest.Subject{Metastore: m, Storage: storage, Scratch: c.Filesystem + "/"}
}

func TestContract(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		t.Parallel()
		_, s := subject(t, c)
		metastoretest.Run(t, s)
	})
}

func each(t *testing.T, run func(*testcluster.Cluster, *Metastore, *metastoretest.Fixture)) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		t.Parallel()
		m, s := subject(t, c)
		run(c, m, metastoretest.NewFixture(t, s))
	})
}

func eachWithHive(t *testing.T, run func(*testcluster.Cluster, *Metastore, *metastoretest.Fixture)) {
	each(t, func(c *testcluster.Cluster, m *Metastore, f *metastoretest.Fixture) {
		if c.HiveServer == "" {
			f.Skip("no HiveServer2")
		}
		run(c, m, f)
	})
}

func TestEnginesReadAndDropViews(t *testing.T) {
	eachWithHive(t, func(c *testcluster.Cluster, m *Metastore, f *metastoretest.Fixture) {
		engines := map[string]func(testing.TB, ...string) [][]string{"by_hive": c.Hive}
		if c.HasSpark() {
			engines["by_spark"] = c.Spark
		}
		for name, run := range engines {
			view := f.Define(name, catalog.View)
			view.Storage.Format = catalog.Format{}
			view.ViewText = "select cast(1 as bigint) as `id`, 'a' as `name`"
			view.ExpandedText = view.ViewText
			view = f.Create(view)
			view.SetProperty("comment", "written back")
			f.OK(m.AlterTable(f.Context(), view.Name, view))
			f.Same(run(f, "select * from "+view.Name.String()), [][]string{{"1", "a"}})
			run(f, "drop view "+view.Name.String())
		}
		names, err := m.TableNames(f.Context(), f.Database.Name)
		f.OK(err)
		f.Same(names, []string{})
	})
}

func TestHivesOwnTableSurvivesDropAndRestore(t *testing.T) {
	eachWithHive(t, func(c *testcluster.Cluster, m *Metastore, f *metastoretest.Fixture) {
		name := catalog.NewName(f.Database.Name, "t")
		const recursive = "set mapreduce.input.fileinputformat.input.dir.recursive=true"
		c.Hive(f, recursive, "use "+name.Database,
			"create external table t (id bigint, name string) partitioned by (day string) skewed by (name) on ('a') stored as directories",
			"insert overwrite table t partition (day='1') select 1, 'a'",
			"analyze table t partition (day='1') compute statistics for columns")
		definition := c.Hive(f, "show create table "+name.String())
		image := f.Image(name)
		f.Same([]int{len(image.Statistics), len(image.Partitions[0].Storage.Skew.Folders)}, []int{2, 1})
		f.OK(m.DropTable(f.Context(), name))
		f.Restore(image)
		f.Same(f.Image(name), image)
		f.Same(c.Hive(f, "show create table "+name.String()), definition)
		f.Same(c.Hive(f, recursive, "select * from "+name.String()), [][]string{{"1", "a", "1"}})
	})
}

func TestTransactionalRowsSurviveQuarantine(t *testing.T) {
	eachWithHive(t, func(c *testcluster.Cluster, m *Metastore, f *metastoretest.Fixture) {
		quarantine := f.Quarantine()
		for partition, keys := range map[string][]string{"": nil, "partition (day='1')": {"day"}} {
			table := f.Create(f.Define(fmt.Sprint("t", len(keys)), catalog.Transactional, keys...))
			name, folder := table.Name, table.Storage.Location
			before, err := m.WriteID(f.Context(), name)
			f.OK(err)
			c.Hive(f, fmt.Sprintf("insert into %s %s values (1, 'a')", name, partition))
			if f.Server.Generation >= 4 { // Accurate statistics are what it guards.
				c.Hive(f, fmt.Sprintf("analyze table %s %s compute statistics for columns", name, partition))
			}
			if after, err := m.WriteID(f.Context(), name); err != nil || after == before {
				f.Errorf("the write id was %s and is %s: %v", before, after, err)
			}
			image := f.Image(name)
			f.OK(m.SetStatistics(f.Context(), name, image.Statistics))
			hidden, hiddenFolder := catalog.NewName(quarantine.Name, name.Table), catalog.Join(f.Scratch, name.Table)
			f.Relocate(name, hidden, hiddenFolder)
			f.OK(f.Storage.Move(f.Context(), folder, hiddenFolder))
			f.Relocate(hidden, name, folder)
			f.OK(f.Storage.Move(f.Context(), hiddenFolder, folder))
			f.Same(f.Image(name), image)

			table = f.Read(name)
			table.Storage.Columns[1].Name = "title"
			f.OK(m.AlterTable(f.Context(), name, table))
			f.Same(c.Hive(f, "select id from "+name.String()), [][]string{{"1"}})
		}
	})
}

func TestFieldsOutsideTheModelSurvive(t *testing.T) {
	each(t, func(_ *testcluster.Cluster, m *Metastore, f *metastoretest.Fixture) {
		table := f.Define("t", catalog.External)
		extra := record{tableRetention: int32(7), tableAccessed: int32(8)}
		if f.Server.Generation > 2 {
			extra[tableOwnerType] = int32(2)
		}
		table.Extra = extra.extra()
		table.Storage.Extra = record{sdCompressed: true, sdSerde: record{1: "named"}, sdParameters: map[string]string{"a": "b"}}.extra()
		stored := f.Create(table)
		stored.Owner = "other"
		f.OK(m.AlterTable(f.Context(), stored.Name, stored))
		stored = f.Read(stored.Name)
		f.Same([]catalog.Extra{stored.Extra, stored.Storage.Extra}, []catalog.Extra{table.Extra, table.Storage.Extra})
	})
}

func TestGuardExcludesAndSwaps(t *testing.T) {
	each(t, func(c *testcluster.Cluster, m *Metastore, f *metastoretest.Fixture) {
		table := f.Define("t", catalog.External)
		table.SetProperty(catalog.IcebergPointerProperty, "1.json")
		table = f.Create(table)
		forbidden := func(providers.Metastore) error { return errors.New("the change ran") }
		f.OK(m.Guard(f.Context(), table.Name, func(providers.Metastore) error {
			ctx, cancel := context.WithTimeout(f.Context(), 2*time.Second)
			defer cancel()
			if err := m.Guard(ctx, table.Name, forbidden); !errors.Is(err, context.DeadlineExceeded) {
				f.Errorf("a second guard: %v", err)
			}
			return nil
		}))

		table.SetProperty(lockProperty, "false")
		f.OK(m.AlterTable(f.Context(), table.Name, table))
		changed := table.Clone()
		changed.Owner = "bob"
		err := m.Guard(f.Context(), table.Name, func(guarded providers.Metastore) error {
			return guarded.AlterTable(f.Context(), table.Name, changed)
		})
		if c.Version < "4.1" { // Hive 2.3.10 and 4.0 have the swap, but not over Derby.
			f.Same(errors.Is(err, providers.ErrUnsupported), true)
			f.Same(f.Read(table.Name), table)
			return
		}
		f.OK(err)
		f.Same(refusedWith(m.alterTable(f.Context(), table.Name, table, expecting("0.json")), "has been modified"), true)
		f.Same(f.Read(table.Name), changed)
	})
}

func TestManyPartitions(t *testing.T) {
	count := 350
	if os.Getenv("SKEP_TEST_FULL") == "1" {
		count = 10_000 // other tests survey the whole metastore meanwhile
	}
	each(t, func(_ *testcluster.Cluster, m *Metastore, f *metastoretest.Fixture) {
		table := f.Create(f.Define("t", catalog.External, "n"))
		partitions := make([]*catalog.Partition, count)
		for i := range partitions {
			partitions[i] = metastoretest.Partition(table, fmt.Sprint(i))
		}
		f.OK(m.AddPartitions(f.Context(), table.Name, partitions))
		partitions, err := providers.AllPartitions(f.Context(), m, table)
		f.OK(err)
		f.Same(len(partitions), count)
		f.OK(m.AlterPartitions(f.Context(), table.Name, partitions))
		names, err := m.PartitionNames(f.Context(), table.Name)
		f.OK(err)
		f.OK(m.DropPartitions(f.Context(), table.Name, names[1:]))
		f.Same(len(f.Image(table.Name).Partitions), 1)
	})
}

// BenchmarkTables reads 2,000 tables of 20 columns, and reports the time over that of the bare calls.
func BenchmarkTables(b *testing.B) {
	clusters, err := testcluster.Running()
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range clusters {
		b.Run(c.Name, func(b *testing.B) {
			m, s := subject(b, c)
			f := metastoretest.NewFixture(b, s)
			names := make([]string, 2000)
			f.OK(inParallel(4, len(names), func(i int) error {
				names[i] = fmt.Sprint("t", i)
				table := f.Define(names[i], catalog.External)
				for n := range 18 {
					table.Storage.Columns = append(table.Storage.Columns, catalog.Column{Name: fmt.Sprint("c", n), Type: "string"})
				}
				return m.CreateTable(b.Context(), table)
			}))
			var bare time.Duration
			for b.Loop() {
				tables, err := m.Tables(b.Context(), f.Database.Name, names)
				f.OK(err)
				b.StopTimer()
				f.Same(len(tables), len(names))
				start := time.Now()
				f.OK(m.SkimTables(b.Context(), f.Database.Name, names))
				bare += time.Since(start)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(bare), "x-bare")
		})
	}
}

func TestOtherCatalog(t *testing.T) {
	each(t, func(_ *testcluster.Cluster, m *Metastore, f *metastoretest.Fixture) {
		options := m.Options
		options.Catalog = f.Database.Name
		other, err := Open(options)
		f.OK(err)
		f.Cleanup(func() { other.Close() })
		if _, err := other.Describe(f.Context()); err == nil {
			f.Fatal("a catalog that does not exist was described")
		}
		if f.Server.Generation == 2 {
			return
		}
		_, err = m.ask(f.Context(), writing("create_catalog"), record{1: record{1: options.Catalog, 3: f.Scratch}})
		f.OK(err)
		f.Cleanup(func() {
			_, err := m.ask(context.Background(), writing("drop_catalog"), record{1: options.Catalog})
			f.OK(err)
		})
		in := metastoretest.NewFixture(f.TB, metastoretest.Subject{Metastore: other, Storage: f.Storage, Scratch: f.Scratch})
		f.Same(in.Database.Location, catalog.Join(f.Scratch, in.Database.Name+".db"))
		table := in.Create(in.Define("t", catalog.External, "day"))
		f.OK(other.AddPartitions(f.Context(), table.Name, []*catalog.Partition{metastoretest.Partition(table, "1")}))
		table.Owner = "bob"
		f.OK(other.AlterTable(f.Context(), table.Name, table))
		image := in.Image(table.Name)
		f.OK(other.AlterPartitions(f.Context(), table.Name, image.Partitions))
		f.Same([]any{image.Table, len(image.Partitions)}, []any{table, 1})
		outside, err := providers.Table(f.Context(), m, table.Name)
		f.OK(err)
		f.Same(outside == nil, true)
	})
}

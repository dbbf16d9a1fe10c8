//go:build cluster

package bench

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

// BenchmarkRegister gives each contender a table of its own over one folder, with a Parquet file in each partition.
func BenchmarkRegister(b *testing.B) {
	c, count := testcluster.Get(b, "hive2"), scaled(5000)
	cluster, err := connect.Cluster(b.Context(), connect.Settings{Metastore: c.Metastore})
	must(b, err)
	database := c.Database(b, "bench_register")
	folder := catalog.Join(c.Filesystem, "tmp", database)
	b.Cleanup(func() {
		must(b, cluster.Storage.RemoveAll(context.Background(), folder))
		must(b, cluster.Close())
	})
	writeDayFolders(b, cluster.Storage, folder, count)
	var tables []catalog.Name
	// Each round of each contender starts with a table without partitions.
	next := func() catalog.Name {
		tables = append(tables, catalog.NewName(database, fmt.Sprint("t", len(tables))))
		return tables[len(tables)-1]
	}
	create := func() catalog.Name {
		name := next()
		c.Hive(b, fmt.Sprintf("CREATE EXTERNAL TABLE %s (id BIGINT) PARTITIONED BY (day STRING) STORED AS PARQUET LOCATION '%s'", name, folder))
		return name
	}
	repair := func(engine func(testing.TB, ...string) [][]string, name catalog.Name) time.Duration {
		return timed(func() { engine(b, "MSCK REPAIR TABLE "+name.String()) })
	}
	var plans []time.Duration
	var dir string
	first := medians(3,
		func() time.Duration { return repair(c.Spark, create()) },
		func() time.Duration { return repair(c.Hive, create()) },
		func() time.Duration { return addDays(b, cluster.Metastore, create(), count, nil) },
		func() time.Duration {
			return addDays(b, cluster.Metastore, create(), count, catalog.FileCounts(cluster.Server.Generation, 1, 300))
		},
		func() time.Duration {
			dir = b.TempDir()
			writeFile(b, dir, "main.hcl", fmt.Sprintf("cluster \"c\" { metastore = %q }\nregistration \"r\" {\n table = \"%s\"\n files { path = %q }\n}\n", c.Metastore, next(), folder))
			planned := skep(b, dir, "plan", "-out=saved")
			if !strings.Contains(planned.output, fmt.Sprintf("with %d row", count)) {
				b.Fatalf("skep has not read every footer:\n%.2000s", planned.output)
			}
			plans = append(plans, planned.time)
			return planned.time + skep(b, dir, "apply", "saved").time
		})
	spark, hive, thrift, counted, whole := first[0], first[1], first[2], first[3], first[4]
	for _, name := range tables {
		if names, err := cluster.Metastore.PartitionNames(b.Context(), name); err != nil || len(names) != count {
			b.Fatalf("%s has %d partitions: %v", name, len(names), err)
		}
	}
	sparkAgain := repair(c.Spark, tables[0])
	again := medians(3,
		func() time.Duration { return repair(c.Hive, tables[1]) },
		func() time.Duration { return skep(b, dir, "plan", "-detailed-exitcode").time })

	fmt.Printf("Registering %d partitions on %s\n", count, c.Name)
	report("skep plan and apply", whole)
	report("of that the plan, which reads each file's schema", slices.Sorted(slices.Values(plans))[1])
	report("Hive: MSCK REPAIR TABLE", hive)
	report("Spark: MSCK REPAIR TABLE", spark)
	report("the bare batched Thrift calls", thrift)
	report("the same, told each folder's file counts as by skep", counted)
	ratio("the faster MSCK / skep plan and apply", min(hive, spark), whole, "2 or more, or the next line")
	ratio("skep plan and apply / Thrift", whole, thrift, "1.2 or less, or the last line")
	report("skep plan, with nothing to do", again[1])
	report("Hive: a second MSCK", again[0])
	report("Spark: a second MSCK", sparkAgain)
	ratio("the faster second MSCK / skep plan", min(again[0], sparkAgain), again[1], "5 or more")
}

// addDays times the bare Thrift calls.
func addDays(b *testing.B, m providers.Metastore, name catalog.Name, count int, properties map[string]string) time.Duration {
	table, err := providers.Table(b.Context(), m, name)
	must(b, err)
	table.Storage.SerdeProperties = nil // skep sends none, and each costs the server a row
	partitions := make([]*catalog.Partition, count)
	for i := range partitions {
		partitions[i] = &catalog.Partition{Values: []string{fmt.Sprint(i)}, Storage: table.Storage, Properties: properties}
		partitions[i].Storage.Location = fmt.Sprintf("%s/day=%d", table.Folder(), i)
	}
	return timed(func() { must(b, m.AddPartitions(b.Context(), name, partitions)) })
}

func writeDayFolders(b *testing.B, s providers.Storage, folder string, count int) {
	type row struct {
		ID int64 `parquet:"id"`
	}
	var file bytes.Buffer
	must(b, parquet.Write(&file, []row{{1}}))
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(32)
	for i := range count {
		group.Go(func() error {
			day := fmt.Sprintf("%s/day=%d", folder, i)
			if err := s.MkdirAll(ctx, day, 0o755); err != nil {
				return err
			}
			return providers.WriteFile(ctx, s, day+"/part-0.parquet", file.Bytes(), providers.CreateOptions{})
		})
	}
	must(b, group.Wait())
}

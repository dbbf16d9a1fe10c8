//go:build cluster

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/providers"
	"skep/providers/connect"
)

// BenchmarkDataCheckpoint has no peer. It runs on the embedded cluster, so that it shows skep's own share of the work.
func BenchmarkDataCheckpoint(b *testing.B) {
	dir, count := b.TempDir(), scaled(100_000)
	writeFile(b, dir, "main.hcl", `
cluster "c" { metastore = "embedded:cluster" }
database "db" {}
table "db" "t" {
  column "id" { type = "int" }
  partition_key "n" { type = "int" }
}`)
	skep(b, dir, "apply", "-auto-approve")
	c, err := connect.Cluster(b.Context(), connect.Settings{Metastore: "embedded:" + filepath.Join(dir, "cluster")})
	must(b, err)
	defer c.Close()
	table, err := providers.Table(b.Context(), c.Metastore, catalog.Name{Database: "db", Table: "t"})
	must(b, err)
	load := func(from, to int, file string) {
		var partitions []*catalog.Partition
		for n := from; n < to; n++ {
			p := &catalog.Partition{Values: []string{fmt.Sprint(n)}, Storage: table.Storage, Properties: map[string]string{"numRows": "1"}}
			p.Storage.Location = catalog.Join(table.Folder(), fmt.Sprint("n=", n))
			folder := catalog.ParseLocation(p.Storage.Location).Path
			must(b, os.MkdirAll(folder, 0o755))
			writeFile(b, folder, file, "1\n")
			partitions = append(partitions, p)
		}
		must(b, c.Metastore.AddPartitions(b.Context(), table.Name, partitions))
	}
	step := func(what, want string, arguments ...string) {
		m := skep(b, dir, arguments...)
		if !strings.Contains(m.output, want) {
			b.Fatalf("no %q in:\n%s", want, m.output)
		}
		report(fmt.Sprintf("%s (%d MB)", what, m.memory>>20), m.time)
	}
	load(0, count, "good")
	step(fmt.Sprintf("checkpoint -data, %d partitions", count), "1 table", "checkpoint", "-data", "good")
	load(count-count/10, count+count/10, "bad")
	step("rollback -data of a load into a tenth of them and as many new ones", "1 changed", "rollback", "-data", "-auto-approve")
	step("the plan after it", "No changes", "plan", "-rollback=good", "-data")
	step("undoing the rollback", "1 changed", "rollback", "-to=3", "-auto-approve")
}

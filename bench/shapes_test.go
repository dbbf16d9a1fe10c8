//go:build cluster

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skep/internal/testcluster"
)

// shape is a kind of warehouse that strains one thing.
type shape struct {
	name, unit string
	size       int
	// prepare fills a folder, and returns its configuration, in which CHANGE stands where a column will be added.
	prepare func(b *testing.B, dir string, size int) string
	// age runs after the first apply.
	age func(b *testing.B, dir, configuration string, size int)
}

const sandbox = "cluster \"c\" { metastore = \"embedded:.sandbox\" }\n"

func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.ReplaceAll(format, "#", fmt.Sprint(i)))
	}
	return text.String()
}

func managedTables(database string, count int, columns string) string {
	return repeat(count, fmt.Sprintf("table %q \"t#\" {\n  kind = \"managed\"\n\n%s\n  CHANGE\n}\n", database, columns))
}

const oneColumn = "  column \"id\" { type = \"int\" }\n"

var shapes = []shape{
	{name: "wide", unit: "columns in each of 20 tables", size: 500, prepare: func(_ *testing.B, _ string, size int) string {
		return sandbox + "database \"d\" {}\n" + managedTables("d", 20, repeat(size, "  column \"c#\" { type = \"decimal(9,2)\" }\n"))
	}},
	{name: "deep", unit: "tables with a type 60 deep", size: 200, prepare: func(_ *testing.B, _ string, size int) string {
		deep := strings.Repeat("struct<a#:int,b:array<map<string,", 20) + "int" + strings.Repeat(">>>", 20)
		return sandbox + "database \"d\" {}\n" + managedTables("d", size, "  column \"c\" { type = \""+deep+"\" }\n")
	}},
	{name: "databases", unit: "databases of 3 tables", size: 200, prepare: func(_ *testing.B, _ string, size int) string {
		return sandbox + repeat(size, "database \"d#\" {}\n"+strings.ReplaceAll(managedTables("DB", 3, oneColumn), "DB", "d#"))
	}},
	{name: "partitions", unit: "partitions of one table", size: 10_000, prepare: func(b *testing.B, dir string, size int) string {
		for i := range size {
			folder := filepath.Join(dir, ".sandbox/warehouse/d.db/t0", fmt.Sprintf("day=%d/hour=%d", i/24, i%24))
			must(b, os.MkdirAll(folder, 0o755))
			writeFile(b, folder, "rows", "1\n")
		}
		return sandbox + "database \"d\" {}\n" + managedTables("d", 1, repeat(10, "  column \"c#\" { type = \"int\" }\n")+
			"  partition_key \"day\" { type = \"int\" }\n  partition_key \"hour\" { type = \"int\" }\n  discover_partitions = true\n")
	}},
	{name: "checkpoints", unit: "checkpoints of 20 tables", size: 100,
		prepare: func(*testing.B, string, int) string {
			return sandbox + "database \"d\" {}\n" + managedTables("d", 20, oneColumn)
		},
		age: func(b *testing.B, dir, configuration string, size int) {
			for i := range size {
				writeFile(b, dir, "main.hcl", strings.ReplaceAll(strings.Replace(configuration, "CHANGE", fmt.Sprintf("comment = \"%d\"", i), 1), "CHANGE", ""))
				skep(b, dir, "apply", "-auto-approve")
			}
		}},
	{name: "latency", unit: "tables on Hive 4.1 and HDFS, 5 ms away", size: 30, prepare: func(b *testing.B, _ string, size int) string {
		c, database := testcluster.Get(b, "hive4"), testcluster.UniqueName("far")
		filesystem := distant(b, c.Filesystem)
		b.Cleanup(func() { c.RunHadoop(b, "fs", "-rm", "-r", "-f", "-skipTrash", "/tmp/"+database) })
		return fmt.Sprintf("cluster \"c\" {\n  metastore = %q\n  filesystem = %q\n}\ndatabase %q { location = \"/tmp/%[3]s/db\" }\n", distant(b, c.Metastore), filesystem, database) +
			managedTables(database, size, oneColumn)
	}},
}

//go:build cluster

package register_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/format/alltypes"
	"skep/internal/skeptest"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

// onCluster returns a world whose rows Spark reads, or Hive where the cluster has no Spark.
func onCluster(t *testing.T, c *testcluster.Cluster, database string) *world {
	w := newWorld(t, skeptest.New(t), connect.Settings{Metastore: c.Metastore}, database, catalog.Join(c.Filesystem, "/tmp", testcluster.UniqueName("register")))
	w.clusterBlock = w.expand(fmt.Sprintf("cluster \"c\" {\n metastore = %q\n quarantine = \"$ROOT/.quarantine\"\n}\n", c.Metastore))
	w.configure("")
	w.hiveReads = !c.HasSpark()
	w.query = func(table string) []string {
		if !w.hiveReads {
			return lines(c.Spark(t, "REFRESH TABLE "+w.name(table).String(), "SELECT * FROM "+w.name(table).String()))
		}
		return lines(c.Hive(t, "SELECT * FROM "+w.name(table).String()))
	}
	return w
}

func lines(rows [][]string) (lines []string) {
	for _, row := range rows {
		// Hive shows a partition's missing value by its name.
		lines = append(lines, strings.NewReplacer(testcluster.Null, "", catalog.DefaultPartitionValue, "").Replace(strings.Join(row, "|")))
	}
	slices.Sort(lines)
	return lines
}

func TestScenariosOnServers(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		for name, scenario := range scenarios {
			// Spark reads every scenario. Hive is slower.
			if !c.HasSpark() && !slices.Contains([]string{"repair", "rewrite", "second copy"}, name) && os.Getenv("SKEP_TEST_FULL") == "" {
				continue
			}
			t.Run(name, func(t *testing.T) { scenario(onCluster(t, c, testcluster.UniqueName("register"))) })
		}
	})
}

func TestHive2ReadsHAWQsFiles(t *testing.T) {
	c := testcluster.Get(t, "hive2")
	for _, scenario := range []func(*world){cut, rewrite, avroFiles} {
		w := onCluster(t, c, testcluster.UniqueName("register"))
		w.hiveReads = true
		scenario(w)
	}
}

// TestEveryTypeComesBack restores what Spark and Hive wrote, from a manifest and from the files alone.
func TestEveryTypeComesBack(t *testing.T) {
	c := testcluster.Get(t, "hive2")
	for _, format := range []string{"parquet", "orc", "avro", "text"} {
		t.Run(format, func(t *testing.T) {
			w := onCluster(t, c, testcluster.UniqueName("register"))
			table := alltypes.New(alltypes.Spark, format)
			c.Spark(t, table.Statements(w.name("old").String())...)
			want := w.query("old")
			w.extract("old")
			w.check(w.Metastore.DropTable(t.Context(), w.name("old")))
			w.register("t", "append")
			w.roundTrip(func(string) { w.wantRows("t", want...) })
			if format != "text" {
				w.configure(strings.Replace(filesBlock, "/in", "/db/old", 1))
				w.roundTrip(func(string) { w.equal(len(w.query("t")), len(want)) })
			}
		})
	}
}

// TestORCFilesWithOtherColumns has Spark write files that each engine reads in its own way.
func TestORCFilesWithOtherColumns(t *testing.T) {
	hive2 := testcluster.Get(t, "hive2")
	source := onCluster(t, hive2, testcluster.UniqueName("register"))
	files := map[string][]byte{}
	for folder, columns := range map[string]string{"k=1": "1 AS id, 'a' AS Name", "k=2": "'x' AS more, 2L AS id"} {
		hive2.Spark(t, "INSERT OVERWRITE DIRECTORY '"+source.path(folder)+"' USING orc SELECT "+columns)
		for name := range source.files(folder) {
			data, err := providers.ReadFile(t.Context(), source.Storage, source.path(folder+"/"+name))
			source.check(err)
			files["in/"+folder+"/"+name] = data
		}
	}
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		w := onCluster(t, c, testcluster.UniqueName("register"))
		for name, data := range files {
			w.put(name, data)
		}
		w.configure(filesBlock)
		if w.Server.Generation > 2 {
			w.blocked("column_shift", `Column "id" is number 2 in`)
			w.roundTrip(func(string) { w.wantRows("t", "1|a||1", "|2||2") }, "-allow=column_shift")
			return
		}
		w.blocked("column_rename", `Column "name" is called "Name" in`)
		w.roundTrip(func(string) {
			w.wantRows("t", "1|a||1", "2||x|2")
			w.equal(lines(c.Hive(t, "SELECT * FROM "+w.name("t").String())), []string{"1|||1", "2||x|2"})
		}, "-allow=column_rename")
	})
}

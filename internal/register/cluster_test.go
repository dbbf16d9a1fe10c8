//go:build cluster

package register_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/format/alltypes"
	"skep/internal/format/hawq/hawqtest"
	"skep/internal/skeptest"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

// onCluster returns a world whose rows Spark reads, or Hive where the cluster has no Spark.
func onCluster(t *testing.T, c *testcluster.Cluster, database string) *world {
	w := newWorld(t, skeptest.New(t), connect.Settings{Metastore: c.Metastore}, database, catalog.Join(c.Filesystem, "/tmp", testcluster.UniqueName("register")))
	w.clusterBlock = w.expand(fmt.Sprintf("cluster \"c\" {\n metastore = %q\n time_zone = \"UTC\"\n quarantine = \"$ROOT/.quarantine\"\n}\n", c.Metastore))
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

// TestEmptyBucketsKeepTheirPlaces restores a table of Hive 2, which finds a bucket by its file's place among the others.
func TestEmptyBucketsKeepTheirPlaces(t *testing.T) {
	c := testcluster.Get(t, "hive2")
	w := onCluster(t, c, testcluster.UniqueName("register"))
	c.Hive(t, "USE "+w.database, "CREATE EXTERNAL TABLE old (id INT) CLUSTERED BY (id) INTO 3 BUCKETS")
	for bucket, rows := range []string{"", "1\n", "2\n"} {
		w.put(fmt.Sprintf("db/old/00000%d_0", bucket), []byte(rows))
	}
	w.extract("old")
	w.check(w.Metastore.DropTable(t.Context(), w.name("old")))
	w.register("t", "append")
	w.roundTrip(func(string) {
		w.equal(lines(c.Hive(t, "SET hive.fetch.task.conversion=none", "SELECT id FROM "+w.name("t").String()+" TABLESAMPLE (BUCKET 2 OUT OF 3)")), []string{"1"})
	})
}

func TestAFileThatAJobHasOpenIsRefused(t *testing.T) {
	w := onCluster(t, testcluster.Get(t, "hive4"), testcluster.UniqueName("register"))
	w.create("t", func(t *catalog.Table) { t.Storage.Format, _ = catalog.NamedFormat("text") }, "id int")
	w.put("db/t/a", []byte("1\n"))
	// HDFS lists the file with the bytes of its first block, which are all that the manifest records.
	w.Write("m.yml", strings.Replace(w.Must("extract", w.name("t").String()), "size: 2", "size: 512", 1))
	w.remove("db/t/a")
	job, err := w.Storage.Create(t.Context(), w.path("db/t/a"), providers.CreateOptions{BlockSize: 512})
	w.check(err)
	defer job.Close()
	_, err = job.Write([]byte(strings.Repeat("1\n", 300)))
	w.check(errors.Join(err, job.Sync()))
	w.register("t", "repair")
	output, _ := w.Run("plan")
	w.says(output, "a job is still writing $FS$ROOT/db/t/a")
}

func TestAnAvroSchemaFollowsTheCopy(t *testing.T) {
	c := testcluster.Get(t, "hive2")
	w := onCluster(t, c, testcluster.UniqueName("register"))
	schema := []byte(`{"type":"record","name":"Click","fields":[{"name":"id","type":"int"}]}`)
	w.put("old/a.avsc", schema)
	w.put("new/a.avsc", schema)
	for _, folder := range []string{"old", "new"} {
		w.putAvro(folder+"/t/a", `{"name":"id","type":"int"}`, map[string]any{"id": 1})
	}
	c.Hive(t, w.expand("CREATE EXTERNAL TABLE $DB.old STORED AS AVRO LOCATION '$ROOT/old/t' TBLPROPERTIES ('avro.schema.url'='$FS$ROOT/old/a.avsc')"))
	w.extract("old")
	w.configure("registration \"r\" {\n table = \"$DB.t\"\n manifest {\n file = \"m.yml\"\n locations = { \"$ROOT/old\" = \"$ROOT/new\" }\n }\n}")
	w.Apply()
	w.remove("old")
	w.hiveReads = true
	w.wantRows("t", "1")
}

// TestTimestampsKeepTheirClockInTheClustersZone has Spark read in that zone. Hive 4 takes it from the file.
func TestTimestampsKeepTheirClockInTheClustersZone(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		w := onCluster(t, c, testcluster.UniqueName("register"))
		w.put("in/1", hawqtest.File(t, "a timestamp, b timestamptz", "2020-07-01 12:00:00|2020-07-01 12:00:00"))
		w.manifest("a timestamp, b timestamptz", w.entries("in/1"))
		inUTC := w.clusterBlock
		set := func(setting string) {
			w.clusterBlock = strings.Replace(inUTC, `time_zone = "UTC"`, setting, 1)
			w.register("t", "append")
		}
		set("")
		w.refuses(`give cluster "c" a time_zone`)
		if c.HiveGateway != "" {
			set(fmt.Sprintf("hiveserver = %q", c.HiveServer))
			w.says(w.Must("plan"), "in the time zone UTC")
		}
		set(`time_zone = "Europe/Oslo"`)
		w.Apply()
		query, want := "SELECT CAST(a AS string), CAST(b AS string) FROM "+w.name("t").String(), []string{"2020-07-01 12:00:00|2020-07-01 14:00:00"}
		if c.HasSpark() {
			w.equal(lines(c.Spark(t, "SET TIME ZONE 'Europe/Oslo'", query)), want)
		} else {
			w.equal(lines(c.Hive(t, query)), want)
		}
	})
}

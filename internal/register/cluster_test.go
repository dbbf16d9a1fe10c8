//go:build cluster

package register_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/format/alltypes"
	"skep/internal/shared"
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
			output, _ := w.Run("apply", "-auto-approve")
			w.says(output, "column_shift", `Column "id" is number 2 in`)
			w.wantTables("")
			w.roundTrip(func(string) { w.wantRows("t", "1|a||1", "|2||2") }, "-allow=column_shift")
			return
		}
		output, _ := w.Run("apply", "-auto-approve")
		w.says(output, "column_rename", `Column "name" is called "Name" in`)
		w.wantTables("")
		w.roundTrip(func(string) {
			w.wantRows("t", "1|a||1", "2||x|2")
			w.equal(lines(c.Hive(t, "SELECT * FROM "+w.name("t").String())), []string{"1|||1", "2||x|2"})
		}, "-allow=column_rename")
	})
}

// TestCarbonDataReadsWhatSkepRegistered runs CarbonData's own jars, which need Java 8.
func TestCarbonDataReadsWhatSkepRegistered(t *testing.T) {
	java := os.Getenv("SKEP_TEST_JAVA8")
	if java == "" {
		t.Skip("SKEP_TEST_JAVA8 does not name the folder of a JDK 8")
	}
	c := testcluster.Get(t, "hive2")
	// The store names its aggregate table as shop.sales_totals.
	w, work := onCluster(t, c, "shop"), t.TempDir()
	engine, _ := filepath.Abs("../format/carbon/testdata/engine")
	run := func(input string, words ...string) string {
		cmd, stderr := exec.CommandContext(t.Context(), words[0], words[1:]...), new(bytes.Buffer)
		cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.Env = work, strings.NewReader(input), stderr, append(os.Environ(), "TZ=UTC", "SPARK_LOCAL_IP=127.0.0.1")
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s\n%s", words[0], err, output, stderr)
		}
		return string(output)
	}
	run("", "mvn", "-q", "-B", "-f", engine, "dependency:copy-dependencies", "-DoutputDirectory="+work+"/jars")
	run("", java+"/bin/javac", "-proc:none", "-cp", "jars/*", "-d", ".", engine+"/Engine.java")
	w.check(os.WriteFile(work+"/hive-site.xml", fmt.Appendf(nil,
		"<configuration><property><name>hive.metastore.uris</name><value>%s</value></property><property><name>fs.defaultFS</name><value>%s</value></property></configuration>",
		c.Metastore, c.Filesystem), 0o644))

	w.putShop()
	w.putAll("store/sdk", os.DirFS(shared.Path(t, "carbondata", "sdk-1.6")))
	w.putAll("store/old", os.DirFS(shared.Path(t, "carbondata", "store-2017-04", "default", "t3")))
	w.carbon("shop", "null")
	w.Apply()
	sdk, nested := w.files("store/sdk"), w.files("store/nested")
	var rows []string
	for line := range strings.Lines(run(`USE shop
SELECT * FROM nested
SELECT * FROM parted ORDER BY id
SELECT id FROM parted WHERE zone = 'a b/c:d'
SELECT country, sum(amount) FROM sales GROUP BY country ORDER BY country
SELECT count(*), max(intfield) FROM sdk
SELECT count(*), min(country) FROM old
SELECT count(*) FROM unloaded
SELECT * FROM flat
DROP TABLE flat
DROP TABLE sdk
SET carbon.enable.vector.reader=false
SELECT * FROM changed ORDER BY id`, java+"/bin/java", "-XX:TieredStopAtLevel=1", "-cp", ".:jars/*", "Engine", w.path("carbon"))) {
		if row, ok := strings.CutPrefix(strings.TrimSpace(line), "row: "); ok {
			rows = append(rows, row)
		}
	}
	w.equal(rows, []string{
		"1|WrappedArray(a, b)|[Oslo,150]|Map(x -> 7)|WrappedArray([n,1.25])|true",
		"1|1.50|2026-01-01|east", "2|2.50|2026-01-01|a b/c:d", "3|3.50|2026-01-02|null", "5|5.50|2026-01-01|east", "2",
		"NO|3", "SE|4", "10|9", "10|china", "0", "a", "b",
		"carbon.enable.vector.reader|false", "2|TWO|null", "3|three|null", "4|four|null", "6|six|new",
	})
	// As the plan says, CarbonData goes by the schema file where there is one. Plain Spark goes by the metastore.
	c.Spark(t, "DROP TABLE shop.nested")
	w.equal([]any{w.files("store/sdk"), w.files("store/nested"), len(w.files("store/flat"))}, []any{sdk, nested, 0})
}

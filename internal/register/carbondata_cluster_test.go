//go:build cluster

package register_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/shared"
	"skep/internal/testcluster"
)

// allowSnapshots lets the world's folder have snapshots, and deletes those that the test leaves.
func (w *world) allowSnapshots(c *testcluster.Cluster) {
	c.RunHadoop(w.t, "dfsadmin", "-allowSnapshot", w.root)
	w.t.Cleanup(func() {
		for _, snapshot := range w.snapshots() {
			w.check(w.Storage.DeleteSnapshot(context.Background(), w.root, catalog.Base(snapshot)))
		}
	})
}

func (w *world) snapshots() (locations []string) {
	entries, err := w.Storage.List(context.Background(), w.path(".snapshot"))
	w.check(err)
	for _, entry := range entries {
		locations = append(locations, entry.Location)
	}
	return locations
}

func TestASnapshotKeepsAStoreUntilItIsNamed(t *testing.T) {
	c := testcluster.Get(t, "hive4")
	w := onCluster(t, c, testcluster.UniqueName("register"))
	w.putShop()
	w.carbon(w.database, `["flat", "parted"]`)
	w.blocked("unprotected_store", "its DROP TABLE deletes the table's folder", "hdfs dfsadmin -allowSnapshot $FS$ROOT/store")
	w.roundTrip(func(string) { w.wantTables("flat parted") }, "-allow=unprotected_store")
	w.allowSnapshots(c)
	t.Run("only the owner may take one", func(t *testing.T) {
		t.Setenv("HADOOP_USER_NAME", "guest")
		w.says(w.Must("plan"), "unprotected_store", "who may take a snapshot of $FS$ROOT,")
	})

	w.says(w.Must("plan"), "takes a snapshot of $FS$ROOT,")
	w.equal(len(w.snapshots()), 0)
	var snapshot string
	w.roundTrip(func(output string) { snapshot = regexp.MustCompile(`skep gc (hdfs:\S+)`).FindStringSubmatch(output)[1] })
	w.Must("gc", "-older-than=0s", "-auto-approve")
	w.equal(w.snapshots(), []string{snapshot})
	w.equal(w.files(".snapshot/"+catalog.Base(snapshot)+"/store"), w.files("store"))
	w.Must("gc", "-auto-approve", snapshot)
	w.equal(len(w.snapshots()), 0)
}

// carbonEngine returns a function that runs statements in a new session of CarbonData's own jars, and returns their rows.
func (w *world) carbonEngine(c *testcluster.Cluster, java string) func(statements string) []string {
	work := w.t.TempDir()
	engine, _ := filepath.Abs("../format/carbon/testdata/engine")
	run := func(input string, words ...string) string {
		cmd, stderr := exec.CommandContext(w.t.Context(), words[0], words[1:]...), new(bytes.Buffer)
		cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.Env = work, strings.NewReader(input), stderr, append(os.Environ(), "TZ=UTC", "SPARK_LOCAL_IP=127.0.0.1")
		output, err := cmd.Output()
		if err != nil {
			w.t.Fatalf("%s: %v\n%s\n%s", words[0], err, output, stderr)
		}
		return string(output)
	}
	run("", "mvn", "-q", "-B", "-f", engine, "-Dmaven.artifact.threads=8", "dependency:copy-dependencies", "-DoutputDirectory="+work+"/jars")
	run("", java+"/bin/javac", "-proc:none", "-cp", "jars/*", "-d", ".", engine+"/Engine.java")
	w.check(os.WriteFile(work+"/hive-site.xml", fmt.Appendf(nil,
		"<configuration><property><name>hive.metastore.uris</name><value>%s</value></property><property><name>fs.defaultFS</name><value>%s</value></property></configuration>",
		c.Metastore, c.Filesystem), 0o644))
	return func(statements string) (rows []string) {
		for line := range strings.Lines(run(statements, java+"/bin/java", "-XX:TieredStopAtLevel=1", "-cp", ".:jars/*", "Engine", w.path("carbon"))) {
			if row, ok := strings.CutPrefix(strings.TrimSpace(line), "row: "); ok {
				rows = append(rows, row)
			}
		}
		return rows
	}
}

func TestCarbonDataReadsWhatSkepRegistered(t *testing.T) {
	java := os.Getenv("SKEP_TEST_JAVA8")
	if java == "" {
		t.Skip("SKEP_TEST_JAVA8 does not name the folder of a JDK 8")
	}
	c := testcluster.Get(t, "hive2")
	// The store names its aggregate table as shop.sales_totals.
	w := onCluster(t, c, "shop")
	session := w.carbonEngine(c, java)
	w.putShop()
	w.putAll("store/sdk", os.DirFS(shared.Path(t, "carbondata", "sdk-1.6")))
	w.putAll("store/old", os.DirFS(shared.Path(t, "carbondata", "store-2017-04", "default", "t3")))
	w.allowSnapshots(c)
	w.carbon("shop", "null")
	w.Apply()
	sdk, nested := w.files("store/sdk"), w.files("store/nested")
	changed := []string{"carbon.enable.vector.reader|false", "2|TWO|null", "3|three|null", "4|four|null", "6|six|new"}
	const readChanged = "SET carbon.enable.vector.reader=false\nSELECT * FROM shop.changed ORDER BY id\n"
	w.equal(session(`USE shop
SELECT * FROM nested
SELECT * FROM parted ORDER BY id
SELECT id FROM parted WHERE zone = 'a b/c:d'
INSERT INTO sales VALUES ('SE', 5)
SELECT country, sum(amount) FROM sales GROUP BY country ORDER BY country
SELECT count(*), max(intfield) FROM sdk
SELECT count(*), min(country) FROM old
SELECT count(*) FROM unloaded
SELECT * FROM flat
`+readChanged+`DROP TABLE changed
DROP TABLE sdk`), append([]string{
		"1|WrappedArray(a, b)|[Oslo,150]|Map(x -> 7)|WrappedArray([n,1.25])|true",
		"1|1.50|2026-01-01|east", "2|2.50|2026-01-01|a b/c:d", "3|3.50|2026-01-02|null", "5|5.50|2026-01-01|east", "2",
		"NO|3", "SE|9", "10|9", "10|china", "0", "a", "b",
	}, changed...))
	// CarbonData goes by the schema file where there is one. Plain Spark goes by the metastore.
	c.Spark(t, "DROP TABLE shop.nested")
	w.equal([]any{w.files("store/sdk"), w.files("store/nested"), len(w.files("store/changed"))}, []any{sdk, nested, 0})

	c.RunHadoop(t, "fs", "-cp", "-p", w.snapshots()[0]+"/store/changed", w.path("store"))
	w.Apply()
	w.equal(session(readChanged), changed)
}

func TestOnlyItsDatabaseEndangersWhatTheSDKWrote(t *testing.T) {
	w := onCluster(t, testcluster.Get(t, "hive4"), testcluster.UniqueName("register"))
	w.putAll("store/sdk", os.DirFS(shared.Path(t, "carbondata", "sdk-1.6")))
	w.carbon(w.database, "null")
	w.roundTrip(func(string) { w.wantTables("sdk") })
	w.putAll("db/sdk", os.DirFS(shared.Path(t, "carbondata", "sdk-1.6")))
	w.configure("registration \"r\" {\n database = \"$DB\"\n carbondata { path = \"$ROOT/db\" }\n}")
	w.blocked("unprotected_store", "DROP DATABASE deletes")
}

//go:build cluster

package testcluster_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"skep/internal/testcluster"
)

func wantRows(t *testing.T, got [][]string, want ...[]string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// scratch names a folder on HDFS that is removed when the test ends.
func scratch(t *testing.T, c *testcluster.Cluster) string {
	dir := c.Filesystem + "/tmp/" + testcluster.UniqueName("smoke")
	t.Cleanup(func() { c.RunHadoop(t, "fs", "-rm", "-r", "-f", dir) })
	return dir
}

func TestHDFS(t *testing.T) {
	t.Parallel()
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		local, dir := t.TempDir(), scratch(t, c)
		if err := os.WriteFile(filepath.Join(local, "file"), []byte("honey"), 0o600); err != nil {
			t.Fatal(err)
		}
		c.RunHadoop(t, "distcp", "file://"+local, dir)
		c.RunHadoop(t, "fs", "-setfacl", "-m", "user:bee:r-x", dir)
		c.RunHadoop(t, "dfsadmin", "-allowSnapshot", dir)
		c.RunHadoop(t, "fs", "-createSnapshot", dir, "first")
		got := c.RunHadoop(t, "fs", "-stat", "%b %o", dir+"/.snapshot/first/file")
		c.RunHadoop(t, "fs", "-deleteSnapshot", dir, "first")
		if want := "5 " + strconv.FormatInt(c.BlockSize, 10) + "\n"; got != want {
			t.Errorf("size and block size in the snapshot: got %q, want %q", got, want)
		}
	})
}

func TestHive(t *testing.T) {
	t.Parallel()
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		use := "USE " + c.Database(t, "smoke")
		c.Hive(t, use, "CREATE TABLE source (id INT, name STRING) STORED AS ORC",
			"INSERT INTO source VALUES (1, 'NULL'), (2, NULL), (3, 'mjöd')")
		all := [][]string{{"1", "NULL"}, {"2", testcluster.Null}, {"3", "mjöd"}}

		for _, format := range []string{"TEXTFILE", "PARQUET", "AVRO"} {
			t.Run("insert select into "+format, func(t *testing.T) {
				wantRows(t, c.Hive(t, use, "CREATE TABLE t_"+format+" (id INT) PARTITIONED BY (p INT) STORED AS "+format,
					"INSERT INTO t_"+format+" PARTITION (p) SELECT id, id * 2 FROM source WHERE id > 2",
					"SELECT * FROM t_"+format+" WHERE p = 6"), []string{"3", "6"})
			})
		}
		t.Run("jobs of several sessions", func(t *testing.T) {
			for _, row := range all {
				t.Run(row[0], func(t *testing.T) {
					t.Parallel()
					wantRows(t, c.Hive(t, use, "CREATE TABLE own_"+row[0]+" AS SELECT * FROM source WHERE id = "+row[0],
						"SELECT max(id) FROM own_"+row[0]), row[:1])
				})
			}
		})
		t.Run("binary", func(t *testing.T) {
			wantRows(t, c.Hive(t, "SELECT unhex('00FF')"), []string{"00ff"})
		})
		t.Run("export and import", func(t *testing.T) {
			dir := scratch(t, c)
			wantRows(t, c.Hive(t, use, "EXPORT TABLE source TO '"+dir+"'", "IMPORT TABLE imported FROM '"+dir+"'",
				"SELECT * FROM imported"), all...)
		})
		t.Run("column statistics", func(t *testing.T) {
			var described []string
			for _, row := range c.Hive(t, use, "ANALYZE TABLE source COMPUTE STATISTICS FOR COLUMNS", "DESCRIBE FORMATTED source id") {
				described = append(described, row...)
			}
			if text := strings.Join(strings.Fields(strings.Join(described, " ")), " "); !strings.Contains(text, "id int 1 3") && !strings.Contains(text, "max 3") {
				t.Errorf("no maximum of 3 in %q", text)
			}
		})
		t.Run("transactions", func(t *testing.T) {
			wantRows(t, c.Hive(t, use,
				"CREATE TABLE acid (id INT, name STRING) CLUSTERED BY (id) INTO 1 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional'='true')",
				"INSERT INTO acid SELECT * FROM source", "UPDATE acid SET name = 'wax' WHERE id = 2",
				"DELETE FROM acid WHERE id = 1", "SELECT * FROM acid ORDER BY id"), []string{"2", "wax"}, all[2])
		})
		t.Run("the metastore checks column types", func(t *testing.T) {
			_, err := c.TryHive(use, "CREATE TABLE typed (name STRING)", "ALTER TABLE typed CHANGE name name ARRAY<INT>")
			wantError(t, err, "incompatible")
		})
	})
}

func TestSpark(t *testing.T) {
	t.Parallel()
	testcluster.Each(t, testSpark)
}

func testSpark(t *testing.T, c *testcluster.Cluster) {
	if !c.HasSpark() {
		t.Skip("Spark cannot use this metastore")
	}
	db := c.Database(t, "smoke")
	for name, definition := range map[string]string{
		db + ".orc": "STORED AS ORC", db + ".parquet": "USING parquet", db + ".avro": "USING avro",
		db + ".delta": "USING delta", "iceberg." + db + ".iceberg": "USING iceberg",
	} {
		t.Run(definition, func(t *testing.T) {
			wantRows(t, c.Spark(t, "CREATE TABLE "+name+" (id INT, name STRING) "+definition,
				"INSERT INTO "+name+" VALUES (1, NULL)", "SELECT * FROM "+name), []string{"1", testcluster.Null})
			t.Cleanup(func() { c.Spark(t, "DROP TABLE "+name) })
		})
	}
	t.Run("Hive reads its rows", func(t *testing.T) {
		c.Spark(t, "CREATE TABLE "+db+".shared STORED AS PARQUET AS SELECT 7 AS id")
		wantRows(t, c.Hive(t, "SELECT * FROM "+db+".shared"), []string{"7"})
	})
	t.Run("values", func(t *testing.T) {
		wantRows(t, c.Spark(t, "SELECT X'00FF', 1.50, DATE'2020-02-29', TIMESTAMP'2020-02-29 01:02:03.5', array(1, 2), map('a', 1)"),
			[]string{"00ff", "1.50", "2020-02-29", "2020-02-29 01:02:03.5", "[1, 2]", "{a -> 1}"})
	})
	t.Run("JDBC drivers", func(t *testing.T) {
		for _, scheme := range []string{"postgresql", "mariadb", "mysql"} {
			// Finding the driver for a URL connects to nothing.
			rows := c.Spark(t, "SELECT reflect('java.sql.DriverManager', 'getDriver', 'jdbc:"+scheme+"://127.0.0.1/none')")
			if !strings.Contains(rows[0][0], scheme) {
				t.Errorf("the driver for %s is %q", scheme, rows)
			}
		}
	})
	t.Run("errors", func(t *testing.T) {
		_, err := c.TrySpark("SELECT * FROM " + db + ".missing")
		wantError(t, err, "TABLE_OR_VIEW_NOT_FOUND")
	})
}

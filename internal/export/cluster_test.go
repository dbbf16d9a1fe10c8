//go:build cluster

package export_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

var servers = slices.DeleteFunc(slices.Clone(testcluster.TargetKinds), func(kind string) bool { return kind == "sqlite" })

func TestScenariosOnServers(t *testing.T) {
	for _, kind := range servers {
		for name, scenario := range scenarios {
			if isFull() || kind != "mariadb" {
				t.Run(kind+"/"+name, func(t *testing.T) {
					t.Parallel()
					scenario(t, testcluster.NewTarget(t, kind))
				})
			}
		}
	}
}

func TestKillOnServers(t *testing.T) {
	for _, kind := range servers {
		for name, mode := range modes {
			if which := kind + "/" + name; isFull() || which == "postgres/keyless" || which == "mysql/full" {
				t.Run(which, func(t *testing.T) {
					t.Parallel()
					survive(t, testcluster.NewTarget(t, kind), mode, name != "keyless")
				})
			}
		}
	}
}

func TestTheURLStaysSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testcluster.NewTarget(t, "postgres"), keyed)
	w.Env = append(w.Env, "SKEP_LOG=debug")
	w.add("1,1,a")
	var shown strings.Builder
	runAll := func(want int, commands ...string) {
		for _, command := range commands {
			output, status := w.Run(strings.Fields(command)...)
			if shown.WriteString(output); status != want {
				t.Fatalf("skep %s exited with %d:\n%s", command, status, output)
			}
		}
	}
	runAll(0, "doctor", "plan -json", "plan -out=saved.plan", "show -json saved.plan", "apply saved.plan", "history -json", "show -json 1", "state show export.orders", "graph")
	w.Env = append(w.Env, "TARGET_URL="+strings.Replace(w.db.URL, w.db.Password, w.db.Password+"wrong", 1))
	runAll(1, "doctor", "init", "plan", "plan -json", "rollback -auto-approve")
	if strings.Contains(shown.String(), w.db.Password) {
		t.Errorf("the password is shown:\n%s", &shown)
	}
	expectNoFileHolds(t, w.Dir, w.db.Password)
}

func expectNoFileHolds(t *testing.T, dir, secret string) {
	t.Helper()
	files := 0
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), secret) {
			t.Errorf("%s holds the password", path)
		}
		return err
	})
	if err != nil || files == 0 {
		t.Errorf("read %d files: %v", files, err)
	}
}

// warehouse is a world whose source is in a database of its own on a real cluster.
type warehouse struct {
	*world
	c        *testcluster.Cluster
	database string
}

func newWarehouse(t *testing.T, c *testcluster.Cluster, db *testcluster.Target) *warehouse {
	w := &warehouse{newFolder(t, db), c, c.Database(t, "export")}
	w.Write("cluster.hcl", fmt.Sprintf("cluster \"c\" {\nconf_dir = %q\nhiveserver = %q\n}\n", c.ConfDir, c.HiveServer))
	return w
}

func (w *warehouse) hive(statements ...string) [][]string {
	w.t.Helper()
	return w.c.Hive(w.t, append([]string{"USE " + w.database}, statements...)...)
}

func (w *warehouse) spark(statements ...string) [][]string {
	w.t.Helper()
	return w.c.Spark(w.t, append([]string{"USE " + w.database}, statements...)...)
}

// export makes the export of a table into orders the only one.
func (w *warehouse) export(table, arguments string) {
	w.configure(fmt.Sprintf("export \"orders\" {\nfrom = \"%s.%s\"\nto = target.t\ntable = \"orders\"\n%s\n# more\n}\n", w.database, table, arguments))
}

func (w *warehouse) expectNoTemporaryTable() {
	w.t.Helper()
	if left := w.hive("SHOW TABLES LIKE 'skep*'"); len(left) > 0 {
		w.t.Errorf("Hive still has %v", left)
	}
}

func TestHalfWrittenFileIsNotPublished(t *testing.T) {
	t.Parallel()
	c := testcluster.Get(t, "hive2")
	w := newWarehouse(t, c, testcluster.NewTarget(t, "sqlite"))
	w.hive("CREATE TABLE log (line STRING)")
	w.export("log", "")
	cluster, err := connect.Cluster(t.Context(), connect.Settings{ConfDir: c.ConfDir})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	job, err := cluster.Storage.Create(t.Context(), cluster.Server.DatabaseFolder(w.database)+"/log/a", providers.CreateOptions{BlockSize: 512})
	if err == nil {
		// The NameNode knows only the first block, which ends within the second row.
		_, err = job.Write([]byte(strings.Repeat(strings.Repeat("x", 299)+"\n", 2)))
		err = errors.Join(err, job.Sync())
	}
	if err != nil {
		t.Fatal(err)
	}
	w.refuses("apply -auto-approve", "a job is still writing")
	if err := job.Close(); err != nil {
		t.Fatal(err)
	}
	w.Must("apply", "-auto-approve")
	if got := w.query("SELECT SUM(LENGTH(line)) FROM orders"); got != "598" {
		t.Errorf("the rows have %s bytes", got)
	}
}

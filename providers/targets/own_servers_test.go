//go:build cluster

package targets_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"skep/internal/testcluster"
	"skep/internal/testcluster/launch"
)

// ownPorts is the first port of the SQL servers that a test starts for itself.
const ownPorts = "20010"

// ownServers makes the test's targets those of new servers, and returns their folder.
func ownServers(t *testing.T, options ...string) string {
	shared, err := testcluster.Home()
	home := t.TempDir()
	dir := testcluster.SQLHome(home)
	t.Setenv("SKEP_TESTCLUSTER_HOME", home)
	t.Cleanup(func() {
		if err := errors.Join(launch.DownSQL(home, io.Discard), os.RemoveAll(dir)); err != nil {
			t.Error(err)
		}
	})
	err = errors.Join(err, os.Mkdir(dir, 0o755), os.Symlink(filepath.Join(testcluster.SQLHome(shared), "programs"), filepath.Join(dir, "programs")))
	if err = errors.Join(err, launch.UpSQL(home, ownPorts, io.Discard, options...)); err != nil {
		t.Fatal(err)
	}
	return dir
}

// TestOnServersOfTheirOwn has the tests that change a whole server.
func TestOnServersOfTheirOwn(t *testing.T) {
	dir := ownServers(t, "--log-bin=changes")
	t.Run("replica", func(t *testing.T) { withAReplica(t, dir) })
	t.Run("TLS", func(t *testing.T) { overTLS(t, dir) })
}

// withAReplica expects no rename, after which a backup that is open on the replica would miss rows.
func withAReplica(t *testing.T, dir string) {
	on(t, []string{"mysql"}, func(w *world) {
		renames := func(line string) bool {
			identity := w.identity()
			w.export(line)
			w.holds(line)
			return w.identity()[0] != identity[0]
		}
		w.export("1|a")
		if !renames("1|b") {
			w.Fatal("the table was rewritten without a replica")
		}
		replica := exec.CommandContext(w.ctx, filepath.Join(dir, "programs", "bin", "mysqlbinlog"),
			"--no-defaults", "-h127.0.0.1", "-P"+strconv.Itoa(w.db.Port), "-uroot", "--read-from-remote-server", "--stop-never", "changes.000001")
		w.must(replica.Start())
		w.Cleanup(func() { _ = replica.Wait() }) // it is killed
		for deadline := time.Now().Add(time.Minute); len(w.db.Admin().Query(w, "SELECT 1 FROM performance_schema.processlist WHERE command = 'Binlog Dump'")) == 0 && time.Now().Before(deadline); {
			time.Sleep(50 * time.Millisecond)
		}
		if renames("1|c") {
			w.Error("the table was renamed away")
		}
	})
}

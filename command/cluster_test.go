//go:build cluster

package command_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"skep/internal/skeptest"
	"skep/internal/testcluster"
)

// TestTeamSharesStateOnHDFS works from two checkouts, which have only the cluster in common.
func TestTeamSharesStateOnHDFS(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		database := c.Database(t, "team")
		root := c.Filesystem + "/tmp/" + database
		t.Cleanup(func() { c.RunHadoop(t, "fs", "-rm", "-r", "-f", "-skipTrash", root) })
		one, other := skeptest.New(t), skeptest.New(t)
		declare := func(tables int) {
			for _, checkout := range []*skeptest.Folder{one, other} {
				checkout.Write("main.hcl", fmt.Sprintf(`
cluster "c" {
  metastore  = %q
  filesystem = %q
  hiveserver = %q
}
state { path = "%s/state" }
table %q "t" {
  for_each = toset([for i in range(%d) : "t${i}"])
  name     = each.key
  column "id" { type = "int" }
}`, c.Metastore, c.Filesystem, c.HiveServer, root, database, tables))
			}
		}
		hiveSees := func(tables int) {
			t.Helper()
			if got := c.Hive(t, "SHOW TABLES IN "+database); len(got) != tables {
				t.Fatalf("Hive lists %d tables, want %d", len(got), tables)
			}
		}
		declare(2)
		if output := one.Must("init"); strings.Count(output, ": ok\n") != 4 {
			t.Fatal(output)
		}

		one.Must("plan", "-out=p.plan")
		holder := holdLock(t, one)
		if output, status := other.Run("apply", "-auto-approve"); status != 1 || !strings.Contains(output, "locked by") {
			t.Fatal(output)
		}
		holder.signal(os.Interrupt)
		holder.ends(1, "Nothing was changed")
		other.Must("apply", one.Dir+"/p.plan")
		if output, status := one.Run("apply", "p.plan"); status != 1 || !strings.Contains(output, "applied already") {
			t.Fatal(output)
		}
		hiveSees(2)

		one.Env = []string{"HADOOP_USER_NAME=reviewer"}
		one.Settled()
		if output, status := one.Run("apply", "-auto-approve"); status != 1 || !strings.Contains(output, "Permission denied") {
			t.Fatalf("the reviewer was to have only read access:\n%s", output)
		}
		one.Env = nil

		declare(12)
		dying := start(t, one, "apply", "-auto-approve", "-parallelism=1")
		dying.await(dying.stdout, "created in")
		dying.signal(os.Kill)
		dying.ends(-1, "")
		other.Apply("-lock-timeout=2m")
		hiveSees(12)
		one.Must("rollback", "-auto-approve")
		hiveSees(2)

		one.Env = []string{"SKEP_LOCK_LEASE=4s"}
		frozen := start(t, one, "apply", "-auto-approve", "-parallelism=1")
		frozen.await(frozen.stdout, "created in")
		frozen.signal(syscall.SIGSTOP)
		other.Must("rollback", "-auto-approve", "-lock-timeout=2m")
		history := other.Must("history")
		frozen.signal(syscall.SIGCONT)
		frozen.ends(1, "lock")
		if got := c.Hive(t, "SHOW TABLES IN "+database); len(got) > 3 || other.Must("history") != history {
			t.Fatalf("without its lock, the run did more than end the action in flight: %q", got)
		}
	})
}

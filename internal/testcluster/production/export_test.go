//go:build cluster

package production_test

import (
	"fmt"
	"strings"
	"testing"

	"skep/internal/skeptest"
	"skep/internal/testcluster"
)

func TestExportFromAnEncryptionZone(t *testing.T) {
	c := testcluster.GetSecured(t)
	p, target := newProject(t, &c.Cluster, "/zone"), testcluster.NewTarget(t, "postgres")
	p.Env = []string{"TARGET_URL=" + target.URL}
	holds := func(want string) {
		t.Helper()
		if got := fmt.Sprint(target.Query(t, "SELECT id, day FROM events ORDER BY id")); got != want {
			t.Errorf("psql reads %s, want %s", got, want)
		}
	}
	p.declare(database, events)
	p.Apply()
	p.load("events", "day=mon/first", "1\n")
	p.declare(database, events, `target "reports" { url = env("TARGET_URL") }
export "events" {
  from = table.DB.events
  to   = target.reports
}`)
	p.Apply()
	holds("[[1 mon]]")
	p.load("events", "day=mon/second", "2\n")
	p.Apply()
	holds("[[1 mon] [2 mon]]")
	p.Must("rollback", "-auto-approve")
	holds("[[1 mon]]")
	if output := p.Must("doctor"); !strings.Contains(output, "table events: can be read") {
		t.Errorf("doctor says:\n%s", output)
	}
}

func TestDoctorDescribesEachTarget(t *testing.T) {
	testcluster.EachTarget(t, func(t *testing.T, target *testcluster.Target) {
		f := skeptest.New(t)
		f.Env = []string{"TARGET_URL=" + target.URL, "SKEP_LOG=debug"}
		f.Write("main.hcl", `target "reports" { url = env("TARGET_URL") }`)
		target.Query(t, "CREATE TABLE t (id int)") // SQLite has no file before
		want := map[string]string{
			"postgres": ", as " + target.User + ", may create tables in public", "sqlite": "SQLite: version 3.",
			"mysql": ", as " + target.User + "@", "mariadb": "-MariaDB",
		}[target.Kind]
		output, status := f.Run("doctor")
		if status != 0 || !strings.Contains(output, want) || !strings.Contains(output, "msg=SELECT") {
			t.Errorf("want %q, got status %d and:\n%s", want, status, output)
		}
		if target.Password != "" && strings.Contains(output, target.Password) {
			t.Errorf("the password shows:\n%s", output)
		}
	})
}

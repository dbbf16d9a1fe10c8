//go:build cluster

package production_test

import (
	"fmt"
	"testing"

	"skep/internal/testcluster"
)

// One side has Kerberos and an encryption zone, and the other neither.
func TestCopyMirrorIntoAndOutOfKerberos(t *testing.T) {
	secured, open := &testcluster.GetSecured(t).Cluster, testcluster.Get(t, "hive2")
	t.Run("out", func(t *testing.T) { mirror(newProject(t, secured, "/zone"), newProject(t, open, "/tmp")) })
	t.Run("in", func(t *testing.T) { mirror(newProject(t, open, "/tmp"), newProject(t, secured, "/zone")) })
}

func mirror(source, far *project) {
	source.declare(database, events)
	source.Apply()
	source.load("events", "day=mon/first", "1\n")

	// The far side's project is the mirror's, so its state is not on the default cluster.
	far.Write("cluster.hcl", fmt.Sprintf(`cluster "prod" {
  conf_dir = %q
  default  = true
}
cluster "dr" {
  conf_dir   = %q
  quarantine = "%s/quarantine"
}
state { path = "%[3]s/state" }`, source.site.ConfDir, far.site.ConfDir, far.root))
	far.declare(fmt.Sprintf(`mirror "dr" {
  from      = cluster.prod
  to        = cluster.dr
  databases = [%q]
  strategy  = "copy"
  rename    = { %[1]s = "DB" }
  locations = { %q = "ROOT" }
}`, source.database, source.root))
	far.Apply()
	far.reads("SELECT * FROM DB.events", "[[1 mon]]")

	source.load("events", "day=mon/second", "2\n")
	far.Apply()
	far.reads("SELECT * FROM DB.events", "[[1 mon] [2 mon]]")

	far.Must("rollback", "-auto-approve")
	far.reads("SELECT * FROM DB.events", "[[1 mon]]")
}

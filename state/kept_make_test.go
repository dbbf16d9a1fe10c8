package state_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/register"
	"skep/internal/run"
	"skep/plan"
	"skep/state"
)

var keep = flag.Bool("keep", false, "write the state of this format version into testdata/states")

const sampleBlocks = `cluster "sample" { metastore = "embedded:metastore" }

database "shop" { comment = "A sample" }

table "shop" "log" {
  column "line" { type = "string" }
}
`

const sampleOrders = `
table "shop" "orders" {
  kind       = "managed"
  properties = { team = "sales" }

  column "id" { type = "bigint" }
  partition_key "day" { type = "string" }
  partition { values = { day = "1" } }
  primary_key { columns = ["id"] }
}
`

const sampleStaging = `
table "shop" "staging" {
  kind = "managed"

  column "raw" { type = "string" }
  partition_key "day" { type = "string" }
  partition { values = { day = "1" } }
  partition { values = { day = "2" } }
}

view "shop" "ids" {
  query = "SELECT id FROM shop.orders"

  column "id" { type = "bigint" }
}
`

const sampleRegistration = `
registration "restored" {
  table = "shop.returns"

  manifest { file = "returns.yml" }
}
`

// makeSample writes a state with today's code.
func makeSample(t *testing.T) *sample {
	s, apply := &sample{T: t, dir: t.TempDir()}, run.Request{Command: plan.Apply}
	s.write("main.hcl", sampleBlocks+sampleOrders+sampleStaging)
	s.check(s.do(apply))
	for path, text := range map[string]string{"log/a": "started", "orders/day=1/b": "7", "staging/day=1/c": "one", "staging/day=2/d": "two"} {
		s.write("files/warehouse/shop.db/"+path, text+"\n")
	}
	s.check(s.locked(func(r *run.Run) error { _, err := r.Checkpoint(s.Context(), "first"); return err }))

	s.writeManifest()
	renamed := func(from, to string) string {
		return strings.NewReplacer(`"orders" {`, fmt.Sprintf("%q {\n  renamed_from = %q\n", to, from), `"sales" }`, `"finance" }`,
			"  partition_key", "  column \"note\" { type = \"string\" }\n  partition_key").Replace(sampleOrders)
	}
	s.write("main.hcl", sampleBlocks+renamed("orders", "sales")+sampleRegistration)
	s.check(s.do(apply))
	s.check(s.locked(func(r *run.Run) error { _, err := r.CheckpointData(s.Context(), "loaded"); return err }))
	s.write("files/warehouse/shop.db/log/f", "bad\n")

	s.write("main.hcl", sampleBlocks+renamed("sales", "archive")+sampleRegistration)
	if s.dies = true; s.do(apply) == nil {
		t.Fatal("the last run was not killed")
	}
	// The lock names a machine and a process.
	s.check(os.RemoveAll(filepath.Join(s.dir, "skep.state", "lock")))
	return s
}

// writeManifest leaves a file with its manifest, and no table.
func (s *sample) writeManifest() {
	c := s.cluster()
	table := &catalog.Table{Name: catalog.NewName("shop", "returns"), Owner: sampleUser, Storage: catalog.Storage{
		Location: sampleFS + "/backup", Columns: []catalog.Column{{Name: "id", Type: "bigint"}},
	}}
	table.Storage.Format, _ = catalog.NamedFormat("text")
	table.SetKind(catalog.External)
	s.write("files/backup/e", "9\n")
	var manifest bytes.Buffer
	s.check(c.Metastore.CreateTable(s.Context(), table))
	s.check(register.Extract(s.Context(), c, table.Name, &manifest))
	s.check(c.Metastore.DropTable(s.Context(), table.Name))
	s.write("returns.yml", manifest.String())
}

// TestTodaysState holds a fresh state to what a kept one must do. With -keep it becomes one.
func TestTodaysState(t *testing.T) {
	s := makeSample(t)
	checkSample(t, s.dir)
	if *keep && !t.Failed() {
		kept := fmt.Sprint("../testdata/states/", state.FormatVersion)
		s.check(os.RemoveAll(kept))
		s.check(os.CopyFS(kept, os.DirFS(s.dir)))
	}
}

//go:build cluster

package run_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers/connect"
)

// partGrants names the partitions and columns of a table that have a grant. A new connection has no survey to share.
func (w *world) partGrants(name string) (places []string) {
	c, err := connect.Cluster(ctx, w.settings)
	must(w.t, err)
	defer c.Close()
	onColumns, err := c.Metastore.Grants(ctx, w.name(name), []string{"a", "b"})
	must(w.t, err)
	onPartitions, err := c.Metastore.PartitionGrants(ctx, w.table(name))
	must(w.t, err)
	for _, grant := range slices.Concat(onColumns, onPartitions) {
		if grant.Partition+grant.Column != "" {
			places = append(places, fmt.Sprintf("%s(%s)", grant.Partition, grant.Column))
		}
	}
	slices.Sort(places)
	return places
}

func TestGrantsComeBackWithWhatWasDropped(t *testing.T) {
	onRealClusters(t, func(t *testing.T, c *testcluster.Cluster) {
		w := realWorld(t, c, "")
		hive := engine(t, c, w, false)
		w.apply(database)
		// Hive gives the owner the right to grant.
		hive("CREATE EXTERNAL TABLE t (a INT, b STRING) PARTITIONED BY (day STRING)")
		w.apply(database + table("t", ab, day, partition("1"), partition("a/b")))
		hive("GRANT SELECT ON TABLE t TO ROLE public")
		// HiveServer2 has no statement for the others, or wants an administrator.
		found, err := w.other.Metastore.Grants(ctx, w.name("t"), nil)
		must(t, err)
		data := found[slices.IndexFunc(found, func(g catalog.Grant) bool { return bytes.Contains(g.Data, []byte("public")) })].Data
		must(t, w.other.Metastore.Grant(ctx, w.name(""), []catalog.Grant{{Data: data}}))
		must(t, w.other.Metastore.Grant(ctx, w.name("t"), []catalog.Grant{
			{Column: "b", Data: data}, {Partition: "day=1", Data: data}, {Partition: "day=a%2Fb", Data: data}, {Partition: "day=a%2Fb", Column: "a", Data: data},
		}))
		expect := func(when string) {
			t.Helper()
			var rows [][]string
			for _, on := range []string{"ROLE public ON TABLE t", "USER " + c.User + " ON TABLE t", "ROLE public ON DATABASE DB"} {
				for _, row := range hive("SHOW GRANT " + on) {
					rows = append(rows, row[5:8])
				}
			}
			sameRows(t, rows, "ROLE SELECT false", "ROLE SELECT false", "USER DELETE true", "USER INSERT true", "USER SELECT true", "USER UPDATE true")
			if diff := cmp.Diff([]string{"(b)", "day=1()", "day=a%2Fb()", "day=a%2Fb(a)"}, w.partGrants("t")); diff != "" {
				t.Fatalf("grants %s (-want +got):\n%s", when, diff)
			}
		}
		expect("at first")

		first := w.apply(database + table("t", ab, day, partition("1")))
		w.do(undo)
		expect("on a partition that is back")

		w.apply(database + table("t", ab, day, partition("1")))
		w.apply("")
		w.do(rollbackTo(first))
		expect("once everything is back")

		w.apply("")
		w.apply(database)
		w.do(rollbackTo(first))
		expect("where the database had been made anew")

		if !isFull() {
			return
		}
		for _, fault := range []string{"refusal", "lost answer", "kill"} {
			for writes, more := 0, true; more; writes++ {
				w.configure("")
				more, _ = w.strike(apply, faults[fault](), writes)
				later, _ := w.strike(rollbackTo(first), faults[fault](), writes)
				more = more || later
				w.do(rollbackTo(first))
				expect(fmt.Sprint("after a ", fault, " at write ", writes))
			}
		}
	})
}

//go:build cluster

package mirror_test

import (
	"fmt"
	"net"
	"strings"
	"testing"
)

// TestRealFailover is the drill of docs/mirrors.md, with the state on the far side's HDFS.
func TestRealFailover(t *testing.T) {
	p := newPair(t, "hive2", "hive4")
	p.addOrders()
	p.clusters += fmt.Sprintf("state { path = %q }\n", p.to.Filesystem+p.root+"/state")
	p.mirror(`strategy = "copy"`, "sync = true")
	p.Must("run", "mirror.m")

	closed, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, closed.Close())
	up := p.clusters
	p.clusters = strings.Replace(up, p.from.Metastore, "thrift://"+closed.Addr().String(), 1)
	p.mirror(`strategy = "copy"`, "sync = true")
	p.refused("unavailable", "run", "mirror.m")
	p.Write("main.hcl", p.clusters)
	p.says(p.apply(), "released")
	p.Must("import", "-cluster=dr", p.far.db)
	p.Settled()
	p.onFar("ALTER TABLE orders ADD PARTITION (day='outage')")
	p.far.put("orders/day=outage/a", "5\n")
	p.far.put("orders/day=01/b", "6\n")

	p.Write("main.hcl", up+fmt.Sprintf("mirror \"back\" {\nfrom = cluster.dr\nto = cluster.prod\ndatabases = [%q]\nstrategy = \"copy\"\nsync = true\n}\n", p.far.db))
	p.refused("overwrite", "run", "mirror.back")
	p.says(p.apply("-allow=overwrite"), "copy 2 files")
	p.sameRows("orders")
	p.equal(len(p.rows(p.onSource, "orders")), 6)
}

func TestRealCommon(t *testing.T) {
	p := newPair(t, "hive2", "hive4")
	shared := p.to.Filesystem + p.root + "/shared"
	p.far.put(shared+"/day=1/a", "1\n")
	p.onSource("CREATE TABLE orders (id INT) PARTITIONED BY (day STRING) LOCATION '"+shared+"'", "ALTER TABLE orders ADD PARTITION (day='1')")
	p.mirror(`strategy = "common"`, "sync = true")
	p.roundTrip()
	p.sameRows("orders")

	p.far.put(shared+"/day=2/a", "2\n")
	p.onSource("ALTER TABLE orders ADD PARTITION (day='2')", "ALTER TABLE orders DROP PARTITION (day='1')")
	p.Must("run", "mirror.m")
	p.sameRows("orders")
	p.equal(p.far.stat(shared+"/day=1").Location, "")
	p.to.Hive(t, "DROP DATABASE "+p.far.db+" CASCADE")
	p.equal(p.rows(p.onSource, "orders"), "[2,2]")
}

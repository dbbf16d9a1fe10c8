//go:build cluster

package production_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"skep/internal/skeptest"
	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

// project is a configuration that knows its cluster only by conf_dir, with its
// state and its quarantine on that cluster's HDFS.
type project struct {
	*skeptest.Folder
	t        *testing.T
	site     *testcluster.Cluster
	cluster  *providers.Cluster
	database string
	root     string
}

func newProject(t *testing.T, c *testcluster.Cluster, parent string) *project {
	p := &project{Folder: skeptest.New(t), t: t, site: c, database: testcluster.UniqueName("production")}
	p.cluster = open(t, connect.Settings{ConfDir: c.ConfDir})
	p.root = scratch(t, p.cluster.Storage, c.Filesystem+parent)
	p.Write("cluster.hcl", fmt.Sprintf(`cluster "prod" {
  conf_dir   = %q
  quarantine = "%s/quarantine"
  default    = true
}
state { path = "%[2]s/state" }
`, c.ConfDir, p.root))
	t.Cleanup(func() { p.drop(p.database) })
	return p
}

func (p *project) drop(database string) { p.sql("DROP DATABASE IF EXISTS " + database + " CASCADE") }

// declare writes main.hcl. DB stands for the database, and ROOT for the project's folder.
func (p *project) declare(blocks ...string) {
	p.Write("main.hcl", p.fill(strings.Join(blocks, "\n")))
}

func (p *project) fill(text string) string {
	return strings.NewReplacer("DB", p.database, "ROOT", p.root).Replace(text)
}

func (p *project) sql(statement string) [][]string {
	p.t.Helper()
	if p.site.HiveServer == "" {
		return p.site.Spark(p.t, statement)
	}
	return p.site.Hive(p.t, statement)
}

func (p *project) reads(query, want string) {
	p.t.Helper()
	if got := strings.ReplaceAll(fmt.Sprint(p.sql(p.fill(query))), testcluster.Null, "NULL"); got != want {
		p.t.Errorf("%s gives %s, want %s", query, got, want)
	}
}

// load puts a file into the folder that the metastore has for a table, or below that.
func (p *project) load(table, file, rows string) {
	p.t.Helper()
	folder := must(p.cluster.Metastore.Tables(context.Background(), p.database, []string{table}))(p.t)[0].Folder()
	check(p.t, providers.WriteFile(context.Background(), p.cluster.Storage, folder+"/"+file, []byte(rows), providers.CreateOptions{}))
}

const (
	database = `database "DB" { location = "ROOT/db" }`
	events   = `table "DB" "events" {
  format = "text"
  column "id" { type = "int" }
  #MORE
  partition_key "day" { type = "string" }
  partition { values = { day = "mon" } }
}`
	// Hive 4 stores this one as external with purge.
	hives = `table "DB" "hives" {
  format = "text"
  kind   = "managed"
  column "name" { type = "string" }
}`
)

// scenario creates, changes, renames and drops tables with rows, and rolls each step back.
func scenario(p *project) {
	p.declare(database, events, hives)
	p.Apply()
	p.load("events", "day=mon/rows", "1\n")
	p.load("hives", "rows", "north\n")
	asAtFirst := func() {
		p.t.Helper()
		p.reads("SELECT * FROM DB.events", "[[1 mon]]")
		p.reads("SELECT * FROM DB.hives", "[[north]]")
	}
	asAtFirst()

	wider := strings.Replace(events, "#MORE", `column "note" { type = "string" }`, 1)
	p.declare(database, wider, strings.Replace(hives, `"hives" {`, `"skeps" {`+"\n renamed_from = \"DB.hives\"", 1))
	p.Apply()
	p.reads("SELECT * FROM DB.events", "[[1 NULL mon]]")
	p.reads("SELECT * FROM DB.skeps", "[[north]]")

	p.declare(database)
	p.Apply()
	p.reads("SHOW TABLES IN DB", "[]")

	p.Must("rollback", "-auto-approve")
	p.reads("SELECT * FROM DB.skeps", "[[north]]")
	p.Must("rollback", "-auto-approve")
	asAtFirst()
	p.declare(database, events, hives)
	p.Settled()
	p.Must("doctor")
}

func TestScenarioOnEachVersion(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		t.Parallel()
		scenario(newProject(t, c, "/tmp"))
	})
}

func TestScenarioUnderKerberos(t *testing.T) {
	c := testcluster.GetSecured(t)
	for name, parent := range map[string]string{"plain folder": "/tmp", "encryption zone": "/zone"} {
		t.Run(name, func(t *testing.T) { scenario(newProject(t, &c.Cluster, parent)) })
	}
}

func TestViewAndTransactionalTableUnderKerberos(t *testing.T) {
	c := testcluster.GetSecured(t)
	p := newProject(t, &c.Cluster, "/tmp")
	const ledger = `table "DB" "ledger" {
  format = "orc"
  kind   = "transactional"
  column "id" { type = "int" }
}
view "DB" "doubled" { query = "SELECT id * 2 AS twice FROM DB.ledger" }`
	p.declare(database, ledger)
	p.Apply()
	p.sql(p.fill("INSERT INTO DB.ledger VALUES (21)"))
	p.declare(database)
	p.Apply()
	p.Must("rollback", "-auto-approve")
	p.reads("SELECT * FROM DB.doubled", "[[42]]")
}

func TestDoctorAndLog(t *testing.T) {
	c := testcluster.GetSecured(t)
	f := skeptest.New(t)
	f.Env = []string{"SKEP_LOG=debug", "HIVE_CONF_DIR=" + c.ConfDir}
	f.Write("main.hcl", fmt.Sprintf(`cluster "prod" {
  hiveserver = "jdbc:hive2://%s/;user=%s;password=%s"
  quarantine = "/quarantine"
}`, c.Variants["hiveserver-ldap"], c.User, c.Password))
	has := func(wantStatus int, parts ...string) {
		t.Helper()
		output, status := f.Run("doctor")
		for _, part := range parts {
			if !strings.Contains(output, part) || status != wantStatus || strings.Contains(output, c.Password) {
				t.Fatalf("want status %d, %q and no password; got %d and:\n%s", wantStatus, part, status, output)
			}
		}
		t.Log(output)
	}
	has(0, "user: alice@SKEP.TEST", "Hive 4 (TCP, Kerberos)", ": active", ": standby", "Hive 4.0.1 (TCP, password)",
		"/warehouse/external: may be written", "/quarantine: may not be written",
		`msg="get ticket"`, "msg=get_config_value", "msg=checkAccess", "msg=OpenSession", " took=")
	withoutTicket(t)
	has(1, "FAILED user: there is no Kerberos ticket")
}

// Hive 2 has no UUID, and site files often name the same warehouse.
func TestStateKnowsItsMetastoreBySiteFiles(t *testing.T) {
	c := testcluster.Get(t, "hive2")
	p := newProject(t, c, "/tmp")
	p.declare(database)
	p.Apply()
	other, _ := tap(t, strings.TrimPrefix(c.Metastore, "thrift://"))
	p.Write("cluster.hcl", fmt.Sprintf(`cluster "prod" {
  conf_dir = %q
  site     = { "hive.metastore.uris" = "thrift://%s" }
}
state { path = "%s/state" }`, c.ConfDir, other, p.root))
	if output, status := p.Run("plan"); status != 1 || !strings.Contains(output, "is not the one that this state belongs to") {
		t.Errorf("got %d and:\n%s", status, output)
	}
}

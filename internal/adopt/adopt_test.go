package adopt_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"skep/command"
	"skep/internal/catalog"
	"skep/providers"
	"skep/providers/connect"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project is a configuration's folder.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T, clusters string) project {
	p := project{t, t.TempDir()}
	t.Chdir(p.dir) // so that the folder is restored after -chdir
	p.write("clusters.hcl", clusters)
	return p
}

func (p project) write(name, text string) {
	must(p.T, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
}

func (p project) read(name string) string {
	p.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	must(p.T, err)
	return string(text)
}

func (p project) try(arguments ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = command.Main(append([]string{"-chdir=" + p.dir}, arguments...), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

func (p project) skep(arguments ...string) (stdout, stderr string) {
	p.Helper()
	status, stdout, stderr := p.try(arguments...)
	if status != 0 {
		p.Fatalf("skep %s: status %d\n%s%s", arguments, status, stdout, stderr)
	}
	return stdout, stderr
}

// says runs a command, and wants some texts in what it prints.
func (p project) says(line string, wants ...string) {
	p.Helper()
	stdout, stderr := p.skep(strings.Fields(line)...)
	for _, want := range wants {
		if !strings.Contains(stdout+stderr, want) {
			p.Errorf("skep %s does not say %q:\n%s%s", line, want, stdout, stderr)
		}
	}
}

func (p project) planIsEmpty() {
	p.Helper()
	p.skep("plan", "-detailed-exitcode")
}

func (p project) holds(name, want string) {
	p.Helper()
	if diff := cmp.Diff(want, p.read(name)); diff != "" {
		p.Errorf("%s: -want +got:\n%s", name, diff)
	}
}

// warehouse is an embedded cluster, as another client sees it.
type warehouse struct {
	*testing.T
	*providers.Cluster
	folder, user string
}

func newWarehouse(t *testing.T) warehouse {
	folder := t.TempDir()
	cluster, err := connect.Cluster(t.Context(), connect.Settings{Name: "c", Metastore: "embedded:" + folder})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	user, err := cluster.Storage.User(context.Background(), cluster.Server.Warehouse)
	must(t, err)
	must(t, cluster.Metastore.CreateDatabase(t.Context(), &catalog.Database{Name: "sales", Owner: user, Location: cluster.Server.DatabaseFolder("sales")}))
	return warehouse{t, cluster, folder, user}
}

func (w warehouse) block(name string) string {
	return fmt.Sprintf("cluster %q { metastore = \"embedded:%s\" }\n", name, w.folder)
}

func (w warehouse) create(name string, change func(*catalog.Table)) {
	w.Helper()
	t := &catalog.Table{Name: catalog.NewName("sales", name), Owner: w.user, Storage: catalog.Storage{
		Columns: []catalog.Column{{Name: "id", Type: "int"}}, SerdeProperties: map[string]string{"serialization.format": "1"},
	}}
	t.Storage.Format, _ = catalog.NamedFormat("orc")
	t.SetKind(catalog.External)
	t.SetProperty("numRows", "3")
	if change != nil {
		change(t)
	}
	must(w.T, w.Metastore.CreateTable(w.Context(), t))
}

func (w warehouse) table(name string) *catalog.Table {
	t, err := providers.Table(w.Context(), w.Metastore, catalog.NewName("sales", name))
	must(w.T, err)
	return t
}

func (w warehouse) alter(name string, change func(*catalog.Table)) {
	t := w.table(name)
	change(t)
	must(w.T, w.Metastore.AlterTable(w.Context(), t.Name, t))
}

func view(query string) func(*catalog.Table) {
	return func(t *catalog.Table) {
		t.SetKind(catalog.View)
		t.Storage, t.ViewText, t.ExpandedText = catalog.Storage{Columns: t.Storage.Columns}, query, query
	}
}

func property(key, value string) func(*catalog.Table) {
	return func(t *catalog.Table) { t.SetProperty(key, value) }
}

func plainBlock(name string) string {
	return "table \"sales\" \"" + name + "\" {\n  format = \"orc\"\n\n  column \"id\" { type = \"int\" }\n}\n"
}

const databaseBlock = "database \"sales\" {}\n\n"

func TestImportAddsOnlyWhatIsNew(t *testing.T) {
	w := newWarehouse(t)
	w.create("orders", nil)
	w.create("tmp_1", nil)
	before := w.table("orders")
	p := newProject(t, w.block("c"))
	dump, _ := p.skep("dump", "-exclude=TMP_.*", "sales")
	p.says("dump -exclude=tmp_* sales", "-exclude=tmp_* matches no table")
	p.says("import -exclude=TMP_.* Sales", "2 added", "2 adopted")
	p.holds("sales.hcl", databaseBlock+plainBlock("orders"))
	p.holds("sales.hcl", dump)
	p.planIsEmpty()

	edited := "# Ours.\n" + strings.Replace(p.read("sales.hcl"), "  format", "  comment=\"new\"\n  format", 1)
	p.write("sales.hcl", edited)
	p.says("import sales", "1 added", "1 adopted", "differ in table.sales.orders")
	p.holds("sales.hcl", edited+"\n"+plainBlock("tmp_1"))
	if diff := cmp.Diff(before, w.table("orders")); diff != "" {
		t.Errorf("the import changed the table:\n%s", diff)
	}

	p.write("sales.hcl", databaseBlock+"removed { from = table.sales.tmp_1 }\n")
	p.says("import sales", "0 added", "sales.orders: its block was deleted", "sales.tmp_1: a removed block")
	if w.table("orders") == nil {
		t.Error("the import dropped a table")
	}
}

func TestRollbackLetsAnImportGo(t *testing.T) {
	w := newWarehouse(t)
	w.create("orders", nil)
	p := newProject(t, w.block("c"))
	p.skep("import", "sales")
	p.skep("rollback", "-auto-approve")
	p.says("plan", "2 to import, 0 to add")
}

func TestWhatCannotBeExpressedIsNamed(t *testing.T) {
	w := newWarehouse(t)
	w.create("ice", property("table_type", "ICEBERG"))
	w.create("broken", func(t *catalog.Table) { t.Storage.Columns[0].Type = "array<nope" })
	w.create("odd", property("a", "\U00040301"))
	w.create("keyed", func(t *catalog.Table) { t.Storage.Location = "s3a://id:hunter2@bucket/t" })
	p := newProject(t, w.block("c"))
	p.says("import sales", "sales.ice: it is an Iceberg", `sales.broken: "nope" is not`, "sales.odd: its properties a", "sales.keyed: its location")
	p.holds("sales.hcl", strings.TrimSuffix(databaseBlock, "\n"))
	p.planIsEmpty()
}

func TestCredentialsStayOutOfTheFolder(t *testing.T) {
	w := newWarehouse(t)
	w.create("jdbc", property("dbcp.password", "hunter2"))
	p := newProject(t, w.block("c"))
	p.says("import sales", "SKEP_VAR_sales_jdbc_dbcp_password")
	p.planIsEmpty()
	p.says("dump -format=sql sales", "'dbcp.password'='${hivevar:sales_jdbc_dbcp_password}'")

	p.skep("apply", "-auto-approve", "-allow=irreversible", "-var=sales_jdbc_dbcp_password=hunter3")
	p.skep("apply", "-auto-approve")
	if got := w.table("jdbc").Properties["dbcp.password"]; got != "hunter3" {
		t.Errorf("the password is %q", got)
	}
	w.alter("jdbc", property("api.key", "hunter4"))
	p.says("import -update sales", "1 updated", "SKEP_VAR_sales_jdbc_api_key")
	p.planIsEmpty()
	must(t, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(p.read(name), "hunter") {
			t.Errorf("%s holds a secret", name)
		}
		return err
	}))
}

func TestUpdate(t *testing.T) {
	w := newWarehouse(t)
	p := newProject(t, w.block("c"))
	const shards = `table "sales" "shard" {
  for_each = toset(["a"])
  name     = each.key
  column "id" { type = "int" }
}
`
	p.write("main.hcl", `database "sales" {}

table "sales" "orders" {
  # The key.
  column "ID" { type = "INTEGER" } # never null
  properties = { "bucketing_version" = 2, mine = 1 }
  lifecycle { ignore_changes = [comment] }
}

`+plainBlock("gone")+"\n"+shards)
	p.skep("apply", "-auto-approve")
	p.says("import -update sales", "0 updated")

	addColumn := func(t *catalog.Table) {
		t.Storage.Columns = append(t.Storage.Columns, catalog.Column{Name: "total", Type: "double"})
	}
	w.alter("a", addColumn)
	for _, change := range []func(*catalog.Table){addColumn, property("mine", "2"), property("comment", "theirs"), property("numRows", "9")} {
		w.alter("orders", change)
	}
	must(t, w.Metastore.DropTable(t.Context(), catalog.NewName("sales", "gone")))
	db, err := w.Metastore.Database(t.Context(), "sales")
	must(t, err)
	db.Properties = map[string]string{"team": "a"}
	must(t, w.Metastore.AlterDatabase(t.Context(), db))

	p.says("import -update sales", "2 updated, 1 deleted", `table.sales.shard["a"], because for_each`)
	p.holds("main.hcl", `database "sales" {
  properties = { team = "a" }
}

table "sales" "orders" {
  # The key.
  column "ID" { type = "INTEGER" } # never null
  column "total" { type = "double" }
  properties = { "bucketing_version" = 2, mine = "2" }
  lifecycle { ignore_changes = [comment] }
}

`+shards)
	p.skep("plan", "-detailed-exitcode", "-exclude=table.sales.shard")
	p.says("import -update sales", "0 updated, 0 deleted")
}

func TestASecondCluster(t *testing.T) {
	prod, dr := newWarehouse(t), newWarehouse(t)
	prod.create("orders", nil)
	dr.create("orders", nil)
	p := newProject(t, prod.block("prod")+dr.block("dr"))
	p.skep("import", "-cluster=prod", "sales")
	p.says("import -cluster=dr sales", "Wrote dr.sales.hcl", "2 adopted")
	p.says("state list", "table.sales.orders\n", "table.sales.orders_2\n")
	p.planIsEmpty()
}

func TestLargeDatabasesAreSplit(t *testing.T) {
	w := newWarehouse(t)
	for i := range 5 {
		w.create(fmt.Sprint(2020+i), func(t *catalog.Table) {
			for c := range 600 {
				t.Storage.Columns = append(t.Storage.Columns, catalog.Column{Name: fmt.Sprint("c", c), Type: "int"})
			}
		})
	}
	p := newProject(t, w.block("c"))
	p.says("import sales", "Wrote sales.hcl", "Wrote sales.2.hcl", "6 adopted")
	p.planIsEmpty()
}

func TestViewsComeAfterWhatTheyRead(t *testing.T) {
	w := newWarehouse(t)
	w.create("a", view("SELECT id FROM b -- last"))
	w.create("b", view("SELECT id FROM c"))
	w.create("c", nil)
	script, _ := newProject(t, w.block("c")).skep("dump", "-format=sql", "sales")
	rest := script
	for _, want := range []string{"CREATE DATABASE", "TABLE `sales`.`c`", "USE `sales`", "VIEW `sales`.`b`", "VIEW `sales`.`a`", "-- last\n;"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or too early in:\n%s", want, script)
		}
	}
}

func TestTheClustersTextStaysTextInSQL(t *testing.T) {
	w := newWarehouse(t)
	w.create("a", view("SELECT 1; DROP TABLE sales.orders"))
	w.create("b", view("SELECT '${hivevar:sales_jdbc_password};' -- ;"))
	w.create("c", func(t *catalog.Table) { t.Storage.Columns[0].Name = "x;drop table orders;" })
	script, notices := newProject(t, w.block("c")).skep("dump", "-format=sql", "sales")
	if !strings.HasSuffix(script, "AS SELECT '$\\173hivevar:sales_jdbc_password}\\073' --\n;\n") ||
		strings.Contains(script, "orders") || !strings.Contains(notices, "Left out sales.a") || !strings.Contains(notices, "Left out sales.c") {
		t.Errorf("%s\n%s", script, notices)
	}
}

func TestEnforcedConstraintsInSQL(t *testing.T) {
	w := newWarehouse(t)
	w.create("external", nil)
	w.create("translated", (*catalog.Table).Translate)
	for _, name := range []string{"external", "translated"} {
		must(t, w.Metastore.AddConstraint(t.Context(), catalog.Constraint{
			Kind: catalog.NotNull, Name: "on_" + name, Table: catalog.NewName("sales", name), Columns: []string{"id"}, Enable: true}))
	}
	newProject(t, w.block("c")).says("dump -format=sql sales", "Left out the constraint on_external of sales.external",
		"CREATE TABLE `sales`.`translated` (\n  `id` int CONSTRAINT `on_translated` NOT NULL ENABLE")
}

func TestBadArguments(t *testing.T) {
	p := newProject(t, newWarehouse(t).block("c"))
	for line, want := range map[string]string{
		"import web": "It has: default, sales", "import sails": "Did you mean sales?",
		"import sales.orders": "-include=sales.orders", "import -include=* sales": "regular expression",
		"dump -format=json sales": "hcl or sql", "dump -cluster=dr sales": `no cluster "dr"`,
	} {
		if status, _, stderr := p.try(strings.Fields(line)...); status != 1 || !strings.Contains(stderr, want) {
			t.Errorf("skep %s: status %d, %s", line, status, stderr)
		}
	}
}

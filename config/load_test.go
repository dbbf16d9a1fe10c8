package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"skep/internal/catalog"
)

const (
	sandbox = "cluster \"c\" { metastore = \"embedded:.sandbox\" }\n"
	remote  = "cluster \"c\" { metastore = \"thrift://h:9083\" }\n"
	idCol   = "\ncolumn \"id\" { type = \"int\" }\n"
)

// folderOf writes files, given as name, content, name, content.
func folderOf(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		writeFile(t, filepath.Join(dir, files[i]), files[i+1])
	}
	return dir
}

func writeFile(t testing.TB, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, inputs Inputs, files ...string) *Config {
	t.Helper()
	config, diagnostics := Load(folderOf(t, files...), inputs)
	if len(diagnostics) > 0 {
		t.Fatal(diagnostics)
	}
	return config
}

func loadText(t testing.TB, text string) *Config {
	t.Helper()
	return load(t, Inputs{}, "main.hcl", text, "z.hcl", remote)
}

func equal[T any](t rapid.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

const warehouse = `
database "Sales" {
  comment    = "Orders"
  location   = "/data/sales/"
  properties = { team = "a", gone = null }
}

table "sales" "Orders" {
  database  = database.sales.name
  format    = "Text"
  kind      = "managed"
  location  = "${database.SALES.location}/orders"
  comment   = "One row per order"
  delimiter = "\t"
  renamed_from = "old"

  column "ID" { type = "BIGINT" }
  column "total" {
    type         = "Map< string , NUMERIC(12, 2)>"
    comment      = "In euros"
    renamed_from = "Amount"
  }
  partition_key "day"  { type = "date" }
  partition_key "hour" { type = "int" }
  partition {
    values   = { Hour = "07", day = "2026-1-2" }
    location = "s3a://b/x"
  }
  bucketing {
    columns   = ["ID"]
    count     = 4
    sorted_by = ["id DESC"]
  }
  skew {
    columns = ["id"]
    values  = [1, 2]
  }
  primary_key { columns = ["id"] }
  foreign_key {
    name               = "FK"
    columns            = ["id"]
    references         = "crm.customers"
    referenced_columns = ["id"]
    rely               = true
  }
  not_null { column = "id" }
  allow = ["Column_Rename:Total"]
  lifecycle {
    prevent_destroy = true
    ignore_changes  = [comment, properties["a.b"], "column.X"]
  }
}

view "sales" "big" {
  query = <<-SQL
    SELECT id
    FROM ${table.sales.orders.full_name};
  SQL
  dynamic "column" {
    for_each = slice(table.sales.orders.columns, 0, 1)
    labels   = [column.value.name]
    content { type = column.value.type }
  }
}

directory "landing" {
  path = "/landing"
  mode = "1750"
}

state { path = "hdfs://prod/skep/" }
removed { from = module.m["a"].table.Sales.gone }
`

func TestEveryArgument(t *testing.T) {
	c := loadText(t, warehouse)
	text, _ := catalog.NamedFormat("text")
	name := catalog.Name{Database: "sales", Table: "orders"}
	equal(t, c.Databases, []Database{{Block{Address: "database.sales", Source: "main.hcl:2:1", Cluster: "c"},
		&catalog.Database{Name: "sales", Comment: "Orders", Location: "/data/sales", Properties: map[string]string{"team": "a"}}}})
	equal(t, c.Tables, []Table{{
		Block: Block{Address: "table.sales.orders", Source: "main.hcl:8:1", Cluster: "c", DependsOn: []string{"database.sales"},
			Allow: []string{"column_rename:total"}, PreventDestroy: true, IgnoreChanges: []string{"comment", "properties.a.b", "column.x"}},
		Table: &catalog.Table{
			Name: name, Type: catalog.ManagedTable, Properties: map[string]string{"comment": "One row per order"},
			PartitionKeys: []catalog.Column{{Name: "day", Type: "date"}, {Name: "hour", Type: "int"}},
			Storage: catalog.Storage{
				Columns:  []catalog.Column{{Name: "id", Type: "bigint"}, {Name: "total", Type: "map<string,decimal(12,2)>", Comment: "In euros"}},
				Location: "/data/sales/orders", Format: text,
				SerdeProperties: map[string]string{"field.delim": "\t", "serialization.format": "\t"},
				Bucketing:       catalog.Bucketing{Columns: []string{"id"}, Count: 4, SortedBy: []catalog.SortOrder{{Column: "id", Descending: true}}},
				Skew:            catalog.Skew{Columns: []string{"id"}, Values: [][]string{{"1"}, {"2"}}},
			},
		},
		RenamedFrom: catalog.Name{Database: "sales", Table: "old"}, ColumnRenames: map[string]string{"total": "amount"},
		Constraints: []catalog.Constraint{
			{Kind: catalog.PrimaryKey, Table: name, Columns: []string{"id"}},
			{Kind: catalog.ForeignKey, Name: "fk", Table: name, Columns: []string{"id"}, Rely: true,
				Parent: catalog.Name{Database: "crm", Table: "customers"}, ParentColumns: []string{"id"}},
			{Kind: catalog.NotNull, Table: name, Columns: []string{"id"}, Enable: true},
		},
		Partitions: []Partition{{Values: []string{"2026-01-02", "7"}, Location: "s3a://b/x"}},
	}, {
		Block: Block{Address: "view.sales.big", Source: "main.hcl:54:1", Cluster: "c", DependsOn: []string{"table.sales.orders"}},
		Table: &catalog.Table{Name: catalog.Name{Database: "sales", Table: "big"}, Type: catalog.VirtualView,
			ViewText: "SELECT id\nFROM sales.orders", Storage: catalog.Storage{Columns: []catalog.Column{{Name: "id", Type: "bigint"}}}},
	}})
	equal(t, c.Directories[0].Directory, &catalog.Directory{Location: "/landing", Mode: new(0o750 | fs.ModeSticky)})
	equal(t, c.StatePath, "hdfs://prod/skep")
	equal(t, c.Removed, []string{`module.m["a"].table.sales.gone`})
}

func TestUndeclaredIsZero(t *testing.T) {
	equal(t, loadText(t, `table "d" "t" {`+idCol+`}`).Tables[0].Table, &catalog.Table{
		Name: catalog.Name{Database: "d", Table: "t"}, Type: catalog.ExternalTable, Properties: map[string]string{"EXTERNAL": "TRUE"},
		Storage: catalog.Storage{Columns: []catalog.Column{{Name: "id", Type: "int"}}},
	})
}

func TestLocalPaths(t *testing.T) {
	c := load(t, Inputs{}, "main.hcl", sandbox+`database "d" { location = "data/d" }`)
	equal(t, c.Clusters[0].Metastore, "embedded:"+c.Dir+"/.sandbox")
	equal(t, c.Databases[0].Database.Location, "file:"+c.Dir+"/data/d")
	equal(t, c.StatePath, "file:"+c.Dir+"/skep.state")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := loadText(t, warehouse)
	saved := loadText(t, "\ufeff"+strings.ReplaceAll(strings.TrimRight(warehouse, "\n"), "\n", "\r\n"))
	equal(t, saved.Tables, clean.Tables)

	c := load(t, Inputs{}, "MAIN.HCL", remote, ".terraform.lock.hcl", "provider {}", "prod.vars", "x = 1")
	equal(t, len(c.Clusters), 1)
}

func dependencies(c *Config) map[string][]string {
	all := map[string][]string{}
	for _, table := range c.Tables {
		all[table.Address] = table.DependsOn
	}
	return all
}

func TestInstancesDependOnTheirOwnKey(t *testing.T) {
	c := loadText(t, `
locals { all = table.d.t }
table "d" "chained" {
  for_each = table.d.t
  name     = "c_${each.value.name}"`+idCol+`}
table "d" "indexed" {
  for_each = toset(["a", "b"])
  name     = "i_${table.d.t[each.key].name}"`+idCol+`}
table "d" "one" {
  depends_on = [table.d.t["b"]]`+idCol+`}
table "d" "every" {
  comment = join(",", keys(local.all))`+idCol+`}
table "d" "t" {
  for_each = toset(["a", "b"])
  name     = each.key`+idCol+`}`)
	a, b := `table.d.t["a"]`, `table.d.t["b"]`
	equal(t, dependencies(c), map[string][]string{
		a: nil, b: nil, "table.d.one": {b}, "table.d.every": {a, b},
		`table.d.chained["a"]`: {a}, `table.d.chained["b"]`: {b}, `table.d.indexed["a"]`: {a}, `table.d.indexed["b"]`: {b},
	})
}

func TestModules(t *testing.T) {
	c := load(t, Inputs{}, "main.hcl", remote+`
cluster "dr" {
  metastore = "thrift://dr:9083"
  default   = true
}
database "web" {}
module "events" {
  source   = "./events"
  for_each = { clicks = cluster.c, views = cluster.dr }
  name     = each.key
  on       = each.value
  database = database.web
}
table "web" "copy" {
  comment = module.events["clicks"].table.name`+idCol+`}
output "names" { value = { for k, m in module.events : k => m.table.full_name } }`,
		"events/main.hcl", `
variable "name" { type = string }
variable "on" {}
variable "database" {}
table "x" "raw" {
  cluster  = var.on
  database = var.database
  name     = var.name
  comment  = file("${path.module}/note.txt")`+idCol+`}
table "x" "other" {
  cluster = cluster.c
  name    = var.name`+idCol+`}
output "table" { value = table.x.raw }`, "events/note.txt", "\ufeffa\r\nb")
	var got []string
	for _, table := range c.Tables {
		got = append(got, table.Address+" "+table.Cluster+" "+table.Table.Name.String()+" "+strings.Join(table.DependsOn, ","))
	}
	equal(t, got, []string{
		`module.events["clicks"].table.x.raw c web.clicks database.web`,
		`module.events["clicks"].table.x.other c x.clicks database.web`,
		`module.events["views"].table.x.raw dr web.views database.web`,
		`module.events["views"].table.x.other c x.views database.web`,
		`table.web.copy dr web.copy database.web,module.events["clicks"].table.x.raw`,
	})
	equal(t, c.Tables[0].Table.Properties["comment"], "a\nb")
	equal(t, c.Outputs, []Output{{Name: "names", JSON: []byte(`{"clicks":"web.clicks","views":"web.views"}`),
		Text: "{\n  clicks = \"web.clicks\"\n  views  = \"web.views\"\n}"}})
}

func TestLoneCREndsAComment(t *testing.T) {
	config := loadText(t, strings.ReplaceAll("# The warehouse\n"+warehouse, "\n", "\r"))
	if want := len(loadText(t, warehouse).Tables); len(config.Tables) != want || want == 0 {
		t.Errorf("%d tables, want %d", len(config.Tables), want)
	}
}

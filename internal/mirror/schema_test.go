package mirror_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/providers"
)

// Addresses in comments are those of reports to hms-mirror (H, D) and Circus Train (C):
// H is github.com/cloudera-labs/hms-mirror, D dstreev/hms-mirror, C ExpediaGroup/circus-train.

func (w *world) local(path string) string { return "file:" + filepath.Join(w.Dir, path) }

func TestSchemaOnly(t *testing.T) {
	w := newSales(t)
	w.source.create("empty", func(t *catalog.Table) { t.PartitionKeys = byDay })
	w.source.create("legacy", func(t *catalog.Table) {
		t.SetKind(catalog.Managed)
		t.Storage.Bucketing = catalog.Bucketing{Columns: []string{"id"}, Count: 4}
		t.Storage.Format.Serde = "org.apache.hadoop.hive.contrib.serde2.RegexSerDe"
		t.Properties["numRows"], t.Properties["team"], t.Properties["old.flag"] = "5", "a", "x"
	})
	w.source.create("purging", func(t *catalog.Table) { t.SetProperty(catalog.PurgeProperty, "true") })
	w.source.create("carbon", func(t *catalog.Table) {
		t.SetProperty(catalog.SparkProviderProperty, "carbondata")
		t.Storage.SerdeProperties = map[string]string{"path": t.Storage.Location, "tablePath": t.Storage.Location, "dbName": "sales"}
	})
	w.far.db = "sales_dr"
	w.mirror(`rename = { SALES = "sales_dr" }`, `skip_properties = "old\\..*"`) // H179
	w.roundTrip()

	w.equal(w.far.names(), "[big carbon empty legacy orders plain purging]") // C1
	w.equal(w.far.partitions("orders"), "[orders/day=1 orders/day=2]")       // H39, H99
	w.equal(w.far.table("big").ExpandedText, "SELECT id FROM `sales_dr`.orders")
	w.equal(w.far.files(w.far.path("")), "[]")
	legacy := w.far.table("legacy")
	delete(legacy.Properties, "transient_lastDdlTime")
	w.equal(legacy.Properties, "map[EXTERNAL:TRUE bucketing_version:1 external.table.purge:true team:a]") // H196
	w.equal(legacy.Storage.Format.Serde+" "+legacy.Owner, "org.apache.hadoop.hive.serde2.RegexSerDe etl")
	w.equal(w.far.table("purging").OwnsFiles(), false)
	serde := w.far.table("carbon").Storage.SerdeProperties
	w.equal([]string{serde["path"], serde["tablePath"], serde["dbName"]}, []string{w.far.path("carbon"), w.far.path("carbon"), "sales_dr"})
}

func TestLocations(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a", "ab"} {
		w.source.create(name, func(t *catalog.Table) { t.Storage.Location = w.local("data/" + name) })
	}
	w.source.create("unmapped", func(t *catalog.Table) { t.Storage.Location = w.local("other") })
	w.source.create("cloud", func(t *catalog.Table) { t.SetKind(catalog.Managed); t.Storage.Location = "s3a://bucket/t" })
	locations := `locations = { "data" = "backup", "data/a" = "special" }`
	w.mirror(locations)
	w.apply()
	w.equal(w.far.table("a").Folder(), w.local("special"))
	w.equal(w.far.table("ab").Folder(), w.local("backup/ab"))
	w.equal(w.far.table("cloud").Folder(), "s3a://bucket/t")
	w.equal(w.far.table("cloud").OwnsFiles(), false)

	w.mirror(locations, `strategy = "copy"`)
	w.says(w.Must("plan"), `unmapped: is left out, because \S+ is where the source has files`, `cloud: is left out`)
}

func TestLeftOut(t *testing.T) {
	w := newSales(t)
	w.source.create("call_center", nil)
	w.source.create("acid", func(t *catalog.Table) { t.SetKind(catalog.InsertOnly) })
	w.source.create("hbase", func(t *catalog.Table) { // D23
		t.Storage.Location = ""
		t.SetProperty(catalog.StorageHandlerProperty, "org.apache.hadoop.hive.hbase.HBaseStorageHandler")
	})
	w.source.create("ice", func(t *catalog.Table) { t.SetProperty("table_type", "ICEBERG") })
	w.source.view("over_acid", "SELECT id FROM sales.acid")
	w.source.view("over_view", "SELECT id FROM over_acid")
	w.mirror(`exclude = "CALL_.*|plai"`)
	w.says(w.apply(), `acid: is left out, because it is transactional`, `call_center: is left out by`, `hbase: .* non_native`, `ice: .* Iceberg`,
		`over_acid: .* needs sales.acid`, `over_view: .* needs sales.over_acid`)
	w.equal(w.far.names(), "[big orders plain]")

	w.mirror(`non_native = true`, `acid = "include"`, `views = false`, `sync = true`)
	w.says(w.apply(), "1 to release|released")
	w.equal(w.far.names(), "[acid big call_center hbase orders plain]")
	w.equal(w.far.table("acid").Kind(), catalog.InsertOnly)

	w.mirror(`strategy = "linked"`, `acid = "only"`)
	w.says(w.Must("plan", "-verbose"), `acid: is left out, because a transactional table's files`, `plain: is left out, because acid = "only"`)
	w.mirror(`strategy = "copy"`, `acid = "only"`)
	w.says(w.Must("plan", "-verbose"), `only by SQL, and cluster "dr" has no hiveserver`)
}

func TestSyncFollowsEachChange(t *testing.T) {
	for _, strategy := range []string{"schema_only", "linked", "copy"} {
		t.Run(strategy, func(t *testing.T) {
			w := newSales(t)
			w.source.create("gone", func(t *catalog.Table) { t.SetKind(catalog.Managed) })
			w.source.put("gone/a", "1\n")
			w.source.alter("plain", func(t *catalog.Table) { t.SetProperty("old", "1"); t.Storage.Columns[0].Type = "struct<a:int>" })
			w.mirror(`strategy = "`+strategy+`"`, `sync = true`)
			w.roundTrip()
			created := w.far.table("plain").CreateTime

			w.source.partition("orders", "3", "") // H79
			w.source.dropPartition("orders", "1")
			w.source.remove("orders/day=1")
			w.source.alter("orders", func(t *catalog.Table) {
				t.Storage.Columns = append(t.Storage.Columns, catalog.Column{Name: "note", Type: "string"})
			})
			w.source.alter("plain", func(t *catalog.Table) {
				t.Storage.Columns[0] = catalog.Column{Name: "renamed", Type: "struct<a:int,b:int>"} // C173
				t.Storage.Location, t.Properties["new"] = w.source.path("moved"), "2"
				delete(t.Properties, "old")
			})
			w.source.put("moved/a", "2\n")
			w.source.drop("gone") // H189
			w.source.drop("big")  // H190
			w.source.create("fresh", nil)
			w.roundTrip()
			w.equal(w.far.names(), "[fresh orders plain]")
			w.equal(len(w.far.partitions("orders")), 2)
			plain := w.far.table("plain")
			w.equal([]any{plain.Storage.Columns, plain.Properties["old"], plain.Properties["new"], catalog.Base(plain.Folder()), plain.CreateTime},
				[]any{w.source.table("plain").Storage.Columns, "", "2", "moved", created})
			if strategy == "copy" {
				w.equal(w.far.read("moved/a")+w.far.stat("gone/a").Location+w.far.stat("orders/day=1").Location, "2\n")
			}

			// Partition keys cannot change in place.
			w.source.drop("plain")
			w.source.create("plain", func(t *catalog.Table) { t.PartitionKeys = byDay })
			w.source.partition("plain", "1", "")
			w.says(w.roundTrip(), "replaced, because partition keys")
		})
	}
}

func TestNothingIsDroppedUnconfirmed(t *testing.T) {
	w := newSales(t)
	w.mirror()
	w.apply()
	w.source.drop("big")
	w.source.dropPartition("orders", "1")
	w.says(w.apply(), "big: is gone from the source, and stays")
	w.equal(w.far.partitions("orders"), "[orders/day=1 orders/day=2]")

	w.mirror("sync = true")
	w.source.drop("plain")
	w.source.drop("orders")
	w.says(w.apply(), "lists no table at all")
	must(t, w.source.Metastore.DropDatabase(t.Context(), "sales"))
	w.refused(`has no database "sales"`, "run", "mirror.m")
	w.equal(w.far.names(), "[big orders plain]")
}

func TestLinkedNeverOwnsTheSourcesFiles(t *testing.T) {
	w := newSales(t)
	w.source.alter("orders", func(t *catalog.Table) { t.SetKind(catalog.Managed) })
	w.source.alter("plain", func(t *catalog.Table) {
		t.SetProperty(catalog.PurgeProperty, "true")
		t.SetProperty("partition.retention.period", "1d")
	})
	w.source.create("folderless", nil)
	w.source.remove("folderless")
	w.mirror(`strategy = "linked"`)
	w.says(w.roundTrip(), "folderless: waits")
	w.equal(w.source.stat("folderless").Location, "")
	for _, name := range []string{"plain", "orders"} {
		far := w.far.table(name)
		w.equal([]any{far.Folder(), far.OwnsFiles(), far.Properties["partition.retention.period"]}, []any{w.source.path(name), false, ""})
	}

	// A partition that the source has dropped still points at the source.
	w.source.dropPartition("orders", "1")
	w.mirror(`strategy = "copy"`, `exclude = "folderless"`)
	w.says(w.roundTrip(), "orders will be updated in place")
	w.equal(w.far.table("orders").OwnsFiles(), false)
	w.equal(w.far.table("plain").OwnsFiles(), true)
	w.mirror(`strategy = "copy"`, `exclude = "folderless"`, `sync = true`)
	w.roundTrip()
	w.equal(w.far.table("orders").OwnsFiles(), true)
	w.equal(w.far.partitions("orders"), "[orders/day=2]")
	w.equal(w.source.read("orders/day=1/a"), "7\n")
}

// D46
func TestSharingDatabaseLivesElsewhere(t *testing.T) {
	w := newSales(t)
	w.mirror(`strategy = "common"`, `locations = { "prod" = "prod" }`)
	w.apply()
	d, err := w.far.Metastore.Database(t.Context(), "sales")
	must(t, err)
	w.equal(d.Location, w.far.path(""))

	d.Location = w.source.path("")
	must(t, w.far.Metastore.AlterDatabase(t.Context(), d))
	w.refused("dropping it would delete the source's files", "apply", "-auto-approve")
}

func TestPreparedFarSide(t *testing.T) {
	w := newSales(t)
	w.far.createDatabase()
	w.far.create("plain", func(t *catalog.Table) { t.SetProperty(catalog.PurgeProperty, "true") })
	w.far.create("theirs", nil)
	w.mirror(`strategy = "linked"`, `sync = true`)
	w.refused("this mirror did not make it", "apply", "-auto-approve")
	if output := w.roundTrip("-allow=overwrite"); strings.Contains(output, `database "sales"`) { // H146
		t.Errorf("the database was touched:\n%s", output)
	}
	w.equal(w.far.table("plain").OwnsFiles(), false)
	w.equal(w.far.names(), "[big orders plain theirs]")
}

func TestTwoMirrorsFillOneDatabase(t *testing.T) {
	w := newSales(t)
	w.mirror(`include = "plain"`)
	w.Write("more.hcl", "mirror \"n\" {\nfrom = cluster.prod\nto = cluster.dr\ndatabases = [\"sales\"]\nstrategy = \"copy\"\n}\n")
	w.says(w.roundTrip(), "mirror.n.sales.plain: is left out, because another block has sales.plain")
	w.equal(w.far.names(), "[big orders plain]")
}

func (s *side) folders() (all []string) {
	must(s.t, providers.Walk(s.t.Context(), s.Storage, s.Server.Warehouse, func(e providers.FileInfo) (bool, error) {
		all = append(all, e.Location)
		return true, nil
	}))
	slices.Sort(all)
	return all
}

func TestReadOnly(t *testing.T) {
	w := newSales(t)
	w.source.alter("orders", func(t *catalog.Table) { t.SetKind(catalog.Managed) })
	w.mirror("read_only = true", "sync = true")
	w.says(w.apply(), "mirror.m.sales: waits", "plain: waits", "No changes")

	w.far.put("orders/day=1/a", "7\n")
	folders := w.far.folders()
	w.says(w.roundTrip(), "plain: waits", "orders: has 1 partition waiting")
	w.equal(w.far.partitions("orders"), "[orders/day=1]")
	w.equal(w.far.table("orders").OwnsFiles(), false)
	w.source.drop("orders")
	w.roundTrip()
	w.same("on the far file system", w.far.folders(), folders)
}

func TestOnce(t *testing.T) {
	w := newSales(t)
	w.mirror(`strategy = "copy"`)
	w.apply()
	w.source.partition("orders", "3", "")
	w.mirror(`strategy = "copy"`, "once = true")
	w.roundTrip()
	w.inStep()

	w.far.put("plain/live", "9\n")
	w.source.put("plain/late", "8\n")
	w.source.create("late", nil)
	live := w.far.picture()
	w.says(w.apply(), "has been migrated")
	w.refused("overwrite", "apply", "-auto-approve", "-replace=mirror.m")
	w.clusters = strings.Replace(w.clusters, "embedded:prod", "embedded:gone", 1)
	w.mirror(`strategy = "copy"`, "once = true")
	w.says(w.Must("run", "mirror.m"), "has been migrated")
	w.same("on the live side", w.far.picture(), live)
}

func TestOnceGoesOnUntilAllHasCome(t *testing.T) {
	w := newSales(t)
	w.mirror(`strategy = "copy"`, "once = true")
	w.Must("apply", "-auto-approve", "-target=mirror.m.sales.plain")
	w.source.put("plain/late", "8\n")
	w.says(w.apply(), "plain: has been migrated")
	w.equal(w.far.names(), "[big orders plain]")
	w.equal(w.far.stat("plain/late").Location, "")
	w.says(w.Must("plan"), "mirror.m: has been migrated")
}

// TestFailover is the drill of docs/mirrors.md.
func TestFailover(t *testing.T) {
	w := newSales(t)
	w.clusters += "state { path = \"dr/state\" }\n"
	w.mirror(`strategy = "copy"`, "sync = true")
	w.Must("run", "mirror.m")

	prod, down := filepath.Join(w.Dir, "prod"), filepath.Join(w.Dir, "down")
	must(t, os.Rename(prod, down))
	must(t, os.WriteFile(prod, nil, 0o644))
	if output, status := w.Run("run", "mirror.m"); status != 1 {
		t.Fatalf("the source is not down:\n%s", output)
	}
	w.Write("main.hcl", w.clusters)
	w.says(w.apply(), "released")
	w.Must("import", "-cluster=dr", "sales")
	w.Settled()
	w.far.partition("orders", "3", "")
	w.far.put("plain/b", "2\n")

	must(t, os.Remove(prod))
	must(t, os.Rename(down, prod))
	w.Write("back.hcl", "mirror \"back\" {\nfrom = cluster.dr\nto = cluster.prod\ndatabases = [\"sales\"]\nstrategy = \"copy\"\nsync = true\n}\n")
	w.refused("overwrite", "run", "mirror.back")
	w.says(w.apply("-allow=overwrite"), "copy 1 file ")
	w.inStep()
	w.equal(w.source.partitions("orders"), "[orders/day=1 orders/day=2 orders/day=3]")
}

func TestDistCpScript(t *testing.T) {
	w := newSales(t)
	w.source.partition("orders", "3", w.source.path("it's [odd]"))
	w.mirror("read_only = true")
	command := func(from, to string) string {
		return "hadoop distcp $DISTCP_OPTS -update -pbpt '" + w.source.path("") + from + "' '" + w.far.path("") + to + "'"
	}
	_, script, _ := strings.Cut(w.Must("distcp", "mirror.m"), "set -e\n")
	// H123: none for the partitions in the table's folder.
	w.same("in the script", strings.Split(strings.TrimSpace(script), "\n"),
		[]string{command("/orders", "/orders"), command(`/it'\''s \[odd\]`, `/it'\''s [odd]`), command("/plain", "/plain")})
	w.refused("is no mirror", "distcp", "mirror.other")
}

func TestBadBlocks(t *testing.T) {
	w := newWorld(t)
	for arguments, want := range map[string]string{
		"strategy = \"copy\"\nread_only = true":     "writes to the far side's file system",
		"once = true\nsync = true":                  "Keep one of the two",
		`include = "("`:                             "not a regular expression",
		`rename = { sale = "x" }`:                   "not among databases",
		"downgrade = true":                          "needs acid",
		"replace = true":                            "needs downgrade",
		`engine = "distcp"`:                         "needs strategy",
		"strategy = \"copy\"\nbandwidth = \"fast\"": "bytes a second",
		`strategy = "sql"`:                          "needs a hiveserver",
	} {
		w.mirror(arguments)
		w.refused(want, "plan")
	}
}

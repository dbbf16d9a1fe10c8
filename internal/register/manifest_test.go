package register_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/format/hawq/hawqtest"
	"skep/internal/run"
	"skep/internal/shared"
	"skep/plan"
	"skep/providers"
	"skep/providers/connect"
)

func TestAllFaultsOfFilesAreNamedAtOnce(t *testing.T) {
	w := embedded(t)
	w.create("t", nil, "id int")
	w.put("in/short", ids(1))
	w.put("in/folder/x", ids(1))
	w.put("db/t/inside", ids(1))
	w.manifest("id int4", w.entries("in/short@9999", "in/missing@1", "in/folder@0", "db/t/inside"))
	w.register("t", "append", "registration \"other\" {\n table = \"$DB.u\"\n manifest { file = \"none.yml\" }\n}")
	w.refuses(fmt.Sprintf("$ROOT/in/short has %d bytes, and the manifest records 9999", len(ids(1))), "$ROOT/in/missing does not exist",
		"$ROOT/in/folder is a folder", "$ROOT/db/t/inside is already under the table's folder", "cannot read the manifest", "none.yml")
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	partitioned := func(w *world, constraint string) {
		w.manifest("id int4, k text", "Files: [], PartitionBy: PARTITION BY list (k), Partitions: ["+w.partition("p", constraint, "in/1")+"]")
	}
	bucketed := func(t *catalog.Table) { t.Storage.Bucketing = catalog.Bucketing{Columns: []string{"id"}, Count: 1} }
	for want, prepare := range map[string]func(w *world){
		"there is nothing to repair": func(w *world) { w.register("t", "repair") },
		"repair brings no files in":  func(w *world) { w.create("t", nil, "id int"); w.register("t", "repair") },
		"is not on the file system of": func(w *world) {
			w.manifest("id int4", w.entries("in/1"), "$FS", "s3a://bucket")
		},
		"HAWQ's row format (AO), which Hive cannot read: in HAWQ, run CREATE TABLE": func(w *world) {
			w.manifest("id int4", "Checksum: false, "+w.entries("in/1"), "Parquet", "AO")
		},
		`column "p" is point, for which Hive has no type: in HAWQ, copy`: func(w *world) { w.manifest("id int4, p point", w.entries("in/1")) },
		"1 files are not a multiple of Bucketnum 2": func(w *world) {
			w.manifest("id int4", w.entries("in/1"), "RANDOMLY", "BY (id)\nBucketnum: 2")
		},
		"is bucketed, and the manifest's files were not hashed in the same way": func(w *world) { w.create("t", bucketed, "id int") },
		"were not hashed in the same way, so queries would miss rows": func(w *world) {
			w.create("t", bucketed, "id int")
			w.manifest("id int4", w.entries("in/1"), "RANDOMLY", "BY (id)\nBucketnum: 1")
		},
		`the manifest has the column "id", and $DB.t has only (other int)`:        func(w *world) { w.create("t", nil, "other int") },
		`column "id" is int in the manifest, which $DB.t cannot read as smallint`: func(w *world) { w.create("t", nil, "id smallint") },
		`$ROOT/in/1 holds column "id" as int, which cannot be read as date`:       func(w *world) { w.manifest("id date", w.entries("in/1")) },
		`$ROOT/in/1 has the column "id", and $DB.t has only (x int)`:              func(w *world) { w.manifest("x int4", w.entries("in/1")) },
		"$ROOT/in/1: this is not a Parquet file": func(w *world) {
			w.put("in/1", []byte("1,2,3,4,5,6,7,8\n"))
			w.manifest("id int4", w.entries("in/1"))
		},
		"it has 1 row, and the manifest's tupcount says 2": func(w *world) { w.manifest("id int4", w.entries("in/1"), "size:", "tupcount: 2, size:") },
		"would misread the manifest's Parquet files, as it differs in format": func(w *world) {
			w.create("t", func(t *catalog.Table) { t.Storage.Format, _ = catalog.NamedFormat("orc") }, "id int")
		},
		"$DB.t is kept by Delta": func(w *world) {
			w.create("t", func(t *catalog.Table) { t.SetProperty(catalog.SparkProviderProperty, "delta") }, "id int")
		},
		"$ROOT/db/t/stray is not in the manifest, and would become part of the table": func(w *world) { w.put("db/t/stray", ids(9)) },
		"table $DB.u lives in": func(w *world) {
			w.create("u", func(t *catalog.Table) { t.Storage.Location = w.path("db/t") }, "id int")
		},
		"would go into quarantine, and table $DB.u reads it too": func(w *world) {
			w.create("t", nil, "id int")
			w.extract("t")
			w.create("u", func(t *catalog.Table) { t.Storage.Location = w.path("db/t/u") }, "id int")
			w.put("db/t/u/1", ids(1))
			w.register("t", "repair")
		},
		"is partitioned by (k string, l string), and the manifest's partitions give (k string)": func(w *world) {
			w.create("t", nil, "id int", "k string key", "l string key")
			partitioned(w, "VALUES('a')")
		},
		"is partitioned by (other string)": func(w *world) {
			w.create("t", nil, "id int", "k string", "other string key")
			partitioned(w, "VALUES('a')")
		},
		`partition p holds more than one value of "k"`: func(w *world) {
			w.create("t", nil, "id int", "k string key")
			partitioned(w, "DEFAULT PARTITION p")
		},
		"needs 1 digits before the point and 3 after it, which decimal(9,2) lacks": func(w *world) {
			w.create("t", nil, "c decimal(9,2)")
			w.put("in/1", hawqtest.File(w.t, "c numeric", "1.005"))
			w.manifest("c numeric", w.entries("in/1"))
		},
		`database "none" does not exist`: func(w *world) {
			w.configure("registration \"r\" {\n table = \"none.t\"\n manifest { file = \"m.yml\" }\n}")
		},
		"exactly one carbondata, manifest or files block": func(w *world) { w.configure(`registration "r" { table = "a.b" }`) },
	} {
		t.Run(regexp.MustCompile(`\W+`).ReplaceAllString(want, "_"), func(t *testing.T) {
			w := embedded(t)
			w.put("in/1", ids(1))
			w.manifest("id int4", w.entries("in/1"))
			w.register("t", "append")
			prepare(w)
			w.refuses(want)
		})
	}
}

func TestManifestsOfHAWQ1WithTheirOwnFiles(t *testing.T) {
	w := embedded(t)
	w.putAll("in", os.DirFS(shared.Path(t, "hawq", "extract-1.2")))
	block := func(name string) string {
		return fmt.Sprintf("registration %q {\n table = \"$DB.%[1]s\"\n manifest {\n  file = \"data/in/test-data/test_parquet_%[1]s/test_parquet_%[1]s.yaml\"\n  locations = { \"hdfs://127.0.0.1:9000\" = \"data/in\" }\n }\n}\n", name)
	}
	w.configure(block("types_int4") + block("types_numeric"))
	w.roundTrip(func(string) {
		w.wantRows("types_numeric", "6.5400", "0.0001", "")
		w.equal(len(w.query("types_int4")), 8)
	})
	w.configure(block("types_date") + block("empty"))
	w.refuses("gpseg0/16385/179545/180001.1: column \"c0\": a date is infinite, before 1582", "names no columns")
}

func TestAManifestRunsOnce(t *testing.T) {
	w := embedded(t)
	w.put("in/1", ids(1))
	w.manifest("id int4", w.entries("in/1"))
	w.register("t", "append")
	w.Apply()

	// Neither its layout, nor the block's name, nor what others do to the table is a change.
	w.put("in/1", ids(2))
	w.manifest("id int4", w.entries("in/1"), "\n", " # note\r\n", "RANDOMLY", "RANDOMLY\nBucketnum: 7")
	w.configure("registration \"renamed\" {\n table = \"$DB.t\"\n manifest { file = \"m.yml\" }\n}")
	altered := w.table("t")
	altered.Storage.Columns = append(altered.Storage.Columns, catalog.Column{Name: "more", Type: "int"})
	w.check(w.Metastore.AlterTable(t.Context(), altered.Name, altered))
	w.says(w.Apply(), "No changes")
	w.roundTrip(func(string) { w.wantRows("t", "1|", "2|") }, "-replace=registration.renamed")

	w.put("in/2", ids(3))
	w.manifest("id int4", w.entries("in/2"))
	w.Apply()
	w.wantRows("t", "1|", "3|")

	w.check(w.Metastore.DropTable(t.Context(), w.name("t")))
	w.Apply()
	w.wantRows("t", "1", "3")
}

func TestATableThatSkepDidNotCreateIsNeverDropped(t *testing.T) {
	w := embedded(t)
	w.create("t", func(t *catalog.Table) { t.SetKind(catalog.Managed); t.SetProperty("team", "x") }, "id int")
	w.put("in/1", ids(1))
	w.manifest("id int4", w.entries("in/1"))
	w.register("t", "append")
	w.Apply()
	w.configure("table \"$DB\" \"t\" {\n format = \"parquet\"\n kind = \"managed\"\n column \"id\" { type = \"int\" }\n}")
	w.says(w.Must("plan"), "1 to import")
	w.Must("destroy", "-auto-approve")
	w.wantRows("t", "1")
	w.equal([]any{w.table("t").Kind(), w.table("t").Properties["team"]}, []any{catalog.Managed, "x"})
}

func TestIntoADeclaredTable(t *testing.T) {
	w := embedded(t)
	const table = "table \"$DB\" \"t\" {\n format = \"parquet\"\n location = \"data/own\"\n column \"id\" { type = \"bigint\" }\n}\n"
	configure := func(onApply bool, table string) {
		w.configure(fmt.Sprintf("registration \"r\" {\n table = table.$DB.t\n on_apply = %v\n manifest { file = \"m.yml\" }\n}\n%s", onApply, table))
	}
	w.put("in/1", ids(1))
	w.manifest("id int4", w.entries("in/1"))
	configure(true, table)
	w.roundTrip(func(string) { w.wantRows("t", "1"); w.wantFiles("own", "1") }, "-target=registration.r")

	configure(false, table)
	output, _ := w.Run("run", "registration.r")
	w.says(output, "run skep apply first")
	w.Apply()
	w.wantRows("t")
	w.Must("run", "registration.r")
	w.wantRows("t", "1")
	w.says(w.Must("run", "registration.r"), "No changes")

	configure(true, table)
	w.Settled()
	w.put("in/1", ids(2))
	w.roundTrip(func(string) { w.wantRows("t", "1", "2") }, "-replace=registration.r")
	w.configure(table)
	w.Settled()
}

func TestFilesOfAnotherTableAreCopied(t *testing.T) {
	w := embedded(t)
	w.create("old", func(t *catalog.Table) {
		t.Storage.Format, _ = catalog.NamedFormat("text")
		t.Storage.SerdeProperties = map[string]string{catalog.DelimiterProperty: "\t"}
		t.SetProperty("db.password", "hunter2")
		t.SetProperty(catalog.PurgeProperty, "true")
	}, "id int", "name string", "day date key")
	w.put("db/old/day=2026-01-01/rows", []byte("1\tone\n"))
	w.addPartition("old", "day=2026-01-01")
	w.extract("old")
	w.put("db/old/day=2026-01-01/rows", []byte("1\tone\n2\ttwo\n"))
	w.register("new", "append")
	w.roundTrip(func(output string) {
		w.says(output, "copied, not moved")
		w.wantRows("new", "1|one|2026-01-01")
		w.wantRows("old", "1|one|2026-01-01", "2|two|2026-01-01")
		w.equal([]any{w.table("new").OwnsFiles(), w.table("new").Properties["db.password"]}, []any{false, ""})
	})
	w.create("new", func(t *catalog.Table) { t.Storage.Format, _ = catalog.NamedFormat("text") }, "id int", "name string", "day date key")
	w.refuses("differs in serde_properties field.delim")
}

func TestAChangedManifestCopiesNoFileAgain(t *testing.T) {
	w := embedded(t)
	w.create("old", nil, "id int")
	w.put("db/old/a", ids(1))
	w.check(w.Storage.SetModTime(t.Context(), w.path("db/old/a"), time.Now().Add(-time.Hour)))
	w.extract("old")
	w.register("new", "append")
	w.Apply()
	w.put("db/old/b", ids(2))
	w.extract("old")
	w.refuses("$ROOT/db/old/a has been copied into the table before")
	w.roundTrip(func(string) { w.wantRows("new", "1", "1", "2") }, "-replace=registration.r")
	w.manifest("id int4", w.entries("db/old/b"))
	w.roundTrip(func(string) { w.wantRows("new", "1", "2") })
}

func TestAnEmptyManifestChangesNoFile(t *testing.T) {
	w := embedded(t)
	w.create("t", nil, "id int")
	w.put("db/t/1", ids(1))
	w.manifest("id int4", w.entries())
	w.register("t", "append")
	w.roundTrip(func(string) { w.wantRows("t", "1") })
}

func TestOnlyTheNamedOfTwoNamesakesIsUsed(t *testing.T) {
	w := embedded(t)
	w.create("t", nil, "id int")
	w.put("db/t/1", ids(1))
	w.put("in/1", ids(2))
	w.manifest("id int4", w.entries("in/1"), "public.t", "$DB.t")
	w.configure("database \"other\" { location = \"data/other\" }\nregistration \"r\" {\n table = \"other.t\"\n manifest { file = \"m.yml\" }\n}")
	w.roundTrip(func(string) { w.wantRows("t", "1"); w.wantFiles("other/t", "1") })
}

func TestASavedPlanStopsIfTheFilesHaveChanged(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"in/2", "db/t/new"} {
		t.Run(filepath.Base(name), func(t *testing.T) {
			w := embedded(t)
			w.put("in/1", ids(1))
			w.put("in/2", ids(2))
			w.manifest("id int4", w.entries("in/1", "in/2"))
			w.register("t", "force")
			w.Must("plan", "-out=saved")
			w.put(name, ids(7, 8))
			before := w.picture()
			output, _ := w.Run("apply", "saved")
			w.says(output, "changed since the plan")
			w.equal(w.picture(), before)
		})
	}
}

// openWith starts a run whose metastore is wrapped.
func (w *world) openWith(wrap func(providers.Metastore) providers.Metastore) *run.Run {
	cfg, _ := config.Load(w.Dir, config.Inputs{})
	return run.Open(cfg, run.Options{Connect: func(ctx context.Context, block config.Cluster) (*providers.Cluster, error) {
		cluster, err := connect.Cluster(ctx, connect.Settings{Name: block.Name, Metastore: block.Metastore})
		w.check(err)
		cluster.Metastore = wrap(cluster.Metastore)
		return cluster, nil
	}})
}

// remade is a metastore in which a job drops and creates a table during the first read of its partitions.
type remade struct {
	providers.Metastore
	asked bool
}

func (m *remade) AllPartitions(ctx context.Context, table catalog.Name) ([]*catalog.Partition, error) {
	if !m.asked {
		m.asked = true
		return nil, fmt.Errorf("%s table not found", table)
	}
	return m.Metastore.AllPartitions(ctx, table)
}

func TestAnotherTableMayBeRemadeDuringThePlan(t *testing.T) {
	w := embedded(t)
	w.create("other", nil, "id int", "k string key")
	w.put("in/1", ids(1))
	w.manifest("id int4", w.entries("in/1"))
	w.register("t", "append")
	m := &remade{}
	r := w.openWith(func(real providers.Metastore) providers.Metastore { m.Metastore = real; return m })
	_, err := r.Plan(t.Context(), run.Request{Command: plan.Apply})
	w.check(errors.Join(err, r.Close()))
	w.equal(m.asked, true)
}

// noPartitions is a metastore that fails after the files have moved and the table is there.
type noPartitions struct{ providers.Metastore }

func (noPartitions) AddPartitions(context.Context, catalog.Name, []*catalog.Partition) error {
	return providers.ErrPermission
}

func TestAFailureMidwayPutsTheFilesBack(t *testing.T) {
	w := embedded(t)
	w.put("in/1/1", ids(1))
	w.put("in/2/1", hawqtest.File(t, "id int4, k text", "2|b"))
	w.manifest("id int4, k text", "Files: [], PartitionBy: PARTITION BY list (k), Partitions: ["+
		w.partition("a", "VALUES('a')", "in/1/1")+", "+w.partition("b", "VALUES('b')", "in/2/1")+"]")
	w.register("t", "append")
	before := w.picture()
	r := w.openWith(func(m providers.Metastore) providers.Metastore { return noPartitions{m} })
	w.check(r.Lock(t.Context()))
	p, err := r.Plan(t.Context(), run.Request{Command: plan.Apply})
	w.check(err)
	result, err := r.Apply(t.Context(), p, func(plan.Event) {})
	w.check(errors.Join(err, r.Close()))
	w.says(fmt.Sprint(result.Outcomes), "permission denied")
	w.equal(w.picture(), before)
	w.roundTrip(func(string) { w.wantRows("t", "1|a", "2|b") })
}

func TestExtractRefusesWhatFilesCannotBringBack(t *testing.T) {
	w := embedded(t)
	w.create("iceberg", func(t *catalog.Table) { t.SetProperty("table_type", "ICEBERG") }, "id int")
	w.create("folders", nil, "id int")
	w.put("db/folders/day=1/a", ids(1))
	w.create("sink", nil, "id int")
	w.put("db/sink/_spark_metadata/0", nil)
	for table, want := range map[string]string{"sink": "is a sink of Spark's streaming", "iceberg": "is kept by Iceberg", "none": "does not exist", "folders": "no partition in the metastore"} {
		output, status := w.Run("extract", "shop."+table)
		w.says(output, want)
		w.equal(status, 1)
	}
}

func TestAppendTakesNoFileOutOfAnotherPartition(t *testing.T) {
	w := embedded(t)
	w.create("t", nil, "id int", "k string key")
	w.put("elsewhere/1", ids(1))
	w.addPartitionAt("t", "a", "elsewhere")
	w.manifest("id int4, k text", "Files: [], PartitionBy: PARTITION BY list (k), Partitions: ["+w.partition("b", "VALUES('b')", "elsewhere/1")+"]")
	w.register("t", "append")
	w.refuses("$ROOT/elsewhere/1 is already under the table's folder")
}

func TestARollbackForgetsCountsOfTheFilesThatItTakesOut(t *testing.T) {
	w := embedded(t)
	w.create("t", nil, "id int")
	w.put("in/1", ids(1))
	w.manifest("id int4", w.entries("in/1"))
	w.register("t", "append")
	w.roundTrip(func(string) {
		counted := w.table("t")
		counted.SetProperty("numRows", "1")
		counted.SetProperty("spark.sql.statistics.numRows", "1")
		w.check(w.Metastore.AlterTable(t.Context(), counted.Name, counted))
	})
	w.equal(w.table("t").Properties["numRows"]+w.table("t").Properties["spark.sql.statistics.numRows"], "")
}

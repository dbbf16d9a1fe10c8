package run_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"skep/internal/catalog"
	"skep/internal/format/hawq/hawqtest"
	"skep/internal/register"
	"skep/providers"
)

// registrations each lay out files and tables, and return the block that registers them.
var registrations = map[string]func(*testing.T, *world) string{
	"create and rewrite": func(t *testing.T, w *world) string {
		var partitions string
		for _, zone := range []string{"a", "b"} {
			file := hawqtest.File(t, "born date, zone text", "2020-01-01|"+zone)
			partitions += fmt.Sprintf("{Name: %s, Constraint: VALUES('%[1]s'), Checksum: false, CompressionType: null, CompressionLevel: 0, Files: [{path: '%s', size: %d}]},",
				zone, w.putFile("in/"+zone, file), len(file))
		}
		return w.manifestBlock("append", "", `{TableName: a.b, FileFormat: Parquet, DFS_URL: 'file://', Encoding: UTF8, Distribution_Policy: DISTRIBUTED RANDOMLY,
Parquet_Schema: [{name: born, type: date}, {name: zone, type: text}], Parquet_FileLocations: {CompressionType: null, CompressionLevel: 0,
PageSize: 1, RowGroupSize: 1, Files: [], PartitionBy: PARTITION BY list (zone), Partitions: [`+partitions+`]}}`)
	},
	"append": func(_ *testing.T, w *world) string {
		manifest := w.extracted("old", "1", "2")
		must(w.t, w.other.Metastore.DropTable(ctx, w.name("old")))
		w.extracted("t", "1")
		return w.manifestBlock("append", "", manifest)
	},
	"force": func(_ *testing.T, w *world) string {
		manifest := w.extracted("t", "1", "2")
		w.putFile("t/day=1/rows", []byte("t1\nand more\n"))
		must(w.t, w.other.Storage.Move(ctx, w.watched+"/t/day=2", w.watched+"/copy"))
		return w.manifestBlock("force", fmt.Sprintf("%q = %q", w.watched+"/t/day=2", w.watched+"/copy"), manifest)
	},
	"repair": func(_ *testing.T, w *world) string {
		manifest := w.extracted("t", "1", "2")
		w.putFile("t/day=1/rows", []byte("t1\nand more\n"))
		w.putFile("t/day=1/bad", []byte("bad\n"))
		w.addDay(w.table("t"), "3")
		must(w.t, w.other.Metastore.DropPartitions(ctx, w.name("t"), []string{"day=2"}))
		return w.manifestBlock("repair", "", manifest)
	},
	"files": func(t *testing.T, w *world) string {
		for _, day := range []string{"1", "2"} {
			w.putFile("in/day="+day+"/a", hawqtest.File(t, "id int4", day))
		}
		return fmt.Sprintf("table = \"DB.t\"\nfiles { path = %q }", w.watched+"/in")
	},
	"carbondata": func(t *testing.T, w *world) string {
		archive, err := zip.OpenReader("../format/carbon/testdata/shop.zip")
		must(t, err)
		defer archive.Close()
		must(t, os.CopyFS(filepath.Join(w.dir, "store"), archive))
		return "database = \"DB\"\nallow = [\"unprotected_store\"]\ncarbondata {\npath = \"store\"\ntables = [\"parted\", \"sales\"]\n}"
	},
}

func (w *world) putFile(name string, data []byte) (location string) {
	location = catalog.Join(w.watched, name)
	must(w.t, w.other.Storage.MkdirAll(ctx, catalog.Parent(location), 0o755))
	must(w.t, w.other.Storage.RemoveAll(ctx, location))
	must(w.t, providers.WriteFile(ctx, w.other.Storage, location, data, providers.CreateOptions{}))
	return location
}

func (w *world) addDay(t *catalog.Table, day string) {
	p := &catalog.Partition{Values: []string{day}, Storage: t.Storage}
	p.Storage.Location = catalog.Parent(w.putFile(t.Name.Table+"/day="+day+"/rows", []byte(t.Name.Table+day+"\n")))
	must(w.t, w.other.Metastore.AddPartitions(ctx, t.Name, []*catalog.Partition{p}))
}

// extracted creates a text table with a file for each day, and returns its manifest.
func (w *world) extracted(name string, days ...string) string {
	t := &catalog.Table{
		Name: w.name(name), PartitionKeys: []catalog.Column{{Name: "day", Type: "string"}},
		Storage: catalog.Storage{Location: catalog.Join(w.watched, name), Columns: []catalog.Column{{Name: "a", Type: "string"}}},
	}
	t.Storage.Format, _ = catalog.NamedFormat("text")
	t.SetKind(catalog.External)
	must(w.t, w.other.Metastore.CreateTable(ctx, t))
	for _, day := range days {
		w.addDay(t, day)
	}
	var manifest bytes.Buffer
	must(w.t, register.Extract(ctx, w.other, t.Name, &manifest))
	return manifest.String()
}

func (w *world) manifestBlock(mode, locations, manifest string) string {
	must(w.t, os.WriteFile(filepath.Join(w.dir, "m.yml"), []byte(manifest), 0o644))
	return fmt.Sprintf("table = \"DB.t\"\nmanifest {\nfile = \"m.yml\"\nmode = %q\nlocations = { %s }\n}", mode, locations)
}

func TestFaultAtEveryWriteOfARegistration(t *testing.T) {
	for name, layOut := range registrations {
		for fault := range faults {
			for _, way := range []struct{ strikeRollback, forward bool }{{false, true}, {false, false}, {true, false}} {
				if !isFull() && (fault != "kill" || name == "carbondata" || name == "files" || name == "force") {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%+v", name, fault, way), func(t *testing.T) {
					t.Parallel()
					c := change{arrange: func(w *world) string {
						w.watched = "file:" + w.dir + "/data"
						return "registration \"r\" {\n" + layOut(t, w) + "\n}"
					}}
					strikes := c.survive(t, func() *world {
						w := newWorld(t)
						w.db = "shop" // which the store's aggregate table names
						return w
					}, fault, way.strikeRollback, way.forward)
					if t.Logf("%d faults", strikes); strikes == 0 {
						t.Error("no write was struck")
					}
				})
			}
		}
	}
}

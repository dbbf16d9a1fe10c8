package run_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"skep/internal/catalog"
	"skep/internal/register"
	"skep/providers"
)

// workload is a configuration with every kind of block.
type workload struct {
	tables designs
	// limit is in the view's query, and mode is the directory's.
	limit int
	mode  fs.FileMode
	// manifest is that of the latest batch. registered are the files of all batches so far.
	manifest   string
	registered []string
}

func (l workload) String() string {
	text := l.tables.String() + table("src", "a:int", day) + view("w", fmt.Sprint("SELECT a FROM DB.src WHERE a > ", l.limit)) + fmt.Sprintf(`
directory "d" {
  path = "WAREHOUSE/DB.db/directory"
  mode = "%04o"
}`, l.mode)
	if l.manifest == "" {
		return text
	}
	return text + `
registration "r" {
  table = "DB.reg"
  manifest { file = "m.yml" }
}
mirror "m" {
  from      = cluster.c
  to        = cluster.far
  databases = ["DB"]
  include   = "src"
  strategy  = "copy"
  sync      = true
}
target "t" { url = "sqlite:out.db" }
export "whole" {
  from  = table.DB.src
  to    = target.t
  table = "whole"
}
export "increments" {
  from               = table.DB.src
  to                 = target.t
  table              = "increments"
  mode               = "incremental"
  incremental_column = "a"
}`
}

func (w *world) declare(l workload) {
	must(w.t, os.WriteFile(filepath.Join(w.dir, "m.yml"), []byte(l.manifest), 0o644))
	w.configure(l.String())
}

// deliver puts a batch of files down, and makes it the workload's manifest.
func (w *world) deliver(l *workload, batch string) {
	t := w.table("src")
	t.Name.Table, t.Storage.Location = batch, catalog.Join(w.watched, batch)
	delete(t.Properties, "stamp")
	must(w.t, w.other.Metastore.CreateTable(ctx, t))
	l.registered = append(slices.Clip(l.registered), w.load(t, "all"), w.load(t, batch))
	var manifest strings.Builder
	must(w.t, errors.Join(register.Extract(ctx, w.other, t.Name, &manifest), w.other.Metastore.DropTable(ctx, t.Name)))
	l.manifest = manifest.String()
}

// everything is a snapshot of both clusters, the directory and the target.
func (w *world) everything() snapshot {
	s := w.snapshot()
	for key, value := range w.far.snapshot() {
		s["far "+strings.NewReplacer(" file ", " copy ", " partition ", " day ").Replace(key)] = value
	}
	if info, err := w.other.Storage.Stat(ctx, catalog.Join(w.other.Server.DatabaseFolder(w.db), "directory")); err == nil {
		s["directory"] = info.Mode
	}
	for _, name := range []string{"whole", "increments"} {
		s["export "+name] = w.exported(name)
	}
	return s
}

// exported returns the rows of a table in the target; none if it is missing.
func (w *world) exported(table string) (rows []string) {
	path := filepath.Join(w.dir, "out.db")
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	db, err := sql.Open("sqlite", path)
	must(w.t, err)
	defer db.Close()
	var joined sql.NullString
	if err := db.QueryRow("SELECT group_concat(day || '/' || a, ' ') FROM " + table).Scan(&joined); err != nil && !strings.Contains(err.Error(), "no such table") {
		w.t.Fatalf("%v", err)
	}
	return slices.Sorted(strings.FieldsSeq(joined.String))
}

// rowsOf returns the lines of a partitioned text table, each after its partition.
func (w *world) rowsOf(name string) (rows []string) {
	t := w.table(name)
	if t == nil {
		w.t.Fatalf("there is no table %s on %s", name, w.settings.Name)
	}
	partitions, err := providers.AllPartitions(ctx, w.other.Metastore, t)
	must(w.t, err)
	for _, p := range partitions {
		must(w.t, providers.WalkData(ctx, w.other.Storage, p.Storage.Location, func(file providers.FileInfo) error {
			data, err := providers.ReadFile(ctx, w.other.Storage, file.Location)
			rows = append(rows, p.Values[0]+"/"+strings.TrimSpace(string(data)))
			return err
		}))
	}
	slices.Sort(rows)
	return rows
}

func (w *world) same(what string, want, got any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// expectApplied compares the raw objects and rows with what the workload says, without skep's differ.
func (w *world) expectApplied(l workload) {
	w.t.Helper()
	names, err := w.other.Metastore.TableNames(ctx, w.db)
	must(w.t, err)
	w.same("tables", slices.Sorted(slices.Values(slices.AppendSeq([]string{"reg", "src", "w"}, maps.Keys(l.tables)))), names)
	for name, d := range l.tables {
		w.expectDesign(w.table(name), d)
	}
	w.same("the view", fmt.Sprintf("SELECT a FROM %s.src WHERE a > %d", w.db, l.limit), w.table("w").ViewText)
	w.same("the directory", l.mode, w.everything()["directory"])
	var registered []string
	for _, row := range w.rowsOf("reg") {
		registered = append(registered, w.db+"_rows_"+catalog.Base(row))
	}
	w.same("registered files", slices.Sorted(slices.Values(l.registered)), slices.Sorted(slices.Values(registered)))
	rows := w.rowsOf("src")
	w.same("mirrored rows", rows, w.far.rowsOf("src"))
	w.same("exported rows", rows, w.exported("whole"))
	w.same("rows exported in increments", rows, w.exported("increments"))
}

func (w *world) expectDesign(t *catalog.Table, d design) {
	w.t.Helper()
	want, got := []string{d.kind, d.format, "a:int"}, []string{string(t.Kind()), t.Storage.Format.Name()}
	for _, column := range d.columns {
		column, _, _ = strings.Cut(column, "←")
		want = append(want, column)
	}
	for _, column := range t.Storage.Columns {
		got = append(got, column.Name+":"+column.Type)
	}
	constraints, err := w.other.Metastore.Constraints(ctx, t.Name)
	must(w.t, err)
	want = append(want, fmt.Sprint(d.partitioned, d.keyed), d.properties["k"], d.properties["l"])
	got = append(got, fmt.Sprint(len(t.PartitionKeys) > 0, len(constraints) > 0), t.Properties["k"], t.Properties["l"])
	if d.location != "" {
		want, got = append(want, d.location), append(got, catalog.Base(t.Folder()))
	}
	if d.partitioned {
		partitions, err := w.other.Metastore.PartitionNames(ctx, t.Name)
		must(w.t, err)
		want = append(want, d.partitions...)
		for _, name := range partitions {
			if !strings.Contains(name, "job") {
				got = append(got, strings.TrimPrefix(name, "day="))
			}
		}
	}
	w.same("table "+t.Name.Table, want, got)
}

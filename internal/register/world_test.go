package register_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/rows"
	"skep/internal/skeptest"
	"skep/providers"
	"skep/providers/connect"
)

// world is a cluster with one database, and a configuration for it. In the texts
// that its methods take, $DB is that database, $ROOT the folder of all files, and $FS their file system.
type world struct {
	*skeptest.Folder
	*providers.Cluster
	t              *testing.T
	database, root string
	clusterBlock   string
	// query reads a table as lines of cells with | between them.
	query func(table string) []string
	// hiveReads: query asks Hive, which fails on HAWQ's own files.
	hiveReads bool
}

func embedded(t *testing.T) *world {
	t.Parallel()
	folder := skeptest.New(t)
	w := newWorld(t, folder, connect.Settings{Metastore: "embedded:" + filepath.Join(folder.Dir, ".sandbox")}, "shop", "file:"+folder.Dir+"/data")
	w.query = w.scan
	return w
}

func newWorld(t *testing.T, folder *skeptest.Folder, settings connect.Settings, database, root string) *world {
	cluster, err := connect.Cluster(t.Context(), settings)
	w := &world{Folder: folder, Cluster: cluster, t: t, database: database, root: root}
	w.check(err)
	w.clusterBlock = fmt.Sprintf("cluster \"c\" { metastore = %q }\n", settings.Metastore)
	w.check(w.Metastore.CreateDatabase(t.Context(), &catalog.Database{Name: database, Location: w.path("db")}))
	t.Cleanup(func() {
		ctx := context.Background()
		names, _ := w.Metastore.TableNames(ctx, database)
		for _, name := range names {
			w.check(w.Metastore.DropTable(ctx, w.name(name)))
		}
		w.check(w.Metastore.DropDatabase(ctx, database))
		w.check(w.Storage.RemoveAll(ctx, root))
		w.check(w.Close())
	})
	w.configure("")
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) equal(got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("-want +got:\n%s", diff)
	}
}

func (w *world) expand(text string) string {
	root := catalog.ParseLocation(w.root)
	return strings.NewReplacer("$DB", w.database, "$ROOT", root.Path, "$FS", root.Scheme+"://"+root.Authority).Replace(text)
}

func (w *world) path(name string) string        { return catalog.Join(w.root, name) }
func (w *world) name(table string) catalog.Name { return catalog.NewName(w.database, table) }
func (w *world) configure(hcl string)           { w.Write("main.hcl", w.clusterBlock+w.expand(hcl)) }

// put writes a file, over any that is there.
func (w *world) put(name string, data []byte) {
	w.t.Helper()
	w.remove(name)
	w.check(w.Storage.MkdirAll(w.t.Context(), catalog.Parent(w.path(name)), 0o755))
	w.check(providers.WriteFile(w.t.Context(), w.Storage, w.path(name), data, providers.CreateOptions{}))
}

func (w *world) putAll(folder string, files fs.FS) {
	w.check(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		w.put(folder+"/"+name, data)
		return err
	}))
}

func (w *world) remove(name string) { w.check(w.Storage.RemoveAll(w.t.Context(), w.path(name))) }

func (w *world) table(name string) *catalog.Table {
	w.t.Helper()
	t, err := providers.Table(w.t.Context(), w.Metastore, w.name(name))
	w.check(err)
	return t
}

// create makes a Parquet table outside skep. A column such as "k string key" is a partition key.
func (w *world) create(name string, change func(*catalog.Table), columns ...string) {
	t := &catalog.Table{Name: w.name(name), Storage: catalog.Storage{Location: w.path("db/" + name)}}
	t.Storage.Format, _ = catalog.NamedFormat("parquet")
	t.SetKind(catalog.External)
	for _, column := range columns {
		if words := strings.Fields(column); len(words) == 3 {
			t.PartitionKeys = append(t.PartitionKeys, catalog.Column{Name: words[0], Type: words[1]})
		} else {
			t.Storage.Columns = append(t.Storage.Columns, catalog.Column{Name: words[0], Type: words[1]})
		}
	}
	if change != nil {
		change(t)
	}
	w.check(w.Metastore.CreateTable(w.t.Context(), t))
}

func (w *world) addPartition(table, name string) {
	p := &catalog.Partition{Values: catalog.PartitionValues(name), Storage: w.table(table).Storage}
	p.Storage.Location = catalog.Join(p.Storage.Location, name)
	w.check(w.Metastore.AddPartitions(w.t.Context(), w.name(table), []*catalog.Partition{p}))
}

func (w *world) wantPartitions(table string, want ...string) {
	w.t.Helper()
	names, err := w.Metastore.PartitionNames(w.t.Context(), w.name(table))
	w.check(err)
	w.equal(names, want)
}

func (w *world) columns(table string) string {
	var parts []string
	t := w.table(table)
	for _, column := range t.Columns() {
		parts = append(parts, column.Name+" "+column.Type)
	}
	for _, key := range t.PartitionKeys {
		parts = append(parts, key.Name+" "+key.Type+" key")
	}
	return strings.Join(parts, ", ")
}

// files returns a digest of each visible file below a folder.
func (w *world) files(folder string) map[string]string {
	files := map[string]string{}
	w.check(providers.WalkData(w.t.Context(), w.Storage, w.path(folder), func(file providers.FileInfo) error {
		data, err := providers.ReadFile(w.t.Context(), w.Storage, file.Location)
		name, _ := catalog.Relative(file.Location, w.path(folder))
		files[name] = fmt.Sprintf("%.6x", sha256.Sum256(data))
		return err
	}))
	return files
}

func (w *world) wantFiles(folder string, names ...string) {
	w.t.Helper()
	w.equal(slices.Sorted(maps.Keys(w.files(folder))), names)
}

// picture is all that a rollback must bring back.
func (w *world) picture() map[string]string {
	picture := w.files("")
	tables, err := providers.AllTables(w.t.Context(), w.Metastore, w.database)
	w.check(err)
	for _, t := range tables {
		picture[t.Name.Table] = fmt.Sprint(t.Kind(), t.Storage.Columns, t.Storage.Location, t.Properties[catalog.AvroLiteralProperty])
		partitions, err := providers.AllPartitions(w.t.Context(), w.Metastore, t)
		w.check(err)
		for _, p := range partitions {
			picture[fmt.Sprint(t.Name.Table, p.Values)] = fmt.Sprint(p.Storage.Columns, p.Storage.Location)
		}
	}
	return picture
}

// wantRows compares in any order.
func (w *world) wantRows(table string, want ...string) {
	w.t.Helper()
	w.equal(slices.Sorted(slices.Values(w.query(table))), slices.Sorted(slices.Values(want)))
}

func (w *world) scan(table string) (lines []string) {
	ctx, t := w.t.Context(), w.table(table)
	parts := []format.Part{{Storage: t.Storage}}
	if len(t.PartitionKeys) > 0 {
		partitions, err := providers.AllPartitions(ctx, w.Metastore, t)
		w.check(err)
		parts = nil
		for _, p := range partitions {
			parts = append(parts, format.Part{Storage: p.Storage, Values: p.Values})
		}
	}
	for i := range parts {
		w.check(providers.WalkData(ctx, w.Storage, parts[i].Storage.Location, func(file providers.FileInfo) error {
			parts[i].Files = append(parts[i].Files, format.File{Location: file.Location, Size: file.Size})
			return nil
		}))
	}
	scan, err := format.NewScan(format.Source{Table: t, Parts: parts, Open: func(ctx context.Context, location string) (format.Handle, error) {
		return w.Storage.Open(ctx, location)
	}})
	w.check(err)
	splits, err := scan.Splits(ctx)
	w.check(err)
	for _, split := range splits {
		w.check(scan.NewReader().Read(ctx, split, func(batch *rows.Batch) (err error) {
			for row := range batch.Len {
				cells := make([][]byte, len(batch.Columns))
				for i, v := range batch.Columns {
					if !v.Nulls[row] && err == nil {
						cells[i], err = v.AppendText(nil, row)
					}
				}
				lines = append(lines, string(bytes.Join(cells, []byte("|"))))
			}
			return err
		}))
	}
	return lines
}

func (w *world) says(output string, parts ...string) {
	w.t.Helper()
	flat := strings.Join(strings.Fields(output), " ")
	for _, part := range parts {
		if !strings.Contains(flat, w.expand(part)) {
			w.t.Fatalf("%q is not in:\n%s", w.expand(part), output)
		}
	}
}

// refuses expects the plan to fail with all these messages, and the apply to change nothing.
func (w *world) refuses(parts ...string) {
	w.t.Helper()
	before := w.picture()
	output, status := w.Run("apply", "-auto-approve")
	if status != 1 || strings.Contains(output, "Plan:") {
		w.t.Fatalf("status %d:\n%s", status, output)
	}
	w.says(output, parts...)
	w.equal(w.picture(), before)
}

// blocked expects the apply to stop at a hazard with all these messages, and to change nothing.
func (w *world) blocked(parts ...string) {
	w.t.Helper()
	before := w.picture()
	output, _ := w.Run("apply", "-auto-approve")
	w.says(output, append(parts, "(not allowed)")...)
	w.equal(w.picture(), before)
}

// roundTrip applies, expects an empty plan, lets check look, rolls back, and expects all as it was.
func (w *world) roundTrip(check func(output string), flags ...string) {
	w.t.Helper()
	before := w.picture()
	output := w.Must(append([]string{"apply", "-auto-approve"}, flags...)...)
	w.Settled()
	check(output)
	w.Must("rollback", "-auto-approve")
	w.equal(w.picture(), before)
}

type idRow struct {
	ID int32 `parquet:"id"`
}

func parquetOf[Row any](rows ...Row) []byte {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain)); err != nil {
		panic(err)
	}
	// Hive fails on the widths that this library states for numbers.
	data := file.Bytes()
	start := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	var footer parquetformat.FileMetaData
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data[start:len(data)-8], &footer); err != nil {
		panic(err)
	}
	for i := range footer.Schema {
		footer.Schema[i].TypeLength = thrift.Null[int32]{}
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	if err != nil {
		panic(err)
	}
	return slices.Concat(data[:start], encoded, binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), []byte("PAR1"))
}

// ids returns a Parquet file with the column id.
func ids(values ...int32) []byte {
	var rows []idRow
	for _, id := range values {
		rows = append(rows, idRow{id})
	}
	return parquetOf(rows...)
}

// entries lists files for a manifest. A name may end in @SIZE.
func (w *world) entries(names ...string) string {
	var entries []string
	for _, name := range names {
		name, size, given := strings.Cut(name, "@")
		if !given {
			info, err := w.Storage.Stat(w.t.Context(), w.path(name))
			w.check(err)
			size = fmt.Sprint(info.Size)
		}
		entries = append(entries, fmt.Sprintf("{path: $ROOT/%s, size: %s}", name, size))
	}
	return "Files: [" + strings.Join(entries, ", ") + "]"
}

func (w *world) partition(name, constraint string, files ...string) string {
	return fmt.Sprintf("{Name: %s, Constraint: %q, Checksum: false, CompressionType: null, CompressionLevel: 0, %s}", name, constraint, w.entries(files...))
}

// manifest writes m.yml as HAWQ would, with pairs of old and new text replaced.
func (w *world) manifest(columns, locations string, edits ...string) {
	var schema []string
	for column := range strings.SplitSeq(columns, ", ") {
		schema = append(schema, "{name: "+strings.Replace(column, " ", ", type: ", 1)+"}")
	}
	w.Write("m.yml", w.expand(strings.NewReplacer(edits...).Replace(`TableName: public.t
FileFormat: Parquet
DFS_URL: $FS
Encoding: UTF8
Distribution_Policy: DISTRIBUTED RANDOMLY
Parquet_Schema: [`+strings.Join(schema, ", ")+`]
Parquet_FileLocations: {CompressionType: null, CompressionLevel: 0, PageSize: 1, RowGroupSize: 1, `+locations+"}\n")))
}

// register configures m.yml for a table, with more blocks after it.
func (w *world) register(table, mode string, more ...string) {
	w.configure(fmt.Sprintf("registration \"r\" {\n table = \"$DB.%s\"\n manifest {\n  file = \"m.yml\"\n  mode = %q\n }\n}\n%s", table, mode, strings.Join(more, "\n")))
}

func (w *world) extract(table string) { w.Write("m.yml", w.Must("extract", w.name(table).String())) }

package carbon

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"skep/internal/catalog"
	"skep/internal/shared"
)

// memory is a store whose locations are /path.
type memory struct{ fstest.MapFS }

func (m memory) List(folder string) (map[string]Entry, error) {
	found, err := m.ReadDir(folder[1:])
	entries := map[string]Entry{}
	for _, entry := range found {
		info, _ := entry.Info()
		entries[entry.Name()] = Entry{info.Size(), info.IsDir()}
	}
	return entries, err
}

func (m memory) Open(location string) (File, error) {
	file, err := m.MapFS.Open(location[1:])
	if err != nil {
		return nil, err
	}
	return file.(File), nil
}

func copyOf(t testing.TB, files fs.FS) memory {
	m := memory{fstest.MapFS{}}
	if err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			m.MapFS[name] = &fstest.MapFile{}
			m.MapFS[name].Data, err = fs.ReadFile(files, name)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return m
}

func shop(t testing.TB) memory {
	archive, err := zip.OpenReader(filepath.Join("testdata", "shop.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	return copyOf(t, archive)
}

// one returns the only file that matches.
func (m memory) one(t testing.TB, pattern string) string {
	names, _ := fs.Glob(m.MapFS, pattern)
	if len(names) != 1 {
		t.Fatalf("%s matches %v", pattern, names)
	}
	return names[0]
}

func summarize(table *Table) string {
	var parts []string
	for _, column := range table.Columns {
		parts = append(parts, column.Name+" "+column.Type)
	}
	text := strings.Join(parts, ", ") + ";"
	for _, s := range table.Segments {
		text += fmt.Sprintf(" %s=%d", s.ID, s.Rows)
	}
	if !table.Transactional {
		text += " sdk"
	}
	return text
}

func checkTables(t *testing.T, store Store, want map[string]string) {
	for folder, want := range want {
		table, err := Read(store, "/"+folder)
		if err != nil {
			t.Errorf("%s: %v", folder, err)
		} else if got := summarize(table); got != want {
			t.Errorf("%s:\n got %s\nwant %s", folder, got, want)
		}
	}
}

func TestPublicStores(t *testing.T) {
	const ten = "shortfield smallint, intfield int, bigintfield bigint, doublefield double, stringfield string, timestampfield timestamp, decimalfield decimal(18,2), datefield date, charfield string, floatfield double;"
	const sales = "id bigint, date timestamp, country string, actual_price double, quantity int, sold_price decimal(19,2);"
	checkTables(t, copyOf(t, os.DirFS(shared.Path(t, "carbondata"))), map[string]string{
		"store-2017-04/default/t3":                 "id int, date date, country string, name string, phonetype string, serialname string, salary int; 0=10",
		"store-2017-08/default/carbon_table":       ten + " 0=10",
		"store-2017-08/default/carbon_table3":      ten + " 0=1",
		"store-2017-08/default/sales":              sales + " 0=2",
		"store-2017-08/default/sales2":             sales,
		"store-2017-08/default/test_table2":        "id string, name string, city string, age int;",
		"store-2017-08/default/productsalestable2": "productnumber int, salequantity int, productname string, storecity string, storeprovince string, productcategory string, productbatch string, revenue int;",
		"sdk-1.4-with-schema":                      "name string, age int; ./Fact/Part0/Segment_null=100 sdk",
		"sdk-1.4":                                  "name string, age int; ./Fact/Part0/Segment_null=100 sdk",
		"sdk-1.6":                                  "stringfield string, shortfield smallint, intfield int, longfield bigint, doublefield double, boolfield boolean, datefield date, timefield timestamp, decimalfield decimal(8,2), varcharfield string, arrayfield array<string>; ./=10 sdk",
	})
}

func TestTablesThatCarbonDataWrote(t *testing.T) {
	store := shop(t)
	checkTables(t, store, map[string]string{
		"nested":       "id int, tags array<string>, place struct<city:string,zip:int>, scores map<string,int>, stops array<struct<name:string,price:decimal(9,2)>>, paid boolean; 0=1",
		"parted":       "id int, total decimal(12,2); 0=3 1=1",
		"changed":      "id int, name string, note string; 0.1=3 2=1",
		"sales":        "country string, amount int; 0=3",
		"sales_totals": "sales_country string, sales_amount_sum bigint; 0=2",
		"flat":         "name string; 0=2",
		"unloaded":     "name string;",
	})
	parted, _ := Read(store, "/parted")
	got := fmt.Sprint(parted.PartitionKeys)
	for _, p := range parted.Partitions {
		got += fmt.Sprintf("\n%q %s", p.Values, p.Storage.Location)
	}
	if want := `[{day date } {zone string }]
["2026-01-01" "a b/c:d"] /parted/day=2026-01-01/zone=a b%2Fc%3Ad
["2026-01-01" "east"] /parted/day=2026-01-01/zone=east
["2026-01-02" "__HIVE_DEFAULT_PARTITION__"] /parted/day=2026-01-02/zone=__HIVE_DEFAULT_PARTITION__`; got != want {
		t.Errorf("got %s", got)
	}
	sales, _ := Read(store, "/sales")
	totals, _ := Read(store, "/sales_totals")
	nested, _ := Read(store, "/nested")
	if got := fmt.Sprint(sales.Aggregates, sales.Parent, "|", totals.Parent, "|", nested.Columns[5].Comment); got != "[shop.sales_totals]|sales|Whether it is paid" {
		t.Errorf("got %s", got)
	}
}

func TestVersionedStatus(t *testing.T) {
	store := shop(t)
	store.MapFS["flat/Metadata/tablestatus_10"] = store.MapFS["flat/Metadata/tablestatus"]
	store.MapFS["flat/Metadata/tablestatus_9"] = &fstest.MapFile{Data: []byte("[]")}
	delete(store.MapFS, "flat/Metadata/tablestatus")
	if table, err := Read(store, "/flat"); err != nil || table.StatusVersion != "10" || summarize(table) != "name string; 0=2" {
		t.Errorf("got %+v, %v", table, err)
	}
}

func TestEveryMissingOrCutFileIsNamed(t *testing.T) {
	for _, pattern := range []string{
		"flat/*.carbondata", "flat/*.carbonindexmerge", "flat/Metadata/schema", "flat/Metadata/tablestatus", "flat/Metadata/segments/*",
		"changed/Fact/Part0/Segment_0.1/*.carbonindex", "changed/Fact/Part0/Segment_2/*.deletedelta", "changed/Metadata/tableupdatestatus-*995",
		"parted/*/zone=a*/*.carbondata", "sales/Metadata/*.dict",
	} {
		for _, cut := range []bool{false, true} {
			store := shop(t)
			name := store.one(t, pattern)
			if file := store.MapFS[name]; !cut {
				delete(store.MapFS, name)
			} else if file.Data = file.Data[:len(file.Data)/2]; path.Ext(name) == ".dict" {
				continue // only CarbonData reads it
			}
			table, _, _ := strings.Cut(name, "/")
			if _, err := Read(store, "/"+table); err == nil || !strings.Contains(err.Error(), "/"+name+" ") || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s, cut %v: got %v", name, cut, err)
			}
		}
	}
}

// Before 1.3.1 nothing lists a segment's indexes, so only its data file shows that one is missing.
func TestAnOldSegmentThatLacksOneOfItsIndexes(t *testing.T) {
	store := copyOf(t, os.DirFS(shared.Path(t, "carbondata", "store-2017-04", "default")))
	const second = "t3/Fact/Part0/Segment_0/part-0-1-1.carbondata"
	store.MapFS[second] = store.MapFS[store.one(t, "t3/Fact/Part0/Segment_0/*.carbondata")]
	if _, err := Read(store, "/t3"); err == nil || !strings.Contains(err.Error(), second+" is in no index file") {
		t.Errorf("got %v", err)
	}
}

func TestFilesThatNoQueryReadsMayBeMissing(t *testing.T) {
	store := shop(t)
	delete(store.MapFS, store.one(t, "changed/Fact/Part0/Segment_0/*.carbondata"))
	delete(store.MapFS, store.one(t, "parted/*/zone=gone/*.carbondata"))
	checkTables(t, store, map[string]string{"changed": "id int, name string, note string; 0.1=3 2=1", "parted": "id int, total decimal(12,2); 0=3 1=1"})
}

func TestSegmentOnTheOldCluster(t *testing.T) {
	store := shop(t)
	file := store.MapFS[store.one(t, "flat/Metadata/segments/*")]
	file.Data = []byte(strings.NewReplacer(`"/"`, `"hdfs://old/flat"`, `"isRelative":true`, `"isRelative":false`).Replace(string(file.Data)))
	if _, err := Read(store, "/flat"); err == nil || !strings.Contains(err.Error(), "hdfs://old/flat, which is on another file system") {
		t.Errorf("got %v", err)
	}
}

func TestDamagedLengthsAllocateLittle(t *testing.T) {
	huge := binary.AppendUvarint(nil, 90<<20)
	for name, data := range map[string][]byte{
		"text": append([]byte{0x1c, 0x18}, huge...), "list": append([]byte{0x1c, 0x29, 0xfc}, huge...),
		"map": append(append([]byte{0x1c, 0x4b}, huge...), 0x88), "depth": bytes.Repeat([]byte{0x1c}, 1<<20),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := ReadSchema(bytes.NewReader(data))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 1<<20 {
			t.Errorf("%s: allocated %d bytes, error %v", name, used, err)
		}
	}
}

// FuzzTable puts any bytes in the place of each kind of file.
func FuzzTable(f *testing.F) {
	store := shop(f)
	var names []string
	for _, pattern := range []string{
		"nested/Metadata/schema", "parted/Metadata/schema", "sales/Metadata/schema", "flat/*.carbondata", "flat/*.carbonindexmerge",
		"changed/Fact/Part0/Segment_0.1/*.carbonindex", "changed/Metadata/tablestatus", "parted/Metadata/segments/1_*", "parted/Metadata/tableupdatestatus-*",
	} {
		names = append(names, store.one(f, pattern))
		f.Add(uint8(len(names)-1), store.MapFS[names[len(names)-1]].Data)
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		name := names[int(which)%len(names)]
		defer func(file *fstest.MapFile) { store.MapFS[name] = file }(store.MapFS[name])
		store.MapFS[name] = &fstest.MapFile{Data: data}
		folder, _, _ := strings.Cut(name, "/")
		table, err := Read(store, "/"+folder)
		if err != nil {
			return
		}
		for _, p := range table.Partitions {
			if len(p.Values) != len(table.PartitionKeys) {
				t.Errorf("partition %q has the keys %v", p.Values, table.PartitionKeys)
			}
		}
		for i, column := range table.Columns {
			if column.Type == "" || catalog.ColumnIndex(table.Columns, column.Name) < 0 || column.Name == "" {
				t.Errorf("column %d is %+v", i, column)
			}
		}
	})
}

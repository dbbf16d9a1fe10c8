package embedded

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/providers"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Metastore {
	t.Helper()
	m, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { m.Close() })
	return m
}

func newTable(name string) *catalog.Table {
	table := &catalog.Table{Name: catalog.NewName("default", name)}
	for i := range 20 {
		table.Storage.Columns = append(table.Storage.Columns, catalog.Column{Name: fmt.Sprint("c", i), Type: "string"})
	}
	return table
}

func wantTables(t testing.TB, m *Metastore, count int) []*catalog.Table {
	t.Helper()
	tables, err := providers.AllTables(t.Context(), m, "default")
	if err != nil || len(tables) != count {
		t.Fatalf("read %d tables, want %d: %v", len(tables), count, err)
	}
	return tables
}

// filled returns the folder and the log of a metastore with two tables, and the log before the second.
func filled(t *testing.T) (dir string, log, earlier []byte) {
	dir = t.TempDir()
	m := open(t, dir)
	for _, name := range []string{"a", "b"} {
		must(t, m.CreateTable(t.Context(), &catalog.Table{Name: catalog.NewName("default", name)}))
		data, err := os.ReadFile(filepath.Join(dir, logName))
		must(t, err)
		earlier, log = log, data
	}
	return dir, log, earlier
}

func TestReadingWritesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	m := open(t, dir)
	wantTables(t, m, 0)
	_, err := m.Database(t.Context(), "default")
	must(t, err)
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Fatalf("the folder was made: %v", err)
	}
}

func TestFolderCanMove(t *testing.T) {
	dir, _, _ := filled(t)
	before, _ := open(t, dir).Describe(t.Context())
	moved := filepath.Join(t.TempDir(), "moved 100%")
	must(t, os.Rename(dir, moved))
	m := open(t, moved)
	if got := wantTables(t, m, 2)[0].Storage.Location; got != "file:"+moved+"/warehouse/a" {
		t.Errorf("location %s", got)
	}
	if after, _ := m.Describe(t.Context()); after.UUID == "" || after.UUID != before.UUID {
		t.Errorf("UUID %q became %q", before.UUID, after.UUID)
	}
}

func TestEveryDamageIsReported(t *testing.T) {
	dir, log, _ := filled(t)
	for i := range log {
		flipped := bytes.Clone(log)
		flipped[i] ^= 0x40
		for _, data := range [][]byte{flipped, log[:i]} {
			must(t, os.WriteFile(filepath.Join(dir, logName), data, 0o666))
			want := "is damaged"
			if len(data) == len(log) && i >= len(magic) && i < len(magic)+4 {
				want = "use a newer skep"
			}
			if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("byte %d of %d: %v", i, len(data), err)
			}
		}
	}
}

func TestWriteCutShortIsDropped(t *testing.T) {
	dir, log, earlier := filled(t)
	for end := len(earlier); end < len(log); end += 17 {
		must(t, os.WriteFile(filepath.Join(dir, logName), append(bytes.Clone(earlier), log[len(earlier):end]...), 0o666))
		m := open(t, dir)
		wantTables(t, m, 1)
		must(t, m.CreateTable(t.Context(), newTable("c")))
		wantTables(t, open(t, dir), 2)
	}
}

func TestTwoWritersThroughCompaction(t *testing.T) {
	dir := t.TempDir()
	writers := []*Metastore{open(t, dir), open(t, dir)}
	var group errgroup.Group
	group.SetLimit(8)
	for i := range 60 {
		group.Go(func() error {
			table := newTable(fmt.Sprint("t", i))
			table.SetProperty("ballast", strings.Repeat("x", 100_000))
			if err := writers[i%2].CreateTable(t.Context(), table); err != nil {
				return err
			}
			return writers[1-i%2].AlterTable(t.Context(), table.Name, newTable(table.Name.Table))
		})
	}
	must(t, group.Wait())
	for _, m := range append(writers, open(t, dir)) {
		for _, table := range wantTables(t, m, 60) {
			if table.Properties["ballast"] != "" {
				t.Fatalf("%s lost its change", table.Name)
			}
		}
	}
	if info, _ := os.Stat(filepath.Join(dir, logName)); info.Size() > 4<<20 {
		t.Errorf("the log has grown to %d bytes", info.Size())
	}
}

func FuzzRecord(f *testing.F) {
	f.Add("bucket", "key", []byte("value"))
	f.Fuzz(func(t *testing.T, bucket, key string, value []byte) {
		decodeRecord(value)
		record, err := encodeRecord([]change{{bucket, key, value}})
		must(t, err)
		got, size := decodeRecord(record)
		if size != len(record) || got[0].bucket != bucket || got[0].key != key || !bytes.Equal(got[0].value, value) {
			t.Fatalf("read back %v", got)
		}
	})
}

func BenchmarkFiftyThousandTables(b *testing.B) {
	const count = 50_000
	for b.Loop() {
		dir := b.TempDir()
		m := open(b, dir)
		var group errgroup.Group
		group.SetLimit(64)
		for i := range count {
			group.Go(func() error { return m.CreateTable(b.Context(), newTable(fmt.Sprint("t", i))) })
		}
		must(b, group.Wait())
		wantTables(b, open(b, dir), count)
	}
}

package hive

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/google/go-cmp/cmp"

	"skep/internal/catalog"
)

// fullTable has a field that skep does not know at every level.
func fullTable(t testing.TB) record {
	table := &catalog.Table{Name: catalog.NewName("d", "t"), PartitionKeys: []catalog.Column{{Name: "k", Type: "int"}}}
	table.Storage.Columns = []catalog.Column{{Name: "a", Type: "int"}, {Name: "b", Type: "int", Comment: "c"}}
	table.Storage.Bucketing = catalog.Bucketing{Columns: []string{"a"}, Count: 2, SortedBy: []catalog.SortOrder{{Column: "a"}}}
	table.Storage.Skew = catalog.Skew{Values: [][]string{{"1"}}, Folders: []catalog.SkewFolder{{Values: []string{"1"}, Location: "/1"}}}
	r, err := new(Metastore).encodeTable(table)
	if err != nil {
		t.Fatal(err)
	}
	sd := get[record](r, tableStorage)
	for _, level := range []record{
		r, sd, get[record](sd, sdSerde), get[record](sd, sdSkew),
		get[[]record](sd, sdColumns)[1], get[[]record](sd, sdSortColumns)[0], get[[]record](r, tableKeys)[0],
	} {
		level[99] = record{1: int8(1), 2: 1.5, 3: list{thrift.SET, thrift.I64, []any{int64(4)}}, 4: map[string]string{"a": "b", "c": "d"}}
	}
	return r
}

func TestUnknownFieldsSurviveAndAssignedOnesDoNot(t *testing.T) {
	want := fullTable(t).extra()
	r, err := fromExtra(want)
	if err != nil {
		t.Fatal(err)
	}
	r[tableCatalog], r[tableWriteID], r[25] = "other", int64(5), int64(77)
	if r, err = new(Metastore).encodeTable(decodeTable(r)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, r.extra()); diff != "" {
		t.Error(diff)
	}
}

func TestEmptyStringsStayOffTheWire(t *testing.T) {
	view := &catalog.Table{Name: catalog.NewName("d", "v"), Type: catalog.VirtualView}
	r, err := new(Metastore).encodeTable(view)
	if err != nil {
		t.Fatal(err)
	}
	sd := get[record](r, tableStorage)
	for _, level := range []record{r, sd, get[record](sd, sdSerde)} {
		for id, value := range level {
			if value == "" {
				t.Errorf("field %d of %v is an empty string", id, level)
			}
		}
	}
	if diff := cmp.Diff(view, decodeTable(r)); diff != "" {
		t.Error(diff)
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	_, err := fromExtra(bytes.Repeat([]byte{thrift.STRUCT, 0, 1}, 1_000_000))
	if err == nil || !strings.Contains(err.Error(), "nest deeper") {
		t.Error(err)
	}
}

func TestWriteIDCountsOnlyCommits(t *testing.T) {
	for want, state := range map[string]idState{
		"3:9223372036854775807::": {5, []int64{4, 5}},
		"5:4:4:":                  {6, []int64{4, 6}},
		"0:9223372036854775807::": {1, []int64{1}},
	} {
		if got := state.committed().String(); got != want {
			t.Errorf("%v: got %s, want %s", state, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(fullTable(f).extra()))
	f.Add([]byte{thrift.LIST, 0, 1, thrift.STRUCT, 0x0f, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := fromExtra(data)
		if err != nil {
			return
		}
		once := r.extra()
		fresh := func() record {
			r, err := fromExtra(once)
			if err != nil {
				t.Fatal(err)
			}
			return r
		}
		if twice := fresh().extra(); !bytes.Equal(once, twice) {
			t.Fatalf("%x became %x", once, twice)
		}
		decodeDatabase(fresh())
		decodePartition(fresh())
		foreignKeys.decode([]record{fresh()})
		if _, err := new(Metastore).encodeTable(decodeTable(fresh())); err != nil {
			t.Fatal(err)
		}
	})
}

func BenchmarkDecodeTable(b *testing.B) {
	table := &catalog.Table{Name: catalog.NewName("d", "t"), Properties: map[string]string{"EXTERNAL": "TRUE"}}
	table.Storage.Format, _ = catalog.NamedFormat("orc")
	for i := range 20 {
		table.Storage.Columns = append(table.Storage.Columns, catalog.Column{Name: fmt.Sprint("c", i), Type: "string"})
	}
	r, err := new(Metastore).encodeTable(table)
	data := r.extra()
	for b.Loop() {
		if r, err = fromExtra(data); err == nil {
			decodeTable(r)
		}
	}
	if err != nil {
		b.Fatal(err)
	}
}

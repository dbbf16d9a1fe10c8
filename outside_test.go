package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/testscript"

	"skep/internal/catalog"
	"skep/providers"
	"skep/providers/embedded"
)

// The commands here reach the embedded cluster without skep's planner, as another client would.

func metastore(ts *testscript.TestScript) providers.Metastore {
	m, err := embedded.Open(ts.MkAbs(".sandbox"))
	ts.Check(err)
	return m
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// snapshot FILE writes the picture of the cluster.
func snapshot(ts *testscript.TestScript, _ bool, arguments []string) {
	put(ts, false, []string{arguments[0], picture(ts)})
}

// picture lists the raw objects of the metastore, without their times, and each visible file with its hash.
func picture(ts *testscript.TestScript) string {
	ctx, m := context.Background(), metastore(ts)
	defer m.Close()
	var objects []any
	for _, name := range must(m.DatabaseNames(ctx)) {
		tables := must(providers.AllTables(ctx, m, name))
		if strings.Contains(name, "quarantine") || name == "default" && len(tables) == 0 {
			continue
		}
		objects = append(objects, must(m.Database(ctx, name)))
		for _, table := range tables {
			partitions := must(providers.AllPartitions(ctx, m, table))
			slices.SortFunc(partitions, catalog.ComparePartitions)
			objects = append(objects, table, partitions, must(m.Constraints(ctx, table.Name)))
		}
	}
	var text strings.Builder
	for line := range strings.Lines(string(must(json.MarshalIndent(objects, "", " ")))) {
		if !strings.Contains(line, `"create_time"`) && !strings.Contains(line, `"transient_lastDdlTime"`) {
			text.WriteString(strings.TrimRight(line, ",\n") + "\n")
		}
	}
	for _, root := range []string{ts.Getenv("WAREHOUSE"), ts.MkAbs("data")} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // a root may be missing
			switch {
			case err != nil:
				return err
			case entry.IsDir() && catalog.IsHidden(entry.Name()):
				return fs.SkipDir
			case !entry.IsDir():
				fmt.Fprintf(&text, "%s %x\n", path, sha256.Sum256(must(os.ReadFile(path))))
			}
			return nil
		})
	}
	return text.String()
}

func difference(before, after string) []byte {
	return diff.Diff("before", []byte(before), "after", []byte(after))
}

// outside VERB DB.TABLE ARGUMENT... changes a table behind skep's back:
//
//	property KEY VALUE | column NAME TYPE | partition VALUE... | copy NEW_NAME | view QUERY | drop
func outside(ts *testscript.TestScript, _ bool, arguments []string) {
	ctx, m := context.Background(), metastore(ts)
	defer m.Close()
	var name catalog.Name
	name.Database, name.Table, _ = strings.Cut(arguments[1], ".")
	verb, values, table := arguments[0], arguments[2:], must(providers.Table(ctx, m, name))
	switch verb {
	case "property":
		table.SetProperty(values[0], values[1])
		ts.Check(m.AlterTable(ctx, name, table))
	case "column":
		table.Storage.Columns = append(table.Storage.Columns, catalog.Column{Name: values[0], Type: values[1]})
		ts.Check(m.AlterTable(ctx, name, table))
	case "partition":
		partition := &catalog.Partition{Values: values, Storage: table.Storage.Clone()}
		partition.Storage.Location = catalog.Join(table.Folder(), catalog.PartitionName(table.PartitionKeys, values))
		ts.Check(m.AddPartitions(ctx, name, []*catalog.Partition{partition}))
	case "copy":
		table.Storage.Location = strings.TrimSuffix(table.Storage.Location, name.Table) + values[0]
		table.Name.Table = values[0]
		ts.Check(m.CreateTable(ctx, table))
	case "view":
		ts.Check(m.CreateTable(ctx, &catalog.Table{
			Name: name, Type: catalog.VirtualView, ViewText: values[0], ExpandedText: values[0],
			Storage: catalog.Storage{Columns: []catalog.Column{{Name: "id", Type: "bigint"}}},
		}))
	case "drop":
		ts.Check(m.DropTable(ctx, name))
	default:
		ts.Fatalf("unknown verb %q", verb)
	}
}

// secretless SECRET PATH... fails if the last output, or a file in or below a PATH, holds SECRET, compressed or not.
func secretless(ts *testscript.TestScript, negated bool, arguments []string) {
	secret, found := []byte(arguments[0]), ""
	if strings.Contains(ts.ReadFile("stdout")+ts.ReadFile("stderr"), arguments[0]) {
		found = "the output"
	}
	for _, root := range arguments[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && bytes.Contains(withFramesUnpacked(must(os.ReadFile(path))), secret) {
				found = path
			}
			return err
		}))
	}
	if (found == "") == negated {
		ts.Fatalf("%s is in %q", secret, found)
	}
}

// withFramesUnpacked appends the content of each zstd frame in data.
func withFramesUnpacked(data []byte) []byte {
	magic, all := []byte{0x28, 0xb5, 0x2f, 0xfd}, slices.Clone(data)
	for at := bytes.Index(data, magic); at >= 0; at = bytes.Index(data, magic) {
		reader := must(zstd.NewReader(bytes.NewReader(data[at:])))
		unpacked, _ := io.ReadAll(reader) // other bytes may follow the frame
		reader.Close()
		all, data = append(all, unpacked...), data[at+len(magic):]
	}
	return all
}

package plan

import (
	"slices"
	"strings"
	"testing"

	"skep/internal/catalog"
)

func TestReadable(t *testing.T) {
	for _, c := range []struct{ written, read, formats string }{
		{"int", "INT", "text orc parquet avro rcfile"},
		{"varchar(5)", "string", "text orc parquet avro rcfile"},
		{"varchar(5)", "varchar(4)", ""},
		{"string", "varchar(65535)", ""},
		{"int", "bigint", "text orc parquet avro"},
		{"bigint", "int", ""},
		{"bigint", "double", ""},
		{"int", "decimal(10,0)", "text orc"},
		{"int", "decimal(10,1)", ""},
		{"int", "string", "text orc"},
		{"decimal(5,2)", "decimal(6,2)", "text orc parquet"},
		{"decimal(5,2)", "decimal(6,3)", "text orc"},
		{"decimal(5,2)", "decimal(5,3)", ""},
		{"timestamp", "date", ""},
		{"array<int>", "array<bigint>", "text orc parquet avro"},
		{"array<int>", "map<int,int>", ""},
		{"struct<a:int>", "struct<a:int,b:int>", "text orc parquet avro rcfile"},
		{"struct<a:int>", "struct<b:int,a:int>", "parquet avro"},
		{"struct<a:int,b:int>", "struct<a:int>", ""},
	} {
		for _, name := range []string{"text", "orc", "parquet", "avro", "rcfile"} {
			format, _ := catalog.NamedFormat(name)
			got := Readable(&catalog.Table{Storage: catalog.Storage{Format: format}}, c.written, c.read)
			if want := slices.Contains(strings.Fields(c.formats), name); got != want {
				t.Errorf("%s read as %s in %s: got %t", c.written, c.read, name, got)
			}
		}
	}
}

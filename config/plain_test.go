package config

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Whatever block the plain parser returns is the one that HCL's returns, to the last range.
func FuzzPlain(f *testing.F) {
	for _, seed := range []string{tricky, warehouse, tidy, manyTables(1),
		"a {\n\tb = \"c\" # d\n // e\n  f \"g\" {}\n  h { i = \"é\" }\n}", "a {\nb = \"1\"\nb = 2\n}\n", "a {\nb {\n} c\n}\n", "a { b = \"c\"\n}\n", "a {\nb = 1 }\n"} {
		f.Add(seed)
	}
	options := []cmp.Option{
		cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.EquateEmpty(),
		cmp.Comparer(func(a, b cty.Value) bool { return a.RawEquals(b) }), cmp.Comparer(func(a, b *hclsyntax.Operation) bool { return a == b }),
	}
	f.Fuzz(func(t *testing.T, text string) {
		statements, _ := split("f", cleanText([]byte(text)), 0)
		for _, s := range statements {
			got := parsePlain(s)
			if got == nil {
				continue
			}
			file, diagnostics := hclsyntax.ParseConfig(s.src, s.file, s.start())
			if len(diagnostics) > 0 {
				t.Fatalf("%q was taken, but: %v", s.src, diagnostics)
			}
			if diff := cmp.Diff(file.Body.(*hclsyntax.Body).Blocks, hclsyntax.Blocks{got}, options...); diff != "" {
				t.Fatalf("%q: %s", s.src, diff)
			}
		}
	})
}

func TestUsualBlocksArePlain(t *testing.T) {
	statements, _ := split("f", []byte(tidy), 0)
	for _, s := range statements {
		if parsePlain(s) == nil {
			t.Errorf("left to HCL's parser:\n%s", s.src)
		}
	}
}

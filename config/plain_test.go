package config

import (
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const nearlyPlain = "a \"l\" {\n\tb = \"c\" # d\n // e\n  f \"g\" {}\n  h { i = \"é\" }\n  j { k = \"l\" }\n  m {\n    n = [1,\n2]\n    b = \"c\"\n  }\n}\n"

var sameTree = []cmp.Option{
	cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b cty.Value) bool { return a.RawEquals(b) }), cmp.Comparer(func(a, b *hclsyntax.Operation) bool { return a == b }),
}

// agreesWithHCL wants any block that the plain parser returns to be the one that HCL's returns, to the last range.
func agreesWithHCL(t *testing.T, text string) {
	if !utf8.ValidString(text) {
		return
	}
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
		if diff := cmp.Diff(file.Body.(*hclsyntax.Body).Blocks, hclsyntax.Blocks{got}, sameTree...); diff != "" {
			t.Fatalf("%q: %s", s.src, diff)
		}
	}
}

func FuzzPlain(f *testing.F) {
	for _, seed := range []string{nearlyPlain, tricky, warehouse, tidy} {
		f.Add(seed)
	}
	f.Fuzz(agreesWithHCL)
}

func TestPlainParserAtEverySlip(t *testing.T) {
	for at := range nearlyPlain {
		agreesWithHCL(t, nearlyPlain[:at])
		agreesWithHCL(t, nearlyPlain[:at]+nearlyPlain[at+1:])
		for _, slip := range []string{"\n", "\"", "{", "}", "=", "1", "#", "/*\n*/", "${", "\\", "\u0301", "\ufeff", "\x00", "b = 1\n"} {
			agreesWithHCL(t, nearlyPlain[:at]+slip+nearlyPlain[at:])
		}
	}
}

func TestUsualBlocksArePlain(t *testing.T) {
	statements, _ := split("f", []byte(tidy), 0)
	for _, s := range statements {
		if parsePlain(s) == nil {
			t.Errorf("left to HCL's parser:\n%s", s.src)
		}
	}
}

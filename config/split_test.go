package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

const tricky = `# a { comment
a "}" { b = "}${ "{" }$${ \" \\" } // }
/* {
*/ c {
  d = <<-EOT
    } ${ { a = "EOT"
    }.a } EOT
    %{ if true }"%{ endif }
  EOT
  e = [1 <2, /* ] */
  ]
}
f   = 1
ggg = 2
h {}`

// Wherever HCL accepts a file of UTF-8, as all that are read must be, splitting it must find the same blocks at the same places.
func FuzzSplit(f *testing.F) {
	f.Add(tricky)
	f.Add(warehouse)
	f.Fuzz(func(t *testing.T, text string) {
		src := cleanText([]byte(text))
		statements, tooDeep := split("f", src, 0)
		if tooDeep != nil || checkText("f", src) != nil {
			return
		}
		whole, diagnostics := hclsyntax.ParseConfig(src, "f", hcl.InitialPos)
		if diagnostics.HasErrors() {
			return
		}
		var want, got []int
		for _, block := range whole.Body.(*hclsyntax.Body).Blocks {
			want = append(want, block.TypeRange.Start.Line)
		}
		for _, s := range statements {
			if _, diagnostics := parseStatement(s); diagnostics.HasErrors() {
				t.Fatalf("%q: %v", s.src, diagnostics)
			}
			if block := parseHeader(s); block != nil {
				got = append(got, block.TypeRange.Start.Line)
			}
		}
		equal(t, got, want)
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(warehouse)
	f.Add(secretVariable + inTable("for_each = { a = var.s }\nproperties = { a = each.value }"))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") || strings.Contains(text, "source") {
			t.Skip("could read outside the test's folder")
		}
		config, diagnostics := Load(folderOf(t, "main.hcl", text, "z.hcl", remote), Inputs{Validate: true})
		equal(t, config == nil, diagnostics.HasErrors())
	})
}

func TestFormat(t *testing.T) {
	for _, text := range []string{tricky, warehouse, strings.ReplaceAll(warehouse, "  ", "")} {
		got, diagnostics := Format("f", []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
		equal(t, diagnostics, nil)
		equal(t, string(got), "\ufeff"+strings.ReplaceAll(string(hclwrite.Format([]byte(text))), "\n", "\r\n"))
	}
	got, diagnostics := Format("f", []byte("a {}\nb { c = }"))
	equal(t, got, nil)
	equal(t, diagnostics[0].Range.String(), "f:2:9")
}

func manyTables(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "table \"d\" \"t%d\" {\n  format = \"orc\"\n  location = \"${database.d.location}/t%[1]d\"\n", i)
		for c := range 20 {
			fmt.Fprintf(&text, "  column \"column_%d\" { type = \"decimal(12,2)\" }\n", c)
		}
		text.WriteString("}\n")
	}
	return text.String() + remote + `database "d" { location = "/d" }`
}

func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{1000, 5000, 50_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir := folderOf(b, "main.hcl", manyTables(count))
			for b.Loop() {
				if config, diagnostics := Load(dir, Inputs{}); config == nil || len(config.Tables) != count {
					b.Fatal(diagnostics)
				}
			}
		})
	}
}

// BenchmarkParseOnly is the floor for BenchmarkLoad/1000.
func BenchmarkParseOnly(b *testing.B) {
	src := []byte(manyTables(1000))
	for b.Loop() {
		if _, diagnostics := hclsyntax.ParseConfig(src, "f", hcl.InitialPos); diagnostics.HasErrors() {
			b.Fatal(diagnostics)
		}
	}
}

package config

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"skep/internal/catalog"
)

func keyAsName(key string) string { return key }

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{"$", "%", "{", "}", "${", "%{", "~", `"`, "'", "`", `\`, `\u0301`, "\n", "\n", "\r", "\t", " ", "  ", "\x00", "\x01",
		"a", "e", "\u0301", "\u212b", "\u00a0", "\u2028", "\ufeff", "表", "😀", "SQL", "TEXT", "#", "/*", "var.x"}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), "")
})

func TestAnyTextSurvives(t *testing.T) {
	path := folderOf(t, "z.hcl", remote)
	rapid.Check(t, func(rt *rapid.T) {
		text := awkwardText.Draw(rt, "text")
		view := &catalog.Table{
			Name: catalog.NewName("d", "v"), Type: catalog.VirtualView, ViewText: CleanQuery("x" + text),
			Properties: map[string]string{text: text, "comment": text, "lines": "a\n" + text},
			Storage:    catalog.Storage{Columns: []catalog.Column{{Name: catalog.Fold("c" + text), Type: "int", Comment: text}}},
		}
		written := Table{Block: Block{Address: "view.d.v"}, Table: view}.Draft(keyAsName).Text()
		writeFile(t, path+"/v.hcl", written)
		c, diagnostics := Load(path, Inputs{})
		if diagnostics != nil {
			rt.Fatalf("%s\n%v", written, diagnostics)
		}
		equal(rt, c.Tables[0].Table, view)
		formatted, _ := Format("v.hcl", []byte(written))
		equal(rt, string(formatted), written)
	})
}

func draftOf(t *testing.T, text string) Draft {
	t.Helper()
	table := loadText(t, text).Tables[0]
	table.Cluster = ""
	return table.Draft(keyAsName)
}

const tidy = `table "d" "t" {
  comment   = "c"
  kind      = "managed"
  format    = "text"
  delimiter = "\t"

  column "id" { type = "int" }
  column "name" {
    type    = "string"
    comment = "n"
  }

  partition_key "day" { type = "date" }

  serde {
    class      = "a.B"
    properties = { "a.b" = "1" }
  }

  bucketing {
    columns   = ["id"]
    count     = 2
    sorted_by = ["id desc"]
  }

  skew {
    columns = ["id", "name"]
    values  = [["1", "a"]]
  }

  primary_key { columns = ["id"] }

  not_null {
    column = "id"
    enable = false
  }

  properties = {
    a = "1"
    b = "2"
  }

  lifecycle { ignore_changes = [column, properties["a"]] }
}
`

func TestDraftsAreTidy(t *testing.T) { equal(t, draftOf(t, tidy).Text(), tidy) }

func TestRevise(t *testing.T) {
	const a, b, c = `column "a" { type = "int" }`, `column "b" { type = "int" }`, `column "c" { type = "int" }`
	table := func(lines ...string) string {
		text, _ := Format("", []byte(nested(`table "d" "t"`, lines...)+"\n"))
		return string(text)
	}
	for name, test := range map[string]struct{ applied, file, live, want, skipped string }{
		"arguments": {
			file: table(`# why`, `comment = "x" # note`, `owner = "o"`, `location = "/l" # gone`, a),
			live: table(`comment = "y"`, `kind = "managed"`, a),
			want: table(`# why`, `comment = "y" # note`, `# gone`, `kind = "managed"`, a),
		},
		"columns": {
			file: table("# about a", a+" # a", b, c),
			live: table(`column "z" { type = "int" }`, b, nested(`column "a"`, `type = "bigint"`, `comment = "new"`), `column "y" { type = "int" }`),
			want: table(`column "z" { type = "int" }`, b, "# about a", nested(`column "a"`, `type = "bigint"`, `comment = "new"`)+" # a", `column "y" { type = "int" }`),
		},
		"properties": {
			file: table(a, nested("properties =", `k = "1" # kept`, `gone = "1",`, `l = lower("A")`)),
			live: table(a, `properties = { k = "2", l = "b", "n.n" = "3" }`),
			want: table(a, nested("properties =", `k = "2" # kept`, `l = lower("A")`, `"n.n" = "3"`)), skipped: "property l is computed",
		},
		"properties on one line": {
			file: table(a, `properties = { k = "1" }`), live: table(a, `properties = { k = "1", l = "2", m = "3" }`),
			want: table(a, nested("properties =", `k = "1"`, `"l" = "2"`, `"m" = "3"`)),
		},
		"new blocks and properties": {
			file: table(a), live: table(a, b, `primary_key { columns = ["a"] }`, `properties = { k = "1" }`),
			want: table(a, b, "", `primary_key { columns = ["a"] }`, "", `properties = { k = "1" }`),
		},
		"an edit stays": {
			applied: table(`comment = "old"`, `owner = "old"`, a), file: table(`comment = "mine"`, `owner = "mine"`, a, c),
			live: table(`comment = "theirs"`, `owner = "old"`, a, b),
			want: table(`comment = "mine"`, `owner = "mine"`, a, b, c), skipped: "comment is changed both",
		},
		"dynamic": {
			file: table(nested(`dynamic "column"`, `for_each = ["a"]`, "labels = [column.value]", `content { type = "int" }`)),
			live: table(a, b), skipped: "column is computed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if test.applied == "" {
				test.applied = test.file
			}
			if test.want == "" {
				test.want = test.file
			}
			saved := func(text string) string {
				return "\ufeff" + strings.ReplaceAll("# top\n"+text+"locals {  x=1 }\n", "\n", "\r\n")
			}
			got, outcomes, err := Revise([]byte(saved(test.file)), []Revision{{
				Source: "main.hcl:2:1", Applied: draftOf(t, test.applied), Declared: draftOf(t, test.file), Live: draftOf(t, test.live),
			}})
			equal(t, err, nil)
			equal(t, string(got), saved(test.want))
			if skipped := strings.Join(outcomes[0].Skipped, ";"); !strings.HasPrefix(skipped, test.skipped) || (skipped == "") != (test.skipped == "") {
				t.Errorf("skipped %q", skipped)
			}
		})
	}
}

// Whatever changes, the revised block must mean what the cluster has.
func TestReviseReachesTheLiveTable(t *testing.T) {
	some := func(t *rapid.T, words ...string) []string {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(words), 0, len(words), rapid.ID).Draw(t, "words")
	}
	text := rapid.SampledFrom([]string{"", "x", "two\nlines"})
	drafts := rapid.Custom(func(t *rapid.T) Draft {
		table := &catalog.Table{Name: catalog.NewName("d", "t"), Owner: text.Draw(t, "owner")}
		table.SetKind(rapid.SampledFrom([]catalog.Kind{catalog.External, catalog.Managed}).Draw(t, "kind"))
		table.Storage.Format, _ = catalog.NamedFormat(rapid.SampledFrom([]string{"", "orc"}).Draw(t, "format"))
		for _, name := range append(some(t, "a", "b", "c"), "id") {
			table.Storage.Columns = append(table.Storage.Columns, catalog.Column{Name: name, Type: "int", Comment: text.Draw(t, "comment")})
		}
		for _, name := range some(t, "p", "q") {
			table.PartitionKeys = append(table.PartitionKeys, catalog.Column{Name: name, Type: "int"})
		}
		for _, key := range some(t, "comment", "k", "l.l") {
			table.SetProperty(key, "v"+text.Draw(t, "value"))
		}
		for _, key := range some(t, "field.delim", "serialization.format", "s") {
			put(&table.Storage.SerdeProperties, key, ",")
		}
		var constraints []catalog.Constraint
		for _, kind := range some(t, "primary_key", "unique") {
			constraints = append(constraints, catalog.Constraint{Kind: catalog.ConstraintKind(kind), Columns: []string{"id"}, Rely: rapid.Bool().Draw(t, "rely")})
		}
		return Table{Block: Block{Address: "table.d.t"}, Table: table, Constraints: constraints}.Draft(keyAsName)
	})
	path := folderOf(t, "z.hcl", remote)
	rapid.Check(t, func(rt *rapid.T) {
		before, live := drafts.Draw(rt, "before"), drafts.Draw(rt, "live")
		revised, outcomes, err := Revise([]byte(before.Text()), []Revision{{Source: "f:1:1", Applied: before, Declared: before, Live: live}})
		writeFile(t, path+"/t.hcl", string(revised))
		c, diagnostics := Load(path, Inputs{})
		if err != nil || diagnostics != nil || outcomes[0].Skipped != nil {
			rt.Fatalf("%s\nbecomes\n%s\n%v %v %v", before.Text(), revised, err, diagnostics, outcomes)
		}
		c.Tables[0].Cluster = ""
		equal(rt, c.Tables[0].Draft(keyAsName).Text(), live.Text())
	})
}

func TestANullSecretIsLeftAlone(t *testing.T) {
	block := Block{Address: "database.d", SensitiveKeys: []string{"password"}}
	text := Database{block, &catalog.Database{Name: "d", Properties: map[string]string{"password": "hunter2", "a": "b"}}}.Draft(keyAsName).Text()
	got := loadText(t, text).Databases[0]
	equal(t, strings.Contains(text, "hunter2"), false)
	equal(t, got.Database.Properties, map[string]string{"a": "b"})
	equal(t, got.IgnoreChanges, []string{"properties.password", "serde_properties.password"})
}

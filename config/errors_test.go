package config

import (
	"strings"
	"testing"
)

func refused(t *testing.T, inputs Inputs, files ...string) Diagnostics {
	t.Helper()
	config, diagnostics := Load(folderOf(t, files...), inputs)
	if config != nil || !diagnostics.HasErrors() {
		t.Fatalf("accepted: %.300q", files)
	}
	return diagnostics
}

func inTable(text string) string { return "table \"d\" \"t\" {\n" + text + idCol + "}" }

func nested(name string, lines ...string) string {
	return name + " {\n" + strings.Join(lines, "\n") + "\n}"
}

// Each mistake gives one error, at its place, with the way out.
func TestMistakes(t *testing.T) {
	const day = "partition_key \"day\" { type = \"date\" }\n"
	export := func(line string) string {
		return nested(`export "e"`, line, `from = "d.t"`, "to = target.t") + "\ntarget \"t\" { url = \"sqlite:t\" }"
	}
	for _, c := range []struct{ text, at, want string }{
		{`tabel "d" "t" {}`, "1:1", `Did you mean "table"?`},
		{`table "t" {}`, "1:1", `table "DATABASE" "NAME"`},
		{`table "d.x" "t" {}`, "1:7", "Invalid label"},
		{`env = "prod"`, "1:1", "*.vars file"},
		{`table "d" "t" {}`, "1:1", "Missing columns"},
		{inTable(`fromat = "orc"`), "2:1", `Did you mean "format"?`},
		{inTable(`format = "parqet"`), "2:10", `Did you mean "parquet"?`},
		{inTable(`format = orc`), "2:10", "double quotes"},
		{inTable(`kind = "acid"`), "2:8", "Choose from: external, managed"},
		{inTable(`kind = "transactional"`), "2:8", `format = "orc"`},
		{inTable(`name = "größe"`), "2:8", "letters a to z"},
		{inTable(`name = "` + strings.Repeat("a", 257) + `"`), "2:8", "takes 256"},
		{inTable(`location = "data"`), "2:12", "not a full path"},
		{inTable(`location = ""`), "2:12", "must not be empty"},
		{inTable(`comment = ["a"]`), "2:11", "of type string"},
		{inTable(`comment = each.key`), "2:11", "with for_each"},
		{inTable(`column "ID" { type = "int" }`), "3:1", "Letter case"},
		{inTable(`colum "a" { type = "int" }`), "2:1", `Did you mean "column"?`},
		{inTable(`column "a" {}`), "2:1", "needs type"},
		{inTable(`column "a" { type = null }`), "2:21", "needs type"},
		{inTable(`column "a" { type = "array<strng>" }`), "2:21", `Did you mean "string"?`},
		{inTable(`column "a" { type = "decimal(40,2)" }`), "2:21", "from 1 to 38"},
		{inTable(`partition_key "id" { type = "int" }`), "2:1", "remove the column"},
		{inTable(`partition_key "p" { type = "array<int>" }`), "2:28", "primitive"},
		{inTable(`partition { values = { a = 1 } }`), "2:1", "no partition_key"},
		{inTable(`discover_partitions = true`), "2:23", "no partition_key"},
		{inTable(day + `partition { values = { dya = "2026-01-01" } }`), "3:22", `Did you mean "day"?`},
		{inTable(day + `partition { values = { day = "2026-02-30" } }`), "3:22", "of type date"},
		{inTable(day + `partition { values = {} }`), "3:22", "each partition key: day"},
		{inTable(day + "partition { values = { day = \"2026-1-1\" } }\npartition { values = { day = \"2026-01-01\" } }"), "4:1", "declared already"},
		{inTable(`properties = { numRows = 1 }`), "2:14", "remove it"},
		{inTable(`properties = { transactional = true }`), "2:14", "set kind"},
		{inTable(`properties = { a = 1, "a" = 2 }`), "2:23", "stands twice"},
		{inTable(`properties { a = 1 }`), "2:1", "is an argument"},
		{inTable(`serde = {}`), "2:1", "is a block"},
		{inTable(`delimiter = "\\t"`), "2:13", "single character"},
		{inTable("delimiter = \";\"\nformat = \"csv\""), "2:13", "separatorChar"},
		{inTable(`input_format = "a.B"`), "1:1", "go together"},
		{inTable(nested("bucketing", `columns = ["idd"]`, "count = 2")), "3:11", `Did you mean "id"?`},
		{inTable(nested("bucketing", `columns = ["id"]`, "count = 0")), "4:9", "from 1 to"},
		{inTable(nested("skew", `columns = ["id"]`, "values = [[1, 2]]")), "4:10", "one value for each"},
		{inTable(`unique { columns = ["x"] }`), "2:20", `no column "x"`},
		{inTable("primary_key { columns = [\"id\"] }\nprimary_key { columns = [\"id\"] }"), "3:1", "already"},
		{inTable(`allow = ["colum_shift"]`), "2:9", `Did you mean "column_shift"?`},
		{inTable(`lifecycle { ignore_changes = [coment] }`), "2:31", `Did you mean "comment"?`},
		{inTable(`renamed_from = "d.t"`), "2:16", "has now"},
		{inTable(`depends_on = ["database.d"]`), "2:14", "without quotes"},
		{inTable(`cluster = "c"`), "2:11", "cluster.prod"},
		{inTable(`cluster = cluster.cc`), "2:11", `Did you mean "c"?`},
		{inTable(`comment = table.d`), "2:11", "table.DATABASE.NAME"},
		{inTable(`comment = table.d.t.name`), "1:1", "table.d.t → table.d.t"},
		{inTable(`comment = env("NOPE")`), "2:11", "NOPE is not set"},
		{inTable(`comment = file("nope")`), "2:11", "no such file"},
		{inTable(`for_each = ["a"]`), "2:12", "toset()"},
		{inTable(`for_each = fileset("nope", "*")`), "2:12", "no such file"},
		{inTable(`for_each = toset(["a", "b"])`), "1:1", `table.d.t["b"] and table.d.t["a"]`},
		{inTable(nested(`dynamic "column"`, "for_each = [1]", `content { type = "int" }`)), "2:1", "set labels"},
		{inTable("") + "\nview \"D\" \"T\" {\nquery = \"x\"" + idCol + "}", "5:1", "declare d.t"},
		{inTable("") + "\nremoved { from = table.d.t }", "5:1", "Removed but still declared"},
		{`removed { from = "table.d.t" }`, "1:18", "without quotes"},
		{`view "d" "v" { query = "select 1" }`, "1:1", "hiveserver"},
		{"database \"d\" {}\ndatabase \"D\" {}", "2:1", "already declared at main.hcl:1:1"},
		{nested(`directory "d"`, `path = "/d"`, `mode = "rwx"`), "3:8", "octal"},
		{nested("locals", "a = local.b", "b = local.a"), "2:1", "local.a → local.b → local.a"},
		{`variable "v" {}`, "1:1", "-var v="},
		{nested(`variable "v"`, "type = number", `default = "x"`), "3:11", "not of type number"},
		{nested(`variable "v"`, "default = 1", nested("validation", "condition = var.v > 1", `error_message = "Too small."`)), "2:11", "Too small."},
		{`module "m" { source = "./" }`, "1:23", "cannot call themselves"},
		{`module "m" { source = "git::x" }`, "1:23", "local folder"},
		{"cluster \"b\" { metastore = \"h:1\" }", "1:27", "thrift://"},
		{"cluster \"b\" { conf_dir = \"x\" }\ndatabase \"d\" {}", "2:1", "default = true"},
		{"database \"d\" {\ncomment = \"a\"\n", "1:14", "Unclosed"},
		{inTable(`unique { columns = "id" }`), "2:20", "columns = [ … ]"},
		{export(`where = "WHERE id > 0"`), "2:9", "only the condition"},
		{export(`lifecycle { ignore_changes = all }`), "2:30", "no effect"},
		{`moved {}`, "1:1", "set renamed_from"},
		{inTable(`comment = 2026-01-01`), "2:1", "Date without quotes"},
		{inTable(`comment = log(-1, 2)`), "2:11", "no result for these arguments"},
		{inTable(`column "a" { type = decimal(9, 2) }`), "2:21", "double quotes"},
		{inTable(`properties = { orc.compress = "ZLIB" }`), "2:16", "wrap it in quotes"},
		{inTable(`location = "/data/t "`), "2:12", "space around it"},
		{`state { path = "hdfs://prod/skep\n" }`, "1:16", "space around it"},
		{inTable(`check { expression = "id > 0; DROP TABLE t" }`), "2:22", "semicolon"},
		{nested(`view "d" "v"`, `query = "SELECT ';'; -- done"`+idCol), "2:9", "semicolon"},
		{nested(`view "d" "v"`, `query = "create view v as SELECT 1"`+idCol), "2:9", "the query after AS"},
		{"d\x00a\x00", "1:1", "UTF-8"},
		{"\xff\xfed\x00", "1:1", "UTF-8"},
	} {
		t.Run(c.want, func(t *testing.T) {
			got := refused(t, Inputs{}, "main.hcl", c.text, "z.hcl", remote)
			if len(got) != 1 || got[0].Range.String() != "main.hcl:"+c.at || !strings.Contains(got.Error(), c.want) {
				t.Errorf("%s\ngives %v\nwant one at %s", c.text, got, c.at)
			}
		})
	}
}

func TestErrorsComeAtOnceWithTheirLines(t *testing.T) {
	got := refused(t, Inputs{}, "a.hcl", remote+inTable("format = \"x\"\nkind = \"y\"")+"\ndatabase \"d\" { a = }\ndatabase \"e\" { b = 1 }", "b.hcl", "\n  nope {}")
	var lines []string
	for _, d := range got {
		lines = append(lines, d.Range.String()+" "+d.Snippet)
	}
	equal(t, lines, []string{`a.hcl:3:10 format = "x"`, `a.hcl:4:8 kind = "y"`, `a.hcl:7:20 database "d" { a = }`,
		`a.hcl:8:16 database "e" { b = 1 }`, "b.hcl:2:3   nope {}"})
}

func TestErrorsQuoteNoLineWithAPassword(t *testing.T) {
	for _, text := range []string{
		nested(`target "t"`, `ulr = "postgres://me:hunter2@db/x"`), nested(`cluster "d"`, `password = "hunter2",`),
		inTable(`properties = { "dbcp.password" = "hunter2", numRows = 1 }`),
	} {
		for _, d := range refused(t, Inputs{}, "main.hcl", text, "z.hcl", remote) {
			if strings.Contains(d.Snippet+d.Detail, "hunter2") {
				t.Errorf("%v quotes %s", d, d.Snippet)
			}
		}
	}
}

func TestAnEmptyFolderIsNoConfiguration(t *testing.T) {
	equal(t, refused(t, Inputs{})[0].Summary, "No configuration files")
}

func TestInvisibleMistakesAreNamed(t *testing.T) {
	for line, want := range map[string]string{"a = <<-SQL \nb\nSQL": "space after <<SQL", "a\u00a0= 1": "U+00A0", "\u200ba = 1": "U+200B", "a =\u30001": "U+3000"} {
		got := refused(t, Inputs{}, "main.hcl", nested("locals", line))
		if len(got) != 1 || got[0].Range.String() != "main.hcl:2:1" || !strings.Contains(got[0].Detail, want) {
			t.Errorf("%q gives %v", line, got)
		}
	}
	loadText(t, nested("locals", "a = \"\u00a0\" # \u00a0"))
}

func TestWhatOnlyLooksLikeAMistakeLoads(t *testing.T) {
	config := loadText(t, nested("locals", "run-2026-01-01 = 2026 - 1 - 1", `sum = "2026-01-01" # 2026-01-01`)+"\n"+
		inTable("comment = local.run-2026-01-01\nlocation = \"/t /\"\nowner = join(\"\", distinct([\"b\", 1, \"b\", \"a\", \"1\"]))"))
	table := config.Tables[0]
	equal(t, []string{table.Table.Properties["comment"], table.Table.Storage.Location, table.Table.Owner}, []string{"2024", "/t ", "b1a"})
	table.Cluster = ""
	back, err := table.Draft(nil).ReadBack()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, back.Tables[0].Table.Storage.Location, "/t ")
}

func TestACleanQueryStaysAsItIs(t *testing.T) {
	equal(t, CleanQuery(" a\r\r\nb;\u00a0;\n"), "a\nb")
}

func TestLoopsAreCounted(t *testing.T) {
	l := &loader{}
	l.repeats.Store(maxRepeats - 5)
	file := l.parse(statement{line: 1, src: []byte("a = [for x in [1, 2, 3] : [for y in [1, 2, 3] : y]]")})
	_, _ = file.Attributes["a"].Expr.Value(nil)
	equal(t, l.diagnostics()[0].Summary, "Too much repetition")
}

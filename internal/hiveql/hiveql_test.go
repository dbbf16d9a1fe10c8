package hiveql

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skep/internal/catalog"
)

var queries = map[string]string{
	"SELECT 1":        "",
	"select * from T": "d.t",
	"SELECT * FROM `O`.`a``b` x JOIN c ON x.k=c.k":                                   "d.c o.a`b",
	"select * from `o.a`":                                                            "o.a",
	"select * from a, o . b y, (select 1 from c) z, e where f in (1, g)":             "d.a d.c d.e o.b",
	"select * from a left outer join b on a.x = f(b.y, z), c order by p, q":          "d.a d.b d.c",
	"select * from (a join (b) on 1=1) cross join c":                                 "d.a d.b d.c",
	"with x as (select * from a), `y` (k) as (select * from x) select * from y, o.x": "d.a o.x",
	"with t as (select * from t) select * from t":                                    "d.t",
	"with recursive t as (select 1 union all select * from t) select * from t":       "",
	"select * from (with x as (select 1) select * from x) y join x":                  "d.x",
	"select 'from a', \"it\\\" from b\" -- from c\n /* from e */ from f":             "d.f",
	"select extract(day from a), trim(from b), c is distinct from e from f":          "d.f",
	"select * from a lateral view outer explode(m) t as k, v join b":                 "d.a d.b",
	"select (select max(x) from a), y from b where exists (select 1 from c)":         "d.a d.b d.c",
	"select x, y from a group by x, y with rollup union all select x, y from b":      "d.a d.b",
	"from a select x, y":                                  "d.a",
	"select * from a limit 1, 2":                          "d.a",
	"select * from values (1), (2)":                       "",
	"select * from range(3), a ('k'='v')":                 "d.a",
	"select * from a tablesample (1 percent) s, b":        "d.a d.b",
	"select * from spark_catalog.o.a, o.b.history":        "o.a o.b",
	"select * from a join b on a.`from` = b.where, c":     "d.a d.b d.c",
	"select sum(x) over w from a window w as (), v as ()": "d.a",
}

func TestReads(t *testing.T) {
	for query, want := range queries {
		if got := strings.Trim(fmt.Sprint(Reads(query, "D")), "[]"); got != want {
			t.Errorf("%s\nreads %q, want %q", query, got, want)
		}
	}
}

func TestQualify(t *testing.T) {
	got := Qualify("WITH x AS (SELECT 'from a' FROM A) SELECT * FROM x, o.b JOIN`c` -- from e", "d")
	if want := "WITH x AS (SELECT 'from a' FROM `d`.A) SELECT * FROM x, o.b JOIN`d`.`c` -- from e"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestMentions(t *testing.T) {
	for query, want := range map[string]bool{
		"select Total from t": true, "select t.`total` from t": true, "select * from t": true, "select a, t.* from t": true,
		"select count(*), a * b, 'total', totals from t -- total": false,
	} {
		if Mentions(query, "TOTAL") != want {
			t.Errorf("%s: want %v", query, want)
		}
	}
}

func TestQuoting(t *testing.T) {
	for got, want := range map[string]string{
		Literal("it's \\ ${a};\x01\té"):       `'it\'s \\ $\173a}\073\001\té'`,
		Identifier("a`b"):                     "`a``b`",
		Type("array<struct<end:int,A:date>>"): "array<struct<`end`:int,`A`:date>>",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDefinitions(t *testing.T) {
	table := &catalog.Table{
		Name:          catalog.NewName("d", "t"),
		PartitionKeys: []catalog.Column{{Name: "day", Type: "date"}},
		Properties:    map[string]string{"EXTERNAL": "TRUE", "comment": "c", "numRows": "1", "k": "v"},
		Storage: catalog.Storage{
			Columns: []catalog.Column{{Name: "id", Type: "int", Comment: "key"}}, Location: "/t",
			Format: catalog.Format{Serde: "S", Input: "I", Output: "O"}, SerdeProperties: map[string]string{"s": "1"},
			Bucketing: catalog.Bucketing{Columns: []string{"id"}, Count: 2, SortedBy: []catalog.SortOrder{{Column: "id", Descending: true}}},
			Skew:      catalog.Skew{Columns: []string{"id"}, Values: [][]string{{"1"}, {"2"}}},
		},
	}
	for got, want := range map[string]string{
		CreateTable(table): "CREATE EXTERNAL TABLE `d`.`t` ( `id` int COMMENT 'key') COMMENT 'c' PARTITIONED BY ( `day` date) " +
			"CLUSTERED BY (`id`) SORTED BY (`id` DESC) INTO 2 BUCKETS SKEWED BY (`id`) ON ('1', '2') ROW FORMAT SERDE 'S' " +
			"WITH SERDEPROPERTIES ( 's'='1') STORED AS INPUTFORMAT 'I' OUTPUTFORMAT 'O' LOCATION '/t' TBLPROPERTIES ( 'k'='v')",
		AddPartitions(table, []*catalog.Partition{{Values: []string{"a"}, Storage: catalog.Storage{Location: "/p"}}, {Values: []string{"b"}}}): "ALTER TABLE `d`.`t` " +
			"ADD IF NOT EXISTS PARTITION (`day`='a') LOCATION '/p' PARTITION (`day`='b')",
		AddConstraint(table, catalog.Constraint{Kind: catalog.NotNull, Name: "n", Columns: []string{"id"}, Enable: true}): "ALTER TABLE `d`.`t` " +
			"CHANGE COLUMN `id` `id` int CONSTRAINT `n` NOT NULL ENABLE NOVALIDATE NORELY COMMENT 'key'",
	} {
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func FuzzQuery(f *testing.F) {
	for query := range queries {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		qualified := Qualify(query, "d")
		if again := Qualify(qualified, "other"); again != qualified {
			t.Errorf("%q left a name unqualified: %q", qualified, again)
		}
		if before, after := Reads(query, "d"), Reads(qualified, "other"); !slices.Equal(before, after) {
			t.Errorf("%q reads %v, but %q reads %v", query, before, qualified, after)
		}
		if renamed := RenameDatabases(qualified, map[string]string{"d": "e"}); len(Reads(renamed, "d")) > len(Reads(query, "d")) {
			t.Errorf("%q reads more tables as %q", query, renamed)
		}
		if got := tokenize(Literal(query) + Identifier(query)); len(got) != 2 || got[1].text != strings.ToLower(query) {
			t.Errorf("quoting %q gives the tokens %v", query, got)
		}
	})
}

package sqltarget_test

import (
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/format/alltypes"
	"skep/providers"
	"skep/providers/sqltarget"
	"skep/providers/targets"
)

// creation returns the statements that would create a table, without asking a server.
func creation(t *testing.T, url string, table providers.TargetTable) string {
	t.Helper()
	target, err := targets.Open(url)
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	target.(*sqltarget.Target).Absent = func() bool { return true }
	statements, err := target.Design(t.Context(), table, false)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(statements, "\n")
}

// The contract suite shows this and more for the databases that tests can start.
func TestTheExperimentalTargetsCreateEveryType(t *testing.T) {
	table := providers.TargetTable{Name: "sales.t", Key: []string{"c_lines"}, Comment: "it's"}
	for _, c := range alltypes.New(alltypes.Hive4, "text").Columns {
		table.Columns = append(table.Columns, providers.TargetColumn{Name: c.Name, Source: catalog.Column{Name: c.Name, Type: c.Type}})
	}
	for url, parts := range map[string][]string{
		"sqlserver://127.0.0.1": {
			"[sales].[t]", "[c_tinyint] smallint", "[c_double] float NULL", "[c_string] nvarchar(max)", "[c_varchar] nvarchar(10)", "[c_nanos] datetime2(7)",
			"[c_lines] nvarchar(450) COLLATE Latin1_General_100_BIN2 NOT NULL", "PRIMARY KEY ([c_lines])", "N'it''s'",
		},
		"oracle://me:x@127.0.0.1/x": {
			`"SALES"."T"`, `"C_STRING" CLOB`, `"C_VARCHAR" VARCHAR2(5 CHAR)`, `"C_NANOS" TIMESTAMP(9)`, `"C_BIGINT" NUMBER(19)`,
			`"C_LINES" VARCHAR2(255 CHAR) NOT NULL`, `PRIMARY KEY ("C_LINES")`, "IS 'it''s'",
		},
	} {
		got := creation(t, url, table)
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("%q is missing from:\n%s", part, got)
			}
		}
	}
}

func FuzzParseType(f *testing.F) {
	f.Add("timestamp(6) with time zone")
	f.Add("int); DROP TABLE x; --")
	f.Fuzz(func(t *testing.T, text string) {
		if sqltarget.ParseType(text).Words != "" && strings.ContainsAny(strings.TrimSpace(text), ";'\"`-/\n") {
			t.Errorf("%q passes for a type", text)
		}
	})
}

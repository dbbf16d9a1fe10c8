package hiveql

import (
	"strings"
	"testing"
)

func TestForScript(t *testing.T) {
	for statement, want := range map[string]string{
		"SELECT 1;\n":                       "SELECT 1;",
		"SELECT 1 -- it's; ${a}":            "SELECT 1 -- it's, $ {a}\n;",
		"SELECT /* ; */ ';', \"\\;\\\\;\"":  `SELECT /* , */ '\073', "\073\\\073";`,
		"SELECT '${env:A}\n-- b', `it's`":   "SELECT '$\\173env:A}\\n-- b', `it's`\n;",
		"SELECT 1; DROP TABLE t":            "outside quotes",
		"SELECT ${hivevar:password}":        "outside quotes",
		"SELECT `a;b`, 1":                   "the name `a;b`",
		"SELECT `${a}`, 1":                  "the name `${a}`",
		"SELECT `a\n!b`, 1":                 "the name `a\n!b`",
		"SELECT 'a":                         "open",
		"SELECT 1 /* a":                     "open",
		"SELECT 1; /* a":                    "open",
		"SELECT " + Literal("a;${b}\n\\'c"): "SELECT " + Literal("a;${b}\n\\'c") + ";",
	} {
		if got, err := ForScript(statement); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %q, %v; want %q", statement, got, err, want)
		}
	}
}

func FuzzForScript(f *testing.F) {
	for query := range queries {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, statement string) {
		if got, err := ForScript(statement); err == nil && (strings.Index(got, ";") != len(got)-1 || strings.Contains(got, "${")) {
			t.Errorf("%q gives %q", statement, got)
		}
	})
}

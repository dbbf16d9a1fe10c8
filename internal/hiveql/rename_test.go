package hiveql

import "testing"

func TestRenameDatabases(t *testing.T) {
	renames := map[string]string{"a": "b", "b": "c"}
	for query, want := range map[string]string{
		"SELECT x FROM A.t JOIN b . u ON t.x = u.x":    "SELECT x FROM `b`.t JOIN `c` . u ON t.x = u.x",
		"SELECT `a`.`t`.`x` FROM `a`.`t`":              "SELECT `b`.`t`.`x` FROM `b`.`t`",
		"SELECT a.x, 'a.t' FROM a.t a -- FROM a.t":     "SELECT a.x, 'a.t' FROM `b`.t a -- FROM a.t",
		"SELECT * FROM (SELECT 1 FROM a.t) a, other.a": "SELECT * FROM (SELECT 1 FROM `b`.t) a, other.a",
		"SELECT * FROM `a.t`":                          "SELECT * FROM `b`.`t`",
		"SELECT * FROM a":                              "SELECT * FROM a",
	} {
		if got := RenameDatabases(query, renames); got != want {
			t.Errorf("%s became\n%s, want\n%s", query, got, want)
		}
	}
}

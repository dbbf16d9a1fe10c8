//go:build cluster

package export_test

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"skep/internal/format/alltypes"
	"skep/internal/rows"
	"skep/internal/testcluster"
)

// TestEveryType exports what Hive and Spark have written into each database,
// straight from the files and through a view, and reads it with that database's client.
func TestEveryType(t *testing.T) {
	for engine, quick := range map[alltypes.Engine][]string{alltypes.Hive2: {"orc"}, alltypes.Hive4: {"text", "avro"}, alltypes.Spark: {"parquet"}} {
		for _, format := range []string{"orc", "parquet", "avro", "text"} {
			if !isFull() && !slices.Contains(quick, format) {
				continue
			}
			t.Run(string(engine)+"/"+format, func(t *testing.T) {
				cluster := map[bool]string{true: "hive4", false: "hive2"}[engine == alltypes.Hive4]
				w := newWarehouse(t, testcluster.Get(t, cluster), sqlite(t))
				table, write := alltypes.New(engine, format).Without(alltypes.Unportable...), w.hive
				if engine == alltypes.Spark {
					write = w.spark
				}
				write(table.Statements("files")...)
				targets, text := map[string]*testcluster.Target{}, ""
				for _, kind := range testcluster.TargetKinds {
					targets[kind] = testcluster.NewTarget(t, kind)
					text += fmt.Sprintf("target %q { url = %q }\nexport %[1]q {\nfrom = \"%[3]s.files\"\nto = target.%[1]s\n}\n", kind, targets[kind].URL, w.database)
				}
				throughHive := engine != alltypes.Spark && (format == "orc" || format == "text")
				if throughHive {
					w.hive("CREATE VIEW viewed AS SELECT * FROM files")
					text += fmt.Sprintf("export \"viewed\" {\nfrom = \"%s.viewed\"\nto = target.postgres\n}\n", w.database)
				}
				w.configure(text)
				w.Apply()
				for _, db := range targets {
					expectValues(t, db, "files", table)
				}
				if engine == alltypes.Hive2 && format == "orc" {
					table = table.Without("c_micros") // Hive 2 itself misreads the one before 1970
				}
				if throughHive {
					expectValues(t, targets["postgres"], "viewed", table)
				}
			})
		}
	}
}

func expectValues(t *testing.T, db *testcluster.Target, name string, table alltypes.Table) {
	t.Helper()
	var selected []string
	for _, column := range table.Columns {
		selected = append(selected, exactly(db.Kind, column))
	}
	found := db.Query(t, "SELECT "+strings.Join(selected, ", ")+" FROM "+name+" ORDER BY id")
	if len(found) != alltypes.Rows {
		t.Fatalf("%s has %d rows in %s", db.Kind, len(found), name)
	}
	for row, cells := range found {
		for i, column := range table.Columns {
			want := testcluster.Null
			if row < len(column.Values) {
				want = column.Values[row]
			}
			if got := canonical(column.Type, cells[i]); got != want {
				t.Errorf("%s, %s, row %d, %s: got %.80q, want %.80q", db.Kind, name, row, column.Name, got, want)
			}
		}
	}
}

func isBytes(typ string) bool {
	return typ == "string" || typ == "binary" || strings.Contains(typ, "char") || strings.Contains(typ, "<")
}

// exactly is an expression that no client prints with loss.
func exactly(kind string, column alltypes.Column) string {
	expression := "%s"
	switch float := column.Type == "float" || column.Type == "double"; {
	case column.Type == "binary" && kind == "postgres":
		expression = "encode(%s, 'hex')"
	case isBytes(column.Type) && kind == "postgres":
		expression = "encode(convert_to(%s::text, 'UTF8'), 'hex')"
	case isBytes(column.Type):
		expression = "CASE WHEN %s IS NOT NULL THEN hex(%[1]s) END"
	case float && kind == "sqlite":
		expression = "CASE WHEN %s IS NOT NULL THEN ieee754_mantissa(%[1]s) || 'p' || ieee754_exponent(%[1]s) END"
	case float && kind != "postgres":
		expression = "CAST(%s AS double)"
	}
	return fmt.Sprintf(expression, column.Name)
}

// canonical spells a client's text as alltypes does.
func canonical(typ, text string) string {
	switch {
	case text == testcluster.Null:
	case isBytes(typ):
		decoded, _ := hex.DecodeString(text)
		return string(decoded)
	case typ == "boolean":
		return map[string]string{"t": "true", "1": "true", "f": "false", "0": "false"}[text]
	case typ == "float", typ == "double":
		if mantissa, exponent, binary := strings.Cut(text, "p"); binary {
			n, _ := strconv.ParseInt(mantissa, 10, 64)
			text = fmt.Sprintf("%#xp%s", n, exponent)
		}
		bits := map[string]int{"float": 32, "double": 64}[typ]
		f, _ := strconv.ParseFloat(text, bits)
		return string(rows.AppendFloat(nil, f, bits))
	case strings.HasPrefix(typ, "timestamp"):
		if text = strings.TrimSuffix(text, "+00"); strings.Contains(text, ".") {
			return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
	}
	return text
}

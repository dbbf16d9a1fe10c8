package targets_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"skep/internal/format/alltypes"
	"skep/internal/rows"
	"skep/internal/testcluster"
)

// readable returns an expression for a column's exact value, and what turns its text into that of rows.Vector.
func (w *world) readable(name, kind string) (string, func(string) string) {
	unhex := func(text string) string {
		data, err := hex.DecodeString(text)
		w.must(err)
		return string(data)
	}
	text := kind == "string" || strings.Contains(kind, "char")
	switch {
	case kind == "binary" && w.is("postgres"):
		return "encode(" + name + ", 'hex')", unhex
	case kind == "binary", text && !w.is("postgres"):
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN hex(%[1]s) END", name), unhex
	case kind == "boolean":
		return "CASE WHEN " + name + " THEN 'true' WHEN NOT " + name + " THEN 'false' END", strings.Clone
	case kind == "float", kind == "double":
		expression := "CAST(" + name + " AS double)"
		if w.is("postgres") {
			expression = name + "::float8"
		} else if w.is("sqlite") {
			expression = fmt.Sprintf("CASE WHEN %s NOTNULL THEN printf('%%!.20e', %[1]s) END", name)
		}
		return expression, func(text string) string {
			f, _ := strconv.ParseFloat(text, 64)
			return string(rows.AppendFloat(nil, f, map[string]int{"float": 32, "double": 64}[kind]))
		}
	case strings.HasPrefix(kind, "timestamp"):
		return name, func(text string) string {
			if text = strings.TrimSuffix(text, "+00"); strings.Contains(text, ".") {
				return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
			}
			return text
		}
	}
	return name, strings.Clone
}

// arrives checks that the table holds the cells, in the order of its first column.
func (w *world) arrives(cells [][]string) {
	w.Helper()
	var expressions []string
	var readers []func(string) string
	for i, c := range w.want.Columns {
		expression, read := w.readable(c.Name, c.Source.Type)
		expressions, readers = append(expressions, expression+" AS c"+strconv.Itoa(i)), append(readers, read)
	}
	got := w.db.Query(w, fmt.Sprintf("SELECT %s FROM %s ORDER BY 1", strings.Join(expressions, ", "), w.want.Name))
	if len(got) != len(cells) {
		w.Fatalf("%d rows arrived of %d", len(got), len(cells))
	}
	for row := range cells {
		for i, value := range got[row] {
			if value != testcluster.Null {
				value = readers[i](value)
			}
			if value != cells[row][i] {
				w.Errorf("row %d of %s is %.80q, want %.80q", row, w.want.Columns[i].Name, value, cells[row][i])
			}
		}
	}
}

func TestEveryTypeArrivesWithItsEdgeValues(t *testing.T) {
	eachLoader(t, func(w *world) {
		table := alltypes.New(alltypes.Hive4, "text").Without(map[string][]string{
			"sqlite": {"c_special"}, "postgres": {"c_nanos", "c_nul"}, "mysql": {"c_special", "c_nanos"}, "mariadb": {"c_special", "c_nanos"},
		}[w.db.Kind]...)
		table.Columns = append(table.Columns,
			alltypes.Column{Name: "c_fraction", Type: "decimal(38,38)", Values: []string{"-0." + strings.Repeat("9", 38), "0." + strings.Repeat("0", 37) + "1"}},
			alltypes.Column{Name: "c_wide", Type: "varchar(65535)", Values: []string{strings.Repeat("😀", 65535), "a,b\tc\x1a'\\"}},
			alltypes.Column{Name: "c_void", Type: "void"},
		)
		var columns []string
		cells := make([][]string, alltypes.Rows)
		for _, c := range table.Columns {
			if strings.Contains(c.Type, "<") {
				continue
			}
			columns = append(columns, c.Name+" "+c.Type)
			for row := range cells {
				if cells[row] = append(cells[row], testcluster.Null); row < len(c.Values) {
					cells[row][len(columns)-1] = c.Values[row]
				}
			}
		}
		w.columns(columns...)
		w.want.Order = "c_timestamp"
		first := w.exportBatches(w.batch(cells))
		w.arrives(cells)

		// The values also survive the copies that a switch makes, and the comparison of whole rows.
		load, err := w.load(true, "again", w.batch(cells))
		w.must(err)
		loaded, err := w.target.Stage(w.ctx, load)
		w.must(err)
		w.publish(loaded.Generation)
		w.arrives(cells)
		w.revert(loaded.Generation)
		w.columns(append(columns, "more int")...)
		w.revert(w.export())
		w.columns(columns...)
		w.arrives(cells)
		if got := w.survey().Mark; got.Generation != first || got.Rows != alltypes.Rows {
			w.Errorf("the mark is %+v", got)
		}
	})
}

func TestNestedValuesArriveAsJSON(t *testing.T) {
	eachLoader(t, func(w *world) {
		w.columns("id int", "m map<string,decimal(38,2)>")
		b := w.batch(split([]string{"1|-"}))
		m := b.Columns[1]
		for _, key := range []string{"z\x00\"", "a😀"} {
			m.Children[0].AppendParsed([]byte(key))
			m.Children[1].AppendParsed([]byte("123456789012345678901234567890.10"))
		}
		m.AppendNested()
		b.Columns[0].AppendInt(2)
		b.Len++
		w.exportBatches(b)
		w.holds("1|-", `2|{"z\u0000\"":123456789012345678901234567890.10,"a😀":123456789012345678901234567890.10}`)
	})
}

func TestRandomDecimalsAndTextArrive(t *testing.T) {
	eachLoader(t, func(w *world) {
		random := rand.New(rand.NewPCG(1, 2))
		scales := []int{0, 1, 2, 3, 4, 5, 11, 30, 37}
		columns := []string{"id int", "s string"}
		for _, scale := range scales {
			columns = append(columns, fmt.Sprintf("d%d decimal(38,%[1]d)", scale))
		}
		w.columns(columns...)
		letters := []rune("\\,'\"\n\r\t N0é😀%?")
		cells := make([][]string, 500)
		for row := range cells {
			text := make([]rune, random.IntN(6))
			for i := range text {
				text[i] = letters[random.IntN(len(letters))]
			}
			cells[row] = []string{strconv.Itoa(row), string(text)}
			for _, scale := range scales {
				var d rows.Int128
				for range random.IntN(rows.MaxPrecision + 1) {
					d = d.MulAdd(10, random.Uint64N(10)*random.Uint64N(2))
				}
				if random.IntN(2) == 0 {
					d = d.Neg()
				}
				cells[row] = append(cells[row], string(d.AppendText(nil, scale)))
			}
		}
		w.exportBatches(w.batch(cells))
		w.arrives(cells)
	})
}

func TestLoadsLargerThanOneStatement(t *testing.T) {
	eachLoader(t, func(w *world) {
		cells := make([][]string, 2000)
		for row := range cells {
			cells[row] = []string{strconv.Itoa(row), strings.Repeat("x", 9000+row)}
		}
		w.exportBatches(w.batch(cells))
		w.equal(w.sql("SELECT count(DISTINCT id) FROM t WHERE length(v) = 9000 + id"), "2000")
	})
}

func TestAValueThatDoesNotFitIsNamed(t *testing.T) {
	const servers, mysql = "postgres mysql mariadb", "mysql mariadb"
	eachLoader(t, func(w *world) {
		for i, c := range []struct{ kinds, column, good, bad, why string }{
			{"", "string", "a", "\xff", "not valid UTF-8"},
			{"postgres", "string", "a", "a\x00b", "NUL"},
			{"postgres", "string as uuid", "123e4567-e89b-12d3-a456-426614174000", "x", "no UUID"},
			{servers, "timestamp", "2024-02-29 23:59:59.999999", "2024-02-29 23:59:59.999999999", "would be rounded"},
			{"sqlite " + mysql, "double", "1", "NaN", "not a finite number"},
			{mysql, "double", "1", "Infinity", "not a finite number"},
			{mysql, "date", "0001-01-01", "0000-12-31", "out of range"},
			{mysql, "string as text", "a", strings.Repeat("a", 1<<16), "has 65536 bytes"},
			{mysql, "int as int unsigned", "1", "-1", "out of range"},
			{servers, "string as varchar(3)", "äöü", "abcd", "has 4 characters"},
			{servers, "string as char(3)", "ab", "ab ", "ends in a space"},
			{servers, "int as smallint", "32767", "32768", "out of range"},
			{"postgres", "double as real", "0.5", "0.1", "would be rounded"},
			{"", "decimal(9,3) as decimal(9,2)", "1.250", "1.255", "would become"},
			{"", "decimal(9,2) as decimal(4,2)", "99.99", "100.00", "too many digits"},
			{"", "string as bigint", "12", "x", "is no bigint"},
			{"", "timestamp as date", "2024-01-01 00:00:00", "2024-01-01 00:00:01", "2024-01-01 00:00:01"},
		} {
			if c.kinds != "" && !slices.Contains(strings.Fields(c.kinds), w.db.Kind) {
				continue
			}
			w.table("t"+strconv.Itoa(i), "id int", "v "+c.column)
			w.export("1|" + c.good)
			before := w.rows()
			w.refuses(second(w.try(false, "1|"+c.good, "2|"+c.good, "3|"+c.bad)), "part-0, row 2, column v", c.why)
			w.holds(before...)
		}
		w.equal(w.sideTables())
	})
}

func TestWhatTheServerWouldChangeStopsTheLoad(t *testing.T) {
	on(t, []string{"mysql", "mysql_insert", "mariadb"}, func(w *world) {
		w.sql("CREATE TABLE t (id int, v varchar(9) CHARACTER SET latin1)")
		w.export("1|é")
		w.refuses(second(w.try(false, "2|😀")), "string")
		w.holds("1|é")
	})
}

func TestChosenTypes(t *testing.T) {
	on(t, []string{"postgres"}, func(w *world) {
		w.columns("id string as uuid", "j string as jsonb", "n bigint as numeric", "ts timestamp as text")
		w.export(`123E4567-E89B-12D3-A456-426614174000|{"a":1}|-12|2024-02-29 23:59:59.999999999`)
		w.holds(`123e4567-e89b-12d3-a456-426614174000|{"a": 1}|-12|2024-02-29 23:59:59.999999999`)
	})
}

func TestNamesAndCommentsStayText(t *testing.T) {
	eachLoader(t, func(w *world) {
		const odd = "a\"b'c`d; --%s?$1\\é"
		w.table("s"+odd, "id int", "v string", "at int")
		w.want.Key, w.want.Order, w.want.Comment = []string{"id"}, "at", odd+"\n😀\\"
		for i := range w.want.Columns {
			c := &w.want.Columns[i]
			c.Name, c.Source.Comment = c.Name+odd, odd+"😀"+strings.Repeat("long ", 300)
		}
		w.export("1|a|1")
		if w.is("postgres") {
			w.sql(fmt.Sprintf("CREATE INDEX %s ON %s (%s); CREATE VIEW %s AS TABLE %[2]s", w.quote("i"+odd), w.quote(w.want.Name), w.quote("v"+odd), w.quote("w"+odd)))
		}
		w.export("1|b|1")
		w.want.Columns[1].Name += "2"
		added := w.increment("1|c|2", "2|d|2")
		w.equal(w.sql("SELECT "+w.quote("v"+odd+"2")+" FROM "+w.quote(w.want.Name)), "c", "d")
		if has, err := w.target.HasValue(w.ctx, w.want, "2"); !has {
			w.Errorf("the value is not found: %v", err)
		}
		w.revert(added)
		w.holds("1|b|1")

		w.table("t", "id int as int); DROP TABLE x; --")
		w.refuses(second(w.try(false)), "is not a type")
		w.table("skep_exports", "id int")
		w.refuses(second(w.try(false)), "choose another")
		w.table(strings.Repeat("n", 1025), "id int")
		w.refuses(second(w.try(false)), "is longer than")
	})
}

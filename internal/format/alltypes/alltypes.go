// Package alltypes gives tests a table of every Hive type with its edge values:
// the statements that make it, and the values that must come back.
package alltypes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Engine is who writes the table.
type Engine string

// The engines.
const (
	Hive2 Engine = "hive2"
	Hive4 Engine = "hive4"
	Spark Engine = "spark"
)

// Rows is how many rows the table has. Its first column, id, counts them from 0.
const Rows = 8

// Column is a column and its first values; in the remaining rows it is NULL.
type Column struct {
	Name, Type string
	// Values are spelled as rows.Vector.AppendText does.
	Values []string
	// expressions make nested values, one each; expression makes that of the row n.
	expressions []string
	expression  string
}

// Table is some of the columns, as one engine writes them in one format.
type Table struct {
	Engine  Engine
	Format  string
	Columns []Column
	// Rebase is how Spark stores old dates: CORRECTED or LEGACY.
	Rebase string
}

// Unportable are the columns whose values some SQL databases cannot hold.
var Unportable = []string{"c_special", "c_nanos", "c_nul"}

var columns = []Column{
	{Name: "id", Type: "int", Values: []string{"0", "1", "2", "3", "4", "5", "6", "7"}},
	{Name: "c_boolean", Type: "boolean", Values: []string{"true", "false"}},
	{Name: "c_tinyint", Type: "tinyint", Values: []string{"-128", "127", "0"}},
	{Name: "c_smallint", Type: "smallint", Values: []string{"-32768", "32767", "0"}},
	{Name: "c_int", Type: "int", Values: []string{"-2147483648", "2147483647", "0"}},
	{Name: "c_bigint", Type: "bigint", Values: []string{"-9223372036854775808", "9223372036854775807", "0", "9007199254740993"}},
	{Name: "c_float", Type: "float", Values: []string{"-3.4028235e+38", "1.1754944e-38", "0", "0.1", "16777216"}},
	{Name: "c_double", Type: "double", Values: []string{"-1.7976931348623157e+308", "2.2250738585072014e-308", "0", "0.1", "123456789.12345679"}},
	{Name: "c_special", Type: "double", Values: []string{"NaN", "Infinity", "-Infinity"}},
	{Name: "c_money", Type: "decimal(9,2)", Values: []string{"-9999999.99", "9999999.99", "0.00", "-0.01", "10.50"}},
	{Name: "c_decimal18", Type: "decimal(18,0)", Values: []string{"-999999999999999999", "999999999999999999", "0", "1000"}},
	{Name: "c_decimal38", Type: "decimal(38,10)", Values: []string{
		"-9999999999999999999999999999.9999999999", "9999999999999999999999999999.9999999999", "0.0000000000", "0.0000000001", "1844674407.3709551616",
	}},
	{Name: "c_string", Type: "string", Values: []string{"", "héllo 世界 😀", `"quoted", 'single' \ back`, " padded\t ", "NULL", strings.Repeat("long ", 14000)}},
	{Name: "c_lines", Type: "string", Values: []string{"one\ntwo\r\nthree", `\N`, "a\x01b\x02c"}},
	{Name: "c_nul", Type: "string", Values: []string{"a\x00b"}},
	{Name: "c_varchar", Type: "varchar(5)", Values: []string{"", "abcde", "é "}},
	{Name: "c_char", Type: "char(5)", Values: []string{"", "abcde", " ab"}},
	{Name: "c_multibyte", Type: "varchar(5)", Values: []string{"äöü世界"}},
	{Name: "c_binary", Type: "binary", Values: []string{"", "\x00\xff\x80\n\\", "text"}},
	{Name: "c_date", Type: "date", Values: []string{"0001-01-01", "9999-12-31", "1970-01-01", "1969-12-31", "1582-10-04", "1582-10-15", "2024-02-29"}},
	{Name: "c_timestamp", Type: "timestamp", Values: []string{
		"1000-06-15 12:30:45.5", "9999-12-31 23:59:59.999", "1970-01-01 00:00:00", "1969-12-31 23:59:58.123",
		"1582-10-04 23:59:59", "1899-12-31 23:59:59.001", "2038-01-19 03:14:08",
	}},
	{Name: "c_micros", Type: "timestamp", Values: []string{"2024-02-29 23:59:59.999999", "1960-01-01 00:00:00.000001"}},
	{Name: "c_nanos", Type: "timestamp", Values: []string{"2024-02-29 23:59:59.999999999", "1960-01-01 00:00:00.000000001"}},
	{Name: "c_instant", Type: "timestamp with local time zone", Values: []string{"2024-07-01 12:00:00.123456", "1960-01-01 00:00:00"}},
	{
		Name: "c_array", Type: "array<int>", Values: []string{"[1,null,-3]", "[7]"},
		expressions: []string{"array(1, cast(null as int), -3)", "array(7)"},
	},
	{
		Name: "c_map", Type: "map<string,double>", Values: []string{`{"k\"é":1.5}`, `{"none":null}`},
		expressions: []string{"map(" + literal(`k"é`, "string") + ", 1.5D)", "map('none', cast(null as double))"},
	},
	{
		Name: "c_struct", Type: "struct<n:decimal(22,2),d:date,t:timestamp,b:boolean>",
		Values: []string{`{"n":12345678901234567890.12,"d":"1500-01-01","t":"2020-01-02 03:04:05.678","b":true}`, `{"n":null,"d":null,"t":null,"b":false}`},
		expressions: []string{
			"named_struct('n', cast('12345678901234567890.12' as decimal(22,2)), 'd', cast('1500-01-01' as date), 't', cast('2020-01-02 03:04:05.678' as timestamp), 'b', true)",
			"named_struct('n', cast(null as decimal(22,2)), 'd', cast(null as date), 't', cast(null as timestamp), 'b', false)",
		},
	},
	{
		Name: "c_deep", Type: "array<struct<s:string,m:map<string,array<bigint>>>>",
		Values: []string{`[{"s":"a","m":{"k":[1,2]}},{"s":null,"m":{"l":[3]}}]`},
		expressions: []string{
			"array(named_struct('s', 'a', 'm', map('k', array(1L, 2L))), named_struct('s', cast(null as string), 'm', map('l', array(3L))))",
		},
	},
	{
		Name: "c_union", Type: "uniontype<int,string>", Values: slices.Repeat([]string{`{"0":5}`, `{"1":"five"}`}, Rows/2),
		// Hive 2 cannot take a union out of an array.
		expression: "create_union(n % 2, 5, 'five')",
	},
}

// New returns the columns that an engine can write without loss in a format:
// "orc", "parquet", "avro" or "text".
func New(engine Engine, format string) Table {
	t := Table{Engine: engine, Format: format, Columns: columns, Rebase: "CORRECTED"}
	if engine != Hive4 || format != "text" {
		t = t.Without("c_instant")
	}
	if engine == Hive2 && format == "orc" { // its writer counts a length in bytes
		t = t.Without("c_multibyte")
	}
	if engine == Spark || format == "parquet" {
		t = t.Without("c_union")
	}
	if engine == Spark || format == "avro" {
		t = t.Without("c_nanos")
	}
	if engine != Spark && format == "avro" {
		t = t.Without("c_micros")
	} else if format == "avro" { // Spark writes these as int, and then refuses to read them
		t = t.Without("c_tinyint", "c_smallint")
	}
	return t
}

// Without leaves columns out.
func (t Table) Without(names ...string) Table {
	t.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return slices.Contains(names, c.Name) })
	return t
}

// Statements create and fill the table of that name, in one session of its engine.
func (t Table) Statements(name string) []string {
	var definitions, values []string
	for _, column := range t.Columns {
		expressions := slices.Clone(column.expressions)
		for _, value := range column.Values[len(expressions):] {
			expressions = append(expressions, literal(value, column.Type))
		}
		definitions = append(definitions, column.Name+" "+column.Type)
		// An index past the end gives a NULL of the right type.
		values = append(values, cmp.Or(column.expression, "array("+strings.Join(expressions, ", ")+")[n]"))
	}
	storage := "STORED AS " + t.Format
	if t.Format == "text" {
		storage = `ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
			WITH SERDEPROPERTIES ('escape.delim' = '\\', 'serialization.escape.crlf' = 'true') STORED AS TEXTFILE`
	} else if t.Engine == Spark {
		storage = "USING " + t.Format
	}
	var settings []string
	if t.Engine == Spark {
		for _, kind := range []string{"parquet.datetime", "parquet.int96", "avro.datetime"} {
			settings = append(settings, "SET spark.sql."+kind+"RebaseModeInWrite="+t.Rebase)
		}
	}
	return append(settings,
		fmt.Sprintf("CREATE TABLE %s (%s) %s", name, strings.Join(definitions, ", "), storage),
		fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT explode(array(%s)) AS n) numbers",
			name, strings.Join(values, ", "), strings.Join(columns[0].Values, ", ")),
	)
}

func literal(value, typ string) string {
	switch {
	case typ == "binary":
		return fmt.Sprintf("unhex('%x')", value)
	case typ == "boolean":
		return value
	case len(value) > 1000:
		return fmt.Sprintf("repeat('%s', %d)", value[:5], len(value)/5)
	case typ == "string", strings.Contains(typ, "char"):
		return fmt.Sprintf("decode(unhex('%x'), 'UTF-8')", value)
	}
	return fmt.Sprintf("cast('%s' as %s)", value, typ)
}

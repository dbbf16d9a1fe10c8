package hiveql

import (
	"cmp"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// Reads returns the tables and views that a query reads, sorted. Names without
// a database are in the one given.
func Reads(query, database string) []catalog.Name {
	var names []catalog.Name
	for _, use := range tableUses(query) {
		names = append(names, catalog.NewName(cmp.Or(use.database, database), use.table))
	}
	slices.SortFunc(names, func(a, b catalog.Name) int {
		return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Table, b.Table))
	})
	return slices.Compact(names)
}

// Qualify puts the database before each table name that has none, and changes nothing else.
func Qualify(query, database string) string {
	var out strings.Builder
	done := 0
	for _, use := range tableUses(query) {
		if use.database == "" {
			out.WriteString(query[done:use.start] + Identifier(database) + ".")
			done = use.start
		}
	}
	return out.String() + query[done:]
}

// Mentions reports whether a query may use a column: it names it, or selects *.
func Mentions(query, column string) bool {
	column = catalog.Fold(column)
	return SelectsAll(query) || slices.ContainsFunc(tokenize(query), func(t token) bool { return t.isName() && t.text == column })
}

// SelectsAll reports whether a query has a * that stands for columns.
func SelectsAll(query string) bool {
	all := tokenize(query)
	for i, t := range all {
		if t.is("*") && all.at(i-1).is("select", "distinct", "all", ",", ".") {
			return true
		}
	}
	return false
}

// VolatileFunction names a function in a query that gives another result at another time, or returns "".
func VolatileFunction(query string) string {
	all := tokenize(query)
	for i, t := range all {
		call := all.at(i + 1).is("(")
		if t.is("current_date", "current_timestamp") || call && t.is("now", "rand", "uuid") || call && t.is("unix_timestamp") && all.at(i+2).is(")") {
			return t.text
		}
	}
	return ""
}

// tableUse is a table's name where it stands in a query.
type tableUse struct {
	database, table string
	start           int
}

// level is what is known within one pair of parentheses.
type level struct {
	query     bool // FROM starts a clause here, unlike in extract(day FROM d)
	from      bool // a comma leads to another table
	wantTable bool
	lateral   bool // a comma leads to another alias
	with      bool // in the list of common table expressions
	recursive bool
	defining  string // the expression whose name counts once its body has ended
	defined   []string
}

type reader struct {
	tokens
	levels []level
	named  map[string]int // the common table expressions in reach
	uses   []tableUse
}

func tableUses(query string) []tableUse {
	r := reader{tokens: tokenize(query), levels: []level{{}}, named: map[string]int{}}
	for i := range r.tokens {
		if !r.at(i - 1).is(".") {
			r.read(i)
		}
	}
	return r.uses
}

func (r *reader) read(i int) {
	t, before, next := r.at(i), r.at(i-1), r.at(i+1)
	l := &r.levels[len(r.levels)-1]
	first := i == 0 || before.is("(") && !r.at(i-2).is("trim")
	switch {
	case t.is("("):
		inner := level{from: l.wantTable, wantTable: l.wantTable}
		l.wantTable = false
		r.levels = append(r.levels, inner)
	case t.is(")") && len(r.levels) > 1:
		for _, name := range l.defined {
			r.named[name]--
		}
		r.levels = r.levels[:len(r.levels)-1]
		if outer := &r.levels[len(r.levels)-1]; !next.is("as") {
			r.define(outer)
		}
	case t.is("with") && first:
		*l = level{query: true, with: true, recursive: next.is("recursive") && r.at(i+2).isName() && !r.at(i+2).is("as")}
	case l.with && t.isName() && (before.is(",") || before.is("with") && !l.recursive || before.is("recursive") && l.recursive):
		if l.defining = t.text; l.recursive {
			r.define(l)
		}
	case t.is("select"):
		*l = level{query: true, defined: l.defined}
	case t.is("from") && (l.query || first) && !(before.is("distinct") && r.at(i-2).is("is", "not")),
		t.is("join") && l.from:
		*l = level{query: true, from: true, wantTable: true, defined: l.defined}
	case t.is("lateral"):
		l.wantTable, l.lateral = false, next.is("view")
	case t.is(","):
		l.wantTable = l.from && (!l.lateral || r.at(i+2).is("."))
	case t.is("values") && l.wantTable:
		l.from, l.wantTable = false, false
	case l.wantTable:
		l.wantTable = false
		r.use(i)
	case t.is("where", "having", "union", "intersect", "except", "minus", "window", "qualify"),
		t.is("group", "order", "sort", "cluster", "distribute") && next.is("by"),
		t.is("limit") && next.kind == word:
		l.from = false
	}
}

func (r *reader) define(l *level) {
	if l.defining != "" {
		r.named[l.defining]++
		l.defined, l.defining = append(l.defined, l.defining), ""
	}
}

// use records the name that starts at token i, unless it is a function or a common table expression.
func (r *reader) use(i int) {
	start := r.at(i).start
	var parts []string
	for more := true; more && r.at(i).isName(); i += 2 {
		// Hive 2 also reads `database.table` within one pair of back-ticks.
		parts = append(parts, strings.Split(r.at(i).text, ".")...)
		more = r.at(i + 1).is(".")
	}
	hasProperties := r.at(i).kind == stringLiteral && r.at(i+1).is("=")
	if len(parts) == 3 && (parts[0] == "spark_catalog" || parts[0] == "hive") {
		parts = parts[1:]
	}
	switch {
	case len(parts) == 0 || slices.Contains(parts, "") || r.at(i-1).is("(") && !hasProperties:
	case len(parts) > 1:
		r.uses = append(r.uses, tableUse{parts[0], parts[1], start})
	case r.named[parts[0]] == 0:
		r.uses = append(r.uses, tableUse{"", parts[0], start})
	}
}

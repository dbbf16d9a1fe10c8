package hiveql

import (
	"slices"
	"strings"
)

// RenameDatabases gives the tables that a query names in these databases their
// new database, also in database.table.column, and changes nothing else.
func RenameDatabases(query string, renames map[string]string) string {
	all, uses := tokenize(query), tableUses(query)
	var out strings.Builder
	done := 0
	for i, t := range all {
		database, table, joined := strings.Cut(t.text, ".")
		renamed, ok := renames[database]
		if !ok || !t.isName() || all.at(i-1).is(".") {
			continue
		}
		qualifiesColumn := all.at(i+1).is(".") && all.at(i+3).is(".")
		if !slices.ContainsFunc(uses, func(use tableUse) bool {
			return use.database == database && (use.start == t.start || qualifiesColumn && use.table == all.at(i+2).text)
		}) {
			continue
		}
		out.WriteString(query[done:t.start] + Identifier(renamed))
		if joined {
			out.WriteString("." + Identifier(table))
		}
		done = t.end
	}
	return out.String() + query[done:]
}

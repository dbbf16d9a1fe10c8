package register

import (
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
)

// checkORC compares a file's columns with the table's. Spark finds them by name, Hive 2
// by name and letter case, and Hive 4 by position, whatever the table's properties say.
// It returns a note for what no table can mend.
func (p *planner) checkORC(t *catalog.Table, columns []catalog.Column, location string, file []catalog.Column) (note string) {
	generation := p.Cluster.Server.Generation
	byPosition := strings.EqualFold(t.Setting("orc.force.positional.evolution"), "true") || generation > 2 && !t.IsSparkSource()
	for i, column := range file {
		name := catalog.Fold(column.Name)
		if generation == 2 && column.Name != name {
			note = "Hive 2 reads ORC columns with capital letters in their names, such as " + column.Name + ", as NULL. Spark reads them."
		}
		at := catalog.ColumnIndex(columns, name)
		if byPosition && at >= 0 && at != i && !slices.ContainsFunc(p.hazards, func(h plan.Hazard) bool { return h.Column == name }) {
			p.hazards = append(p.hazards, plan.Hazard{
				Name: "column_shift", Column: name,
				Effect:  fmt.Sprintf("Column %q is number %d in %s and %d in the table. Hive reads ORC by position, so values would shift. Spark reads it by name.", name, i+1, location, at+1),
				SafeWay: "Rewrite the files with their columns in one order.",
			})
		}
	}
	return note
}

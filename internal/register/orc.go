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
func (p *planner) checkORC(t *catalog.Table, columns []catalog.Column, location string, file []catalog.Column) {
	generation := p.Cluster.Server.Generation
	byPosition := strings.EqualFold(t.Setting("orc.force.positional.evolution"), "true") || generation > 2 && !t.IsSparkSource()
	for i, column := range file {
		name := catalog.Fold(column.Name)
		switch at := catalog.ColumnIndex(columns, name); {
		case at < 0 || slices.ContainsFunc(p.hazards, func(h plan.Hazard) bool { return h.Column == name }):
		case byPosition && at != i:
			p.hazards = append(p.hazards, plan.Hazard{
				Name: "column_shift", Column: name,
				Effect:  fmt.Sprintf("Column %q is number %d in %s and %d in the table. Hive reads ORC by position, so values would shift. Spark reads it by name.", name, i+1, location, at+1),
				SafeWay: "Rewrite the files with their columns in one order.",
			})
		case !byPosition && generation == 2 && !t.IsSparkSource() && column.Name != name:
			p.hazards = append(p.hazards, plan.Hazard{
				Name: "column_rename", Column: name,
				Effect:  fmt.Sprintf("Column %q is called %q in %s. Hive 2 minds the letter case in ORC, so it would read NULL. Spark reads it.", name, column.Name, location),
				SafeWay: "Rewrite the files with names in lower case.",
			})
		}
	}
}

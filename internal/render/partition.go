package render

import (
	"fmt"
	"strconv"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
)

func partitionOp(c plan.PartitionChange) plan.Op {
	switch {
	case c.Before == nil:
		return plan.Create
	case c.After == nil:
		return plan.Drop
	}
	return plan.Update
}

func (s Style) partitionLines(a *plan.Action) (lines []line) {
	if a.Remains != nil && len(a.Remains.Partitions) > 0 {
		lines = append(lines, remark("Comes back with "+Count(len(a.Remains.Partitions), "partition")+"."))
	}
	byOp := map[plan.Op][]*plan.PartitionChange{}
	for i, c := range a.Partitions {
		byOp[partitionOp(c)] = append(byOp[partitionOp(c)], &a.Partitions[i])
	}
	for _, op := range []plan.Op{plan.Drop, plan.Create, plan.Update} {
		lines = append(lines, fold(s, byOp[op], "partition", func(c *plan.PartitionChange) line { return partitionLine(a, c) })...)
	}
	return lines
}

func partitionLine(a *plan.Action, c *plan.PartitionChange) line {
	l := line{depth: 2, mark: changed, text: "partition " + strconv.Quote(c.Name), located: true}
	switch {
	case c.After == nil:
		l.mark = removed
	case c.Before == nil:
		l.mark = added
		if location := c.After.Storage.Location; !catalog.SameLocation(location, catalog.Join(a.Table().Folder(), c.Name)) {
			l.text += fmt.Sprintf(" { location = %q }", location)
		}
		if c.Remains != nil {
			l.text += " # restored"
		}
	default:
		var parts []string
		for _, change := range partitionChanges(c) {
			parts = append(parts, strings.Join(strings.Fields(change.Field+" "+change.Name+" "+change.Part), " ")+" = "+transition(change))
		}
		l.text += " { " + strings.Join(parts, ", ") + " }"
	}
	return l
}

func partitionChanges(c *plan.PartitionChange) []plan.Change {
	image := func(p *catalog.Partition) plan.Image {
		return plan.Image{Table: &catalog.Table{Storage: p.Storage, Properties: p.Properties}}
	}
	return plan.Compare(image(c.Before), image(c.After), nil)
}

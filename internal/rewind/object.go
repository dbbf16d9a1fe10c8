package rewind

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// Return makes a rollback's object also ask for the files and partitions of the
// inventory. It writes nothing, and returns the locations that are to change.
func Return(ctx context.Context, c *providers.Cluster, inventory *plan.Inventory, o *plan.Object, handovers Handovers) (touched []string, err error) {
	past, table := o.Past, o.Spec.Table
	names, err := partitionsToday(ctx, c.Metastore, o)
	if err != nil {
		return nil, err
	}
	past.Data, past.Fields["location"] = true, true
	o.MorePartitions = wantedPartitions(inventory, o, names)

	var home *plan.Move
	if !catalog.SameLocation(past.Folder, table.Folder()) {
		home = &plan.Move{From: past.Folder, To: table.Folder()}
	}
	var restored []*plan.Remains
	for _, wanted := range o.MorePartitions {
		restored = append(restored, wanted.Remains)
	}
	where := newWhereabouts(home, past.Remains, restored)
	if past.Remains != nil {
		where.before = handovers
	}
	compared, err := compare(ctx, c.Storage, inventory, o, where)
	if err != nil {
		return nil, err
	}
	todo, err := compared.recipe(ctx)
	if err != nil {
		return nil, err
	}
	past.Moves = compared.receipts
	for _, location := range todo.Surplus {
		touched = append(touched, compared.today(location))
	}
	for _, r := range todo.Restores {
		touched = append(touched, compared.today(r.To))
	}
	if len(touched) > 0 {
		o.Content = &plan.Content{Runner: RunnerName, Recipe: todo.json(), Version: todo.Listing, Stale: true, Replaces: true, Summary: compared.lines}
	}
	return touched, nil
}

// partitionsToday names the partitions that the table has, or had when skep dropped it.
func partitionsToday(ctx context.Context, m providers.Metastore, o *plan.Object) (names []string, err error) {
	var today *catalog.Table
	if remains := o.Past.Remains; remains != nil {
		today = remains.Table
		for _, p := range remains.Partitions {
			names = append(names, catalog.PartitionName(today.PartitionKeys, p.Values))
		}
	} else if today, err = providers.Table(ctx, m, o.Past.At.Table()); today == nil {
		return nil, err
	}
	obstacle := Obstacle(today)
	if today.IsView() || !plan.SameColumns(today.PartitionKeys, o.Spec.Table.PartitionKeys) {
		obstacle = "it has been replaced outside skep"
	}
	if obstacle != "" {
		return nil, fmt.Errorf("its data cannot return, because now %s: leave it out with -exclude", obstacle)
	}
	if o.Past.Remains != nil || len(today.PartitionKeys) == 0 {
		return names, nil
	}
	return m.PartitionNames(ctx, today.Name)
}

// wantedPartitions are those of the inventory, and no others. Their folders are
// left to the recipe, except that one which skep has dropped comes back whole.
func wantedPartitions(inventory *plan.Inventory, o *plan.Object, today []string) (wanted []plan.WantedPartition) {
	table, known := o.Spec.Table, o.WantedPartitions(nil)
	newer := make(map[string]bool, len(today))
	for _, name := range today {
		newer[name] = true
	}
	for _, p := range inventory.Partitions {
		name := catalog.PartitionName(table.PartitionKeys, p.Values)
		delete(newer, name)
		if p.Storage.Columns == nil {
			p.Storage.Columns = table.Storage.Columns
		}
		// The counts would be in place before the files are.
		p.Properties = plan.ForgetStatistics(p.Properties)
		remains := known[name].Remains
		wanted = append(wanted, plan.WantedPartition{Partition: p, Remains: remains, KeepFiles: remains == nil})
	}
	for _, name := range slices.Sorted(maps.Keys(newer)) {
		wanted = append(wanted, plan.WantedPartition{Partition: &catalog.Partition{Values: catalog.PartitionValues(name)}, Absent: true, KeepFiles: true})
	}
	return wanted
}

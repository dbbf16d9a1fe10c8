package render

import (
	"fmt"
	"strings"
	"time"

	"skep/internal/catalog"
	"skep/plan"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// sampleTable takes columns as "name type".
func sampleTable(name string, columns ...string) *catalog.Table {
	format, _ := catalog.NamedFormat("parquet")
	t := &catalog.Table{
		Name: catalog.Name{Database: "sales", Table: name}, Type: catalog.ExternalTable,
		Properties: map[string]string{catalog.ExternalProperty: "TRUE"},
		Storage:    catalog.Storage{Format: format, Location: "hdfs://prod/sales.db/" + name},
	}
	for _, column := range columns {
		name, kind, _ := strings.Cut(column, " ")
		t.Storage.Columns = append(t.Storage.Columns, catalog.Column{Name: name, Type: kind})
	}
	return t
}

func sampleView(query string) *catalog.Table {
	return &catalog.Table{Name: catalog.Name{Database: "sales", Table: "report"}, Type: catalog.VirtualView, ViewText: query}
}

func action(op plan.Op, before, after *catalog.Table) *plan.Action {
	a := &plan.Action{Op: op, Before: plan.Image{Table: before}, After: plan.Image{Table: after}}
	a.Key = plan.TableKey("prod", a.Table().Name)
	a.From, a.Address = a.Key, a.Block()+"."+a.Key.String()
	if before != nil {
		a.From = plan.TableKey("prod", before.Name)
	}
	return a
}

func applying(actions ...*plan.Action) *plan.Plan {
	return &plan.Plan{ID: "p1", Time: noon, Goal: plan.Goal{Command: plan.Apply}, Actions: actions}
}

func partitionIn(folder string) *catalog.Partition {
	return &catalog.Partition{Storage: catalog.Storage{Location: folder}}
}

// samplePlan has one of everything.
func samplePlan() *plan.Plan {
	create := action(plan.Create, nil, sampleTable("clicks", "id bigint", "referrer string"))
	create.After.Table.Storage.Columns[0].Comment = "The key"
	create.OverFiles = true
	create.Content = &plan.Content{Summary: []string{"copy 12 files, 3.0 GiB"}}
	for day := range 12 {
		name := fmt.Sprintf("day=%02d", day)
		create.Partitions = append(create.Partitions, plan.PartitionChange{Name: name, After: partitionIn("hdfs://prod/sales.db/clicks/" + name)})
	}

	update := action(plan.Update, sampleTable("orders", "id int", "amount double", "old string"), sampleTable("orders", "id bigint", "total double", "new date"))
	update.ColumnRenames = map[string]string{"total": "amount"}
	update.Before.Table.SetProperty("password", catalog.SealPrefix+"0a0a")
	update.After.Table.SetProperty("password", catalog.SealPrefix+"1b1b")
	update.After.Table.SetProperty("team", "checkout")
	update.After.Table.SetProperty(catalog.CommentProperty, "Orders")
	update.Partitions = []plan.PartitionChange{
		{Name: "day=1", Before: partitionIn("hdfs://prod/1")},
		{Name: "day=2", Before: partitionIn("hdfs://prod/2"), After: partitionIn("hdfs://prod/two")},
	}
	update.BrokenViews, update.Needs = []string{"sales.by_amount"}, []int{0}
	update.Hazards = []plan.Hazard{
		{Name: "type_change", Column: "id", Effect: "Values may be cut.", Allowed: true},
		{Name: "column_rename", Column: "total", Effect: `Column "total" would read NULL.`, SafeWay: "Rename it in a view."},
	}

	const query = "SELECT\n  a,\n  b,\n  c,\n  d,\n  e\nFROM t\nWHERE a > %d"
	view := action(plan.Update, sampleView(fmt.Sprintf(query, 1)), sampleView(fmt.Sprintf(query, 2)))
	rename := action(plan.Update, sampleTable("client"), sampleTable("customer"))
	rename.FolderMove = &plan.Move{From: "hdfs://prod/sales.db/client", To: "hdfs://prod/sales.db/customer"}
	drop := action(plan.Drop, sampleTable("scratch", "id int"), nil)
	drop.Quarantine = []string{"hdfs://prod/sales.db/scratch"}
	old, fresh := action(plan.Drop, sampleTable("log", "id int"), nil), action(plan.Create, nil, sampleTable("log", "id int"))
	fresh.After.Table.PartitionKeys = []catalog.Column{{Name: "day", Type: "date"}}
	old.Reason, fresh.Reason = "partition keys cannot change", "partition keys cannot change"
	old.Quarantine = []string{"hdfs://prod/sales.db/log"}
	adopt := action(plan.Import, sampleTable("legacy"), sampleTable("legacy"))
	adopt.Adopts = true
	restore := action(plan.Create, nil, sampleTable("lost"))
	restore.Remains = &plan.Remains{Partitions: make([]*catalog.Partition, 3), Moves: []plan.Move{{From: "hdfs://prod/sales.db/lost", To: "hdfs://prod/.q/1"}}}
	directory := plan.Key{Cluster: "prod", Kind: plan.DirectoryKind, Name: "hdfs://prod/landing"}
	export := plan.Key{Kind: plan.ExportKind, Name: "orders"}

	p := applying(create, update, view, rename, drop, old, fresh, adopt, restore,
		&plan.Action{Op: plan.Release, Address: "directory.landing", Key: directory, From: directory},
		&plan.Action{Op: plan.Update, Address: "export.orders", Key: export, From: export, Switches: []plan.Switch{{Revert: true, Summary: "1,000 rows into orders"}}})
	p.Interrupted = []*plan.Action{action(plan.Create, nil, sampleTable("half"))}
	p.Drift = []plan.Drift{
		{Address: update.Address, Key: update.Key, Changes: []plan.Change{{Field: "owner", Before: new("etl"), After: new("root")}}},
		{Address: restore.Address, Key: restore.Key, Deleted: true},
	}
	p.Notices = []plan.Notice{{Address: "mirror.dr", Text: "sales.acid is transactional, and left out."}}
	p.Warnings = []string{`table.sales.log allows "overwrite", which this plan does not need.`}
	return p
}

// manyTables creates n tables of 20 columns, which are alike unless distinct.
func manyTables(n int, distinct bool) *plan.Plan {
	var columns []string
	for i := range 20 {
		columns = append(columns, fmt.Sprintf("column_%d string", i))
	}
	p := applying()
	for i := range n {
		table := sampleTable(fmt.Sprintf("t%d", i), columns...)
		if distinct {
			table.SetProperty(catalog.CommentProperty, fmt.Sprint("Table ", i))
		}
		p.Actions = append(p.Actions, action(plan.Create, nil, table))
	}
	return p
}

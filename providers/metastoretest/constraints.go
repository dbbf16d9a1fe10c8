package metastoretest

import (
	"skep/internal/catalog"
	"skep/providers"
)

// family creates two tables with a foreign key from one to the primary key of the other.
func (f *Fixture) family() (parent, child *catalog.Table, ofParent, ofChild []catalog.Constraint) {
	parent, child = f.Create(f.Define("parent", catalog.External)), f.Create(f.Define("child", catalog.External))
	// Before Hive 4 a constraint's name is unique in the whole metastore.
	prefix, both := f.Database.Name, []string{"name", "id"}
	ofParent = []catalog.Constraint{{Kind: catalog.PrimaryKey, Name: prefix + "_pk", Table: parent.Name, Columns: both, Rely: true}}
	ofChild = []catalog.Constraint{{Kind: catalog.ForeignKey, Name: prefix + "_fk", Table: child.Name, Columns: both, Parent: parent.Name, ParentColumns: both}}
	f.OK(f.m.AddConstraint(f.ctx, ofParent[0]))
	f.OK(f.m.AddConstraint(f.ctx, ofChild[0]))
	return parent, child, ofParent, ofChild
}

func (f *Fixture) hasConstraints(table catalog.Name, own, referencing []catalog.Constraint) {
	f.Helper()
	f.Same(must(f.m.Constraints(f.ctx, table))(f), own)
	f.Same(must(f.m.ReferencingKeys(f.ctx, table))(f), referencing)
}

func constraints(f *Fixture) {
	parent, child, ofParent, ofChild := f.family()
	f.hasConstraints(parent.Name, ofParent, ofChild)
	f.hasConstraints(child.Name, ofChild, nil)
	f.fails(f.m.AddConstraint(f.ctx, ofChild[0]), providers.ErrExists)

	parent = f.alter(parent, func(t *catalog.Table) { t.Name.Table = "renamed" })
	ofParent[0].Table, ofChild[0].Parent = parent.Name, parent.Name
	f.hasConstraints(parent.Name, ofParent, ofChild)
	f.OK(f.m.DropTable(f.ctx, parent.Name))
	f.hasConstraints(child.Name, nil, nil)

	f.OK(f.m.AddConstraint(f.ctx, catalog.Constraint{Kind: catalog.PrimaryKey, Table: child.Name, Columns: []string{"ID"}}))
	madeUp := must(f.m.Constraints(f.ctx, child.Name))(f)[0].Name
	f.OK(f.m.DropConstraint(f.ctx, child.Name, madeUp))
	f.fails(f.m.DropConstraint(f.ctx, child.Name, madeUp), providers.ErrNotFound)

	var want []catalog.Constraint
	for _, c := range []catalog.Constraint{
		{Kind: catalog.Check, Name: "_a", Columns: []string{"id"}, Expression: "id > 0", Enable: true},
		{Kind: catalog.Check, Name: "_b", Expression: "id > length(name)"},
		{Kind: catalog.Default, Name: "_c", Columns: []string{"name"}, Expression: "'None'", Enable: true, Rely: true},
		{Kind: catalog.NotNull, Name: "_d", Columns: []string{"id"}, Enable: true, Validate: true},
		{Kind: catalog.Unique, Name: "_e", Columns: []string{"name", "id"}},
	} {
		c.Table, c.Name = child.Name, f.Database.Name+c.Name
		if err := f.m.AddConstraint(f.ctx, c); f.Server.Generation == 2 {
			f.fails(err, providers.ErrUnsupported)
		} else {
			f.OK(err)
			want = append(want, c)
		}
	}
	f.hasConstraints(child.Name, want, nil)
}

// columnsUnderConstraints shows that a change of columns loses constraints, and the way around that.
func columnsUnderConstraints(f *Fixture) {
	parent, child, ofParent, ofChild := f.family()
	comment := func(t *catalog.Table) { t.Storage.Columns[0].Comment, t.Storage.Columns[1].Comment = t.Owner, t.Owner }
	parent = f.alter(parent, func(t *catalog.Table) { t.Owner = "bob" })
	f.hasConstraints(parent.Name, ofParent, ofChild)

	f.OK(f.m.DropConstraint(f.ctx, child.Name, ofChild[0].Name))
	f.OK(f.m.DropConstraint(f.ctx, parent.Name, ofParent[0].Name))
	parent = f.alter(parent, comment)
	f.OK(f.m.AddConstraint(f.ctx, ofParent[0]))
	f.OK(f.m.AddConstraint(f.ctx, ofChild[0]))
	f.hasConstraints(parent.Name, ofParent, ofChild)

	parent.Owner = "ann"
	f.alter(parent, comment)
	// Hive 3 keeps their names, without columns.
	for _, c := range must(f.m.Constraints(f.ctx, parent.Name))(f) {
		f.Same(c.Columns, []string{})
	}
}

package register

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skep/internal/catalog"
	"skep/internal/format/carbon"
	"skep/plan"
	"skep/providers"
)

// carbonCopy is one folder of a CarbonData database.
type carbonCopy struct {
	name   catalog.Name
	folder string
	// live is the table that has the name, if any.
	live *catalog.Table
	// table and err are set once the folder has been read.
	table *carbon.Table
	err   error
}

func (c *carbonCopy) isRegistered() bool {
	return c.live != nil && c.live.SchemaKeeper() == catalog.CarbonData && catalog.SameLocation(c.live.Folder(), c.folder)
}

func (p *planner) carbonData(ctx context.Context) error {
	database, err := p.database(ctx)
	if err != nil {
		return err
	}
	root := p.qualify(p.Block.CarbonData.Path)
	copies, err := p.carbonFolders(ctx, root)
	if err != nil || copies == nil {
		return err
	}
	names := slices.Sorted(maps.Keys(copies))
	if p.Block.CarbonData.Tables != nil {
		names = slices.Compact(slices.Sorted(slices.Values(p.Block.CarbonData.Tables)))
	}
	var fresh []*carbonCopy
	for _, name := range names {
		switch c := copies[name]; {
		case c == nil:
			p.fail("%s has no folder for table %q: copy it, or correct tables", root, name)
		case p.Declared[p.key(c.name)] != nil:
			p.notice("%s is left alone: %s declares it.", c.name, p.Declared[p.key(c.name)].Address)
		case c.live == nil:
			fresh = append(fresh, c)
		case !p.owns(c.name) || !c.isRegistered():
			p.notice("%s is left alone: it is already registered, at %s.", c.name, c.live.Folder())
		}
	}
	p.keepCarbonTables(copies, names)
	if err := p.readCopies(ctx, fresh); err != nil {
		return err
	}
	for _, c := range fresh {
		if err := p.addCarbonTable(ctx, c, copies); err != nil {
			return err
		}
	}
	if p.Block.CarbonData.Tables == nil && len(fresh) == len(copies) && len(p.layout.Objects) == 0 && !p.failed() {
		p.fail("%s has no CarbonData tables: give the database's folder, which has a folder for each table", root)
	}
	return p.protectStore(ctx, root, database, copies)
}

// carbonFolders returns the folders in root by table name, or nil if root is at fault.
func (p *planner) carbonFolders(ctx context.Context, root string) (map[string]*carbonCopy, error) {
	entries, err := p.Cluster.Storage.List(ctx, root)
	if err != nil {
		p.fail("cannot list %s: %v", root, err)
		return nil, ctx.Err()
	}
	copies := map[string]*carbonCopy{}
	for _, entry := range entries {
		base := catalog.Base(entry.Location)
		name := catalog.NewName(p.Block.Table.Database, base)
		switch other := copies[name.Table]; {
		case base == "Fact" || base == "Metadata":
			p.fail("%s is the folder of one table: give the folder above it, and tables = [%q]", root, catalog.Base(root))
			return nil, nil
		case !entry.IsDir || catalog.IsHidden(base):
		case other != nil:
			p.fail("%s and %s would both be table %s: rename one", other.folder, entry.Location, name)
		default:
			copies[name.Table] = &carbonCopy{name: name, folder: entry.Location}
		}
	}
	tables, err := p.Cluster.Metastore.Tables(ctx, p.Block.Table.Database, slices.Sorted(maps.Keys(copies)))
	for _, t := range tables {
		copies[t.Name.Table].live = t
	}
	return copies, err
}

// keepCarbonTables keeps what an earlier run registered, without reading the store again.
func (p *planner) keepCarbonTables(copies map[string]*carbonCopy, names []string) {
	kept := map[plan.Key]bool{}
	var keep func(c *carbonCopy)
	keep = func(c *carbonCopy) {
		if c == nil || kept[p.key(c.name)] || !c.isRegistered() || !p.owns(c.name) || p.Declared[p.key(c.name)] != nil {
			return
		}
		kept[p.key(c.name)] = true
		o := p.visit(c.live)
		o.IgnoreChanges = leaveAsIs
		for _, aggregate := range p.registered(c.name).DependsOn {
			if aggregate.Kind == plan.TableKind && aggregate.Database == c.name.Database && copies[aggregate.Name] != nil {
				o.DependsOn = append(o.DependsOn, aggregate)
				keep(copies[aggregate.Name])
			}
		}
	}
	for _, name := range names {
		keep(copies[name])
	}
}

func (p *planner) readCopies(ctx context.Context, copies []*carbonCopy) error {
	return providers.Each(ctx, copies, func(_ int, c *carbonCopy) error {
		if c.table == nil && c.err == nil {
			c.table, c.err = carbon.Read(carbonStore{ctx, p.Cluster.Storage}, c.folder)
		}
		return nil
	})
}

// addCarbonTable adds a table with all its aggregate tables.
func (p *planner) addCarbonTable(ctx context.Context, c *carbonCopy, copies map[string]*carbonCopy) error {
	selected := p.Block.CarbonData.Tables
	switch {
	case errors.Is(c.err, carbon.ErrNoTable) && selected == nil:
		p.notice("%s is left out: it has %v.", c.folder, c.err)
		return nil
	case c.table != nil && c.table.Schema != nil && c.table.Parent != "":
		switch parent := copies[c.table.Parent]; {
		case parent != nil && parent.isRegistered():
			p.addCopy(c)
		case parent == nil || selected != nil && !slices.Contains(selected, c.table.Parent):
			p.fail("%s is an aggregate table of %q, and is registered only with it: copy that table, and name it if the block has tables", c.folder, c.table.Parent)
		case parent.live != nil:
			p.notice("%s is left out with %s, whose aggregate table it is.", c.name, parent.name)
		}
		return nil
	}
	o := p.addCopy(c)
	if c.table == nil || c.table.Schema == nil {
		return nil
	}
	for _, name := range c.table.Aggregates {
		switch child := copies[name.Table]; {
		case child == nil:
			p.fail("table %s: its aggregate table %s is missing: copy it too", c.name, catalog.Join(catalog.Parent(c.folder), name.Table))
		case name.Database != "" && name.Database != c.name.Database:
			// CarbonData would read and load that table, whichever is registered here.
			p.fail("table %s: its schema file names the aggregate table %s, and skep never writes into the store: register it in database %q", c.name, name, name.Database)
		case child.live != nil && !child.isRegistered():
			p.fail("table %s: another table has the name of its aggregate table %s: rename or drop that one", c.name, child.name)
		case child.live == nil:
			if err := p.readCopies(ctx, []*carbonCopy{child}); err != nil {
				return err
			}
			if p.addCopy(child) != nil && o != nil {
				o.DependsOn = append(o.DependsOn, p.key(child.name))
			}
		}
	}
	return nil
}

// addCopy adds one table, or reports its faults and returns nil.
func (p *planner) addCopy(c *carbonCopy) *plan.Object {
	if errors.Is(c.err, carbon.ErrNoTable) {
		p.fail("table %s: %s has %v: copy it again", c.name, c.folder, c.err)
		return nil
	}
	if c.err != nil {
		p.failEach(c.err, "table "+strings.ReplaceAll(c.name.String(), "%", "%%")+": %v: copy the table again, or leave it out of tables")
		return nil
	}
	t, err := carbonEntry(c.name, c.folder, c.table)
	if err != nil {
		p.fail("table %s: %s: %v", c.name, c.folder, err)
		return nil
	}
	o := p.add(t)
	o.IgnoreChanges, o.Notes = leaveAsIs, carbonNotes(c.table)
	for _, partition := range c.table.Partitions {
		o.MorePartitions = append(o.MorePartitions, plan.WantedPartition{Partition: partition, KeepFiles: true})
	}
	return o
}

// carbonEntry is what CarbonData would put into the metastore, but external.
func carbonEntry(name catalog.Name, folder string, c *carbon.Table) (*catalog.Table, error) {
	const classes = "org.apache.carbondata.hive."
	t := &catalog.Table{Name: name, PartitionKeys: c.PartitionKeys, Storage: catalog.Storage{
		Columns: c.Columns, Location: folder,
		Format: catalog.Format{Serde: classes + "CarbonHiveSerDe", Input: classes + "MapredCarbonInputFormat", Output: classes + "MapredCarbonOutputFormat"},
		SerdeProperties: map[string]string{
			"dbName": name.Database, "tableName": name.Table, "tablePath": folder, catalog.PathProperty: folder,
			"isExternal": "true", "isTransactional": strconv.FormatBool(c.Transactional), "isVisible": strconv.FormatBool(c.Parent == ""),
		},
	}}
	t.SetKind(catalog.External)
	t.SetProperty(catalog.SparkProviderProperty, "org.apache.spark.sql.CarbonSource")
	if c.StatusVersion != "" {
		t.Storage.SerdeProperties["latestversion"] = c.StatusVersion
	}
	if len(c.PartitionKeys) > 0 {
		t.SetProperty("spark.sql.partitionProvider", "catalog")
	}
	if comment := c.Properties[catalog.CommentProperty]; comment != "" {
		t.SetProperty(catalog.CommentProperty, comment)
	}
	return t, t.AddSparkSchema()
}

func carbonNotes(c *carbon.Table) []string {
	var segments []string
	var rows int64
	for _, s := range c.Segments {
		line := fmt.Sprintf("Segment %s: %s", s.ID, count(s.Files, "file"))
		if s.Rows >= 0 {
			line, rows = line+", "+count(s.Rows, "row"), rows+s.Rows
		} else {
			line += " of another format, whose rows are not counted"
		}
		segments = append(segments, line+".")
	}
	notes := append([]string{fmt.Sprintf("The copy is whole: %s, %s.", count(len(c.Segments), "live segment"), count(rows, "row"))}, abridge(segments)...)
	if c.Parent != "" {
		notes = append(notes, fmt.Sprintf("An aggregate table of %s.", c.Parent))
	}
	if c.OwnPartitions || c.Properties["dictionary_include"] != "" {
		notes = append(notes, "Only CarbonData 1 reads this table: it has a global dictionary, or range, list or hash partitions.")
	}
	return notes
}

// carbonStore lets the reader of stores look, and nothing else.
type carbonStore struct {
	ctx     context.Context
	storage providers.Storage
}

func (s carbonStore) List(folder string) (map[string]carbon.Entry, error) {
	infos, err := s.storage.List(s.ctx, folder)
	entries := make(map[string]carbon.Entry, len(infos))
	for _, info := range infos {
		entries[catalog.Base(info.Location)] = carbon.Entry{Size: info.Size, IsDir: info.IsDir}
	}
	return entries, err
}

func (s carbonStore) Open(location string) (carbon.File, error) {
	return s.storage.Open(s.ctx, location)
}

package run

import (
	"context"
	"slices"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/plan"
	"skep/providers"
)

// declarations turns database, table, view and directory blocks into objects.
type declarations struct {
	*Run
	objects []*plan.Object
	blocks  []config.Block
}

// declared returns the objects of the configuration's own blocks.
func (r *Run) declared(ctx context.Context) ([]*plan.Object, error) {
	d := &declarations{Run: r}
	for _, block := range r.config.Databases {
		c, err := r.Cluster(ctx, block.Cluster)
		if err != nil {
			return nil, err
		}
		database := block.Database.Clone()
		database.Location, database.ManagedLocation = catalog.Qualify(database.Location, c.Filesystem), catalog.Qualify(database.ManagedLocation, c.Filesystem)
		database.Properties = r.vault.seal(database.Properties)
		d.add(block.Block, plan.DatabaseKey(c.Name, database.Name), plan.Image{Database: database})
	}
	for _, block := range r.config.Directories {
		c, err := r.Cluster(ctx, block.Cluster)
		if err != nil {
			return nil, err
		}
		directory := *block.Directory
		directory.Location = catalog.Qualify(directory.Location, c.Filesystem)
		d.add(block.Block, plan.Key{Cluster: c.Name, Kind: plan.DirectoryKind, Name: directory.Location}, plan.Image{Directory: &directory})
	}
	for _, block := range r.config.Tables {
		c, err := r.Cluster(ctx, block.Cluster)
		if err != nil {
			return nil, err
		}
		d.addTable(c, block)
	}
	d.link()
	return d.objects, nil
}

func (d *declarations) add(block config.Block, key plan.Key, spec plan.Image) *plan.Object {
	o := &plan.Object{
		Record: plan.Record{Key: key, Address: block.Address, Spec: spec, IgnoreChanges: block.IgnoreChanges, PreventDestroy: block.PreventDestroy},
		Source: block.Source, Allow: block.Allow,
	}
	for _, key := range block.UnsetKeys {
		o.Notes = append(o.Notes, "skep does not set the property "+key+", because its sensitive value is null.")
	}
	d.objects, d.blocks = append(d.objects, o), append(d.blocks, block)
	return o
}

func (d *declarations) addTable(c *providers.Cluster, block config.Table) {
	t := *block.Table
	t.Storage.Location = catalog.Qualify(t.Storage.Location, c.Filesystem)
	t.Properties, t.Storage.SerdeProperties = d.vault.seal(t.Properties), d.vault.seal(t.Storage.SerdeProperties)
	o := d.add(block.Block, plan.TableKey(c.Name, t.Name), plan.Image{Table: &t, Constraints: block.Constraints})
	o.ColumnRenames, o.Discover = block.ColumnRenames, block.DiscoverPartitions
	if block.RenamedFrom != (catalog.Name{}) {
		o.RenamedFrom = plan.TableKey(c.Name, block.RenamedFrom)
	}
	if len(block.Partitions) > 0 {
		o.Partitions = map[string]string{}
	}
	for _, p := range block.Partitions {
		o.Partitions[catalog.PartitionName(t.PartitionKeys, p.Values)] = catalog.Qualify(p.Location, c.Filesystem)
	}
	for _, constraint := range block.Constraints {
		if constraint.Kind == catalog.ForeignKey && constraint.Parent != t.Name {
			o.DependsOn = append(o.DependsOn, plan.TableKey(c.Name, constraint.Parent))
		}
	}
	if t.IsView() {
		t.ExpandedText, o.DeriveView = hiveql.Qualify(t.ViewText, t.Name.Database), c.Engine != nil
		if len(t.SparkColumns()) > 0 && len(t.Storage.Columns) > 0 {
			// Spark's views are in its own dialect, and are stored as written.
			t.ExpandedText, o.DeriveView = t.ViewText, false
		}
		for _, name := range hiveql.Reads(t.ViewText, t.Name.Database) {
			o.DependsOn = append(o.DependsOn, plan.TableKey(c.Name, name))
		}
	}
}

// link turns the addresses that blocks depend on into keys.
func (d *declarations) link() {
	keys := make(map[string]plan.Key, len(d.objects))
	for _, o := range d.objects {
		keys[o.Address] = o.Key
	}
	for i, o := range d.objects {
		for _, address := range d.blocks[i].DependsOn {
			if key, ok := keys[address]; ok {
				o.DependsOn = append(o.DependsOn, key)
			} else {
				o.After = append(o.After, address)
			}
		}
		slices.SortFunc(o.DependsOn, plan.Key.Compare)
		o.DependsOn = slices.Compact(o.DependsOn)
	}
}

// leftovers returns what becomes of the owned objects that the layout does not
// mention: one whose block is gone is dropped or let go. One whose origin is
// still there is left alone, so that a source's silence never drops anything.
func (r *Run) leftovers(layout plan.Layout, destroy bool) []*plan.Object {
	mentioned := make(map[plan.Key]bool, len(layout.Objects))
	for _, o := range layout.Objects {
		mentioned[o.Key] = true
	}
	var left []*plan.Object
	for _, record := range r.view.Applied {
		if mentioned[record.Key] || !destroy && slices.Contains(layout.Origins, record.Origin) {
			continue
		}
		o := &plan.Object{Record: *record, Want: plan.Absent}
		if record.Origin != "" || record.Key.Kind == plan.DirectoryKind ||
			slices.ContainsFunc(r.config.Removed, func(address string) bool { return plan.Covers(address, record.Address) }) {
			o.Want = plan.Released
		}
		left = append(left, o)
	}
	slices.SortFunc(left, func(a, b *plan.Object) int { return a.Key.Compare(b.Key) })
	return left
}

// protect carries prevent_destroy over from blocks that have not been applied yet.
func protect(objects, declared []*plan.Object) {
	protected := map[plan.Key]bool{}
	for _, o := range declared {
		protected[o.Key] = o.PreventDestroy
	}
	for _, o := range objects {
		o.PreventDestroy = o.PreventDestroy || protected[o.Key]
	}
}

package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"skep/internal/apply"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
	"skep/state"
)

// findings is what a plan has read of the clusters.
type findings struct {
	plan.Live
	// asked are the keys that were looked up, present or not.
	asked map[plan.Key]bool
	// unsettled are the objects of half-done actions.
	unsettled map[plan.Key]bool
	mutex     sync.Mutex
}

// read reads the layout's objects, and partitions and constraints only where one needs them.
func (r *Run) read(ctx context.Context, layout plan.Layout, pending []*state.Intent) (*findings, error) {
	var keys []plan.Key
	for _, o := range layout.Objects {
		if o.Want == plan.Released {
			continue
		}
		keys = append(keys, o.Key, formerKey(o))
		for _, c := range o.Spec.Constraints {
			if c.Kind == catalog.ForeignKey {
				keys = append(keys, plan.TableKey(o.Key.Cluster, c.Parent))
			}
		}
	}
	f, err := r.readKeys(ctx, keys)
	if err != nil {
		return nil, err
	}
	f.overlay(pending)
	detailed := slices.DeleteFunc(slices.Clone(layout.Objects), func(o *plan.Object) bool {
		return o.Want == plan.Released || o.Key.Kind != plan.TableKind || !r.needsConstraints(f, o) && len(orEmpty(o.Spec.Table).PartitionKeys) == 0
	})
	if err := providers.EachAtMost(ctx, r.options.Parallelism, detailed, func(ctx context.Context, _ int, o *plan.Object) error { return r.readDetails(ctx, f, o) }); err != nil {
		return nil, err
	}
	f.overlay(pending)
	return f, nil
}

// formerKey returns the other key under which an object may be found, or its own.
func formerKey(o *plan.Object) plan.Key {
	if o.Past != nil && o.Past.At != (plan.Key{}) {
		return o.Past.At
	} else if o.RenamedFrom != (plan.Key{}) {
		return o.RenamedFrom
	}
	return o.Key
}

func orEmpty(t *catalog.Table) *catalog.Table {
	if t == nil {
		return &catalog.Table{}
	}
	return t
}

// readKeys reads objects, and the databases of tables, in batches.
func (r *Run) readKeys(ctx context.Context, keys []plan.Key) (*findings, error) {
	f := &findings{asked: make(map[plan.Key]bool, len(keys)), unsettled: map[plan.Key]bool{}, Live: plan.Live{
		Servers: map[string]catalog.Server{}, Users: map[string]string{}, Images: make(map[plan.Key]plan.Image, len(keys)),
		Partitions: map[plan.Key]map[string]*catalog.Partition{},
	}}
	tables := map[plan.Key][]string{} // by database
	var jobs []func(context.Context, *providers.Cluster) error
	var clusters []string
	for i := 0; i < len(keys); i++ {
		key := keys[i]
		if f.asked[key] {
			continue
		}
		f.asked[key] = true
		database := plan.DatabaseKey(key.Cluster, key.Database)
		switch {
		case key.Kind == plan.ExportKind:
			continue
		case key.Kind != plan.TableKind:
			jobs = append(jobs, func(ctx context.Context, c *providers.Cluster) error {
				image, err := apply.ReadImage(ctx, c, key, false)
				f.set(key, image)
				return err
			})
		case r.known[key] != nil:
			keys, f.Images[key] = append(keys, database), plan.Image{Table: r.known[key]}
			continue
		case len(tables[database]) > 0:
			tables[database] = append(tables[database], key.Name)
			continue
		default:
			keys, tables[database] = append(keys, database), []string{key.Name}
			jobs = append(jobs, func(ctx context.Context, c *providers.Cluster) error {
				found, err := c.Metastore.Tables(ctx, key.Database, tables[database])
				for _, t := range found {
					f.set(plan.TableKey(key.Cluster, t.Name), plan.Image{Table: t})
				}
				return err
			})
		}
		clusters = append(clusters, key.Cluster)
	}
	for _, name := range clusters {
		if _, known := f.Servers[name]; known {
			continue
		}
		c, err := r.Cluster(ctx, name)
		if err != nil {
			return nil, err
		}
		f.Servers[name] = c.Server
		if f.Users[name], err = c.Storage.User(ctx, c.Server.Warehouse); err != nil {
			f.Users[name], _ = r.options.Who() // the warehouse is out of skep's reach
		}
	}
	return f, providers.EachAtMost(ctx, r.options.Parallelism, clusters, func(ctx context.Context, i int, name string) error {
		c, err := r.Cluster(ctx, name)
		if err == nil {
			if err = jobs[i](ctx, c); err != nil {
				err = fmt.Errorf("reading cluster %q: %w", c.Name, err)
			}
		}
		return err
	})
}

func (f *findings) set(key plan.Key, image plan.Image) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.Images[key] = image
}

// locate returns where an object is found today, and its image there.
func (r *Run) locate(f *findings, o *plan.Object) (plan.Key, plan.Image) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	key := formerKey(o)
	if o.Past == nil && (r.view.Applied[o.Key] != nil || !f.Images[key].Exists()) {
		key = o.Key
	}
	if o.Past != nil && o.Past.At == (plan.Key{}) {
		return key, plan.Image{}
	}
	return key, f.Images[key]
}

// needsConstraints reports whether skep owns some of a table's constraints, or a change of columns may take some along.
func (r *Run) needsConstraints(f *findings, o *plan.Object) bool {
	key, image := r.locate(f, o)
	if image.Table == nil || image.Table.IsView() {
		return false
	}
	wanted, applied := orEmpty(o.Spec.Table).Columns(), r.view.Applied[key]
	return len(o.Spec.Constraints) > 0 || applied != nil && len(applied.Spec.Constraints) > 0 || o.Past != nil && len(o.Past.Unwanted) > 0 ||
		o.Want == plan.Present && len(wanted) > 0 && !plan.SameColumns(image.Table.Columns(), wanted)
}

func (r *Run) readDetails(ctx context.Context, f *findings, o *plan.Object) error {
	c, err := r.Cluster(ctx, o.Key.Cluster)
	if err != nil {
		return err
	}
	key, image := r.locate(f, o)
	// What a half-done action has yet to create is not there to be read.
	failed := func(err error) bool {
		return err != nil && !(f.unsettled[key] && errors.Is(err, providers.ErrNotFound))
	}
	if r.needsConstraints(f, o) {
		if image.Constraints, err = c.Metastore.Constraints(ctx, key.Table()); failed(err) {
			return fmt.Errorf("reading the constraints of %s: %w", key, err)
		}
		f.set(key, image)
	}
	if o.Discover {
		if err := discover(ctx, c, f, o, image.Table); err != nil {
			return fmt.Errorf("%s: discovering partitions: %w", o.Address, err)
		}
	}
	wanted := o.WantedPartitions(r.view.Applied[key])
	if image.Table == nil || len(wanted) == 0 {
		return nil
	}
	partitions := r.knownPartitions[key]
	if partitions == nil {
		if partitions, err = readPartitions(ctx, c.Metastore, key.Table(), image.Table.PartitionKeys, wanted); failed(err) {
			return fmt.Errorf("reading the partitions of %s: %w", key, err)
		}
	}
	if o.Discover {
		if err := forgetTaken(ctx, c.Metastore, o, image.Table, partitions); failed(err) {
			return fmt.Errorf("%s: discovering partitions: %w", o.Address, err)
		}
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.Partitions[key] = partitions
	return nil
}

// readPartitions fetches whole partitions only where more than their existence matters.
func readPartitions(ctx context.Context, m providers.Metastore, table catalog.Name, keys []catalog.Column, wanted map[string]plan.WantedPartition) (map[string]*catalog.Partition, error) {
	names, err := m.PartitionNames(ctx, table)
	if err != nil {
		return nil, err
	}
	found := map[string]*catalog.Partition{}
	var whole []string
	for _, name := range names {
		if w, ok := wanted[name]; ok {
			found[name] = nil
			if s := w.Partition.Storage; w.Absent || !w.AddOnly && (s.Location != "" || s.Format != catalog.Format{}) {
				whole = append(whole, name)
			}
		}
	}
	if len(whole) == 0 {
		return found, nil
	} else if len(whole) == len(names) {
		partitions, err := m.AllPartitions(ctx, table)
		return catalog.PartitionsByName(keys, partitions), err
	}
	partitions, err := m.Partitions(ctx, table, whole)
	for _, name := range whole {
		delete(found, name) // unless it is still there
	}
	maps.Copy(found, catalog.PartitionsByName(keys, partitions))
	return found, err
}

// overlay shows the objects of half-done actions as they will be once those are finished or taken back.
func (f *findings) overlay(pending []*state.Intent) {
	for _, intent := range pending {
		a := intent.Action
		from, to, image := a.From, a.Key, a.After
		if intent.Undoing {
			from, to, image = to, from, a.Before
		}
		delete(f.Images, from)
		f.Images[to], f.unsettled[to] = image, true
		partitions := maps.Clone(f.Partitions[to])
		if partitions == nil {
			partitions = map[string]*catalog.Partition{}
		}
		for _, change := range a.Partitions {
			p := change.After
			if intent.Undoing {
				p = change.Before
			}
			if partitions[change.Name] = p; p == nil {
				delete(partitions, change.Name)
			}
		}
		f.Partitions[to] = partitions
	}
}

package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skep/internal/apply"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// occupancy knows every location of one cluster's databases, tables and partitions.
type occupancy struct {
	// places are sorted by location, which is canonical and ends in a slash.
	places []place
}

type place struct {
	location string
	user     plan.Key
	// partition is the name of the partition that lives there, if it is not the table itself.
	partition string
}

func slashed(canonical string) string { return strings.TrimSuffix(canonical, "/") + "/" }

// survey reads the whole metastore. Only a plan that moves a folder needs that.
func (r *Run) survey(ctx context.Context, c *providers.Cluster) (*occupancy, error) {
	databases, err := c.Metastore.DatabaseNames(ctx)
	if err != nil {
		return nil, err
	}
	var o occupancy
	var partitioned []*catalog.Table
	var mutex sync.Mutex
	add := func(location string, user plan.Key, partition string) {
		if location != "" {
			o.places = append(o.places, place{slashed(catalog.CanonicalLocation(location)), user, partition})
		}
	}
	err = providers.EachAtMost(ctx, r.options.Parallelism, databases, func(ctx context.Context, _ int, name string) error {
		key := plan.DatabaseKey(c.Name, name)
		image, err := apply.ReadImage(ctx, c, key, false)
		if err != nil || image.Database == nil {
			return err
		}
		tables, err := providers.AllTables(ctx, c.Metastore, name)
		mutex.Lock()
		defer mutex.Unlock()
		add(image.Database.Location, key, "")
		add(image.Database.ManagedLocation, key, "")
		for _, t := range tables {
			add(t.Folder(), plan.TableKey(c.Name, t.Name), "")
			if len(t.PartitionKeys) > 0 && !t.IsView() {
				partitioned = append(partitioned, t)
			}
		}
		return ignoreMissing(err)
	})
	if err == nil {
		err = providers.EachAtMost(ctx, r.options.Parallelism, partitioned, func(ctx context.Context, _ int, t *catalog.Table) error {
			partitions, err := providers.AllPartitions(ctx, c.Metastore, t)
			if err != nil {
				// The read fails if a job drops the table and creates it again meanwhile.
				partitions, err = providers.AllPartitions(ctx, c.Metastore, t)
			}
			mutex.Lock()
			defer mutex.Unlock()
			for _, p := range partitions {
				add(p.Storage.Location, plan.TableKey(c.Name, t.Name), catalog.PartitionName(t.PartitionKeys, p.Values))
			}
			return ignoreMissing(err)
		})
	}
	if err != nil {
		return nil, fmt.Errorf("checking on cluster %q that nothing else lives in the folders to be moved: %w", c.Name, err)
	}
	o.sort()
	return &o, nil
}

func (o *occupancy) sort() {
	slices.SortFunc(o.places, func(a, b place) int { return strings.Compare(a.location, b.location) })
}

// users returns the places in and below folder, and those of tables and partitions above it.
func (o *occupancy) users(folder string) []place {
	var found []place
	for i, canonical := range catalog.Ancestry(folder) {
		prefix := slashed(canonical)
		at, _ := slices.BinarySearchFunc(o.places, prefix, func(p place, location string) int { return strings.Compare(p.location, location) })
		for _, p := range o.places[at:] {
			if p.location != prefix && (i > 0 || !strings.HasPrefix(p.location, prefix)) {
				break
			}
			if i == 0 || p.user.Kind == plan.TableKind {
				found = append(found, p)
			}
		}
	}
	return found
}

func (p place) String() string {
	if p.partition != "" {
		return fmt.Sprintf("partition %s of %s", p.partition, p.user)
	}
	return fmt.Sprintf("%s %s", p.user.Kind, p.user)
}

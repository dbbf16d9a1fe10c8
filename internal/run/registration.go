package run

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/register"
	"skep/plan"
	"skep/providers"
)

var registrationKind = sourceKind{
	sources: (*Run).registrations,
	runners: func(r *Run) map[string]plan.Runner {
		return map[string]plan.Runner{register.RunnerName: register.Runner{Cluster: r.Cluster}}
	},
}

func (r *Run) registrations() (sources []source) {
	// The blocks share one survey of each cluster, and one index of the declared objects.
	surveys := r.newInspection(&plan.Plan{})
	declared, index := map[plan.Key]*plan.Object{}, new(sync.Once)
	for _, block := range r.config.Registrations {
		sources = append(sources, source{block: block.Block, onApply: block.OnApply, layout: func(ctx context.Context, in sourceInput) (plan.Layout, error) {
			index.Do(func() {
				for _, o := range in.declared {
					declared[o.Key] = o
				}
			})
			return surveys.registration(ctx, block, in, declared)
		}})
	}
	return sources
}

func (in *inspection) registration(ctx context.Context, block config.Registration, input sourceInput, declared map[plan.Key]*plan.Object) (plan.Layout, error) {
	c, err := in.Cluster(ctx, block.Cluster)
	if err != nil {
		return plan.Layout{}, err
	}
	key := plan.TableKey(c.Name, block.Table)
	if o, applied := declared[key], input.applied[key]; o != nil && len(in.options.Only) > 0 &&
		(applied == nil || !plan.SameRecord(&plan.Record{Spec: o.Spec, Partitions: o.Partitions}, &plan.Record{Spec: applied.Spec, Partitions: applied.Partitions})) {
		return plan.Layout{}, fmt.Errorf("%s has changes that are not applied, and skep run makes none: run skep apply first", o.Address)
	}
	return register.Layout(ctx, register.Request{
		Block: block, Cluster: c, Applied: input.applied, Declared: declared, Replace: input.replace,
		TimeZone: func(ctx context.Context) (string, error) {
			switch cluster, err := in.clusterBlock(block.Cluster); {
			case err != nil || cluster.TimeZone != "":
				return cluster.TimeZone, err
			case c.Engine != nil:
				return providers.EngineZone(ctx, c.Engine)
			case cluster.IsEmbedded():
				return "UTC", nil
			}
			return "", nil
		},
		Owners: func(ctx context.Context, except catalog.Name, locations []string) (map[string]catalog.Name, error) {
			owners := map[string]catalog.Name{}
			for _, location := range locations {
				occupancy, err := in.occupancyOf(ctx, c)
				if err != nil {
					return nil, err
				}
				for _, p := range occupancy.users(location) {
					if p.user.Kind == plan.TableKind && p.user.Table() != except {
						owners[location] = p.user.Table()
					}
				}
			}
			return owners, nil
		},
	})
}

// storeSnapshots makes garbage of snapshots that registrations have taken. One may
// hold a store's only copy, so it outlives its run and goes only when it is named.
func (r *Run) storeSnapshots(ctx context.Context, locations []string) (*Garbage, error) {
	g := &Garbage{}
	for _, location := range locations {
		if !register.IsStoreSnapshot(location) {
			return nil, errors.New("give snapshots or names of checkpoints, not both")
		}
		c, err := r.clusterHolding(ctx, location)
		if err != nil {
			return nil, err
		}
		location = catalog.Qualify(location, c.Filesystem)
		if _, err := c.Storage.Stat(ctx, location); err != nil {
			return nil, err
		}
		g.Items = append(g.Items, GarbageItem{What: "snapshot of a CarbonData store", Location: location, remove: func(ctx context.Context) error {
			return c.Storage.DeleteSnapshot(ctx, catalog.Parent(catalog.Parent(location)), catalog.Base(location))
		}})
	}
	return g, nil
}

// clusterHolding returns the cluster on whose file system a location is, or the only one.
func (r *Run) clusterHolding(ctx context.Context, location string) (*providers.Cluster, error) {
	for _, block := range r.config.Clusters {
		c, err := r.Cluster(ctx, block.Name)
		if err != nil || len(r.config.Clusters) == 1 || catalog.Within(location, c.Filesystem+"/") {
			return c, err
		}
	}
	return nil, fmt.Errorf("%s is on no cluster's default file system: release it with hdfs dfs -deleteSnapshot", location)
}

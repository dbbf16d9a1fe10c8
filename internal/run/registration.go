package run

import (
	"context"
	"fmt"
	"sync"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/register"
	"skep/plan"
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

package run

import (
	"context"
	"fmt"
	"slices"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/mirror"
	"skep/plan"
	"skep/providers/distcp"
)

var mirrorKind = sourceKind{
	sources: (*Run).mirrors,
	runners: func(r *Run) map[string]plan.Runner {
		return map[string]plan.Runner{mirror.RunnerName: &mirror.Runner{Cluster: r.Cluster, DistCp: distcp.Copy}}
	},
}

func (r *Run) mirrors() (sources []source) {
	// Several mirrors may fill one database. It belongs to the first that makes it.
	taken := map[plan.Key]bool{}
	for _, block := range r.config.Mirrors {
		sources = append(sources, source{block: block.Block, onApply: block.OnApply, layout: func(ctx context.Context, in sourceInput) (plan.Layout, error) {
			if _, err := distcp.Find(); err != nil && block.UsesDistCp {
				return plan.Layout{}, err
			}
			for _, o := range in.declared {
				taken[o.Key] = true
			}
			layout, err := mirror.Layout(ctx, mirror.Request{
				Block: block, Cluster: r.Cluster, Applied: in.applied,
				Found: func(key plan.Key, table *catalog.Table, partitions map[string]*catalog.Partition) {
					r.known[key], r.knownPartitions[key] = table, partitions
				},
				Taken: func(key plan.Key) bool { return taken[key] || r.isOtherMirrors(in.applied[key], block) },
				Again: func(address string) bool {
					return slices.ContainsFunc(r.options.Replace, func(pattern string) bool { return plan.Covers(pattern, address) })
				},
			})
			for _, o := range layout.Objects {
				taken[o.Key] = o.Want == plan.Present
			}
			return layout, err
		}})
	}
	return sources
}

func (r *Run) isOtherMirrors(record *plan.Record, block config.Mirror) bool {
	return record != nil && record.Origin != block.Address &&
		slices.ContainsFunc(r.config.Mirrors, func(other config.Mirror) bool { return other.Address == record.Origin })
}

// DistCpScript returns the commands that copy the data of the mirror at address.
func (r *Run) DistCpScript(ctx context.Context, address string) (string, error) {
	var addresses []string
	for _, block := range r.config.Mirrors {
		if addresses = append(addresses, block.Address); block.Address != address {
			continue
		}
		jobs, notices, err := mirror.CopyJobs(ctx, mirror.Request{Block: block, Cluster: r.Cluster})
		remarks := make([]string, len(notices))
		for i, notice := range notices {
			remarks[i] = notice.Address + ": " + notice.Text
		}
		return distcp.Script(jobs, remarks), err
	}
	return "", fmt.Errorf("%s is no mirror of this configuration (it has: %v)", address, addresses)
}

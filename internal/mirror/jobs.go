package mirror

import (
	"context"
	"fmt"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// CopyJobs returns the copies that bring a mirror's data: one for each table,
// and one for each partition or schema that lies elsewhere.
func CopyJobs(ctx context.Context, request Request) ([]providers.CopyJob, []plan.Notice, error) {
	if request.Block.Strategy.Shares() || request.Block.Strategy.UsesHive() || request.Block.Cluster == "" {
		return nil, nil, fmt.Errorf("DistCp has nothing to do for %s: it is for the strategies schema_only and copy", request.Block.Address)
	}
	p := &planner{Request: request}
	p.Block.Strategy, p.Block.ReadOnly, p.Block.Once = config.SchemaOnly, true, false
	p.Taken = func(plan.Key) bool { return false }
	if err := p.survey(ctx); err != nil {
		return nil, nil, err
	}
	var jobs []providers.CopyJob
	for _, t := range p.tables {
		if t.fate != mirrored || t.spec.Folder() == "" {
			continue
		}
		root := folderPair{t.source.Folder(), t.spec.Folder()}
		pairs := []folderPair{root}
		for _, unit := range t.copies {
			if _, inside := root.holds(unit); !inside {
				pairs = append(pairs, folderPair{unit.From, unit.To})
			}
		}
		for _, pair := range pairs {
			if catalog.SameLocation(pair.From, pair.To) || p.filled.folders[catalog.CanonicalLocation(pair.To)] {
				continue
			}
			p.filled.add(pair.To)
			// What skep cannot look at, DistCp may still reach.
			if info, err := p.onSource.stat(ctx, pair.From); err != nil || info.Location != "" {
				jobs = append(jobs, providers.CopyJob{From: pair.From, To: pair.To})
			}
		}
	}
	p.collect()
	return jobs, p.layout.Notices, nil
}

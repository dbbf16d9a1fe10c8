package mirror

import (
	"context"
	"path"
	"strings"

	"skep/internal/catalog"
	"skep/internal/mirror/tree"
	"skep/providers"
)

// runDistCp fills each staging folder: first with what the far side has already, then from the source.
func (w *work) runDistCp(ctx context.Context, shared *link, copier *tree.Copier, units []*copying) error {
	if w.Files.Bandwidth > 0 {
		shared.distCp.Lock()
		defer shared.distCp.Unlock()
	}
	groups := map[string][]*copying{}
	for _, c := range units {
		groups[c.staging] = append(groups[c.staging], c)
	}
	for staging, group := range groups {
		job := providers.CopyJob{To: staging, Skip: tree.Transient, Bandwidth: w.Files.Bandwidth, ConfDir: w.to.ConfDir}
		spare, source := job, job
		for _, c := range group {
			if c.Source.Beyond(c.Kept) == (tree.Size{}) {
				continue
			}
			if c.Source.Beyond(c.Kept, c.Spare) != c.Source.Beyond(c.Kept) {
				spare.From, spare.Paths = above(c.To, c.path), append(spare.Paths, c.path)
			}
			source.From, source.Paths = above(c.read, c.path), append(source.Paths, path.Join(c.path, c.added))
		}
		if spare.From != "" {
			err := w.DistCp(ctx, spare)
			if err == nil {
				err = providers.Each(ctx, group, func(_ int, c *copying) error { return copier.Prepare(ctx, &c.Task) })
			}
			if err != nil {
				return err
			}
		}
		if source.From != "" {
			if err := w.DistCp(ctx, source); err != nil {
				return err
			}
		}
	}
	return nil
}

// above returns the folder in which location lies at that path.
func above(location, path string) string {
	return catalog.Join(strings.TrimSuffix(catalog.Join(location), path))
}

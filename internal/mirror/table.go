package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/dustin/go-humanize/english"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// followed are the hazards of a change that the source has made already, over the same files.
// What others have done on the far side is the hazard overwrite.
var followed = []string{"others_data", "column_rename", "column_shift", "type_change", "format_change", "location_change"}

// draft is a table's object in the making.
type draft struct {
	*table
	*plan.Object
	next    memo
	recipe  recipe
	summary []string
	// dropped are the folders of the partitions that go.
	dropped []string
}

func (p *planner) newDraft(t *table, key plan.Key, address string) *draft {
	return &draft{
		table: t, recipe: recipe{Mirror: p.Block.Address, From: p.from.Name},
		// The runner moves the files that it has brought, and no others are the mirror's to move.
		Object: &plan.Object{Record: plan.Record{Key: key, Address: address}, KeepFiles: true, Waives: followed},
	}
}

func (d *draft) finish(spec *catalog.Table) *plan.Object {
	d.Spec, d.Memo = plan.Image{Table: spec}, encode(d.next)
	if d.Content != nil {
		d.Content.Runner, d.Content.Recipe, d.Content.Summary = RunnerName, encode(d.recipe), d.summary
		d.Content.Stale, d.Content.Replaces = true, true
	}
	return d.Object
}

// overwrites notes that the far side has something that the mirror did not put there.
func (d *draft) overwrites(format string, args ...any) {
	if len(d.Hazards) == 0 {
		d.Hazards = []plan.Hazard{{
			Name: "overwrite", Effect: fmt.Sprintf(format, args...),
			SafeWay: "Leave the table out with exclude. If the far side is live, remove the mirror block, which leaves everything in place.",
		}}
	}
}

func (p *planner) planTable(ctx context.Context, t *table) error {
	if t.database.waits != "" {
		t.leave(held, "waits, because %s", t.database.waits)
		return nil
	}
	if p.hasFarSide() {
		if err := p.planFarTable(ctx, t); err != nil {
			return err
		}
	}
	if p.Block.Replace && t.fate == mirrored && t.source.Kind().IsTransactional() {
		return p.planReplacement(ctx, t)
	}
	return nil
}

func (p *planner) planFarTable(ctx context.Context, t *table) error {
	if unchanged, err := p.isAsReplaced(ctx, t); unchanged || err != nil {
		t.fate = settled
		return err
	}
	d := p.newDraft(t, t.key, p.address(t.source.Name))
	d.next.Files, d.next.Writes = maps.Clone(t.memo.Files), t.memo.Writes
	if t.spec.IsView() {
		d.DependsOn = t.needs
	} else {
		d.Awaits = t.needs
	}
	if t.live != nil && t.record == nil {
		d.overwrites("The far side has %s already, and this mirror did not make it.", t.key)
	} else if t.live != nil {
		for _, change := range plan.Drifted(t.record, plan.Image{Table: t.live}, nil, p.to.Server) {
			d.overwrites("Its %s has been changed on the far side, and would be changed back.", strings.TrimSpace(change.Field+" "+change.Name))
		}
	}
	for _, step := range []func(context.Context, *draft) error{p.awaitFolders, p.planPartitions, p.planFiles, p.planRows} {
		if t.fate != mirrored || t.spec.Folder() == "" {
			break
		}
		if err := step(ctx, d); errors.Is(err, providers.ErrUnreachable) {
			t.leave(held, "is left out, because %v", err)
		} else if err != nil {
			return err
		}
	}
	t.objects = append(t.objects, d.finish(t.spec))
	return nil
}

// awaitFolders keeps back what would have the metastore make a folder where the mirror must not write.
func (p *planner) awaitFolders(ctx context.Context, d *draft) error {
	cache := p.onFar
	if d.method == sharingFiles {
		cache = p.onSource
	} else if !p.Block.ReadOnly {
		return nil
	}
	exists := func(location string) (bool, error) {
		info, err := cache.stat(ctx, location)
		if errors.Is(err, providers.ErrUnreachable) && p.sourceFolders.overlaps(location) {
			return true, nil // the source's own folder on an object store
		}
		return info.Location != "", err
	}
	needed := []string{d.spec.Folder()}
	for _, unit := range d.copies {
		if unit.isSchema {
			needed = append(needed, unit.To)
		}
	}
	for _, location := range needed {
		if found, err := exists(location); err != nil {
			return err
		} else if !found {
			d.leave(held, "waits, because %s is not there yet", location)
			return nil
		}
	}
	var ready []*catalog.Partition
	var missing []string
	for _, partition := range d.wanted {
		if found, err := exists(partition.Storage.Location); err != nil {
			return err
		} else if found {
			ready = append(ready, partition)
		} else {
			missing = append(missing, partition.Storage.Location)
		}
	}
	if d.wanted, d.isPartial = ready, len(missing) > 0; d.isPartial {
		d.notices = append(d.notices, fmt.Sprintf("has %s waiting for a folder, such as %s", english.Plural(len(missing), "partition", ""), missing[0]))
	}
	return nil
}

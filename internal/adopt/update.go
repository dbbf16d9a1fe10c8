package adopt

import (
	"maps"
	"slices"
	"strings"

	"skep/config"
	"skep/plan"
)

// pending is a revision with the address of its block.
type pending struct {
	config.Revision
	address string
	key     plan.Key
	notices Notices // that count only if the block changes
}

// update writes what differs between the last apply and the cluster into the blocks.
func (im *importer) update() error {
	needed := map[string]bool{}
	for _, t := range im.config.Tables {
		for _, address := range t.DependsOn {
			needed[address] = true
		}
	}
	byFile := map[string][]pending{}
	consider := func(block config.Block, key plan.Key, revise func(*pending, *database, *plan.Record) error) {
		db, record := im.selected(key), im.applied[key]
		if db == nil || record == nil {
			return
		}
		p := pending{Revision: config.Revision{Source: block.Source}, address: block.Address, key: key}
		err := revise(&p, db, record)
		switch {
		case err != nil:
			im.add("Not updated: %s, because %s.", block.Address, strings.TrimSuffix(err.Error(), "."))
		case !p.Needed():
		case strings.HasSuffix(block.Address, "]"):
			im.add("Not updated: %s, because for_each makes it. Edit %s by hand; `skep plan` shows what differs.", block.Address, block.Source)
		case strings.HasPrefix(block.Address, "module."):
			im.add("Not updated: %s, because a module makes it. Edit %s by hand; `skep plan` shows what differs.", block.Address, block.Source)
		case p.Delete && needed[block.Address]:
			im.add("Not updated: %s is gone from the cluster, but other blocks refer to it. Delete it by hand, or apply to create it again.", block.Address)
		default:
			byFile[p.File()] = append(byFile[p.File()], p)
		}
	}
	for _, d := range im.config.Databases {
		consider(d.Block, plan.DatabaseKey(d.Cluster, d.Database.Name), func(p *pending, db *database, record *plan.Record) error {
			return im.reviseDatabase(p, d, record.Spec.Database, db)
		})
	}
	for _, t := range im.config.Tables {
		consider(t.Block, plan.TableKey(t.Cluster, t.Table.Name), func(p *pending, db *database, record *plan.Record) error {
			return im.reviseTable(p, t, record.Spec, db)
		})
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		if err := im.reviseFile(name, byFile[name]); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) reviseFile(name string, all []pending) error {
	src, err := im.read(name)
	if err != nil {
		return err
	}
	revisions := make([]config.Revision, len(all))
	for i, p := range all {
		revisions[i] = p.Revision
	}
	revised, outcomes, err := config.Revise(src, revisions)
	for i, outcome := range outcomes {
		for _, reason := range outcome.Skipped {
			im.add("Not updated: in %s, %s. Edit %s by hand.", all[i].address, reason, all[i].Source)
		}
		if !outcome.Changed {
			continue
		}
		im.changes.Files[name] = revised
		if all[i].Delete {
			im.changes.Removed++
			im.add("Deleted the block of %s, which is gone from the cluster.", all[i].key)
		} else {
			im.changes.Updated++
			im.Notices = append(im.Notices, all[i].notices...)
		}
	}
	return err
}

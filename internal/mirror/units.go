package mirror

import (
	"slices"

	"skep/internal/catalog"
)

// copyUnit is a folder or a file that is switched as one. Without From it only goes to quarantine.
type copyUnit struct {
	From string `json:"from,omitempty"`
	To   string `json:"to"`
	// Was is the digest of what the plan found at To.
	Was string `json:"was,omitempty"`
	// Snapshot is the folder above From that allows snapshots, if any.
	Snapshot string `json:"snapshot,omitempty"`

	isSchema bool
}

// findCopies lists the folders in which the table has rows: those of its
// partitions, unless its engine finds them by itself.
func (p *planner) findCopies(t *table) {
	source := t.source
	if t.method == sharingFiles || t.method.usesHive() || source.Kind().IsTransactional() {
		return
	}
	if len(source.PartitionKeys) == 0 || source.HasOwnMetadata() || source.IsSparkSource() && source.Properties["spark.sql.partitionProvider"] != "catalog" {
		t.copies = append(t.copies, &copyUnit{From: source.Folder(), To: t.spec.Folder()})
	}
	for i, partition := range t.partitions {
		t.copies = append(t.copies, &copyUnit{From: partition.Storage.Location, To: t.wanted[i].Storage.Location})
	}
}

// shareCopies has each place on the far side filled once, where tables share a folder or lie in one another.
func (p *planner) shareCopies() {
	type claim struct {
		*copyUnit
		owner *table
	}
	var claims []claim
	for _, t := range p.tables {
		if t.fate != mirrored || p.Block.ReadOnly {
			continue
		}
		for _, unit := range t.copies {
			if unit.isSchema || t.method == byCopy {
				claims = append(claims, claim{unit, t})
			}
		}
		if t.copies = nil; t.method.usesHive() {
			claims = append(claims, claim{&copyUnit{To: t.spec.Folder()}, t})
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return len(a.To) - len(b.To) })
	filled := map[string]claim{}
	for _, c := range claims {
		ancestry := catalog.Ancestry(c.To)
		at := slices.IndexFunc(ancestry, func(folder string) bool { return filled[folder].owner != nil })
		if at < 0 {
			if filled[ancestry[0]] = c; c.From != "" {
				c.owner.copies = append(c.owner.copies, c.copyUnit)
			}
			p.filled.add(c.To)
			continue
		}
		switch outer := filled[ancestry[at]]; {
		case c.owner.fate != mirrored:
		case c.From == "" || outer.From == "" || !catalog.SameLocation(catalog.Rebase(c.To, outer.To, outer.From), c.From):
			c.owner.leave(held, "is left out, because %s gets other files, of %s: give it another place with locations", c.To, outer.owner.source.Name)
		case outer.owner != c.owner && !slices.Contains(c.owner.needs, outer.owner.key) && !slices.Contains(outer.owner.needs, c.owner.key):
			c.owner.needs = append(c.owner.needs, outer.owner.key)
		}
	}
}

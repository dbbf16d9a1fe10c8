package mirror

import (
	"fmt"

	"skep/plan"
)

// migration marks a table that a mirror with once has brought.
type migration struct {
	// Selection stands for what the block asked for, and Tables is how many that came to.
	Selection string `json:"selection"`
	Tables    int    `json:"tables"`
}

func (p *planner) selection() string {
	b := p.Block
	return digest(b.From, b.Cluster, b.Databases, b.Rename, fmt.Sprint(b.Include, b.Exclude), b.ACID, b.Views, b.NonNative, b.Replace)
}

// isMigrated reports whether all tables have come, so that the source need not even be there any more.
func (p *planner) isMigrated() bool {
	if !p.Block.Once {
		return false
	}
	selection, done, wanted := p.selection(), 0, 0
	for _, record := range p.Applied {
		if record.Origin != p.Block.Address {
			continue
		}
		if p.Again(record.Address) {
			return false
		}
		if once := memoOf(record).Once; once != nil {
			if done++; once.Selection == selection {
				wanted = max(wanted, once.Tables)
			}
		}
	}
	return wanted > 0 && done >= wanted
}

func (p *planner) isMigratedTable(t *table) bool {
	// With replace, the source's own table is yet to be dealt with.
	return p.Block.Once && t.memo.Once != nil && !p.Again(p.address(t.source.Name)) && !(p.Block.Replace && t.source.Kind().IsTransactional())
}

// markMigration adds the mark to each table's record, which the state takes only once the table is there.
func (p *planner) markMigration() {
	if !p.Block.Once {
		return
	}
	once := &migration{Selection: p.selection()}
	var objects []*plan.Object
	for _, t := range p.tables {
		if t.fate != unselected {
			once.Tables += max(len(t.objects), 1) // with replace, a table is two
		}
		if t.fate == mirrored && !t.isPartial {
			objects = append(objects, t.objects...)
		}
	}
	for _, o := range objects {
		m := memoOf(&o.Record)
		m.Once = once
		o.Memo = encode(m)
	}
}

package adopt

import (
	"context"
	"fmt"
	"strings"

	"skep/config"
	"skep/plan"
	"skep/providers"
)

// Notices name what was left out or needs attention, a sentence each.
type Notices []string

func (n *Notices) add(format string, args ...any) { *n = append(*n, fmt.Sprintf(format, args...)) }

func (n *Notices) leftOut(name any, cause error) {
	n.add("Left out %s: %s.", name, strings.TrimSuffix(cause.Error(), "."))
}

// writer turns live objects into blocks.
type writer struct {
	*Warehouse
	names           names
	clusterArgument string // empty for the default cluster
	// skip reports whether an object, with the address that it would get, needs no block.
	skip func(key plan.Key, address string) bool
	Notices
}

// block is a new top-level block.
type block struct {
	key  plan.Key
	text string
}

// HCL returns the selection as configuration, for whichever cluster is the default.
func (w *Warehouse) HCL(ctx context.Context) (string, Notices, error) {
	writer := writer{Warehouse: w, names: names{}, skip: func(plan.Key, string) bool { return false }}
	var texts []string
	for _, db := range w.databases {
		blocks, err := writer.blocks(ctx, db)
		if err != nil {
			return "", nil, err
		}
		for _, b := range blocks {
			texts = append(texts, b.text)
		}
	}
	return strings.Join(texts, "\n"), writer.Notices, nil
}

// blocks returns the database's block, then those of its tables, then those of its views.
func (w *writer) blocks(ctx context.Context, db *database) ([]block, error) {
	var keys []plan.Key
	var drafts []config.Draft
	clusterName := w.cluster.Name
	// Every metastore has a database called default, and none lets it be dropped.
	if key, address := plan.DatabaseKey(clusterName, db.Name), "database."+word(db.Name); db.Name != "default" && !w.skip(key, address) {
		d, err := w.declareDatabase(db)
		if err == nil {
			err = checkDatabase(d)
		}
		if err == nil {
			d.Address, d.Cluster = w.names.take(address), w.clusterArgument
			keys, drafts = append(keys, key), append(drafts, d.Draft(w.names.variables(key, &w.Notices)))
		} else {
			w.leftOut("the database "+db.Name, err)
		}
	}

	var wanted []*table
	for _, views := range []bool{false, true} {
		for _, t := range db.tables {
			if t.IsView() == views && !w.skip(plan.TableKey(clusterName, t.Name), addressOf(t)) {
				wanted = append(wanted, t)
			}
		}
	}
	declared, faults := make([]config.Table, len(wanted)), make([]error, len(wanted))
	if err := providers.EachAtMost(ctx, readers, wanted, func(_ context.Context, i int, t *table) error {
		if declared[i], faults[i] = w.declareTable(db, t); faults[i] == nil {
			faults[i] = checkTable(declared[i])
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for i, t := range declared {
		if faults[i] != nil {
			w.leftOut(wanted[i].Name, faults[i])
			continue
		}
		key := plan.TableKey(clusterName, t.Table.Name)
		t.Address, t.Cluster = w.names.take(addressOf(wanted[i])), w.clusterArgument
		keys, drafts = append(keys, key), append(drafts, t.Draft(w.names.variables(key, &w.Notices)))
	}

	blocks := make([]block, len(drafts))
	return blocks, providers.EachAtMost(ctx, readers, drafts, func(_ context.Context, i int, d config.Draft) error {
		blocks[i] = block{keys[i], d.Text()}
		return nil
	})
}

func addressOf(t *table) string {
	return blockType(config.Table{Table: t.Table}) + "." + word(t.Name.Database) + "." + word(t.Name.Table)
}

// Package export brings a table's rows into a SQL database: all of them, or
// those past a watermark. The target, not the state, says how far it has come.
package export

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// RunnerName is the name under which the executor finds the Exporter.
const RunnerName = "export"

// Exporter plans and runs export blocks.
type Exporter struct {
	Config  *config.Config
	Cluster func(ctx context.Context, name string) (*providers.Cluster, error)
	Target  func(name string) (providers.Target, error)

	// zones holds, by cluster, the one question for its time zone.
	zones sync.Map
}

// Key identifies an export by the table that it fills.
func Key(block config.Export) plan.Key {
	return plan.Key{Kind: plan.ExportKind, Name: block.Target + "." + block.Table}
}

// Layout returns a block's object, and lets go of the tables that the block
// filled before. Whether there is anything to load depends on the rest of the
// plan, so the object always gets an action, which Plan then completes.
func Layout(block config.Export, owned plan.Applied) (layout plan.Layout) {
	layout.Objects = []*plan.Object{{
		Record:  plan.Record{Key: Key(block)},
		Awaits:  []plan.Key{plan.TableKey(block.Cluster, block.From)},
		Content: &plan.Content{Runner: RunnerName, Stale: true},
	}}
	for key, record := range owned {
		if key != Key(block) {
			layout.Objects = append(layout.Objects, &plan.Object{Record: *record, Want: plan.Released})
		}
	}
	return layout
}

// order is what a block asks for.
type order struct {
	Block config.Export `json:"block"`
	// FormerName and ColumnRenames are the renamed_from of the source's own block.
	FormerName    catalog.Name      `json:"former_name,omitzero"`
	ColumnRenames map[string]string `json:"column_renames,omitempty"`
	// LastSource is the source that the state has seen go into the table.
	LastSource string `json:"last_source,omitempty"`
	Replace    bool   `json:"replace,omitempty"`
}

// recipe is an order, and what the plan has shown of it. The files are those of the time of the load.
type recipe struct {
	order
	// Shape is a digest of the target's table. It is empty where only the apply finds the source's columns.
	Shape     string   `json:"shape,omitempty"`
	DDL       []string `json:"ddl,omitempty"`
	Base      string   `json:"base,omitempty"`
	Increment bool     `json:"increment,omitempty"`
	Hazards   []string `json:"hazards,omitempty"`
	// Estimate is how many rows there are to read, or 0.
	Estimate int64 `json:"estimate,omitempty"`
	// Release are the generations that go once the new one is published.
	Release []string `json:"release,omitempty"`
}

// Receipt names a generation of a table.
type Receipt struct {
	Target     string `json:"target"`
	Table      string `json:"table"`
	Generation string `json:"generation"`
}

// ReceiptOf returns the receipt in a switch, if that is an export's.
func ReceiptOf(s plan.Switch) (r Receipt, ok bool) {
	return r, s.Runner == RunnerName && json.Unmarshal(s.Receipt, &r) == nil
}

// NeededBy reports whether some rollback draws on the generation.
func (r Receipt) NeededBy(needs plan.Needs) bool { return needs[string(encode(r))] }

func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value) // plain data
	return data
}

func digest(values ...any) string {
	sum := sha256.Sum256(encode(values))
	return fmt.Sprintf("%x", sum[:16])
}

// atTarget names the target in an error of its own.
func atTarget(target, table string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("target.%s, table %s: %w", target, table, err)
}

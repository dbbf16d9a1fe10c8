package state

import (
	"context"

	"skep/plan"
)

// Snapshot is a file system's snapshot that belongs to a checkpoint.
type Snapshot struct {
	Cluster string `json:"cluster"`
	Folder  string `json:"folder"`
	Name    string `json:"name"`
}

// The inventories have a file of their own, which only a rollback of data has to read.
func (s *Store) inventoryPath(run Run) string { return s.checkpointPath(run) + ".data" }

// SaveInventories adds its tables' files and partitions to a checkpoint.
func (s *Store) SaveInventories(ctx context.Context, run Run, inventories []*plan.Inventory) error {
	return writeSeries(ctx, s, s.inventoryPath(run), &Checkpoint{}, inventories)
}

// Inventories reads them.
func (s *Store) Inventories(ctx context.Context, run Run) ([]*plan.Inventory, error) {
	return readSeries[*plan.Inventory](ctx, s, run, s.inventoryPath(run), &Checkpoint{})
}

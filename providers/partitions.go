package providers

import (
	"context"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// FindPartitions returns, with values and location, the key=value folders below
// folder that match keys. It does not look inside them.
func FindPartitions(ctx context.Context, s Storage, folder string, keys []catalog.Column) ([]*catalog.Partition, error) {
	var found []*catalog.Partition
	err := Walk(ctx, s, folder, func(entry FileInfo) (bool, error) {
		path, _ := catalog.Relative(entry.Location, folder)
		depth := strings.Count(path, "/")
		key, value, _ := strings.Cut(catalog.Base(entry.Location), "=")
		if !entry.IsDir || depth >= len(keys) || value == "" || !strings.EqualFold(catalog.UnescapePathName(key), keys[depth].Name) {
			return false, nil
		}
		if depth == len(keys)-1 {
			found = append(found, &catalog.Partition{Values: catalog.PartitionValues(path), Storage: catalog.Storage{Location: entry.Location}})
		}
		return depth < len(keys)-1, nil
	})
	slices.SortFunc(found, func(a, b *catalog.Partition) int { return strings.Compare(a.Storage.Location, b.Storage.Location) })
	return found, err
}

// PartitionFolders returns the canonical locations of the named partitions. A folder that was
// found may be among them under another name, as month=01 for month=1, and must not be read twice.
func PartitionFolders(ctx context.Context, m Metastore, table catalog.Name, names []string) (map[string]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	partitions, err := m.Partitions(ctx, table, names)
	folders := make(map[string]bool, len(partitions))
	for _, p := range partitions {
		folders[catalog.CanonicalLocation(p.Storage.Location)] = true
	}
	return folders, err
}

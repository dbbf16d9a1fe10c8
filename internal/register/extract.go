package register

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/format/hawq"
	"skep/providers"
)

// Extract writes the manifest of a table: its definition, and each file with its size.
func Extract(ctx context.Context, cluster *providers.Cluster, name catalog.Name, w io.Writer) error {
	t, err := providers.Table(ctx, cluster.Metastore, name)
	switch {
	case err != nil:
		return err
	case t == nil:
		return fmt.Errorf("table %s does not exist on cluster %q", name, cluster.Name)
	case whyNotFiles(t) != "":
		return fmt.Errorf("%s %s, and a list of files cannot bring it back: copy it into a plain table with CREATE EXTERNAL TABLE … AS SELECT, or use a mirror", name, whyNotFiles(t))
	}
	if streamed, err := providers.Exists(ctx, cluster.Storage, catalog.Join(t.Folder(), catalog.StreamLog)); err != nil {
		return err
	} else if streamed {
		return fmt.Errorf("%s %s: copy it into a plain table with Spark's CREATE TABLE … AS SELECT", name, isStreamSink)
	}
	m := &hawq.Manifest{Table: name.String(), Format: formatLabel(t), Columns: t.Columns(), Hive: &hawq.Hive{
		Storage: portable(t.Storage), PartitionKeys: hawq.NewColumns(t.PartitionKeys), Properties: portableProperties(t.Properties),
	}}
	usual := m.Hive.Storage
	m.Hive.Columns = nil
	if len(t.PartitionKeys) == 0 {
		if m.Files, err = manifestFiles(ctx, cluster.Storage, t.Folder()); err != nil {
			return err
		}
	}
	partitions, err := providers.AllPartitions(ctx, cluster.Metastore, t)
	if err != nil {
		return err
	}
	m.Partitions = make([]hawq.Partition, len(partitions))
	if err := providers.Each(ctx, partitions, func(i int, partition *catalog.Partition) (err error) {
		entry := &m.Partitions[i]
		entry.Name = catalog.PartitionName(t.PartitionKeys, partition.Values)
		if own := portable(partition.Storage); !reflect.DeepEqual(own, usual) {
			entry.Storage = &own
		}
		entry.Files, err = manifestFiles(ctx, cluster.Storage, partition.Storage.Location)
		return err
	}); err != nil {
		return err
	}
	slices.SortFunc(m.Partitions, func(a, b hawq.Partition) int { return cmp.Compare(a.Name, b.Name) })
	return m.Write(w, t.Folder())
}

func formatLabel(t *catalog.Table) string {
	name := cmp.Or(ownSchema(t), t.Storage.Format.Name(), "other")
	if len(name) <= 4 && name != "avro" && name != "text" {
		return strings.ToUpper(name)
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

func portable(s catalog.Storage) hawq.Storage {
	s.SerdeProperties = portableProperties(s.SerdeProperties)
	return hawq.NewStorage(s)
}

// portableProperties leaves out secrets, and what is true only of this table in this place.
func portableProperties(properties map[string]string) map[string]string {
	out := maps.Clone(properties)
	maps.DeleteFunc(out, func(key, value string) bool {
		return catalog.IsVolatile(key) || catalog.LooksLikeCredential(key, value) || slices.Contains(catalog.KindProperties, key) ||
			key == catalog.PathProperty || key == catalog.PurgeProperty || strings.HasPrefix(value, catalog.SealPrefix)
	})
	if len(out) == 0 {
		return nil
	}
	return out
}

func manifestFiles(ctx context.Context, s providers.Storage, folder string) ([]hawq.File, error) {
	found, err := dataFiles(ctx, providers.SeeingOpen(s), []string{folder})
	files := make([]hawq.File, len(found))
	for i, file := range found {
		if path, _ := catalog.Relative(catalog.Parent(file.Location), folder); strings.Contains(path, "=") {
			return nil, fmt.Errorf("%s is in a key=value folder that is no partition in the metastore, so a manifest would lose that value: add the partitions first", file.Location)
		}
		if file.IsOpen {
			return nil, fmt.Errorf(stillWritten, file.Location)
		}
		files[i] = hawq.File{Location: file.Location, Size: file.Size}
	}
	return files, err
}

package export

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/format/clock"
	"skep/providers"
)

// clusterBlock must be given a cluster that has been opened.
func (e *Exporter) clusterBlock(name string) config.Cluster {
	return e.Config.Clusters[slices.IndexFunc(e.Config.Clusters, func(c config.Cluster) bool { return c.Name == name })]
}

// checkZone refuses to guess a zone that would shift timestamps. An embedded cluster's is UTC.
func (e *Exporter) checkZone(d *decision) error {
	block := e.clusterBlock(d.Block.Cluster)
	if _, known := clock.FindZone(block.TimeZone); !known {
		return unknownZone(block.Name, block.TimeZone)
	}
	if block.TimeZone != "" || block.IsEmbedded() || d.source.cluster.Engine != nil || d.Block.Spark || !dependsOnZone(d.source, sourceNames(d.table)) {
		return nil
	}
	return fmt.Errorf(`Hive shows the timestamps of %s in its server's zone: give cluster %q a time_zone, such as "UTC", or a hiveserver to ask`, d.Block.From, block.Name)
}

func unknownZone(cluster, zone string) error {
	return fmt.Errorf(`the time zone of cluster %q, %q, is not known: set time_zone in its block, as in "Europe/Paris"`, cluster, zone)
}

// zoneFor returns the zone in which Hive shows the timestamps of files that
// name none. It asks HiveServer2 only where the answer can matter.
func (f *filling) zoneFor(ctx context.Context, from *source) (*time.Location, error) {
	name, c := f.clusterBlock(f.Block.Cluster).TimeZone, from.cluster
	if name == "" && c.Engine != nil && dependsOnZone(from, sourceNames(f.table)) {
		ask, _ := f.zones.LoadOrStore(c.Name, sync.OnceValues(func() (string, error) { return providers.EngineZone(ctx, c.Engine) }))
		var err error
		if name, err = ask.(func() (string, error))(); err != nil {
			return nil, err
		}
	}
	zone, ok := clock.FindZone(name)
	if !ok {
		return nil, unknownZone(c.Name, name)
	}
	return zone, nil
}

func dependsOnZone(s *source, columns []string) bool {
	ofInstants := func(part format.Part) bool {
		name := part.Storage.Format.Name()
		return name == "parquet" || name == "avro"
	}
	storesInstants := ofInstants(format.Part{Storage: s.table.Storage}) || s.files != nil && slices.ContainsFunc(s.files.parts, ofInstants)
	return slices.ContainsFunc(columns, func(name string) bool {
		t := s.typeOf(name)
		return holdsKind(t, catalog.TimestampLocalTZ) || storesInstants && holdsKind(t, catalog.Timestamp)
	})
}

func holdsKind(t catalog.Type, kinds ...catalog.TypeKind) bool {
	return slices.Contains(kinds, t.Kind) || slices.ContainsFunc(t.Fields, func(f catalog.Field) bool { return holdsKind(f.Type, kinds...) })
}

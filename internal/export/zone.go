package export

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"skep/internal/catalog"
	"skep/internal/format"
	"skep/internal/format/clock"
)

func (e Exporter) configuredZone(cluster string) string {
	for _, c := range e.Config.Clusters {
		if c.Name == cluster {
			return c.TimeZone
		}
	}
	return ""
}

// zoneFor returns the zone in which Hive shows the timestamps of files that
// name none. It asks HiveServer2 only where the answer can matter.
func (f *filling) zoneFor(ctx context.Context, from *source) (*time.Location, error) {
	name, c := f.configuredZone(f.Block.Cluster), from.cluster
	if name == "" && c.Engine != nil && dependsOnZone(from, sourceNames(f.table)) {
		answer, err := c.Engine.Run(ctx, "SET system:user.timezone")
		if err != nil {
			return nil, fmt.Errorf("asking for the cluster's time zone, which time_zone in its block would spare: %w", err)
		}
		name = "?"
		if len(answer) > 0 && answer[0][0] != nil {
			name = strings.TrimPrefix(*answer[0][0], "system:user.timezone=")
		}
	}
	zone, ok := clock.FindZone(name)
	if !ok {
		return nil, fmt.Errorf(`the time zone of cluster %q, %q, is not known: set time_zone in its block, as in "Europe/Paris"`, c.Name, name)
	}
	return zone, nil
}

func dependsOnZone(s *source, columns []string) bool {
	storesInstants := slices.ContainsFunc(s.files.parts, func(part format.Part) bool {
		name := part.Storage.Format.Name()
		return name == "parquet" || name == "avro"
	})
	return slices.ContainsFunc(columns, func(name string) bool {
		t := s.typeOf(name)
		return holdsKind(t, catalog.TimestampLocalTZ) || storesInstants && holdsKind(t, catalog.Timestamp)
	})
}

func holdsKind(t catalog.Type, kinds ...catalog.TypeKind) bool {
	return slices.Contains(kinds, t.Kind) || slices.ContainsFunc(t.Fields, func(f catalog.Field) bool { return holdsKind(f.Type, kinds...) })
}

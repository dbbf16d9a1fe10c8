package run

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// checkGrants makes a drop a hazard where the metastore does not show the grants that go with it.
func (in *inspection) checkGrants(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
	if !takesGrants(a) {
		return nil
	}
	probe, _ := in.grantProbes.LoadOrStore(c.Name, sync.OnceValue(func() error {
		_, err := c.Metastore.Grants(ctx, catalog.Name{Database: a.From.Database}, nil)
		return err
	}))
	if err := probe.(func() error)(); !errors.Is(err, providers.ErrUnsupported) {
		return err
	}
	a.Hazards = append(a.Hazards, plan.Hazard{
		Name: "irreversible", Effect: "This metastore shows its grants to no remote client, so a rollback cannot bring back those on what is dropped.",
		SafeWay: "Keep what SHOW GRANT prints for it in Hive.",
	})
	return nil
}

func takesGrants(a *plan.Action) bool {
	t := a.Before.Table
	if a.Op == plan.Drop {
		// A transactional table keeps them, because it is only renamed.
		return a.Before.Database != nil || t != nil && !t.Kind().IsTransactional()
	}
	// Hive heeds the grants on partitions only with this property.
	return t != nil && strings.EqualFold(t.Properties["PARTITION_LEVEL_PRIVILEGE"], "true") &&
		slices.ContainsFunc(a.Partitions, func(c plan.PartitionChange) bool { return c.After == nil })
}

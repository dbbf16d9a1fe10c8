package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/state"
)

func identityOf(server catalog.Server, addresses []string) state.Identity {
	identity := state.Identity{UUID: server.UUID, Warehouse: server.Warehouse}
	if server.UUID == "" {
		// Hive 2 has no UUID, and two clusters often share a nameservice's name.
		for _, address := range addresses {
			identity.Addresses = append(identity.Addresses, strings.ToLower(address))
		}
	}
	return identity
}

func checkIdentity(block config.Cluster, known, found state.Identity) error {
	way := "point the block back at it, or give this cluster a state of its own"
	switch {
	case known.UUID != "" && known.UUID == found.UUID:
		return nil
	case known.UUID != "" || !catalog.SameLocation(known.Warehouse, found.Warehouse):
	case len(known.Addresses) == 0 || len(found.Addresses) == 0 ||
		slices.ContainsFunc(known.Addresses, func(address string) bool { return slices.Contains(found.Addresses, address) }):
		return nil
	default:
		way += ". If it has only moved, list one of its old addresses too for one apply"
	}
	return fmt.Errorf("cluster %q (%s) is not the one that this state belongs to, which is %s: %s", block.Name, block.Source,
		strings.Join(append([]string{known.UUID, known.Warehouse}, known.Addresses...), " "), way)
}

// identities describes the clusters that this run has changed or read.
func (r *Run) identities(ctx context.Context, names []string) (map[string]state.Identity, error) {
	identities := map[string]state.Identity{}
	for _, name := range names {
		block, err := r.clusterBlock(name)
		if err != nil {
			return nil, err
		}
		c, err := r.Cluster(ctx, name)
		if err != nil {
			return nil, err
		}
		server := c.Server
		if server.UUID == "" && block.IsEmbedded() {
			// It gets its UUID with its first write.
			if server, err = c.Metastore.Describe(ctx); err != nil {
				return nil, err
			}
		}
		identities[name] = identityOf(server, c.Addresses)
		if known, ok := r.state.Clusters[name]; ok {
			if err := checkIdentity(block, known, identities[name]); err != nil {
				return nil, err
			}
		}
	}
	return identities, nil
}

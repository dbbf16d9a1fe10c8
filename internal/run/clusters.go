package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skep/config"
	"skep/internal/catalog"
	"skep/providers"
	"skep/providers/connect"
	"skep/state"
)

func settingsOf(c config.Cluster) connect.Settings {
	return connect.Settings{
		Name: c.Name, ConfDir: c.ConfDir, Metastore: c.Metastore, Filesystem: c.Filesystem,
		HiveServer: c.HiveServer, Quarantine: c.Quarantine, Catalog: c.Catalog, Site: c.Site,
		User: c.User, Password: c.Password, Principal: c.Principal, Keytab: c.Keytab, CAFile: c.CAFile,
	}
}

// stateStorage uses the site files and credentials of the cluster that the state is on.
func (r *Run) stateStorage() providers.Storage { return connect.StorageOf(r.stateSettings()) }

func (r *Run) stateSettings() connect.Settings {
	home, _ := r.config.DefaultCluster()
	for _, c := range append([]config.Cluster{home}, r.config.Clusters...) {
		if settings := settingsOf(c); c.Name != "" && connect.Holds(settings, r.config.StatePath) {
			return settings
		}
	}
	return settingsOf(home)
}

// CheckState tries whether the state can be read and written.
func (r *Run) CheckState(ctx context.Context) []connect.Finding {
	if _, err := r.History(ctx); err != nil {
		return []connect.Finding{{Subject: r.config.StatePath, Err: err}}
	}
	return connect.CheckFolder(ctx, r.stateSettings(), r.config.StatePath)
}

// CheckCluster tries each of a cluster's servers.
func (r *Run) CheckCluster(ctx context.Context, c config.Cluster) []connect.Finding {
	return connect.Check(ctx, settingsOf(c))
}

// ClusterNames lists the configuration's clusters.
func (r *Run) ClusterNames() []string {
	var names []string
	for _, c := range r.config.Clusters {
		names = append(names, c.Name)
	}
	return names
}

func (r *Run) clusterBlock(name string) (config.Cluster, error) {
	if c, ok := r.config.DefaultCluster(); ok && name == "" {
		return c, nil
	}
	if i := slices.Index(r.ClusterNames(), name); i >= 0 {
		return r.config.Clusters[i], nil
	}
	if name == "" {
		return config.Cluster{}, fmt.Errorf("no cluster is the default: choose one with -cluster (%s)", strings.Join(r.ClusterNames(), ", "))
	}
	return config.Cluster{}, fmt.Errorf("there is no cluster %q in the configuration (it has: %s). While the state holds objects on it, keep its block, or let them go with skep state rm",
		name, strings.Join(r.ClusterNames(), ", "))
}

// Cluster connects to a cluster, once. "" is the default one. Its metastore
// gives and takes secret property values as digests.
func (r *Run) Cluster(ctx context.Context, name string) (*providers.Cluster, error) {
	block, err := r.clusterBlock(name)
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	open := r.clusters[block.Name]
	if open == nil {
		open = sync.OnceValues(func() (*providers.Cluster, error) { return r.connect(ctx, block) })
		r.clusters[block.Name] = open
	}
	r.mutex.Unlock()
	return open()
}

func (r *Run) connect(ctx context.Context, block config.Cluster) (*providers.Cluster, error) {
	var c *providers.Cluster
	var err error
	if r.options.Connect != nil {
		c, err = r.options.Connect(ctx, block)
	} else {
		c, err = connect.Cluster(ctx, settingsOf(block))
	}
	if err != nil {
		return nil, fmt.Errorf("cluster %q (%s): %w", block.Name, block.Source, err)
	}
	r.onClose(c.Close)
	c.Quarantine = catalog.Qualify(c.Quarantine, c.Filesystem)
	c.Metastore = sealedMetastore{c.Metastore, r.vault}
	if r.state != nil {
		if known, ok := r.state.Clusters[block.Name]; ok {
			err = checkIdentity(block, known, identityOf(c.Server, c.Addresses))
		}
	}
	return c, err
}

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

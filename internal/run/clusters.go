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

//go:build cluster

package connect

import (
	"errors"
	"testing"

	"skep/internal/catalog"
	"skep/internal/testcluster"
)

func TestClusterIsFoundEachWay(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		for way, test := range map[string]struct {
			settings Settings
			variable string
		}{
			"by address":      {settings: Settings{Metastore: c.Metastore}},
			"conf_dir":        {settings: Settings{ConfDir: c.ConfDir}},
			"HIVE_CONF_DIR":   {variable: "HIVE_CONF_DIR"},
			"HADOOP_CONF_DIR": {variable: "HADOOP_CONF_DIR"},
		} {
			t.Run(way, func(t *testing.T) {
				if test.variable != "" {
					t.Setenv(test.variable, c.ConfDir)
				}
				cluster, err := Cluster(t.Context(), test.settings)
				if err != nil {
					t.Fatal(err)
				}
				defer cluster.Close()
				info, err := cluster.Storage.Stat(t.Context(), catalog.Qualify("/tmp", cluster.Filesystem))
				if err != nil || info.Location != c.Filesystem+"/tmp" || cluster.Engine != nil {
					t.Errorf("got %+v, %v, engine %v", info, err, cluster.Engine)
				}
			})
		}
	})
}

func TestHadoopUserNameActsOnBothServers(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "etl")
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		ctx, name := t.Context(), testcluster.UniqueName("user")
		cluster, err := Cluster(ctx, Settings{ConfDir: c.ConfDir})
		if err != nil {
			t.Fatal(err)
		}
		defer cluster.Close()
		ours := c.Filesystem + "/tmp/" + name
		theirs := ours + "/db"
		err = errors.Join(cluster.Storage.MkdirAll(ctx, ours, 0o755), cluster.Metastore.CreateDatabase(ctx, &catalog.Database{Name: name, Location: theirs}))
		for _, folder := range []string{ours, theirs} {
			if info, err := cluster.Storage.Stat(ctx, folder); err != nil || info.Owner != "etl" {
				t.Errorf("%s belongs to %q (%v)", folder, info.Owner, err)
			}
		}
		if err = errors.Join(err, cluster.Metastore.DropDatabase(ctx, name), cluster.Storage.RemoveAll(ctx, ours)); err != nil {
			t.Error(err)
		}
	})
}

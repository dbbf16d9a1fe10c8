//go:build cluster

package connect

import (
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

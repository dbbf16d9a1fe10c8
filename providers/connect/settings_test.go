package connect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func confDir(t *testing.T, properties ...string) string {
	text := "<configuration>"
	for _, property := range properties {
		name, value, _ := strings.Cut(property, "=")
		text += `<property name="` + name + `" value="` + value + `"/>`
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "hive-site.xml"), []byte(text+"</configuration>"), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestEmbeddedClusterIgnoresTheEnvironment(t *testing.T) {
	t.Setenv("HIVE_CONF_DIR", confDir(t, "fs.defaultFS=hdfs://prod", "hive.server2.thrift.bind.host=prod", `broken="`))
	cluster, err := Cluster(t.Context(), Settings{Metastore: "embedded:" + t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	if cluster.Filesystem != "file://" || cluster.Engine != nil {
		t.Errorf("got %+v", cluster)
	}
}

func TestEnvironmentDoesNotPlaceAnotherClustersWork(t *testing.T) {
	prod := confDir(t, "fs.defaultFS=hdfs://prod", "hive.server2.thrift.bind.host=prod", "metastore.catalog.default=spark")
	t.Setenv("HIVE_CONF_DIR", prod)
	for _, test := range []struct {
		settings Settings
		want     string
	}{
		{Settings{}, "hdfs://prod"},
		{Settings{ConfDir: prod, Metastore: "thrift://a"}, "hdfs://prod"},
		{Settings{Metastore: "thrift://dr"}, "hdfs://dr"},
	} {
		a := newAccess(test.settings)
		engine, err := a.engine()
		if got := a.filesystem("hdfs://dr/warehouse"); err != nil || got != test.want || (engine != nil) != (got == "hdfs://prod") {
			t.Errorf("%+v gives %s, engine %v, %v", test.settings, got, engine, err)
		}
	}
}

func TestMetastoreFromSite(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "etl")
	dir := confDir(t, "hive.metastore.uris=thrift://old", "metastore.thrift.uris= THRIFT://a:1 ,thrift://b,", "metastore.catalog.default=spark")
	options, _, err := newAccess(Settings{ConfDir: dir}).metastoreOptions(t.Context())
	if err != nil || !slices.Equal(options.Addresses, []string{"a:1", "b:9083"}) || options.User != "etl" || options.Catalog != "spark" {
		t.Errorf("got %+v, %v", options, err)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Setenv("HIVE_CONF_DIR", "")
	t.Setenv("HADOOP_CONF_DIR", "")
	site := func(properties ...string) Settings {
		return Settings{Metastore: "thrift://a", ConfDir: confDir(t, properties...)}
	}
	for want, settings := range map[string]Settings{
		"set metastore or conf_dir":         {},
		"hive.metastore.uris is in none of": {ConfDir: confDir(t)},
		"address 2":                         {Metastore: "thrift://a,b:9083"},
		"lack hive.metastore.kerberos":      site("hive.metastore.sasl.enabled=TRUE"),
		"compact protocol":                  site("hive.metastore.thrift.compact.protocol.enabled=true"),
		"cannot use the trust store /none":  site("hive.metastore.use.SSL=true", "ssl.client.truststore.location=/none"),
	} {
		if _, _, err := newAccess(settings).metastoreOptions(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestClusterHoldsItsOwnFilesystem(t *testing.T) {
	dr := Settings{ConfDir: confDir(t, "fs.defaultFS=hdfs://dr/")}
	for location, want := range map[string]bool{"hdfs://dr/state": true, "hdfs://DR:8020/state": true, "hdfs://prod/state": false, "file:///state": false} {
		if Holds(dr, location) != want {
			t.Errorf("%s: want %t", location, want)
		}
	}
}

//go:build cluster

package production_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers/connect"
	"skep/providers/metastoretest"
)

func TestMetastoreContract(t *testing.T) {
	onlyInFull(t)
	c := testcluster.GetSecured(t)
	for name, address := range map[string]string{"Hive 4": "", "Hive 2": "thrift://" + c.Variants["metastore-hive2"]} {
		t.Run(name, func(t *testing.T) {
			// Hive makes its managed folders as itself, and the contract moves them.
			cluster := open(t, connect.Settings{ConfDir: c.ConfDir, Metastore: address, Keytab: c.ServiceKeytab, Principal: "hive/localhost"})
			metastoretest.Run(t, metastoretest.Subject{Metastore: cluster.Metastore, Storage: cluster.Storage, Scratch: scratch(t, cluster.Storage, c.Filesystem+"/tmp")})
		})
	}
}

func TestHive2ActsAsTheKerberosUser(t *testing.T) {
	c := testcluster.GetSecured(t)
	cluster := open(t, metastore(c, "hive2"))
	database := &catalog.Database{Name: testcluster.UniqueName("old"), Location: scratch(t, cluster.Storage, c.Filesystem+"/tmp") + "/db"}
	check(t, cluster.Metastore.CreateDatabase(t.Context(), database))
	if owner := must(cluster.Storage.Stat(t.Context(), database.Location))(t).Owner; owner != c.User || cluster.Server.Generation != 2 {
		t.Errorf("Hive %d has made the folder as %s", cluster.Server.Generation, owner)
	}
	check(t, cluster.Metastore.DropDatabase(t.Context(), database.Name))
}

// metastore returns the settings for a variant. Each of site is a key after
// "hive.metastore." and its value.
func metastore(c *testcluster.Secured, variant string, site ...string) connect.Settings {
	settings := connect.Settings{ConfDir: c.ConfDir, Metastore: "thrift://" + c.Variants["metastore-"+variant], Site: map[string]string{}}
	for _, setting := range site {
		key, value, _ := strings.Cut(setting, "=")
		settings.Site["hive.metastore."+key] = value
	}
	return settings
}

func with(settings connect.Settings, edit func(*connect.Settings)) connect.Settings {
	settings.Site = maps.Clone(settings.Site)
	edit(&settings)
	return settings
}

const noSASL = "sasl.enabled=false"

func TestMetastoreTransports(t *testing.T) {
	c := testcluster.GetSecured(t)
	database := c.Database(t, "transport")
	// Far more than one SASL buffer, TLS record or TCP segment.
	c.Hive(t, "CREATE TABLE "+database+".wide (id int) TBLPROPERTIES ('long'='"+strings.Repeat("x", 200000)+"')")
	for name, settings := range map[string]connect.Settings{
		"integrity":      with(metastore(c, "integrity"), func(s *connect.Settings) { s.Site["hadoop.rpc.protection"] = "integrity" }),
		"TLS with a PEM": with(metastore(c, "tls", "use.SSL=true"), func(s *connect.Settings) { s.CAFile = c.CAFile }),
		"TLS with a JKS": metastore(c, "tls", "use.SSL=true", "truststore.path="+c.TrustStore),
		"framed":         metastore(c, "framed", noSASL, "thrift.framed.transport.enabled=true"),
		"HTTPS":          metastore(c, "http", "use.SSL=true", "truststore.path="+c.TrustStore, "client.thrift.transport.mode=http"),
		"LDAP":           with(metastore(c, "ldap", "client.auth.mode=PLAIN"), func(s *connect.Settings) { s.User, s.Password = c.User, c.Password }),
	} {
		t.Run(name, func(t *testing.T) {
			m := open(t, settings).Metastore
			table := must(m.Tables(t.Context(), database, []string{"wide"}))(t)[0]
			if len(table.Properties["long"]) != 200000 {
				t.Fatalf("read %d bytes", len(table.Properties["long"]))
			}
			table.Properties["by"] = name
			check(t, m.AlterTable(t.Context(), table.Name, table))
			if got := c.Hive(t, "SHOW TBLPROPERTIES "+database+".wide ('by')"); !slices.Contains(got[0], name) {
				t.Errorf("Hive reads %v", got)
			}
		})
	}
}

func TestMorePartitionsThanTheServerGivesAtOnce(t *testing.T) {
	c := testcluster.GetSecured(t)
	name := catalog.NewName(c.Database(t, "limit"), "t")
	c.Hive(t, fmt.Sprintf("CREATE EXTERNAL TABLE %s (id int) PARTITIONED BY (n int)", name),
		fmt.Sprintf("ALTER TABLE %s ADD PARTITION (n=1) PARTITION (n=2) PARTITION (n=3) PARTITION (n=4) PARTITION (n=5)", name))
	m := open(t, metastore(c, "framed", noSASL, "thrift.framed.transport.enabled=true")).Metastore
	if got := must(m.AllPartitions(t.Context(), name))(t); len(got) != 5 {
		t.Errorf("read %d partitions", len(got))
	}
}

func TestMetastorePrivacy(t *testing.T) {
	c := testcluster.GetSecured(t)
	first, _, _ := strings.Cut(strings.TrimPrefix(c.Metastore, "thrift://"), ",")
	through, heard := tap(t, first)
	must(open(t, connect.Settings{ConfDir: c.ConfDir, Metastore: "thrift://" + through}).Metastore.TableNames(t.Context(), "salaries"))(t)
	if bytes.Contains(heard(), []byte("salaries")) || !bytes.Contains(heard(), []byte("GSSAPI")) {
		t.Errorf("on the wire: %q", heard())
	}
}

func TestWrongMetastoreSettingsAreNamed(t *testing.T) {
	c := testcluster.GetSecured(t)
	const http = "client.thrift.transport.mode=http"
	trusted := "truststore.path=" + c.TrustStore
	for _, test := range []struct {
		settings connect.Settings
		want     string
	}{
		{metastore(c, "integrity", noSASL), "turn on hive.metastore.sasl.enabled"},
		{metastore(c, "integrity", "client.auth.mode=PLAIN"), "wants Kerberos"},
		{metastore(c, "integrity"), "offers only integrity"},
		{metastore(c, "integrity", "use.SSL=true"), "turn off hive.metastore.use.SSL"},
		{metastore(c, "integrity", "kerberos.principal=nobody/_HOST"), "knows no principal nobody/localhost"},
		{metastore(c, "integrity", "kerberos.principal=hdfs/_HOST"), "refuses the Kerberos ticket"},
		{metastore(c, "tls"), "turn on hive.metastore.use.SSL"},
		{metastore(c, "tls", "use.SSL=true"), "set ca_file"},
		{with(metastore(c, "tls", "use.SSL=true", trusted), func(s *connect.Settings) {
			s.Metastore = strings.Replace(s.Metastore, "localhost", "127.0.0.1", 1)
		}), "a name that the server's certificate has"},
		{metastore(c, "framed", noSASL), "hive.metastore.thrift.framed.transport.enabled"},
		{metastore(c, "http", noSASL, "use.SSL=true", trusted), "turn on HTTP"},
		{metastore(c, "http", http, "use.SSL=true", trusted, "client.thrift.http.path=elsewhere"), "check the port and the HTTP path"},
		{with(metastore(c, "ldap", "client.auth.mode=PLAIN"), func(s *connect.Settings) { s.User, s.Password = c.User, "mistyped" }), "check user and password"},
	} {
		t.Run(test.want, func(t *testing.T) {
			_, err := connect.Cluster(t.Context(), test.settings)
			wantError(t, err, test.want)
			t.Log(err)
		})
	}
}

func TestHiveServerTransports(t *testing.T) {
	c := testcluster.GetSecured(t)
	url := func(variant, parameters string) string {
		return "jdbc:hive2://" + c.Variants["hiveserver-"+variant] + "/default" + parameters
	}
	kerberos, password := ";principal=hive/_HOST@"+c.Realm, ";user="+c.User+";password="+c.Password
	tls := ";ssl=true;sslTrustStore=" + c.TrustStore + ";trustStorePassword=changeit"
	for name, test := range map[string]struct{ url, wantError string }{
		"ZooKeeper in the site files": {},
		"ZooKeeper in a URL":          {url: "jdbc:hive2://" + c.ZooKeeper + "/;serviceDiscoveryMode=zooKeeper;zooKeeperNamespace=hiveserver2"},
		"privacy from the site files": {url: c.HiveServer},
		"integrity":                   {url: url("integrity", kerberos+";saslQop=auth-int")},
		"Kerberos over TLS":           {url: url("tls", kerberos+tls)},
		"Kerberos over HTTPS":         {url: url("http", kerberos+tls+";transportMode=http;httpPath=cliservice")},
		"LDAP":                        {url: url("ldap", password)},
		"LDAP over HTTP":              {url: url("ldap-http", password+";transportMode=http")},
		"NOSASL":                      {url: url("nosasl", ";auth=noSasl;user="+c.User)},

		"no principal":       {url("integrity", ""), "wants Kerberos"},
		"no TLS":             {url("tls", kerberos), "turn on ;ssl=true"},
		"no HTTP":            {url("ldap-http", password), "turn on ;transportMode=http"},
		"needless SASL":      {url("nosasl", ""), ";auth=noSasl"},
		"wrong password":     {url("ldap", password+"x"), "check user and password"},
		"wrong one on HTTP":  {url("ldap-http", password+"x;transportMode=http"), "check user and password"},
		"too weak":           {url("integrity", kerberos+";saslQop=auth-conf"), "offers only integrity"},
		"an empty namespace": {"hive2://" + c.ZooKeeper + "/;serviceDiscoveryMode=zooKeeper;zooKeeperNamespace=none", "check zooKeeperNamespace"},
	} {
		t.Run(name, func(t *testing.T) {
			long := strings.Repeat("x", 200000)
			rows, err := open(t, connect.Settings{ConfDir: c.ConfDir, HiveServer: test.url}).Engine.Run(t.Context(), "SELECT logged_in_user(), '"+long+"'")
			if test.wantError != "" {
				if wantError(t, err, test.wantError); err != nil && strings.Contains(err.Error(), c.Password) {
					t.Error("the error tells the password")
				}
				t.Log(err)
			} else if check(t, err); *rows[0][0] != c.User || *rows[0][1] != long {
				t.Errorf("the user is %s, and %d bytes came back", *rows[0][0], len(*rows[0][1]))
			}
		})
	}
}

func TestMetastoreIsFoundThroughZooKeeper(t *testing.T) {
	c := testcluster.GetSecured(t)
	settings := connect.Settings{ConfDir: c.ConfDir, Site: map[string]string{"metastore.service.discovery.mode": "zookeeper", "metastore.thrift.uris": c.ZooKeeper}}
	if found := open(t, settings).Addresses; !strings.HasPrefix(c.Metastore, "thrift://"+found[0]+",") {
		t.Errorf("found %v, but only the first of %s announces itself", found, c.Metastore)
	}
	settings.Site["metastore.zookeeper.namespace"] = "none"
	_, err := connect.Cluster(t.Context(), settings)
	wantError(t, err, "check metastore.zookeeper.namespace")
}

// The framed metastore gives at most three partitions a call.
func TestLimitOnPartitions(t *testing.T) {
	c := testcluster.GetSecured(t)
	name := catalog.NewName(c.Database(t, "limit"), "t")
	c.Hive(t, fmt.Sprintf("CREATE EXTERNAL TABLE %s (id int) PARTITIONED BY (n int)", name),
		fmt.Sprintf("ALTER TABLE %s ADD PARTITION (n=1) PARTITION (n=2) PARTITION (n=3) PARTITION (n=4) PARTITION (n=5) PARTITION (n=6) PARTITION (n=7)", name))
	m := open(t, metastore(c, "framed", noSASL, "thrift.framed.transport.enabled=true")).Metastore
	names := must(m.PartitionNames(t.Context(), name))(t)
	if got := must(m.Partitions(t.Context(), name, names))(t); len(got) != 7 {
		t.Errorf("read %d partitions", len(got))
	}
}

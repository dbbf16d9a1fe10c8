package launch

import (
	"maps"
	"slices"
	"strconv"
)

// securedHiveSite is what clients get.
func (c *cluster) securedHiveSite() settings {
	return settings{
		"hive.metastore.sasl.enabled":       "true",
		"hive.metastore.kerberos.principal": "hive/_HOST@" + realm,

		"hive.server2.authentication":                    "KERBEROS",
		"hive.server2.authentication.kerberos.principal": "hive/_HOST@" + realm,
		"hive.server2.thrift.sasl.qop":                   "auth-conf",
		"hive.server2.support.dynamic.service.discovery": "true",
		"hive.zookeeper.quorum":                          c.hostPort(zooKeeperPort),
	}
}

// hiveServerSite is what the metastores and HiveServer2s share. On a server, _HOST would be the machine's name.
func (c *cluster) hiveServerSite() settings {
	site := settings{
		"hive.metastore.kerberos.principal":              principal("hive"),
		"hive.metastore.kerberos.keytab.file":            c.secret("service.keytab"),
		"hive.server2.authentication.kerberos.principal": principal("hive"),
		"hive.server2.authentication.kerberos.keytab":    c.secret("service.keytab"),
	}
	for _, server := range []string{"hive.metastore", "hive.server2"} {
		site[server+".keystore.path"] = c.secret("server.jks")
		site[server+".keystore.password"] = storePassword
		site[server+".keystore.type"] = "JKS"
		site[server+".keymanagerfactory.algorithm"] = "PKIX"
		site[server+".authentication.ldap.url"] = "ldap://" + c.hostPort(ldapPort)
		site[server+".authentication.ldap.userDNPattern"] = "uid=%s,dc=test"
	}
	return site
}

// listeners is a JVM with several servers of one kind. Each is a file of the
// settings in which it differs, named after its port; it is ready with the last.
func (c *cluster) listeners(name, kind string, site settings, byPort map[int]settings) server {
	s := server{
		name: name, jars: securedHiveJars, heap: "1500m", options: []string{log4j2Option},
		files:    map[string]string{"hive-site.xml": site.with(c.hiveServerSite()).xml()},
		embedded: []string{"Listeners.java", "SharedDerby.java", "log4j2.properties"},
		main:     []string{"Listeners", kind},
	}
	for _, port := range slices.Sorted(maps.Keys(byPort)) {
		s.files[c.portText(port)+".xml"] = byPort[port].xml()
		s.main, s.port = append(s.main, c.portText(port)), c.port(port)
	}
	return s
}

func (c *cluster) metastores(name string, byPort map[int]settings) server {
	return c.listeners(name, "metastore", c.metastoreSite().with(settings{
		"javax.jdo.option.ConnectionURL":        "jdbc:shared-derby://" + address(c.port(derbyPort)) + "/db",
		"javax.jdo.option.ConnectionDriverName": "SharedDerby",
	}), byPort)
}

func (c *cluster) firstMetastore() server {
	s := c.metastores("metastore1", map[int]settings{metastorePort: {
		"metastore.service.discovery.mode": "zookeeper", "metastore.thrift.uris": c.hostPort(zooKeeperPort), "metastore.thrift.bind.host": host,
	}})
	s.after = []string{"datanode1"}
	return s
}

func (c *cluster) otherMetastores() server {
	// Without Kerberos a server cannot act as its client on this HDFS.
	open := settings{"metastore.sasl.enabled": "false", "metastore.execute.setugi": "false"}
	s := c.metastores("metastore2", map[int]settings{
		secondMetastorePort:                {},
		variantPort("metastore-integrity"): {"hadoop.rpc.protection": "integrity"},
		variantPort("metastore-tls"):       {"metastore.use.SSL": "true"},
		variantPort("metastore-framed"):    open.with(settings{"metastore.thrift.framed.transport.enabled": "true", "metastore.limit.partition.request": "3"}),
		variantPort("metastore-http"):      open.with(settings{"metastore.server.thrift.transport.mode": "http", "metastore.use.SSL": "true"}),
		variantPort("metastore-ldap"):      open.with(settings{"metastore.authentication": "LDAP"}),
	})
	s.after = []string{"metastore1"} // which makes the default catalog and database
	return s
}

// oldMetastore is Hive 2's, under Kerberos, with a database and a warehouse of its own.
func (c *cluster) oldMetastore() server {
	old := *c
	old.release = releases["hive2"]
	s := old.metastoreServer()
	s.name, s.port, s.after = "metastore-hive2", c.port(variantPort("metastore-hive2")), []string{"datanode1"}
	s.main[1] = strconv.Itoa(s.port)
	site := c.metastoreSite().with(c.hiveServerSite()).with(settings{"hive.metastore.warehouse.dir": c.addresses().Filesystem + "/tmp/hive2"})
	s.files["hive-site.xml"] = site.xml()
	return s
}

func (c *cluster) hiveServers() server {
	byPort := map[int]settings{hiveServerPort: {}}
	for name, own := range map[string]settings{
		"integrity": {"thrift.sasl.qop": "auth-int"},
		"tls":       {"use.SSL": "true"},
		"http":      {"transport.mode": "http", "use.SSL": "true"},
		"nosasl":    {"authentication": "NOSASL"},
		"ldap-http": {"authentication": "LDAP", "transport.mode": "http"},
		"ldap":      {"authentication": "LDAP"},
	} {
		port := variantPort("hiveserver-" + name)
		byPort[port] = settings{}
		for key, value := range (settings{
			"thrift.port": c.portText(port), "thrift.http.port": c.portText(port),
			"thrift.sasl.qop": "auth", "support.dynamic.service.discovery": "false",
		}).with(own) {
			byPort[port]["hive.server2."+key] = value
		}
	}
	site := c.hiveServer2Site().with(settings{"hive.server2.thrift.bind.host": host})
	s := c.listeners("hiveserver", "hiveserver", site, byPort)
	s.after, s.embedded = []string{"metastore1"}, append(s.embedded, "OneJobAtATime.java", "org/apache/hadoop/io/SecureIOUtils.java")
	return s
}

func (c *cluster) securedGateway() server {
	s := c.hiveGateway()
	s.jars = securedHiveJars
	s.main[2] = "jdbc:hive2://" + c.hostPort(variantPort("hiveserver-ldap")) + "/default;user=" + securedUser + ";password=" + securedPassword
	return s
}

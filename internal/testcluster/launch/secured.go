package launch

import (
	"path/filepath"
	"strconv"

	"skep/internal/testcluster"
)

// The secured cluster is Hive 4.0 on HDFS with automatic failover, all under
// Kerberos with privacy, beside variants with every other transport.

const (
	realm       = "SKEP.TEST"
	nameservice = "secured"
	// The principals and the certificate are made for this name.
	host = "localhost"

	securedUser     = "alice"
	securedPassword = "not-a-secret"
)

// The ports of the secured cluster, after those that every cluster has.
const (
	kdcPort = commonPorts + iota
	zooKeeperPort
	derbyPort
	ldapPort
	kmsPort
	secondNameNodePort
	failoverControllerPort
	secondFailoverControllerPort
	nameNodeWebPort
	secondNameNodeWebPort
	secondMetastorePort
	secondDataNodeReadyPort
	firstVariantPort
	portCount = firstVariantPort + 20
)

// variants are in the order of their ports. An HDFS takes two.
var variants = []string{
	"hdfs-integrity", "", "hdfs-authentication", "",
	"metastore-integrity", "metastore-tls", "metastore-framed", "metastore-http", "metastore-ldap",
	"hiveserver-integrity", "hiveserver-tls", "hiveserver-http", "hiveserver-nosasl", "hiveserver-ldap-http", "hiveserver-ldap",
	"metastore-hive2",
}

func (c *cluster) isSecured() bool { return c.name == testcluster.SecuredName }

func (c *cluster) portText(offset int) string { return strconv.Itoa(c.port(offset)) }

func (c *cluster) hostPort(offset int) string { return host + ":" + c.portText(offset) }

// secret returns the path of a keytab, certificate or store.
func (c *cluster) secret(name string) string { return filepath.Join(c.dir, "kdc", name) }

func principal(service string) string { return service + "/" + host + "@" + realm }

func (c *cluster) securedServers() []server {
	return []server{
		c.kdc(), c.services(), c.kms(), c.nameNode(1), c.nameNode(2), c.dataNode(1), c.dataNode(2),
		c.hdfsVariant("integrity"), c.hdfsVariant("authentication"),
		c.firstMetastore(), c.otherMetastores(), c.oldMetastore(), c.hiveServers(), c.securedGateway(),
	}
}

func (c *cluster) securedAddresses() testcluster.Secured {
	filesystem := "hdfs://" + nameservice
	s := testcluster.Secured{
		Cluster: testcluster.Cluster{
			Name: c.name, Version: c.version, User: securedUser, BlockSize: c.blockSize,
			Filesystem:        filesystem,
			Metastore:         "thrift://" + c.hostPort(metastorePort) + ",thrift://" + c.hostPort(secondMetastorePort),
			HiveServer:        "hive2://" + c.hostPort(hiveServerPort),
			HiveGateway:       "http://" + address(c.port(hiveGatewayPort)),
			Warehouse:         filesystem + "/warehouse/managed",
			ExternalWarehouse: filesystem + "/warehouse/external",
			ConfDir:           c.confDir(),
			Hadoop:            filepath.Join(c.dir, hadoopScript),
		},
		Dir: c.dir, Realm: realm, KerberosConfig: c.secret("krb5.conf"),
		Keytab: c.secret("user.keytab"), Password: securedPassword, ServiceKeytab: c.secret("service.keytab"),
		CAFile: c.secret("server.pem"), TrustStore: c.secret("trust.jks"),
		ZooKeeper: c.hostPort(zooKeeperPort),
		Variants:  map[string]string{},
	}
	for i, name := range variants {
		if name != "" {
			s.Variants[name] = c.hostPort(firstVariantPort + i)
		}
	}
	return s
}

// services are ZooKeeper, the metastores' database and an LDAP server, in one JVM.
func (c *cluster) services() server {
	login := `Server { com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true
  keyTab="` + c.secret("service.keytab") + `" principal="` + principal("zookeeper") + `"; };`
	return server{
		name: "services", port: c.port(ldapPort), after: []string{"kdc"}, jars: securedHiveJars, heap: "768m",
		options: []string{
			"-Dderby.system.durability=test", "-Dderby.locks.deadlockTimeout=1", log4j2Option,
			"-Djava.security.auth.login.config=jaas.conf",
			"-Dzookeeper.authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
		},
		files:    map[string]string{"jaas.conf": login},
		embedded: []string{"Services.java", "Metastore.java", "log4j2.properties"},
		prepare:  c.unpackSchema,
		main: append([]string{
			"Services", c.portText(zooKeeperPort), c.portText(derbyPort), c.portText(ldapPort), securedUser, securedPassword,
		}, c.schema...),
	}
}

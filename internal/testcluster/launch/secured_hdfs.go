package launch

import (
	"path/filepath"
	"slices"
	"strconv"
)

func (c *cluster) kerberosCoreSite(protection string) settings {
	return settings{
		"hadoop.security.authentication":             "kerberos",
		"hadoop.rpc.protection":                      protection,
		"hadoop.user.group.static.mapping.overrides": "hdfs=supergroup;hive=supergroup;" + securedUser + "=users",
		"hadoop.proxyuser.hive.hosts":                "*",
		"hadoop.proxyuser.hive.groups":               "*",
		"hadoop.tmp.dir":                             filepath.Join(c.dir, "tmp"),
	}
}

func (c *cluster) securedCoreSite() settings {
	return c.kerberosCoreSite("privacy").with(settings{
		"fs.defaultFS":                      c.addresses().Filesystem,
		"ha.zookeeper.quorum":               c.hostPort(zooKeeperPort),
		"hadoop.security.key.provider.path": "kms://http@" + c.hostPort(kmsPort) + "/kms",
		"yarn.resourcemanager.principal":    principal("hive"), // a job's tokens need a renewer
		// A dead NameNode is given up at once.
		"ha.failover-controller.graceful-fence.connection.retries": "0",
	})
}

func (c *cluster) kerberosHDFSSite() settings {
	return c.hdfsSite().with(settings{
		"dfs.namenode.kerberos.principal":           "hdfs/_HOST@" + realm,
		"dfs.namenode.keytab.file":                  c.secret("service.keytab"),
		"dfs.datanode.kerberos.principal":           principal("hdfs"),
		"dfs.datanode.keytab.file":                  c.secret("service.keytab"),
		"dfs.datanode.hostname":                     host,
		"dfs.web.authentication.kerberos.principal": principal("HTTP"),
		"dfs.block.access.token.enable":             "true",
		"ignore.secure.ports.for.testing":           "true",
	})
}

func (c *cluster) securedHDFSSite() settings {
	return c.kerberosHDFSSite().with(settings{
		"dfs.nameservices":                                  nameservice,
		"dfs.ha.namenodes." + nameservice:                   "namenode1,namenode2",
		"dfs.client.failover.proxy.provider." + nameservice: "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",

		"dfs.namenode.rpc-address." + nameservice + ".namenode1":  c.hostPort(nameNodePort),
		"dfs.namenode.rpc-address." + nameservice + ".namenode2":  c.hostPort(secondNameNodePort),
		"dfs.namenode.http-address." + nameservice + ".namenode1": c.hostPort(nameNodeWebPort),
		"dfs.namenode.http-address." + nameservice + ".namenode2": c.hostPort(secondNameNodeWebPort),
		"dfs.ha.zkfc.port." + nameservice + ".namenode1":          c.portText(failoverControllerPort),
		"dfs.ha.zkfc.port." + nameservice + ".namenode2":          c.portText(secondFailoverControllerPort),

		"dfs.replication":                   "2",
		"dfs.ha.automatic-failover.enabled": "true",
		"dfs.ha.fencing.methods":            "shell(true)",
		"dfs.namenode.shared.edits.dir":     "file://" + filepath.Join(c.dir, "edits"),
		"dfs.namenode.name.dir":             "file://${user.dir}/data",
		"dfs.datanode.data.dir":             "file://${user.dir}/data",
		"dfs.datanode.address":              address(0),
		"dfs.datanode.ipc.address":          address(0),
		"dfs.datanode.http.address":         address(0),

		"dfs.encrypt.data.transfer":               "true",
		"dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
	})
}

// nameNode runs with its failover controller, so killing it is like losing its machine.
func (c *cluster) nameNode(number int) server {
	name := "namenode" + strconv.Itoa(number)
	s := server{
		name: name, port: c.port(failoverControllerPort + number - 1), after: []string{"services"}, jars: hadoopJars, heap: "512m",
		embedded: []string{"NameNodeWithFailover.java", "log4j.properties"},
		main:     []string{"NameNodeWithFailover", name},
	}
	if number > 1 {
		s.after = []string{"namenode1"}
	}
	return s
}

func (c *cluster) dataNode(number int) server {
	a, port, after := c.addresses(), hdfsReadyPort, []string{"namenode1", "kms"}
	if number > 1 {
		port, after = secondDataNodeReadyPort, []string{"datanode1"}
	}
	return server{
		name: "datanode" + strconv.Itoa(number), port: c.port(port), after: after, jars: hadoopJars, heap: "512m",
		embedded: []string{"SecuredDataNode.java", "log4j.properties"},
		main:     []string{"SecuredDataNode", c.portText(port), "/tmp", a.Warehouse, a.ExternalWarehouse},
	}
}

// variantPort returns the offset of a variant's port.
func variantPort(name string) int { return firstVariantPort + slices.Index(variants, name) }

// hdfsVariant is a file system of its own, with another protection level.
func (c *cluster) hdfsVariant(protection string) server {
	name := "hdfs-" + protection
	port := variantPort(name)
	return server{
		name: name, port: c.port(port + 1), after: []string{"kdc"}, jars: hadoopJars, heap: "512m",
		files: map[string]string{
			"core-site.xml": c.kerberosCoreSite(protection).with(settings{"fs.defaultFS": "hdfs://" + c.hostPort(port)}).xml(),
			"hdfs-site.xml": c.kerberosHDFSSite().with(settings{"dfs.data.transfer.protection": protection}).xml(),
		},
		embedded: []string{"Hdfs.java", "log4j.properties"},
		main:     []string{"Hdfs", c.portText(port), c.portText(port + 1), "/tmp"},
	}
}

// kms keeps the keys of encryption zones in a local file.
func (c *cluster) kms() server {
	dir := filepath.Join(c.dir, "kms")
	site := settings{
		"hadoop.kms.http.host":                         host,
		"hadoop.kms.http.port":                         c.portText(kmsPort),
		"hadoop.kms.key.provider.uri":                  "jceks://file@" + dir + "/keys.jceks",
		"hadoop.kms.authentication.type":               "kerberos",
		"hadoop.kms.authentication.kerberos.principal": principal("HTTP"),
		"hadoop.kms.authentication.kerberos.keytab":    c.secret("service.keytab"),
		"hadoop.kms.proxyuser.hive.hosts":              "*",
		"hadoop.kms.proxyuser.hive.users":              "*",
	}
	return server{
		name: "kms", port: c.port(kmsPort), after: []string{"kdc"}, jars: kmsJars, heap: "256m",
		options: []string{"-Dkms.config.dir=" + dir, "-Dlog4j.configuration=log4j.properties"},
		files: map[string]string{
			"core-site.xml": c.kerberosCoreSite("privacy").xml(),
			"kms-site.xml":  site.xml(),
			"kms-acls.xml": settings{
				"default.key.acl.MANAGEMENT": "*", "default.key.acl.GENERATE_EEK": "*",
				"default.key.acl.DECRYPT_EEK": "*", "default.key.acl.READ": "*",
			}.xml(),
		},
		embedded: []string{"log4j.properties"},
		main:     []string{"org.apache.hadoop.crypto.key.kms.server.KMSWebServer"},
	}
}

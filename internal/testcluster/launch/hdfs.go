package launch

import (
	"path/filepath"
	"strconv"
)

// hdfs is a NameNode and a DataNode in one JVM.
func (c *cluster) hdfs() server {
	a := c.addresses()
	main := []string{"Hdfs", strconv.Itoa(c.port(nameNodePort)), strconv.Itoa(c.port(hdfsReadyPort)), "/tmp", a.Warehouse}
	if a.ExternalWarehouse != "" {
		main = append(main, a.ExternalWarehouse)
	}
	return server{
		name: "hdfs", port: c.port(hdfsReadyPort), jars: hadoopJars, heap: "1g",
		embedded: []string{"Hdfs.java", "log4j.properties"}, main: main,
	}
}

func (c *cluster) coreSite() settings {
	return settings{
		"fs.defaultFS":                           c.addresses().Filesystem,
		"hadoop.tmp.dir":                         filepath.Join(c.dir, "tmp"),
		"hadoop.proxyuser." + c.user + ".hosts":  "*",
		"hadoop.proxyuser." + c.user + ".groups": "*",
	}
}

func (c *cluster) hdfsSite() settings {
	return settings{
		"dfs.replication":                       "1",
		"dfs.blocksize":                         strconv.FormatInt(c.blockSize, 10),
		"dfs.permissions.enabled":               "true",
		"dfs.namenode.acls.enabled":             "true",
		"dfs.namenode.fs-limits.min-block-size": "512",
		"dfs.namenode.safemode.extension":       "0",
		"dfs.datanode.scan.period.hours":        "-1",
		// A writer that closes a file before the DataNode has reported would wait 400 ms.
		"dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "10",
		"dfs.client.block.write.locateFollowingBlock.retries":          "12",
	}
}

package launch

import (
	"math"
	"path/filepath"
	"strconv"
)

func (c *cluster) hiveServer2Site() settings {
	dir := filepath.Join(c.dir, "hiveserver")
	scratch := filepath.Join(dir, "tmp")
	site := c.hiveSite().with(settings{
		"hive.server2.thrift.bind.host":          loopback,
		"hive.server2.thrift.port":               strconv.Itoa(c.port(hiveServerPort)),
		"hive.server2.webui.port":                "0", // none
		"hive.server2.enable.doAs":               "false",
		"hive.server2.logging.operation.enabled": "false",

		"hive.execution.engine":                 "mr",
		"hive.exec.submit.local.task.via.child": "false",
		"hive.query.lifetime.hooks":             "OneJobAtATime",
		"hive.auto.convert.join":                "false",
		"hive.exec.counters.pull.interval":      "20",
		"hive.exec.dynamic.partition.mode":      "nonstrict",
		"hive.exec.local.scratchdir":            scratch,
		"hive.downloaded.resources.dir":         filepath.Join(scratch, "${hive.session.id}_resources"), // a session deletes its own as it ends

		"hive.exec.copyfile.maxsize": strconv.Itoa(math.MaxInt64), // larger files would need DistCp

		"hive.log4j.file":        filepath.Join(dir, "log4j2.properties"),
		"hive.async.log.enabled": "false",

		"hive.support.concurrency":        "true",
		"hive.txn.manager":                "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
		"hive.lock.sleep.between.retries": "1s",
	})
	if c.isHive4() {
		// Each of these would keep the metastore busy with nothing.
		site["hive.notification.event.poll.interval"] = "0s"
		site["hive.scheduled.queries.executor.enabled"] = "false"
		site["hive.server2.materializedviews.registry.impl"] = "DUMMY"
	}
	return site
}

// hiveServer2 runs its queries as MapReduce jobs inside its own JVM.
func (c *cluster) hiveServer2() server {
	return server{
		name: "hiveserver", port: c.port(hiveServerPort), after: []string{"hdfs", "metastore"},
		jars: c.hiveServer, heap: "2g",
		options:  []string{log4j2Option},
		files:    map[string]string{"hive-site.xml": c.hiveServer2Site().xml()},
		embedded: []string{"OneJobAtATime.java", "log4j2.properties"},
		main:     []string{"org.apache.hive.service.server.HiveServer2"},
	}
}

// hiveGateway keeps Hive's JDBC driver warm.
func (c *cluster) hiveGateway() server {
	port := c.port(hiveGatewayPort)
	return server{
		name: "hive-gateway", port: port, jars: c.hiveServer, heap: "512m",
		options:  []string{log4j2Option},
		embedded: []string{"Gateway.java", "HiveGateway.java", "log4j2.properties"},
		main:     []string{"HiveGateway", strconv.Itoa(port), "jdbc:" + c.addresses().HiveServer + "/default", c.user},
	}
}

package launch

import (
	"path/filepath"
	"strconv"
)

// sparkGateway is a local Spark that stays warm between tests.
func (c *cluster) sparkGateway() server {
	a := c.addresses()
	options := []string{log4j2Option}
	for name, value := range (settings{
		"spark.master":             "local[2]",
		"spark.driver.host":        loopback,
		"spark.driver.bindAddress": loopback,
		"spark.ui.enabled":         "false",

		"spark.sql.warehouse.dir":                       a.Warehouse,
		"spark.sql.shuffle.partitions":                  "2",
		"spark.sql.ui.retainedExecutions":               "5",
		"spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",

		"spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions," +
			"io.delta.sql.DeltaSparkSessionExtension",
		"spark.sql.catalog.spark_catalog":           "org.apache.spark.sql.delta.catalog.DeltaCatalog",
		"spark.databricks.delta.snapshotPartitions": "1",
		"spark.sql.catalog.iceberg":                 "org.apache.iceberg.spark.SparkCatalog",
		"spark.sql.catalog.iceberg.type":            "hive",
		"spark.sql.catalog.iceberg.cache-enabled":   "false",
	}) {
		options = append(options, "-D"+name+"="+value)
	}
	port := c.port(sparkGatewayPort)
	return server{
		name: "spark", port: port, after: []string{"hdfs", "metastore"}, jars: sparkJars, heap: "3g",
		options:  options,
		embedded: []string{"Gateway.java", "SparkGateway.java", "log4j2.properties"},
		main:     []string{"SparkGateway", strconv.Itoa(port)},
	}
}

// addSparkShell adds the files of a stand-in for Spark's own spark-sql script.
func (c *cluster) addSparkShell(files map[string]string) error {
	classPath := filepath.Join(c.dir, "tool") + ":" + c.confDir()
	for _, set := range []*jarSet{sparkJars, sparkShellJars} {
		jars, err := c.maven.classPath(set)
		if err != nil {
			return err
		}
		classPath += ":" + jars
	}
	files["tool/spark-arguments"] = argumentFile(append(c.jvmOptions(), log4j2Option, "-Xmx1g", "-cp", classPath,
		"org.apache.spark.deploy.SparkSubmit", "--class", "org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver", "--master", "local[2]",
		"--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host="+loopback, "--conf", "spark.driver.bindAddress="+loopback))
	for _, name := range []string{"spark-sql", "log4j2.properties"} {
		content, err := embedded.ReadFile("java/" + name)
		if err != nil {
			return err
		}
		files["tool/"+name] = string(content)
	}
	return nil
}

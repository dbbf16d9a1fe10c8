package launch

import "strconv"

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

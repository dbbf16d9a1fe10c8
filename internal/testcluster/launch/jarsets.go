package launch

// jarSet is one class path, in Maven's terms.
type jarSet struct {
	name    string
	include []string // group:artifact:version[:type[:classifier]]
	exclude []string // group:artifact, left out of what the included ones bring along
}

var hadoopJars = &jarSet{
	name: "hadoop",
	include: []string{
		"org.apache.hadoop:hadoop-client-api:3.3.6",
		"org.apache.hadoop:hadoop-client-runtime:3.3.6",
		"org.apache.hadoop:hadoop-client-minicluster:3.3.6",
		"org.apache.hadoop:hadoop-distcp:3.3.6",
		"org.slf4j:slf4j-reload4j:1.7.36",
		// DistCp is not shaded, so it needs these under their own names.
		"commons-cli:commons-cli:1.5.0",
		"commons-io:commons-io:2.16.1",
		"org.apache.commons:commons-lang3:3.12.0",
	},
}

// The metastore's own archive has the Derby scripts of all versions up to its own.
var schemaArchive = &jarSet{
	name:    "schema",
	include: []string{"org.apache.hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin"},
	exclude: []string{"*:*"},
}

// Hive brings Hadoop as the shaded client, which clashes with none of its
// libraries, and does without the parts that no test reaches.
var unusedByHive = []string{
	"org.apache.hadoop:*", "org.apache.hbase:*", "org.pentaho:*", "jdk.tools:*", "org.glassfish:javax.el",
	"co.cask.tephra:*", "org.apache.slider:*", "org.apache.hive:hive-vector-code-gen", "tomcat:*",
	"org.apache.atlas:*", "org.pac4j:pac4j-saml-opensamlv3", "org.apache.calcite:calcite-druid",
	"log4j:log4j", "org.slf4j:slf4j-log4j12", "org.slf4j:slf4j-reload4j", "ch.qos.reload4j:*", "ch.qos.logback:*",
}

var hive2Jars = &jarSet{
	name: "hive-2.3",
	include: []string{
		"org.apache.hadoop:hadoop-client-api:3.3.6",
		"org.apache.hadoop:hadoop-client-runtime:3.3.6",
		"org.apache.hive:hive-metastore:2.3.10",
		"org.apache.hive:hive-exec:2.3.10",
		"org.apache.hive:hive-service:2.3.10",
		"org.apache.hive:hive-jdbc:2.3.10",
		"org.apache.hive.hcatalog:hive-hcatalog-core:2.3.10", // the JSON serde
		"commons-collections:commons-collections:3.2.2",
	},
	exclude: append([]string{"org.apache.hive:hive-cli"}, unusedByHive...),
}

var hive3Jars = &jarSet{
	name: "hive-3.1",
	include: []string{
		"org.apache.hadoop:hadoop-client-api:3.3.6",
		"org.apache.hadoop:hadoop-client-runtime:3.3.6",
		"org.apache.hive:hive-standalone-metastore:3.1.3",
		"org.apache.hive:hive-exec:3.1.3",
		"org.apache.hive:hive-serde:3.1.3",
		"org.apache.derby:derby:10.14.2.0",
		"commons-collections:commons-collections:3.2.2",
	},
	exclude: unusedByHive,
}

var hive40Jars = &jarSet{
	name: "hive-4.0",
	include: []string{
		"org.apache.hadoop:hadoop-client-api:3.3.6",
		"org.apache.hadoop:hadoop-client-runtime:3.3.6",
		"org.apache.hive:hive-exec:4.0.1",
		"org.apache.hive:hive-standalone-metastore-server:4.0.1",
		"org.apache.hive:hive-service:4.0.1",
		"org.apache.hive:hive-jdbc:4.0.1",
		"org.apache.derby:derby:10.14.2.0",
		"org.apache.tez:tez-api:0.10.3",
		"org.apache.hadoop:hadoop-client-minicluster:3.3.6", // for HDFS's SnapshotException
		"commons-collections:commons-collections:3.2.2",
	},
	exclude: unusedByHive,
}

var securedHiveJars = &jarSet{
	name: "hive-secured",
	include: append([]string{
		"org.apache.derby:derbynet:10.14.2.0",
		"org.apache.derby:derbyclient:10.14.2.0",
		"com.unboundid:unboundid-ldapsdk:6.0.11",
	}, hive40Jars.include...),
	exclude: unusedByHive,
}

var kmsJars = &jarSet{
	name:    "kms",
	include: []string{"org.apache.hadoop:hadoop-kms:3.3.6"},
}

// hive-exec holds the metastore's classes; the rest are the libraries that they need.
var hive41Jars = &jarSet{
	name: "hive-4.1",
	include: []string{
		"org.apache.hadoop:hadoop-client-api:3.4.1",
		"org.apache.hadoop:hadoop-client-runtime:3.4.1",
		"org.apache.hive:hive-exec:4.1.0",
		"org.apache.hive:hive-standalone-metastore-common:4.1.0",
		"org.apache.hive:hive-serde:4.1.0",
		"org.apache.derby:derby:10.14.2.0",
		"org.datanucleus:datanucleus-api-jdo:6.0.3",
		"org.datanucleus:datanucleus-core:6.0.10",
		"org.datanucleus:datanucleus-rdbms:6.0.10",
		"org.datanucleus:javax.jdo:3.2.0-release",
		"org.apache.hadoop:hadoop-client-minicluster:3.4.1", // for HDFS's SnapshotException
		"org.antlr:antlr4-runtime:4.9.3",
		"commons-beanutils:commons-beanutils:1.9.4",
		"com.zaxxer:HikariCP:4.0.3",
		"org.springframework:spring-jdbc:5.3.39",
		"com.cronutils:cron-utils:9.2.1",
		"org.eclipse.jetty:jetty-servlet:9.4.57.v20241219",
		"commons-collections:commons-collections:3.2.2",
	},
	exclude: unusedByHive,
}

var sparkJars = &jarSet{
	name: "spark",
	include: []string{
		"org.apache.spark:spark-hive_2.12:3.5.6",
		"org.apache.spark:spark-avro_2.12:3.5.6",
		"com.fasterxml.jackson.core:jackson-core:2.15.2", // Maven would pick Avro's, which is too old
		"org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.9.2",
		"io.delta:delta-spark_2.12:3.3.2",
		"org.postgresql:postgresql:42.7.7",
		"org.mariadb.jdbc:mariadb-java-client:3.5.3",
		"com.mysql:mysql-connector-j:8.4.0",
	},
	exclude: []string{"org.rocksdb:*"},
}

// Spark's SQL shell needs these besides.
var sparkShellJars = &jarSet{
	name: "spark-shell",
	include: []string{
		"org.apache.spark:spark-hive-thriftserver_2.12:3.5.4", // the last of 3.5 that Maven finds
		"org.apache.hive:hive-cli:2.3.9",
		"org.apache.hive:hive-service-rpc:3.1.3",
		"jline:jline:2.14.6",
	},
	exclude: []string{"*:*"},
}

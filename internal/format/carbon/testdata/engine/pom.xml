<!-- CarbonData 1.6.1, the last release with aggregate tables, on the Spark that it was built for. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>skep</groupId>
  <artifactId>carbondata-engine</artifactId>
  <version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-hive_2.11</artifactId><version>2.3.2</version></dependency>
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-sql_2.11</artifactId><version>2.3.2</version></dependency>
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-streaming_2.11</artifactId><version>2.3.2</version></dependency>
    <dependency><groupId>org.apache.carbondata</groupId><artifactId>carbondata-spark2</artifactId><version>1.6.1</version></dependency>
  </dependencies>
</project>

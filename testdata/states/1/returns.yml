DFS_URL: hdfs://sample
FileFormat: Text
Hive:
  Serde: org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe
  InputFormat: org.apache.hadoop.mapred.TextInputFormat
  OutputFormat: org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat
Version: 1.0.0
Text_Schema:
  - name: id
    type: bigint
Text_FileLocations:
  Files:
    - path: /backup/e
      size: 2
Distribution_Policy: DISTRIBUTED RANDOMLY
Encoding: UTF8
TableName: shop.returns

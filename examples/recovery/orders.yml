# What "skep extract sales.orders" printed on the old cluster.
DFS_URL: hdfs://old:8020
FileFormat: Text
Hive:
  Serde: org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe
  InputFormat: org.apache.hadoop.mapred.TextInputFormat
  OutputFormat: org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat
  SerdeProperties:
    field.delim: ','
    serialization.format: ','
  PartitionKeys:
    - name: day
      type: date
Version: 1.0.0
Text_Schema:
  - name: id
    type: bigint
  - name: total
    type: decimal(12,2)
Text_FileLocations:
  Files: []
  Partitions:
    - Name: day=2026-01-01
      Files:
        - path: /warehouse/sales.db/orders/day=2026-01-01/part-0
          size: 15
    - Name: day=2026-01-02
      Files:
        - path: /warehouse/sales.db/orders/day=2026-01-02/part-0
          size: 9
Distribution_Policy: DISTRIBUTED RANDOMLY
Encoding: UTF8
TableName: sales.orders

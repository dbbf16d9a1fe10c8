FileFormat: Parquet
DFS_URL: hdfs://nn:8020
Encoding: UTF8
Distribution_Policy: DISTRIBUTED BY (id)
Bucketnum: 2
Parquet_Schema:
- name: id
  type: int8
- name: zone
  type: text
Parquet_FileLocations:
  CompressionType: null
  CompressionLevel: 0
  PageSize: 1048576
  RowGroupSize: 8388608
  Files: []
  PartitionBy: PARTITION BY list (zone)
  Partitions:
  - Name: orders_1_prt_east
    Constraint: PARTITION east VALUES('O''E') WITH (appendonly=true)
    Checksum: false
    CompressionType: null
    CompressionLevel: 0
    Files:
    - path: /hawq/1/1
      size: 4096
      tupcount: 120
    - path: /hawq/1/2
      size: 0
      tupcount: -1
TableName: shop.orders

# This cluster is a local folder, so that you can try skep without a server.
# For a real one, write conf_dir = "/etc/hive/conf" instead of metastore.
cluster "sandbox" {
  metastore = "embedded:.sandbox"
}

database "sales" {
  comment = "Orders and customers"
}

table "sales" "orders" {
  format  = "parquet"
  comment = "One row per order"

  column "id" { type = "bigint" }
  column "total" { type = "decimal(12,2)" }

  partition_key "day" { type = "date" }
}

# The production cluster. The folder dr mirrors it.
cluster "prod" {
  metastore = "embedded:.sandbox/prod"
}

database "sales" {}

table "sales" "orders" {
  format    = "text"
  delimiter = ","

  column "id" { type = "bigint" }
  column "total" { type = "decimal(12,2)" }
  partition_key "day" { type = "date" }

  discover_partitions = true
}

view "sales" "big_orders" {
  query = "SELECT id FROM ${table.sales.orders.full_name} WHERE total > 100"

  column "id" { type = "bigint" }
}

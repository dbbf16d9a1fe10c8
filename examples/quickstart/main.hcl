# This cluster is a local folder: no server is needed.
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

table "sales" "countries" {
  kind      = "managed"
  format    = "text"
  delimiter = ","

  column "code" { type = "char(2)" }
  column "name" { type = "string" }
}

view "sales" "big_orders" {
  query = "SELECT id, total FROM sales.orders WHERE total > 1000"

  column "id" { type = "bigint" }
  column "total" { type = "decimal(12,2)" }
}

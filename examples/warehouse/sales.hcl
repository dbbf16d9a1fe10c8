database "sales" {
  comment  = "Orders and customers"
  location = "${var.root}/sales"
}

table "sales" "customers" {
  format  = "orc"
  comment = "One row per customer"

  column "id" { type = "bigint" }
  column "name" { type = "string" }
  column "address" { type = "struct<street:string,city:string,country:char(2)>" }
  column "since" { type = "date" }

  primary_key { columns = ["id"] }

  lifecycle { prevent_destroy = var.protect }
}

table "sales" "orders" {
  format  = "parquet"
  comment = "One row per order; the nightly load adds the partitions"

  column "id" { type = "bigint" }
  column "customer_id" { type = "bigint" }
  column "items" { type = "array<struct<sku:string,quantity:int,price:decimal(12,2)>>" }
  column "total" {
    type    = "decimal(12,2)"
    comment = "In euros"
  }

  partition_key "day" { type = "date" }

  foreign_key {
    columns            = ["customer_id"]
    references         = table.sales.customers
    referenced_columns = ["id"]
  }

  properties = { "parquet.compression" = "SNAPPY" }

  lifecycle { prevent_destroy = var.protect }
}

view "sales" "revenue_by_country" {
  query = <<-SQL
    SELECT o.`day`, c.address.country AS country, sum(o.total) AS revenue
    FROM sales.orders o
    JOIN sales.customers c ON c.id = o.customer_id
    GROUP BY o.`day`, c.address.country
  SQL

  column "day" { type = "date" }
  column "country" { type = "char(2)" }
  column "revenue" { type = "decimal(22,2)" }
}

cluster "sample" { metastore = "embedded:metastore" }

database "shop" { comment = "A sample" }

table "shop" "log" {
  column "line" { type = "string" }
}

table "shop" "archive" {
  renamed_from = "sales"

  kind       = "managed"
  properties = { team = "finance" }

  column "id" { type = "bigint" }
  column "note" { type = "string" }
  partition_key "day" { type = "string" }
  partition { values = { day = "1" } }
  primary_key { columns = ["id"] }
}

registration "restored" {
  table = "shop.returns"

  manifest { file = "returns.yml" }
}

# One application's events: a landing folder, a table over its JSON files, and a cleaned table.

variable "database" { type = string }
variable "stream" { type = string }
variable "team" { type = string }
variable "landing" { type = string }
variable "columns" { type = list(object({ name = string, type = string })) }

locals {
  columns = concat([
    { name = "event_id", type = "string" },
    { name = "user_id", type = "bigint" },
    { name = "happened_at", type = "timestamp" },
  ], var.columns)
}

directory "landing" {
  path = var.landing
  mode = "0770"
}

table "events" "raw" {
  database   = var.database
  name       = "${var.stream}_raw"
  format     = "json"
  location   = var.landing
  properties = { team = var.team }
  depends_on = [directory.landing]

  dynamic "column" {
    for_each = local.columns
    labels   = [column.value.name]
    content { type = column.value.type }
  }

  partition_key "day" { type = "date" }
  discover_partitions = true
}

table "events" "clean" {
  database   = var.database
  name       = var.stream
  format     = "orc"
  properties = { team = var.team, "orc.compress" = "ZLIB" }

  dynamic "column" {
    for_each = local.columns
    labels   = [column.value.name]
    content { type = column.value.type }
  }

  partition_key "day" { type = "date" }
}

output "landing" {
  value = var.landing
}

cluster "prod" {
  metastore = "embedded:.sandbox/prod"
  default   = true
}

cluster "standby" {
  metastore = "embedded:.sandbox/standby"
}

database "sales" {}

database "standby_sales" {
  cluster = cluster.standby
  name    = "sales"
}

# The old cluster is gone. Its manifest and a copy of its files bring the table back.
registration "restored" {
  table = "sales.orders"

  manifest {
    file      = "orders.yml"
    locations = { "hdfs://old:8020/warehouse/sales.db" = "backup" }
  }
}

# A scheduler copies the files, extracts standby.yml, and calls "skep run registration.standby".
registration "standby" {
  cluster  = cluster.standby
  table    = "sales.orders"
  on_apply = false

  manifest {
    file      = "standby.yml"
    mode      = "force"
    locations = { ".sandbox/prod" = ".sandbox/standby" }
  }
}

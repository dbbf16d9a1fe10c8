cluster "sandbox" {
  metastore = "embedded:.sandbox"
}

database "support" {}

# The columns and partitions come from the files.
registration "tickets" {
  table = "support.tickets"
  files { path = "landing" }
}

# For a server: url = env("REPORTING_URL")
target "reporting" {
  url = "sqlite:reporting.db"
}

# Each ticket's newest row.
export "tickets" {
  from               = registration.tickets
  to                 = target.reporting
  mode               = "incremental"
  incremental_column = "updated_at"
  key                = ["id"]
}

variable "metastore" {
  type = string
}

variable "root" {
  description = "The folder that holds the warehouse's data"
  type        = string
}

variable "state" {
  description = "Where skep keeps its state; on HDFS, the whole team shares it"
  type        = string
}

variable "protect" {
  description = "Refuse to drop the tables that cannot be loaded again"
  type        = bool
  default     = true
}

variable "event_streams" {
  description = "The applications that send events, with the columns that are their own"
  type = map(object({
    team    = string
    columns = optional(list(object({ name = string, type = string })), [])
  }))
  default = {
    web = {
      team    = "storefront"
      columns = [{ name = "url", type = "string" }, { name = "referrer", type = "string" }]
    }
    app = {
      team    = "mobile"
      columns = [{ name = "device", type = "struct<model:string,os:string>" }]
    }
  }
}

cluster "main" {
  metastore = var.metastore
}

state {
  path = var.state
}

database "events" {
  comment  = "What the applications report"
  location = "${var.root}/events"
}

module "events" {
  source   = "./modules/events"
  for_each = var.event_streams

  database = database.events.name
  stream   = each.key
  team     = each.value.team
  columns  = each.value.columns
  landing  = "${var.root}/landing/${each.key}"
}

output "landing_folders" {
  description = "Where each application delivers its files"
  value       = { for name, stream in module.events : name => stream.landing }
}

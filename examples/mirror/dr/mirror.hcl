mirror "dr" {
  from      = cluster.prod
  to        = cluster.dr
  databases = ["sales"]
  strategy  = "copy"
  sync      = true
}

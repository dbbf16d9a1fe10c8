cluster "prod" {
  metastore = "embedded:../.sandbox/prod"
}

cluster "dr" {
  metastore = "embedded:../.sandbox/dr"
  default   = true
}

# On the far side, so that it outlives the source.
state {
  path = "../.sandbox/dr/state"
}

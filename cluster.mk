# Real servers for tests. docs/testing.md describes the variables.
.PHONY: cluster-up secured-up cluster-down

TESTCLUSTER = go run ./internal/testcluster/cmd/testcluster

cluster-up:
	@$(TESTCLUSTER) $(if $(OPTIMIZE),-optimize) up $(or $(CLUSTERS),hive2 hive4 sql)

secured-up:
	@$(TESTCLUSTER) up secured

cluster-down:
	@$(TESTCLUSTER) down $(CLUSTERS)

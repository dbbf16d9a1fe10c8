PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Set for every target, so that builds and tests share compiled packages.
export CGO_ENABLED = 0
export GOFLAGS := $(GOFLAGS) -trimpath
BUILD = go build -ldflags '-s -w -X skep/command.Version=$(VERSION)'
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
# The tests for real servers, which include the targets' whole contract, and their packages.
CLUSTER_FILES = $(shell grep -rl --include='*_test.go' --exclude-dir=bench '^//go:build cluster' .) $(wildcard ./providers/targets/*_test.go)
CLUSTER_TESTS = $(shell sed -n 's/^func \(Test[A-Za-z0-9_]*\).*/\1/p' $(CLUSTER_FILES) | paste -sd '|' -)

.PHONY: build install demo test test-cluster test-versions test-faults test-full bench fuzz lint

build:
	$(BUILD) -o bin/skep .

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 0755 bin/skep '$(DESTDIR)$(PREFIX)/bin/skep'

demo: build
	@sh examples/demo.sh '$(CURDIR)/bin/skep'

test:
	go test ./...

test-cluster: cluster-up secured-up
	@go test -tags cluster -count=1 -p 2 -timeout 25m $(TESTFLAGS) -run '^($(CLUSTER_TESTS))$$' $(sort $(dir $(CLUSTER_FILES)))

# The contract suites and an end-to-end scenario, on every version of the metastore.
test-versions:
	$(MAKE) cluster-up CLUSTERS='hive2 hive3 hive40 hive4'
	trap '$(TESTCLUSTER) down hive3 hive40' EXIT; \
	go test -tags cluster -count=1 -p 2 -timeout 25m ./providers/hive ./providers/hiveserver ./providers/connect && \
	go test -tags cluster -count=1 -timeout 25m -run OnEachVersion ./internal/testcluster/production

# The long run of the fault harness alone.
test-faults: cluster-up
	SKEP_TEST_FULL=1 go test -tags cluster -count=1 -v -timeout 3h -run RandomFaults ./internal/run

test-full: cluster-up secured-up
	SKEP_TEST_FULL=1 go test -tags cluster -count=1 -p 2 -timeout 3h ./...

# The peers are JVMs, and need their optimizing compiler to be measured fairly.
bench:
	$(MAKE) cluster-down
	$(MAKE) cluster-up OPTIMIZE=1
	go test -tags cluster -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 2h ./bench

lint:
	go vet -tags cluster ./...
	$(GOLANGCI_LINT) run ./...

# Gives each fuzz target in turn FUZZTIME, which minimizing every new input for a minute would use up.
FUZZTIME ?= 10m
fuzz:
	grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ target; do \
	  go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x "$$(dirname $$file)" || exit 1; \
	done

include cluster.mk packaging/dist.mk

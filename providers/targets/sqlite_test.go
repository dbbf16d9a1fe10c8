//go:build !cluster

package targets_test

var kinds = []string{"sqlite"}

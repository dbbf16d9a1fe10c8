//go:build cluster

package production_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func open(t *testing.T, settings connect.Settings) *providers.Cluster {
	t.Helper()
	cluster := must(connect.Cluster(t.Context(), settings))(t)
	t.Cleanup(func() { cluster.Close() })
	return cluster
}

// scratch makes a folder below parent that is removed when the test ends.
func scratch(t *testing.T, s providers.Storage, parent string) string {
	t.Helper()
	folder := parent + "/" + testcluster.UniqueName("secured")
	check(t, s.MkdirAll(t.Context(), folder, 0o755))
	t.Cleanup(func() { check(t, s.RemoveAll(context.Background(), folder)) })
	return folder
}

func onlyInFull(t *testing.T) {
	if os.Getenv("SKEP_TEST_FULL") != "1" {
		t.Skip("needs SKEP_TEST_FULL=1")
	}
}

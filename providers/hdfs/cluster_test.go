//go:build cluster

package hdfs

import (
	"testing"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers/storagetest"
)

func open(t *testing.T, c *testcluster.Cluster, user string) *Storage {
	authority := catalog.ParseLocation(c.Filesystem).Authority
	s := New(Options{Authority: authority, Addresses: []string{authority}, User: user, Umask: 0o022})
	t.Cleanup(func() { s.Close() })
	return s
}

func TestContract(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		storagetest.Run(t, open(t, c, c.User), c.Filesystem+"/tmp/"+testcluster.UniqueName("storage"))
	})
}

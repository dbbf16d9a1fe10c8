//go:build cluster

package hive

import (
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers/hdfs"
	"skep/providers/metastoretest"
)

func subject(t testing.TB, c *testcluster.Cluster) (*Metastore, metastoretest.Subject) {
	m, err := Open(Options{Addresses: []string{strings.TrimPrefix(c.Metastore, "thrift://")}, User: c.User})
	if err != nil {
		t.Fatal(err)
	}
	namenode := catalog.ParseLocation(c.Filesystem).Authority
	storage := hdfs.New(hdfs.Options{Authority: namenode, Addresses: []string{namenode}, User: c.User})
	t.Cleanup(func() {
		m.Close()
		storage.Close()
	})
	return m, metastoretest.Subject{Metastore: m, Storage: storage, Scratch: c.Filesystem + "/"}
}

func TestContract(t *testing.T) {
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		t.Parallel()
		_, s := subject(t, c)
		metastoretest.Run(t, s)
	})
}

package testcluster

import (
	"crypto/rand"
	"net"
	"os/exec"
	"strings"
	"testing"
)

// Get returns the named cluster, and fails the test if it is not running.
func Get(t testing.TB, name string) *Cluster {
	t.Helper()
	for _, c := range running(t) {
		if c.Name == name {
			c.requireAlive(t)
			return c
		}
	}
	t.Fatalf("test cluster %s is not running: run make cluster-up CLUSTERS=%s", name, name)
	return nil
}

// Each runs test as a subtest on every running cluster.
func Each(t *testing.T, test func(t *testing.T, c *Cluster)) {
	t.Helper()
	for _, c := range running(t) {
		t.Run(c.Name, func(t *testing.T) {
			c.requireAlive(t)
			test(t, c)
		})
	}
}

func running(t testing.TB) []*Cluster {
	t.Helper()
	clusters, err := Running()
	if err != nil {
		t.Fatal(err)
	}
	if len(clusters) == 0 {
		t.Fatal("no test cluster is running: run make cluster-up")
	}
	return clusters
}

// requireAlive catches an address file that has outlived its servers.
func (c *Cluster) requireAlive(t testing.TB) {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.Filesystem, "hdfs://"))
	if err != nil {
		t.Fatalf("test cluster %s has stopped: run make cluster-up (%v)", c.Name, err)
	}
	conn.Close()
}

// UniqueName returns prefix with a random ending, fit to name a database or a
// folder on servers that other tests use at the same time.
func UniqueName(prefix string) string {
	return prefix + "_" + strings.ToLower(rand.Text()[:10])
}

// Database creates a database with a unique name, and drops it with all that it
// holds when the test ends.
func (c *Cluster) Database(t testing.TB, prefix string) string {
	t.Helper()
	name := UniqueName(prefix)
	engine := c.Hive
	if c.HiveServer == "" {
		engine = c.Spark
	}
	engine(t, "CREATE DATABASE "+name)
	t.Cleanup(func() { engine(t, "DROP DATABASE IF EXISTS "+name+" CASCADE") })
	return name
}

// RunHadoop runs a Hadoop tool, such as "fs", "-ls", "/", in a new JVM and
// returns its standard output.
func (c *Cluster) RunHadoop(t testing.TB, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(c.Hadoop, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("hadoop %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

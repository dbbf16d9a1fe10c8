package testcluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"
	"time"
)

// Null stands for SQL's NULL in rows. It differs from "", "NULL" and `\N`.
const Null = "\x00NULL"

// Hive runs the statements in one new HiveServer2 session, through Hive's JDBC
// driver, and returns the rows of the last. Binary values come as lower-case
// hexadecimal. It skips the test on a cluster without a HiveServer2.
func (c *Cluster) Hive(t testing.TB, statements ...string) [][]string {
	t.Helper()
	return c.mustRun(t, "Hive", c.HiveGateway, statements)
}

// Spark is like Hive, in one new Spark session.
func (c *Cluster) Spark(t testing.TB, statements ...string) [][]string {
	t.Helper()
	return c.mustRun(t, "Spark", c.SparkGateway, statements)
}

// TryHive is like Hive, but returns the error of the first statement that fails.
func (c *Cluster) TryHive(statements ...string) ([][]string, error) {
	return run(c.HiveGateway, statements)
}

// TrySpark is like TryHive, on Spark.
func (c *Cluster) TrySpark(statements ...string) ([][]string, error) {
	return run(c.SparkGateway, statements)
}

// HasSpark reports whether Spark can use this cluster's metastore.
func (c *Cluster) HasSpark() bool { return c.SparkGateway != "" }

// SparkShell is a script that takes the arguments of spark-sql, and starts a local Spark of its own.
func (c *Cluster) SparkShell() string { return filepath.Join(filepath.Dir(c.Hadoop), "spark-sql") }

func (c *Cluster) mustRun(t testing.TB, engine, gateway string, statements []string) [][]string {
	t.Helper()
	if gateway == "" {
		t.Skipf("test cluster %s has no %s", c.Name, engine)
	}
	rows, err := run(gateway, statements)
	if err != nil {
		t.Fatalf("%s on %s: %v", engine, c.Name, err)
	}
	return rows
}

var gatewayClient = &http.Client{Timeout: 10 * time.Minute}

func run(gateway string, statements []string) ([][]string, error) {
	if gateway == "" {
		return nil, errors.New("this test cluster has no such engine")
	}
	request, err := json.Marshal(statements)
	if err != nil {
		return nil, err
	}
	response, err := gatewayClient.Post(gateway, "application/json", bytes.NewReader(request))
	if err != nil {
		return nil, fmt.Errorf("no answer from the engine: run make cluster-up (%w)", err)
	}
	defer response.Body.Close()
	var reply struct {
		Rows  [][]string
		Error string
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return nil, err
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.Rows, nil
}

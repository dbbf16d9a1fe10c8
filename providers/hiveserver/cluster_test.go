//go:build cluster

package hiveserver

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"skep/internal/testcluster"
	"skep/providers"
)

func engine(t *testing.T, url, user string) *Engine {
	t.Helper()
	e, err := New(Options{URL: url, User: user})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func eachServer(t *testing.T, test func(t *testing.T, c *testcluster.Cluster, e *Engine)) {
	t.Parallel()
	testcluster.Each(t, func(t *testing.T, c *testcluster.Cluster) {
		if c.HiveServer == "" {
			t.Skip("no HiveServer2")
		}
		test(t, c, engine(t, c.HiveServer, c.User))
	})
}

func run(t *testing.T, e *Engine, statements ...string) [][]*string {
	t.Helper()
	rows, err := e.Run(t.Context(), statements...)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestValues(t *testing.T) {
	eachServer(t, func(t *testing.T, _ *testcluster.Cluster, e *Engine) {
		got := run(t, e, `SELECT true, -1Y, 2S, 3, 9223372036854775807L, 1.5D, 1.25BD, 'mjöd', '', unhex('00FF'),
			date '2020-02-29', array(1, 2), cast(null AS int), cast(null AS string)`)
		var want []*string
		for _, text := range []string{"true", "-1", "2", "3", "9223372036854775807", "1.5", "1.25", "mjöd", "", "\x00\xff", "2020-02-29", "[1,2]"} {
			want = append(want, &text)
		}
		if diff := cmp.Diff([][]*string{append(want, nil, nil)}, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestRowsOfManyPages(t *testing.T) {
	eachServer(t, func(t *testing.T, _ *testcluster.Cluster, e *Engine) {
		rows := run(t, e, "SELECT if(n % 7 = 0, null, n) FROM (SELECT posexplode(split(space(24999), ' ')) AS (n, s)) numbers")
		if len(rows) != 25000 {
			t.Fatalf("got %d rows", len(rows))
		}
		for i, row := range rows {
			if (row[0] == nil) != (i%7 == 0) || row[0] != nil && *row[0] != strconv.Itoa(i) {
				t.Fatalf("row %d is wrong", i)
			}
		}
	})
}

func TestStatementsShareASessionAndStopAtAFailure(t *testing.T) {
	eachServer(t, func(t *testing.T, c *testcluster.Cluster, e *Engine) {
		db := c.Database(t, "engine")
		_, err := e.Run(t.Context(), "USE "+db, "SET hivevar:name=first", "CREATE TABLE ${hivevar:name} (id int)",
			"CREATE TABLE first (id int)", "CREATE TABLE never (id int)")
		if err == nil || !strings.Contains(err.Error(), "already exists") || errors.Is(err, providers.ErrUnknownOutcome) {
			t.Errorf("a failure while running gives %v", err)
		}
		if diff := cmp.Diff([][]string{{"first"}}, c.Hive(t, "SHOW TABLES IN "+db)); diff != "" {
			t.Error(diff)
		}
		if _, err := e.Run(t.Context(), "SELECT * FROM first"); err == nil || !strings.Contains(err.Error(), "Table not found") {
			t.Errorf("a failure while compiling, in a new session, gives %v", err)
		}

		// The first host takes no connections.
		url := "jdbc:" + strings.Replace(c.HiveServer, "://", "://"+closedAddress(t)+",", 1) + "/" + db + "?skep.a=1#b=2"
		got := run(t, engine(t, url, c.User), "SELECT concat(current_database(), '${hiveconf:skep.a}${hivevar:b}')")
		if *got[0][0] != db+"12" {
			t.Errorf("the URL's database and settings give %s", *got[0][0])
		}
	})
}

func TestCancel(t *testing.T) {
	eachServer(t, func(t *testing.T, c *testcluster.Cluster, e *Engine) {
		db := c.Database(t, "cancel")
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		defer cancel()
		_, err := e.Run(ctx, "CREATE TABLE "+db+".slow AS SELECT reflect('java.lang.Thread', 'sleep', 100L + n % 2) AS x FROM (SELECT posexplode(split(space(600), ' ')) AS (n, s)) numbers")
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if tables := c.Hive(t, "SHOW TABLES IN "+db); len(tables) > 0 {
			t.Errorf("the statement went on to make %v", tables)
		}
	})
}

func TestWrongTransport(t *testing.T) {
	eachServer(t, func(t *testing.T, c *testcluster.Cluster, _ *Engine) {
		for url, want := range map[string]string{
			c.HiveServer + "/;auth=noSasl":                                       "turn on SASL",
			c.HiveServer + "/;transportMode=http":                                "turn off ;transportMode=http",
			strings.Replace(c.Metastore, "thrift", "hive2", 1) + "/;auth=noSasl": "is not HiveServer2",
		} {
			_, err := engine(t, url, c.User).Run(t.Context(), "SELECT 1")
			if !errors.Is(err, providers.ErrUnavailable) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives %v, want %q", url, err, want)
			}
		}
	})
}

func closedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

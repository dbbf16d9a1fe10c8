//go:build cluster

package run_test

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"skep/internal/testcluster"
)

// cutter stands in front of a metastore, and cuts a connection when it is told to.
type cutter struct {
	net.Listener
	// call cuts the next call before the server has it; answer, once the server has acted.
	call, answer atomic.Bool
}

func newCutter(t tester, server string) *cutter {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	c := &cutter{Listener: listener}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				client.Close()
				continue
			}
			go relay(upstream, client, &c.call)
			go relay(client, upstream, &c.answer)
		}
	}()
	return c
}

func relay(to io.WriteCloser, from io.Reader, cut *atomic.Bool) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for n, err := from.Read(buffer); err == nil && !cut.Swap(false); n, err = from.Read(buffer) {
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func cutting(cut *atomic.Bool) func() *fuse {
	return func() *fuse {
		return &fuse{fault: func(_ effect, write func() error) error {
			cut.Store(true)
			return write()
		}}
	}
}

func TestRandomFaultsOnRealClusters(t *testing.T) {
	draws(t, 1, 17)
	c := &campaign{t, map[string]int{}}
	old, recent := testcluster.Get(t, "hive2"), testcluster.Get(t, "hive4")
	for _, pair := range [][2]*testcluster.Cluster{{old, recent}, {recent, old}} {
		rapid.Check(t, func(t *rapid.T) {
			far := realWorld(t, pair[1], "")
			proxy := newCutter(t, strings.TrimPrefix(pair[0].Metastore, "thrift://"))
			w := realWorld(t, pair[0], "")
			w.settings.Metastore = "thrift://" + proxy.Addr().String()
			c.fight(t, w, far, map[string]func() *fuse{"cut before": cutting(&proxy.call), "cut after": cutting(&proxy.answer)})
		})
	}
	c.report(8, 200)
}

package hdfs

import (
	"bytes"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"skep/providers"
	"skep/providers/sitefiles"
)

func TestAddresses(t *testing.T) {
	site := sitefiles.Site{}.With(map[string]string{
		"dfs.nameservices":      "Prod, single",
		"dfs.ha.namenodes.Prod": "a, b", "dfs.namenode.rpc-address.Prod.a": "one:1", "dfs.namenode.rpc-address.Prod.b": "two",
		"dfs.namenode.rpc-address.single": "three:3",
		"dfs.ha.namenodes.partial":        "a",
	})
	for authority, want := range map[string]string{
		"prod": "one:1 two:8020", "Prod:8020": "one:1 two:8020", "single": "three:3", "host": "host:8020", "[::1]:9": "[::1]:9",
	} {
		if got, err := addresses(site, authority); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s is at %v, %v", authority, got, err)
		}
	}
	if _, err := addresses(site, "partial"); err == nil || !strings.Contains(err.Error(), "lacks dfs.namenode.rpc-address.partial.a") {
		t.Errorf("got %v", err)
	}
}

func TestUmask(t *testing.T) {
	for text, want := range map[string]fs.FileMode{"022": 0o022, "0077": 0o077, "7": 0o007, "u=rwx,g=rx,o=": 0o027, "a=r, u=rw": 0o133} {
		if got, err := umask(text); err != nil || got != want {
			t.Errorf("%s is %o, %v", text, got, err)
		}
	}
	if _, err := umask("088"); err == nil {
		t.Error("took 088")
	}
}

const rules = `
	RULE:[1:$1@$0](.*@CORP\.TEST)s/@.*///L
	RULE:[2:$1@$0](nn@.*)s/.*/hdfs/ RULE:[2:$2.$1](.*\.etl)s/\./_/g
	RULE:[1:$1](svc-.*)s/svc-([a-z]*)/$1user/
	DEFAULT`

func TestShortNames(t *testing.T) {
	for principal, want := range map[string]string{
		"Ann.Lee@CORP.TEST": "ann.lee", "Ann@OTHER": "Ann", "nn/a.b@R": "hdfs", "etl/a.b@R": "a_b_etl", "hive/a@R": "hive", "svc-bi@R": "biuser",
	} {
		if got := shortName(principal, rules); got != want {
			t.Errorf("%s is %s, want %s", principal, got, want)
		}
	}
}

func FuzzShortName(f *testing.F) {
	f.Add(rules)
	f.Fuzz(func(t *testing.T, rules string) {
		if got := shortName("a/b@R", rules); got != "a" && !strings.Contains(rules, "RULE:[2:") {
			t.Errorf("got %q", got)
		}
	})
}

func at(t *testing.T, address string) *Storage {
	s := New(Options{Authority: "here", Addresses: []string{address}, User: "bee"})
	t.Cleanup(func() { s.Close() })
	return s
}

func TestWrongAddresses(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	s := at(t, web.Listener.Addr().String())
	if err := s.RemoveAll(t.Context(), "hdfs://there/a"); !errors.Is(err, providers.ErrUnreachable) {
		t.Errorf("another cluster's path gives %v", err)
	}
	if err := s.RemoveAll(t.Context(), "hdfs://here/a/.."); err == nil || !strings.Contains(err.Error(), "never deletes the root") {
		t.Errorf("the root gives %v", err)
	}
	web.Close()
	if err := s.Remove(t.Context(), "hdfs://here/a"); !errors.Is(err, providers.ErrUnavailable) {
		t.Errorf("a closed port gives %v", err)
	}
}

func TestWebPortIsNamed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if client, err := listener.Accept(); err == nil {
			defer client.Close()
			_, _ = client.Write([]byte("HTTP/1.1 400 Illegal character\r\n\r\n"))
			<-t.Context().Done()
		}
	}()
	if _, err := at(t, listener.Addr().String()).Stat(t.Context(), "hdfs://here/a"); !errors.Is(err, errNotRPC) {
		t.Errorf("got %v", err)
	}
}

func FuzzReadAnswer(f *testing.F) {
	seed, _ := packet(newMessage("hadoop.common.RpcResponseHeaderProto", fields{"callId": uint32(1), "status": "SUCCESS"}), newReply("rename2", nil))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, a, err := readAnswer(bytes.NewReader(data)); err == nil && !bytes.Contains(data, a.data) {
			t.Errorf("the answer %q is not in the packet", a.data)
		}
	})
}

//go:build cluster

package production_test

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
	"skep/providers/storagetest"
)

func storage(t *testing.T, c *testcluster.Secured, site map[string]string) providers.Storage {
	s := connect.StorageOf(connect.Settings{ConfDir: c.ConfDir, Site: site})
	t.Cleanup(func() { s.Close() })
	return s
}

func protection(level string) map[string]string {
	return map[string]string{"hadoop.rpc.protection": level, "dfs.data.transfer.protection": level, "dfs.encrypt.data.transfer": "false"}
}

func TestStorageContract(t *testing.T) {
	c := testcluster.GetSecured(t)
	name := testcluster.UniqueName("storage")
	t.Run("privacy", func(t *testing.T) { storagetest.Run(t, storage(t, c, nil), c.Filesystem+"/tmp/"+name) })
	t.Run("encryption zone", func(t *testing.T) { storagetest.Run(t, storage(t, c, nil), c.Filesystem+"/zone/"+name) })
	for _, level := range []string{"integrity", "authentication"} {
		t.Run(level, func(t *testing.T) {
			storagetest.Run(t, storage(t, c, protection(level)), "hdfs://"+c.Variants["hdfs-"+level]+"/tmp/"+name)
		})
	}
}

func TestSeveralNameservices(t *testing.T) {
	c := testcluster.GetSecured(t)
	s := storage(t, c, map[string]string{
		"dfs.nameservices": "secured,other", "dfs.namenode.rpc-address.other": c.Variants["hdfs-integrity"], "hadoop.rpc.protection": "integrity,privacy",
	})
	here, there := scratch(t, s, c.Filesystem+"/tmp"), scratch(t, s, "hdfs://other/tmp")
	if must(providers.Exists(t.Context(), s, strings.Replace(here, "secured", "other", 1)))(t) {
		t.Error("both nameservices lead to one file system")
	}
	wantError(t, s.Move(t.Context(), here, there+"/moved"), "different file systems")
}

func TestEncryptionZone(t *testing.T) {
	c := testcluster.GetSecured(t)
	s, ctx := storage(t, c, nil), t.Context()
	inside, outside := scratch(t, s, c.Filesystem+"/zone"), scratch(t, s, c.Filesystem+"/tmp")
	for location, want := range map[string]string{inside: "/zone", inside + "/not/yet": "/zone", outside: "/", c.Filesystem + "/zone": "/"} {
		if zone := must(s.Zone(ctx, location))(t); zone != c.Filesystem+want {
			t.Errorf("%s is in zone %s, want %s", location, zone, want)
		}
	}
	wantError(t, s.Move(ctx, inside, outside+"/moved"), "encryption zone")

	text := strings.Repeat("honey and wax ", 1000)
	check(t, providers.WriteFile(ctx, s, inside+"/ours", []byte(text), providers.CreateOptions{}))
	if got := c.RunHadoop(t, "fs", "-cat", inside+"/ours"); got != text {
		t.Errorf("Hadoop reads %.40q", got)
	}
	local := filepath.Join(t.TempDir(), "theirs")
	check(t, os.WriteFile(local, []byte(text), 0o600))
	c.RunHadoop(t, "fs", "-put", local, inside)
	if got := must(providers.ReadFile(ctx, s, inside+"/theirs"))(t); string(got) != text {
		t.Errorf("Hadoop's file reads as %.40q", got)
	}
}

// tap passes connections on to address, and returns its own address and all that went through.
func tap(t *testing.T, address string) (string, func() []byte) {
	listener := must(net.Listen("tcp", "localhost:0"))(t)
	t.Cleanup(func() { listener.Close() })
	heard := &recorder{}
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, io.TeeReader(from, heard))
		to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", address); err == nil {
				go relay(server, client)
				go relay(client, server)
			}
		}
	}()
	return strings.Replace(listener.Addr().String(), "127.0.0.1", "localhost", 1), heard.bytes
}

type recorder struct {
	mutex sync.Mutex
	data  []byte
}

func (r *recorder) Write(data []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.data = append(r.data, data...)
	return len(data), nil
}

func (r *recorder) bytes() []byte {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.data
}

func TestPrivacyHidesRequests(t *testing.T) {
	c := testcluster.GetSecured(t)
	for address, wantHidden := range map[string]bool{activeNameNode(t, c).address: true, c.Variants["hdfs-integrity"]: false} {
		through, heard := tap(t, address)
		must(providers.Exists(t.Context(), storage(t, c, protection("integrity")), "hdfs://"+through+"/tmp/salaries"))(t)
		if hidden := !bytes.Contains(heard(), []byte("salaries")); hidden != wantHidden {
			t.Errorf("on the way to %s the path is hidden: %t", address, hidden)
		}
	}
}

func TestWeakerProtectionIsRefused(t *testing.T) {
	c := testcluster.GetSecured(t)
	_, err := storage(t, c, nil).Stat(t.Context(), "hdfs://"+c.Variants["hdfs-integrity"]+"/")
	wantError(t, err, "asks for the protection level privacy, but the server offers only integrity")
}

// A journal stays open through a long copy, and a DataNode drops a connection after a silent minute.
func TestOpenFileOutlastsAPause(t *testing.T) {
	onlyInFull(t)
	c := testcluster.GetSecured(t)
	s := storage(t, c, nil)
	name := scratch(t, s, c.Filesystem+"/tmp") + "/journal"
	journal := must(s.Create(t.Context(), name, providers.CreateOptions{}))(t)
	must(journal.Write([]byte("before ")))(t)
	check(t, journal.Sync())
	time.Sleep(100 * time.Second)
	must(journal.Write([]byte("after")))(t)
	check(t, journal.Close())
	if got := c.RunHadoop(t, "fs", "-cat", name); got != "before after" {
		t.Errorf("Hadoop reads %q", got)
	}
}

// Site files have one principal for all nameservices, or none.
func TestNameNodeNamesItsService(t *testing.T) {
	c := testcluster.GetSecured(t)
	for _, principal := range []string{"", "nn/_HOST@" + c.Realm} {
		must(storage(t, c, map[string]string{"dfs.namenode.kerberos.principal": principal}).Stat(t.Context(), c.Filesystem+"/"))(t)
	}
}

package testcluster

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// SecuredName is the cluster with Kerberos, TLS and failover. Running and Each
// leave it out, since it needs credentials and its tests kill its servers.
const SecuredName = "secured"

// SecuredFile is the name of its Secured, as JSON, in its folder.
const SecuredFile = "secured.json"

// Secured holds the addresses and credentials of the secured cluster. Its
// Cluster's ConfDir describes the servers that have privacy and a stand-in.
type Secured struct {
	Cluster
	Dir string

	Realm, KerberosConfig string
	// Keytab has the keys of User, who is no superuser. Password is hers in LDAP.
	Keytab, Password string
	// ServiceKeytab has those of hive/localhost and hdfs/localhost, which are superusers.
	ServiceKeytab string
	// CAFile and TrustStore hold the servers' certificate, as PEM and as JKS.
	CAFile, TrustStore string
	ZooKeeper          string

	// Variants are further servers: host:port by name, such as metastore-framed.
	Variants map[string]string
}

// GetSecured returns the secured cluster, with a fresh ticket of its User in
// the environment.
func GetSecured(t *testing.T) *Secured {
	t.Helper()
	home, err := Home()
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(home, ClustersDir, SecuredName, SecuredFile))
	if errors.Is(err, fs.ErrNotExist) {
		t.Fatal("the secured cluster is not running: run make secured-up")
	}
	var s Secured
	if err = errors.Join(err, json.Unmarshal(data, &s)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KRB5_CONFIG", s.KerberosConfig)
	s.Kinit(t)
	return &s
}

// Kinit has MIT's kinit, with these options, make the test a new ticket cache.
func (s *Secured) Kinit(t *testing.T, options ...string) {
	t.Helper()
	t.Setenv("KRB5CCNAME", "FILE:"+filepath.Join(t.TempDir(), "tickets"))
	if output, err := exec.Command("kinit", append(options, "-kt", s.Keytab, s.User)...).CombinedOutput(); err != nil {
		t.Fatalf("kinit: %v\n%s", err, output)
	}
}

// Kill ends one of the cluster's servers, such as namenode1, without warning.
func (s *Secured) Kill(server string) error { return s.signal(server, syscall.SIGKILL) }

// Freeze stops a server with its sockets open, as when its machine is lost. It is killed when the test ends.
func (s *Secured) Freeze(t *testing.T, server string) error {
	t.Cleanup(func() { _ = s.Kill(server) })
	return s.signal(server, syscall.SIGSTOP)
}

func (s *Secured) signal(server string, signal syscall.Signal) error {
	text, err := os.ReadFile(filepath.Join(s.Dir, server, "pid"))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		return err
	}
	return syscall.Kill(pid, signal)
}

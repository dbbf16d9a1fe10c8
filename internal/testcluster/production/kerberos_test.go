//go:build cluster

package production_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skep/internal/testcluster"
	"skep/providers"
	"skep/providers/connect"
)

func withoutTicket(t *testing.T) { t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none")) }

func TestMissingTicket(t *testing.T) {
	c := testcluster.GetSecured(t)
	withoutTicket(t)
	_, err := connect.Cluster(t.Context(), connect.Settings{ConfDir: c.ConfDir})
	wantError(t, err, "run kinit")
	_, err = storage(t, c, nil).Stat(t.Context(), c.Filesystem+"/")
	if wantError(t, err, "run kinit"); errors.Is(err, providers.ErrNotFound) {
		t.Error("a missing ticket reads as a missing file")
	}
	_, err = connect.StorageOf(connect.Settings{}).Stat(t.Context(), "hdfs://"+c.Variants["hdfs-integrity"]+"/")
	wantError(t, err, "requires Kerberos: set conf_dir")
}

func TestKeytab(t *testing.T) {
	c := testcluster.GetSecured(t)
	withoutTicket(t)
	for _, principal := range []string{"", c.User, c.User + "@" + c.Realm} {
		s := open(t, connect.Settings{ConfDir: c.ConfDir, Keytab: c.Keytab, Principal: principal}).Storage
		if owner := must(s.Stat(t.Context(), scratch(t, s, c.Filesystem+"/tmp")))(t).Owner; owner != c.User {
			t.Errorf("a new folder is %s's", owner)
		}
	}
	_, err := connect.Cluster(t.Context(), connect.Settings{ConfDir: c.ConfDir, Keytab: c.Keytab, Principal: "bob"})
	wantError(t, err, "no usable key for bob")
}

// Each case opens a cluster on a ticket of six seconds, and first reaches HDFS when that has run out.
func TestLongRun(t *testing.T) {
	c := testcluster.GetSecured(t)
	start := func(t *testing.T, settings connect.Settings) func() error {
		settings.ConfDir = c.ConfDir
		s := open(t, settings).Storage
		return func() error {
			time.Sleep(10 * time.Second)
			_, err := s.Stat(t.Context(), c.Filesystem+"/")
			return err
		}
	}
	t.Run("a renewable ticket is renewed", func(t *testing.T) {
		c.Kinit(t, "-l", "6s", "-r", "1h")
		check(t, start(t, connect.Settings{})())
	})
	t.Run("a later kinit is noticed", func(t *testing.T) {
		onlyInFull(t)
		c.Kinit(t, "-l", "6s", "-r", "6s")
		later := start(t, connect.Settings{})
		c.Kinit(t)
		check(t, later())
	})
	t.Run("an expired ticket is named", func(t *testing.T) {
		onlyInFull(t)
		c.Kinit(t, "-l", "6s", "-r", "6s")
		wantError(t, start(t, connect.Settings{})(), "expired at")
	})
	t.Run("a keytab logs in again", func(t *testing.T) {
		onlyInFull(t)
		withoutTicket(t)
		brief := filepath.Join(t.TempDir(), "krb5.conf")
		text := strings.Replace(string(must(os.ReadFile(c.KerberosConfig))(t)), "[realms]", "ticket_lifetime = 6s\n[realms]", 1)
		check(t, os.WriteFile(brief, []byte(text), 0o600))
		t.Setenv("KRB5_CONFIG", brief)
		check(t, start(t, connect.Settings{Keytab: c.Keytab})())
	})
}

//go:build cluster

package targets_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"skep/providers"
)

// certificate writes one that is its own authority, and returns the file. The key is beside it.
func (w *world) certificate(dir, name, address string) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.must(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.ParseIP(address)}, NotAfter: time.Now().Add(time.Hour), NotBefore: time.Now().Add(-time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	public, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	w.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	w.must(err)
	file := filepath.Join(dir, w.db.Kind+"-"+name)
	w.must(os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: public}), 0o644))
	w.must(os.WriteFile(file+".key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	server, err := os.Stat(filepath.Join(dir, "servers", w.db.Kind))
	w.must(err)
	w.must(os.Chown(file+".key", int(server.Sys().(*syscall.Stat_t).Uid), -1))
	return file
}

// present has the server show a certificate, and take the test's user only over TLS.
func (w *world) present(dir, certificate string) {
	admin := w.db.Admin()
	if w.is("mysql") {
		admin.Query(w, fmt.Sprintf("SET GLOBAL ssl_ca = '%s', GLOBAL ssl_cert = '%[1]s', GLOBAL ssl_key = '%[1]s.key'; ALTER INSTANCE RELOAD TLS; ALTER USER %s REQUIRE SSL", certificate, w.db.User))
		return
	}
	w.must(os.WriteFile(filepath.Join(dir, "servers", "postgres", "hba.conf"), []byte("host all root 127.0.0.1/32 trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n"), 0o644))
	admin.Query(w, fmt.Sprintf("ALTER SYSTEM SET ssl = on; ALTER SYSTEM SET ssl_cert_file = '%s'; ALTER SYSTEM SET ssl_key_file = '%[1]s.key'; SELECT pg_reload_conf()", certificate))
	for admin.Query(w, "SHOW ssl_cert_file")[0][0] != certificate {
		time.Sleep(50 * time.Millisecond)
	}
}

// connects exports a row with each setting, or expects the error that stands beside it.
func (w *world) connects(settings map[string]string) {
	for setting, refusal := range settings {
		if w.target = w.open(w.db.URL + "?" + setting); refusal != "" {
			w.refuses(second(w.target.Survey(w.ctx, "t")), "cannot connect", refusal)
		} else {
			row := "1|" + strings.Split(setting, "&")[0]
			w.export(row)
			w.holds(row)
		}
	}
}

func overTLS(t *testing.T, dir string) {
	on(t, []string{"mariadb"}, func(w *world) {
		w.connects(map[string]string{"": "", "tls=true": "does not support TLS", "tls=skip-verify": "does not support TLS"})
	})
	on(t, []string{"mysql"}, func(w *world) {
		right, elsewhere := w.certificate(dir, "right", "127.0.0.1"), w.certificate(dir, "elsewhere", "127.0.0.2")
		w.present(dir, elsewhere)
		w.connects(map[string]string{"tls_ca=" + elsewhere: "not 127.0.0.1"})
		w.present(dir, right)
		w.connects(map[string]string{
			"": "", "tls=skip-verify": "", "tls_ca=" + right: "", "local_infile=false&tls_ca=" + right: "",
			"tls=false": "Access denied", "tls=true": "unknown authority", "tls_ca=" + elsewhere: "unknown authority",
		})
	})
	on(t, []string{"postgres"}, func(w *world) {
		right, elsewhere := w.certificate(dir, "right", "127.0.0.1"), w.certificate(dir, "elsewhere", "127.0.0.2")
		w.connects(map[string]string{"sslmode=require": "refused TLS"})
		w.present(dir, elsewhere)
		w.connects(map[string]string{"sslmode=verify-ca&sslrootcert=" + elsewhere: "", "sslmode=verify-full&sslrootcert=" + elsewhere: "not 127.0.0.1"})
		w.present(dir, right)
		w.connects(map[string]string{
			"": "", "sslmode=require": "", "sslmode=verify-full&sslrootcert=" + right: "",
			"sslmode=disable": "no encryption", "sslmode=verify-full": "unknown authority", "sslmode=verify-ca&sslrootcert=" + elsewhere: "unknown authority",
		})

		// Another engine must check as much as skep does, wherever the settings come from.
		for _, mode := range []string{"allow", "prefer", "require", "verify-ca", "verify-full"} {
			want := "sslmode=" + mode
			if w.Setenv("PGSSLMODE", mode); strings.HasPrefix(mode, "verify") {
				w.Setenv("PGSSLROOTCERT", right)
				want += "&sslrootcert=" + url.QueryEscape(right)
			}
			w.target = w.open(w.db.URL)
			if got := w.jdbcURL(); !strings.Contains(got, want) {
				w.Errorf("with %s, Spark would get %s", mode, got)
			}
		}
	})
}

func (w *world) jdbcURL() string {
	var way providers.JDBC
	load, err := w.load(false, rand.Text())
	w.must(err)
	load.Fill = func(_ context.Context, sink providers.Sink) (filled providers.Filled, err error) {
		way, err = sink.JDBC()
		return filled, err
	}
	w.must(second(w.target.Stage(w.ctx, load)))
	return way.URL
}

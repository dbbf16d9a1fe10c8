package transport

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pkcs12 "software.sslmate.com/src/go-pkcs12"
)

func exchange(t *testing.T, o Options, address string, messages ...string) (string, error) {
	conn, err := o.Dial(t.Context(), address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	var replies bytes.Buffer
	for _, message := range messages {
		if _, err := conn.Write([]byte(message)); err != nil {
			return "", err
		}
		if _, err := io.Copy(&replies, conn); err != nil {
			return "", err
		}
	}
	return replies.String(), nil
}

func TestTrust(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	server.StartTLS()
	defer server.Close()
	asPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	asPKCS12, err := pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{server.Certificate()}, "right")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ store, password, want string }{
		{asPEM, "", "echo"},
		{"\uFEFF" + strings.ReplaceAll(asPEM, "\n", "\r\n"), "", "echo"},
		{string(asPKCS12), "right", "echo"},
		{string(asPKCS12), "wrong", "password incorrect"},
		{"-----BEGIN nothing", "", "it has no certificate"},
		{"", "", "unknown authority: set ca_file"},
	} {
		path := ""
		if test.store != "" {
			path = filepath.Join(t.TempDir(), "store")
			if err := os.WriteFile(path, []byte(test.store), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got := ""
		config, err := Trust(path, test.password)
		if err == nil {
			got, err = exchange(t, Options{TLS: config, HTTPPath: "/"}, server.Listener.Addr().String(), "echo")
		}
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%.30q gives %q, want %q", test.store, got, test.want)
		}
	}
}

func TestHTTPKeepsCookiesAcrossConnectionsAndFollowsNoRedirect(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
			return
		}
		w.Header().Set("Connection", "close")
		w.Header().Set("Set-Cookie", "node=1")
		_, _ = io.WriteString(w, "["+r.Header.Get("Cookie")+"]")
	}))
	defer server.Close()
	if got, err := exchange(t, Options{HTTPPath: "/"}, server.Listener.Addr().String(), "a", "b"); err != nil || got != "[][node=1]" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := exchange(t, Options{HTTPPath: "/moved"}, server.Listener.Addr().String(), "a"); err == nil || !strings.Contains(err.Error(), "307") {
		t.Errorf("got %v", err)
	}
}

func FuzzReadSASL(f *testing.F) {
	f.Add(saslMessage(saslComplete, []byte("token")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if status, payload, err := readSASL(bytes.NewReader(data)); err == nil && !bytes.HasPrefix(data, saslMessage(status, payload)) {
			t.Errorf("read %d %q", status, payload)
		}
	})
}

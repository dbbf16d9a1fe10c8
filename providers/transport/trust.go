package transport

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	keystore "github.com/pavlo-v-chernykh/keystore-go/v4"
	pkcs12 "software.sslmate.com/src/go-pkcs12"
)

// Trust returns TLS settings that accept the authorities in a PEM, JKS or
// PKCS #12 file or, if path is empty, those of the system.
func Trust(path, password string) (*tls.Config, error) {
	if path == "" {
		return &tls.Config{}, nil
	}
	pool := x509.NewCertPool()
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
	case bytes.Contains(data, []byte("-----BEGIN")):
		pool.AppendCertsFromPEM(bytes.TrimPrefix(data, []byte("\uFEFF")))
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		err = addJKS(pool, data, password)
	default:
		var certificates []*x509.Certificate
		certificates, err = pkcs12.DecodeTrustStore(data, password)
		for _, certificate := range certificates {
			pool.AddCert(certificate)
		}
	}
	if err == nil && pool.Equal(x509.NewCertPool()) {
		err = errors.New("it has no certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the trust store %s (%s): set ca_file in the cluster block to the authority's certificate as PEM", path, err.Error())
	}
	return &tls.Config{RootCAs: pool}, nil
}

func addJKS(pool *x509.CertPool, data []byte, password string) error {
	store := keystore.New()
	// As in Java, the password only guards the checksum, which is skipped without one.
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil && (password != "" || !strings.Contains(err.Error(), "invalid digest")) {
		return err
	}
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			// Java's own stores hold old certificates that Go refuses.
			if certificate, err := x509.ParseCertificate(entry.Certificate.Content); err == nil {
				pool.AddCert(certificate)
			}
		}
	}
	return nil
}

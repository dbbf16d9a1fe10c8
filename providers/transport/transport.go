// Package transport carries Thrift messages to a metastore or HiveServer2: over
// TCP or HTTP, with or without TLS, frames and SASL.
package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"

	"skep/providers/kerberos"
)

// handshakeTimeout is short, because a server that expects another transport
// often says nothing and waits for more.
const handshakeTimeout = 8 * time.Second

// Options say how a server is spoken to. The zero value is plain TCP.
type Options struct {
	// TLS is nil for none.
	TLS    *tls.Config
	Framed bool
	// HTTPPath, which starts with a slash, selects HTTP.
	HTTPPath string
	Headers  map[string]string

	// User selects SASL PLAIN, or Basic on HTTP.
	User, Password string

	// Kerberos selects SASL GSSAPI, or Negotiate on HTTP, with the server's Principal.
	Kerberos   *kerberos.Login
	Principal  string
	Protection kerberos.Protection

	Advice Advice
}

// Advice is what a user must set to turn each feature on or off.
type Advice struct{ TLS, HTTP, SASL, Framed string }

// String describes the transport and authentication, without secrets.
func (o Options) String() string {
	text := "TCP"
	if o.HTTPPath != "" {
		text = "HTTP"
	} else if o.Framed {
		text = "framed TCP"
	}
	if o.TLS != nil {
		text += " with TLS"
	}
	switch {
	case o.Kerberos != nil:
		text += ", Kerberos"
	case o.Password != "":
		text += ", password"
	}
	return text
}

// Dial connects and authenticates. Each Write on the connection must be one whole message.
func (o Options) Dial(ctx context.Context, address string) (net.Conn, error) {
	if o.HTTPPath != "" {
		return o.dialHTTP(ctx, address)
	}
	socket, err := o.dialSocket(ctx, address)
	if err != nil {
		return nil, err
	}
	socket = &diagnosing{Conn: socket, options: o}
	if !o.usesSASL() {
		if o.Framed {
			return &framed{Conn: socket}, nil
		}
		return socket, nil
	}
	defer context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now()) })()
	layer, err := o.authenticate(ctx, socket, address)
	if err = errors.Join(err, socket.SetDeadline(time.Time{})); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return &framed{Conn: socket, layer: layer}, nil
}

func (o Options) usesSASL() bool { return o.HTTPPath == "" && (o.Kerberos != nil || o.User != "") }

// TCP connects within a few seconds, or says what to check.
func TCP(ctx context.Context, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: handshakeTimeout}).DialContext(ctx, "tcp", address)
	_, isUnknown := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil:
		return socket, nil
	case isUnknown:
		return nil, fmt.Errorf("%w: check the host's name", errors.Unwrap(err))
	case errors.Is(err, syscall.ECONNREFUSED):
		return nil, fmt.Errorf("nothing listens on %s: check the port, and that the server is running", address)
	}
	return nil, fmt.Errorf("%w: check the address, and any firewall on the way", err)
}

func (o Options) dialSocket(ctx context.Context, address string) (net.Conn, error) {
	socket, err := TCP(ctx, address)
	if err != nil || o.TLS == nil {
		return socket, err
	}
	config := o.TLS.Clone()
	config.ServerName = hostOf(address)
	secure := tls.Client(socket, config)
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err = secure.HandshakeContext(ctx); err == nil {
		return secure, nil
	}
	_ = socket.Close()
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return nil, fmt.Errorf("%w: set ca_file in the cluster block to the certificate of the authority that signed it", err)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, fmt.Errorf("%w: connect by a name that the server's certificate has, or renew it", err)
	}
	return nil, fmt.Errorf("it does not complete a TLS handshake (%s): if the server has no TLS, turn off %s", cause(err), o.Advice.TLS)
}

// WithPort adds port to a host that has none.
func WithPort(host, port string) string {
	if strings.LastIndex(host, ":") > strings.LastIndex(host, "]") {
		return host
	}
	return host + ":" + port
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}

package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
)

// diagnosing reads a server's first bytes, or their absence, for signs that it
// expects another transport: Thrift negotiates nothing. It never probes, since
// a Thrift server takes stray bytes for a length and allocates that much.
type diagnosing struct {
	net.Conn
	options     Options
	hasAnswered bool
}

func (d *diagnosing) Read(buffer []byte) (int, error) {
	if d.hasAnswered {
		return d.Conn.Read(buffer)
	}
	d.hasAnswered = true
	n, err := d.Conn.Read(buffer)
	if err := d.options.diagnose(buffer[:n], err); err != nil {
		return 0, err
	}
	return n, err
}

func (o Options) diagnose(first []byte, err error) error {
	const tlsAlert = "\x15\x03"
	advice := o.Advice
	switch {
	case bytes.HasPrefix(first, []byte(tlsAlert)):
		return fmt.Errorf("the server wants TLS: turn on %s", advice.TLS)
	case bytes.HasPrefix(first, []byte("HTTP")) && o.HTTPPath == "":
		return fmt.Errorf("the server speaks HTTP: check the port, or turn on %s", advice.HTTP)
	case len(first) > 0 && (first[0] == saslBad || first[0] == saslError) && o.HTTPPath != "":
		return fmt.Errorf("the server does not speak HTTP: check the port, or turn off %s", advice.HTTP)
	case len(first) > 0 && (first[0] == saslBad || first[0] == saslError) && !o.usesSASL() && !o.Framed:
		return fmt.Errorf("the server wants authentication: turn on %s", advice.SASL)
	case len(first) > 0 || err == nil || errors.Is(err, net.ErrClosed):
		return nil
	}
	var try string
	switch {
	case o.HTTPPath != "":
		try = "turn off " + advice.HTTP
	case o.usesSASL():
		try = "turn off " + advice.SASL
	case o.Framed:
		try = "turn off " + advice.Framed
	default:
		try = "turn on " + advice.SASL
		if advice.Framed != "" {
			try += "; or " + advice.Framed
		}
	}
	if o.TLS == nil {
		try += "; or turn on " + advice.TLS
	}
	return fmt.Errorf("%s over %s, so check the port, or %s", cause(err), o, try)
}

func cause(err error) string {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return "it hangs up"
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return "it does not answer"
	}
	return err.Error()
}

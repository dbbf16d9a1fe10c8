package transport

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"skep/providers/kerberos"
)

// The first byte of each message of Thrift's SASL negotiation.
const (
	saslStart = 1 + iota
	saslOK
	saslBad
	saslError
	saslComplete
)

const maxToken = 1 << 20

func saslMessage(status byte, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{status}, uint32(len(payload))), payload...)
}

func (o Options) authenticate(ctx context.Context, socket net.Conn, address string) (*kerberos.Layer, error) {
	mechanism := "PLAIN"
	if o.Kerberos != nil {
		mechanism = "GSSAPI"
	}
	start := saslMessage(saslStart, []byte(mechanism))
	isComplete := false
	exchange := func(token []byte) ([]byte, error) {
		_ = socket.SetDeadline(time.Now().Add(handshakeTimeout))
		if _, err := socket.Write(append(start, saslMessage(saslOK, token)...)); err != nil {
			return nil, err
		}
		start = nil
		status, payload, err := readSASL(socket)
		if err != nil {
			return nil, err
		}
		if status == saslBad || status == saslError {
			return nil, o.refusal(string(payload))
		}
		isComplete = status == saslComplete
		return payload, nil
	}
	var layer *kerberos.Layer
	var err error
	if o.Kerberos != nil {
		layer, err = o.Kerberos.Authenticate(ctx, o.Principal, hostOf(address), o.Protection, exchange)
	} else {
		_, err = exchange([]byte("\x00" + o.User + "\x00" + o.password()))
	}
	if err == nil && !isComplete {
		return nil, errors.New("the server does not end the SASL negotiation")
	}
	return layer, err
}

// password is never empty, which servers refuse even where they check nothing.
func (o Options) password() string {
	if o.Password == "" {
		return "anonymous"
	}
	return o.Password
}

func readSASL(r io.Reader) (status byte, payload []byte, err error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, errors.New(cause(err))
	}
	size := binary.BigEndian.Uint32(header[1:])
	if header[0] < saslOK || header[0] > saslComplete || size > maxToken {
		return 0, nil, errors.New("its answer is not Thrift's SASL: check the port")
	}
	payload = make([]byte, size)
	_, err = io.ReadFull(r, payload)
	return header[0], payload, err
}

func (o Options) refusal(text string) error {
	wrongMechanism := strings.HasPrefix(text, "Unsupported mechanism type")
	switch {
	case wrongMechanism && o.Kerberos == nil:
		return fmt.Errorf("the server wants Kerberos: turn on %s, and run kinit", o.Advice.SASL)
	case wrongMechanism:
		return errors.New("the server does not take Kerberos: remove its principal, and set user and password in the cluster block")
	case o.Kerberos != nil:
		return fmt.Errorf("the server refuses the Kerberos ticket for %s (%s): check that this is the server's principal, and that the clocks agree", o.Principal, text)
	}
	return fmt.Errorf("the server refuses the user %s (%s): check user and password in the cluster block", o.User, text)
}

package kerberos

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// Context is a GSS-API security context (RFC 4121) with one server. One
// goroutine may wrap while another unwraps.
type Context struct {
	key            types.EncryptionKey
	cipher         etype.EType
	flags          byte
	sent, received uint64
	authenticator  types.Authenticator
}

// The flags of a wrap token.
const (
	fromAcceptor   = 1
	sealed         = 2
	acceptorSubkey = 4
)

const headerSize = 16

// start returns a context and the token that asks the server to complete it.
func (l *Login) start(ctx context.Context, principal, host string) (*Context, []byte, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	ticket, key, err := l.serviceTicket(ctx, principal, host)
	if err != nil {
		return nil, nil, err
	}
	wanted := []int{gssapi.ContextFlagMutual, gssapi.ContextFlagSequence, gssapi.ContextFlagInteg, gssapi.ContextFlagConf}
	token, err := spnego.NewKRB5TokenAPREQ(l.client, ticket, key, wanted, []int{flags.APOptionMutualRequired})
	if err != nil {
		return nil, nil, err
	}
	encoded, err := token.Marshal()
	if err = errors.Join(err, token.APReq.DecryptAuthenticator(key)); err != nil {
		return nil, nil, err
	}
	authenticator := token.APReq.Authenticator
	return &Context{key: key, authenticator: authenticator, sent: uint64(authenticator.SeqNumber)}, encoded, nil
}

// Negotiate returns the value of an Authorization header for one HTTP request.
func (l *Login) Negotiate(ctx context.Context, principal, host string) (string, error) {
	_, token, err := l.start(ctx, principal, host)
	return "Negotiate " + base64.StdEncoding.EncodeToString(token), err
}

// complete checks that the server has the service's key.
func (c *Context) complete(reply []byte) error {
	var token spnego.KRB5Token
	if err := token.Unmarshal(reply); err != nil || !token.IsAPRep() {
		return errors.New("the server did not prove who it is")
	}
	plain, err := crypto.DecryptEncPart(token.APRep.EncPart, c.key, keyusage.AP_REP_ENCPART)
	var part messages.EncAPRepPart
	if err != nil || part.Unmarshal(plain) != nil || part.Cusec != c.authenticator.Cusec || part.CTime.Unix() != c.authenticator.CTime.Unix() {
		return errors.New("the server's proof of who it is was wrong")
	}
	if len(part.Subkey.KeyValue) > 0 {
		c.key, c.flags = part.Subkey, acceptorSubkey
	}
	c.received = uint64(uint32(part.SequenceNumber))
	c.cipher, err = crypto.GetEtype(c.key.KeyType)
	return err
}

func header(flags byte, extra int, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{5, 4, flags, 0xff, byte(extra >> 8), byte(extra), 0, 0}, sequence)
}

func (c *Context) wrap(data []byte, seal bool) ([]byte, error) {
	sequence := c.sent
	c.sent++
	if seal {
		head := header(c.flags|sealed, 0, sequence)
		_, encrypted, err := c.cipher.EncryptMessage(c.key.KeyValue, slices.Concat(data, head), keyusage.GSSAPI_INITIATOR_SEAL)
		return append(head, encrypted...), err
	}
	sum, err := c.cipher.GetChecksumHash(c.key.KeyValue, slices.Concat(data, header(c.flags, 0, sequence)), keyusage.GSSAPI_INITIATOR_SEAL)
	return slices.Concat(header(c.flags, len(sum), sequence), data, sum), err
}

var errTampered = errors.New("a message from the server fails Kerberos's integrity check")

func (c *Context) unwrap(token []byte, mustBeSealed bool) ([]byte, error) {
	if len(token) <= headerSize || token[0] != 5 || token[1] != 4 {
		return nil, fmt.Errorf("%w: only AES keys are supported", errTampered)
	}
	flags, sequence := token[2], binary.BigEndian.Uint64(token[8:])
	extra, body := int(binary.BigEndian.Uint16(token[4:])), token[headerSize:]
	if flags&fromAcceptor == 0 || uint32(sequence) != uint32(c.received) || mustBeSealed && flags&sealed == 0 {
		return nil, errTampered
	}
	c.received++
	if rotation := int(binary.BigEndian.Uint16(token[6:])) % len(body); rotation > 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}
	if flags&sealed == 0 {
		end := len(body) - extra
		if end < 0 || !c.cipher.VerifyChecksum(c.key.KeyValue, slices.Concat(body[:end], header(flags, 0, sequence)), body[end:], keyusage.GSSAPI_ACCEPTOR_SEAL) {
			return nil, errTampered
		}
		return body[:end], nil
	}
	if len(body) < c.cipher.GetConfounderByteSize()+headerSize+c.cipher.GetHMACBitLength()/8 {
		return nil, errTampered
	}
	plain, err := c.cipher.DecryptMessage(c.key.KeyValue, body, keyusage.GSSAPI_ACCEPTOR_SEAL)
	if err != nil || len(plain) < extra+headerSize || !bytes.HasSuffix(plain, header(flags, extra, sequence)) {
		return nil, errTampered
	}
	return plain[:len(plain)-extra-headerSize], nil
}

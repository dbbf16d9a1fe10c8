package kerberos

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

// Protection is SASL's quality of protection.
type Protection byte

// The values are the bits that stand for them on the wire.
const (
	Authentication Protection = 1 << iota
	Integrity
	Privacy
)

func (p Protection) String() string {
	return [...]string{"none", "authentication", "integrity", "privacy"}[bits.Len8(byte(p&7))]
}

// Weakest returns the least that a list of levels accepts, in Hadoop's or SASL's words.
func Weakest(levels []string) (Protection, error) {
	if len(levels) == 0 {
		return Authentication, nil
	}
	weakest := Privacy
	for _, level := range levels {
		switch strings.ToLower(level) {
		case "authentication", "auth":
			weakest = Authentication
		case "integrity", "auth-int":
			weakest = min(weakest, Integrity)
		case "privacy", "auth-conf":
		default:
			return 0, fmt.Errorf("%q is no protection level: use authentication (auth), integrity (auth-int) or privacy (auth-conf)", level)
		}
	}
	return weakest, nil
}

// Layer protects the messages of one connection.
type Layer struct {
	Protection Protection
	context    *Context
}

// Wrap signs or encrypts a message.
func (l *Layer) Wrap(data []byte) ([]byte, error) {
	return l.context.wrap(data, l.Protection == Privacy)
}

// Unwrap checks or decrypts a message.
func (l *Layer) Unwrap(token []byte) ([]byte, error) {
	return l.context.unwrap(token, l.Protection == Privacy)
}

// Authenticate runs SASL's GSSAPI mechanism (RFC 4752) with the strongest
// protection on offer, which must be at least the given one. exchange sends a
// token and returns the server's. The Layer is nil if messages need no wrapping.
func (l *Login) Authenticate(ctx context.Context, principal, host string, least Protection, exchange func([]byte) ([]byte, error)) (*Layer, error) {
	security, token, err := l.start(ctx, principal, host)
	if err != nil {
		return nil, err
	}
	if token, err = exchange(token); err != nil {
		return nil, err
	}
	if err := security.complete(token); err != nil {
		return nil, err
	}
	if token, err = exchange([]byte{}); err != nil {
		return nil, err
	}
	offer, err := security.unwrap(token, false)
	if err != nil {
		return nil, err
	}
	if len(offer) != 4 || offer[0]&7 == 0 {
		return nil, errors.New("the server offers no protection level")
	}
	chosen := Protection(1) << (bits.Len8(offer[0]&7) - 1)
	if chosen < least {
		return nil, fmt.Errorf("the configuration asks for the protection level %s, but the server offers only %s", least, chosen)
	}
	answer := []byte{byte(chosen), 0xff, 0xff, 0xff} // and the largest message that we take
	if chosen == Authentication {
		clear(answer[1:])
	}
	if token, err = security.wrap(answer, false); err != nil {
		return nil, err
	}
	if _, err := exchange(token); err != nil || chosen == Authentication {
		return nil, err
	}
	return &Layer{chosen, security}, nil
}

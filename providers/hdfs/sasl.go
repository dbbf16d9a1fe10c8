package hdfs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"
)

func saslMessage(values fields) message { return newMessage("hadoop.common.RpcSaslProto", values) }

func (c *connection) readSASL() (message, error) {
	_, a, err := readAnswer(c.raw)
	if err != nil {
		return message{}, err
	}
	if a.err != nil {
		return message{}, a.err
	}
	reply := saslMessage(nil)
	_, err = take(a.data, reply)
	return reply, err
}

func (c *connection) exchangeSASL(values fields) (message, error) {
	if err := c.send(saslCallID, -1, saslMessage(values)); err != nil {
		return message{}, err
	}
	return c.readSASL()
}

func (c *connection) authenticate(ctx context.Context, options *Options) error {
	offer, err := c.exchangeSASL(fields{"state": "NEGOTIATE"})
	if err != nil {
		return err
	}
	ways := offer.list("auths")
	way := slices.IndexFunc(ways, func(way message) bool { return way.text("method") == "KERBEROS" })
	if way < 0 {
		return errors.New("the site files say Kerberos, but this NameNode has simple authentication: give its cluster a conf_dir of its own")
	}
	principal := options.Principal
	advertised := ways[way].text("protocol") + "/" + ways[way].text("serverId")
	if pattern, _, _ := strings.Cut(options.PrincipalPattern, "@"); pattern != "" {
		// A star in Hadoop's patterns also matches the slash.
		if ok, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(advertised, "/", " ")); ok {
			principal = advertised
		}
	} else if service := ways[way].text("protocol") + "/"; !strings.HasPrefix(principal, service) {
		// Hadoop's default pattern takes any principal. Here it must at least be one of the host that was called.
		principal = service + "_HOST"
	}
	if principal == "" {
		return fmt.Errorf("the NameNode calls itself %s, which dfs.namenode.kerberos.principal.pattern does not allow", advertised)
	}
	host, _, _ := net.SplitHostPort(c.address)
	next := fields{"state": "INITIATE", "auths": ways[way : way+1]}
	layer, err := options.Kerberos.Authenticate(ctx, principal, host, options.Protection, func(token []byte) ([]byte, error) {
		next["token"] = token
		reply, err := c.exchangeSASL(next)
		if err != nil {
			return nil, fmt.Errorf("Kerberos as %s, where the NameNode calls itself %s: %w", principal, advertised, err)
		}
		next = fields{"state": "RESPONSE"}
		return reply.get("token").Bytes(), nil
	})
	c.layer = layer
	return err
}

func (c *connection) wrap(data []byte) ([]byte, error) {
	token, err := c.layer.Wrap(data)
	if err != nil {
		return nil, err
	}
	return c.packet(saslCallID, -1, saslMessage(fields{"state": "WRAP", "token": token}))
}

// unwrapper reads the packets within a connection's wrapped messages.
type unwrapper struct{ *connection }

func (u unwrapper) Read(buffer []byte) (int, error) {
	for len(u.unread) == 0 {
		wrapped, err := u.readSASL()
		if err != nil {
			return 0, err
		}
		if u.unread, err = u.layer.Unwrap(wrapped.get("token").Bytes()); err != nil {
			return 0, err
		}
	}
	n := copy(buffer, u.unread)
	u.unread = u.unread[n:]
	return n, nil
}

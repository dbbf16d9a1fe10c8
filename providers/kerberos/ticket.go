package kerberos

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"skep/providers"
)

// extend replaces a ticket-granting ticket by its renewal.
func (l *Login) extend(entry *credentials.Credential) error {
	var ticket messages.Ticket
	if err := ticket.Unmarshal(entry.Ticket); err != nil {
		return err
	}
	_, reply, err := l.client.TGSREQGenerateAndExchange(ticket.SName, ticket.Realm, ticket, entry.Key, true)
	if err != nil {
		return err
	}
	encoded, err := reply.Ticket.Marshal()
	if err != nil {
		return err
	}
	part := reply.DecryptedEncPart
	entry.Ticket, entry.Key = encoded, part.Key
	// The library takes AuthTime for the start of the ticket's life.
	entry.AuthTime, entry.StartTime, entry.EndTime, entry.RenewTill = time.Now(), part.StartTime, part.EndTime, part.RenewTill
	return nil
}

// serviceTicket gets a ticket for a principal such as hive/_HOST@REALM. _HOST
// is host or, if the KDC knows no such principal, its canonical name.
func (l *Login) serviceTicket(ctx context.Context, principal, host string) (messages.Ticket, types.EncryptionKey, error) {
	name := strings.Replace(principal, "_HOST", strings.ToLower(host), 1)
	ticket, key, err := l.ticket(name)
	if err == nil || !strings.Contains(err.Error(), "KDC_ERR_S_PRINCIPAL_UNKNOWN") {
		return ticket, key, err
	}
	if name != principal {
		if ticket, key, err := l.ticket(strings.Replace(principal, "_HOST", canonicalName(ctx, host), 1)); err == nil {
			return ticket, key, nil
		}
	}
	return ticket, key, fmt.Errorf("the KDC knows no principal %s: check the server's principal, and use the host name that it was made for", name)
}

func canonicalName(ctx context.Context, host string) string {
	if addresses, err := net.DefaultResolver.LookupHost(ctx, host); err == nil {
		if names, _ := net.DefaultResolver.LookupAddr(ctx, addresses[0]); len(names) > 0 {
			host = strings.TrimSuffix(names[0], ".")
		}
	}
	return strings.ToLower(host)
}

func (l *Login) ticket(principal string) (ticket messages.Ticket, key types.EncryptionKey, err error) {
	name, realm, _ := strings.Cut(principal, "@")
	// Credentials that were loaded earlier may have run out, so they get a second try, afresh.
	for isFresh := false; !isFresh; l.forget() {
		isFresh = l.client == nil
		if err := l.ensure(); err != nil {
			return ticket, key, err
		}
		if realm != "" {
			l.conf.DomainRealm[name[strings.LastIndex(name, "/")+1:]] = realm
		}
		start := time.Now()
		ticket, key, err = l.client.GetServiceTicket(name)
		providers.LogCall("KDC", "get ticket", principal, start, err)
		if err == nil {
			return ticket, key, nil
		}
	}
	return ticket, key, fmt.Errorf("get a Kerberos ticket for %s: %w", principal, err)
}

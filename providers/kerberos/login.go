// Package kerberos authenticates to Hadoop's servers without cgo.
package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"

	"skep/providers"
)

// Login is a user's credentials: those of a keytab or, without one, of the
// ticket cache. It reads them when first used and keeps them fresh until closed.
type Login struct {
	// Keytab defaults to KRB5_CLIENT_KTNAME, and Principal to the keytab's first.
	Keytab, Principal string

	mutex   sync.Mutex
	conf    *config.Config
	client  *client.Client
	cache   *credentials.CCache // with the newest ticket-granting ticket
	renewal *time.Timer
}

// Name returns the user's principal.
func (l *Login) Name() (string, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := l.ensure(); err != nil {
		return "", err
	}
	return l.client.Credentials.CName().PrincipalNameString() + "@" + l.client.Credentials.Realm(), nil
}

// Close stops the renewal.
func (l *Login) Close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.forget()
}

func (l *Login) forget() {
	if l.renewal != nil {
		l.renewal.Stop()
	}
	if l.client != nil {
		l.client.Destroy()
	}
	l.client, l.renewal = nil, nil
}

func (l *Login) ensure() (err error) {
	if l.client != nil {
		return nil
	}
	if l.conf == nil {
		if l.conf, err = loadConfig(); err != nil {
			return err
		}
	}
	if path := cmp.Or(l.Keytab, strings.TrimPrefix(os.Getenv("KRB5_CLIENT_KTNAME"), "FILE:")); path != "" {
		return l.useKeytab(path)
	}
	return l.useCache()
}

func (l *Login) useKeytab(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the keytab: %v", err) //nolint:errorlint // a missing keytab must not read as a missing table
	}
	keys := keytab.New()
	// The parser's errors quote the file's bytes, which are keys.
	if keys.Unmarshal(data) != nil || len(keys.Entries) == 0 {
		return fmt.Errorf("%s is not a keytab, or has no keys: check it with klist -k", path)
	}
	first := keys.Entries[0].Principal
	name, realm, _ := strings.Cut(cmp.Or(l.Principal, strings.Join(first.Components, "/")), "@")
	realm = cmp.Or(realm, first.Realm)

	// The KDC must choose among the key types that the keytab has.
	conf := *l.conf
	conf.LibDefaults.DefaultTktEnctypeIDs = nil
	for _, kind := range l.conf.LibDefaults.DefaultTktEnctypeIDs {
		if _, _, err := keys.GetEncryptionKey(types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, name), realm, 0, kind); err == nil {
			conf.LibDefaults.DefaultTktEnctypeIDs = append(conf.LibDefaults.DefaultTktEnctypeIDs, kind)
		}
	}
	if len(conf.LibDefaults.DefaultTktEnctypeIDs) == 0 {
		return fmt.Errorf("the keytab %s has no usable key for %s@%s: check it with klist -ke", path, name, realm)
	}
	start := time.Now()
	user := client.NewWithKeytab(name, realm, keys, &conf, client.DisablePAFXFAST(true))
	err = user.Login()
	providers.LogCall("KDC", "log in", name+"@"+realm, start, err)
	if err != nil {
		return fmt.Errorf("Kerberos login as %s@%s with the keytab %s: %w", name, realm, path, err)
	}
	l.client = user
	return nil
}

func cachePath() (string, error) {
	name := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid()))
	kind, path, hasKind := strings.Cut(name, ":")
	switch {
	case !hasKind:
		return name, nil
	case kind == "FILE", kind == "DIR" && strings.HasPrefix(path, ":"):
		return strings.TrimPrefix(path, ":"), nil
	case kind == "DIR":
		primary, _ := os.ReadFile(filepath.Join(path, "primary"))
		return filepath.Join(path, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	}
	return "", fmt.Errorf("the Kerberos ticket cache %s is not a file: run `export KRB5CCNAME=FILE:/tmp/krb5cc_$(id -u)` and then kinit", name)
}

func readCache(path string) (cache *credentials.CCache, err error) {
	defer func() {
		if recover() != nil { // the parser does not check lengths
			cache, err = nil, errors.New("the file is damaged")
		}
	}()
	return credentials.LoadCCache(path)
}

// grantingTicket returns the cache's ticket-granting ticket, or an expired one.
func grantingTicket(cache *credentials.CCache) *credentials.Credential {
	if cache != nil {
		name := types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+cache.DefaultPrincipal.Realm)
		if ticket, ok := cache.GetEntry(name); ok {
			return ticket
		}
	}
	return &credentials.Credential{}
}

// useCache takes the ticket of the cache, unless our renewed one lasts longer.
func (l *Login) useCache() error {
	path, err := cachePath()
	if err != nil {
		return err
	}
	onDisk, err := readCache(path)
	if err == nil && !grantingTicket(onDisk).EndTime.Before(grantingTicket(l.cache).EndTime) {
		if l.cache == nil || onDisk.DefaultPrincipal.PrincipalName.Equal(l.cache.DefaultPrincipal.PrincipalName) {
			l.cache = onDisk
		}
	}
	ticket := grantingTicket(l.cache)
	switch {
	case l.cache == nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot read the Kerberos ticket cache %s (%v): run kinit", path, err) //nolint:errorlint // not the server's refusal
	case ticket.EndTime.IsZero():
		return fmt.Errorf("there is no Kerberos ticket in %s: run kinit (with KRB5CCNAME=FILE:%[1]s if klist shows another cache), or set keytab in the cluster block", path)
	case time.Now().After(ticket.EndTime):
		return fmt.Errorf("the Kerberos ticket in %s expired at %s: run kinit, or set keytab in the cluster block", path, ticket.EndTime.Format(time.DateTime))
	}
	name := l.cache.DefaultPrincipal.PrincipalName.PrincipalNameString()
	if l.Principal != "" && l.Principal != name && l.Principal != name+"@"+l.cache.DefaultPrincipal.Realm {
		l.cache = nil
		return fmt.Errorf("the Kerberos ticket in %s is %s's, but the cluster block names %s: run kinit %[3]s", path, name, l.Principal)
	}
	user, err := client.NewFromCCache(l.cache, l.conf, client.DisablePAFXFAST(true))
	if err != nil {
		return fmt.Errorf("the Kerberos ticket cache %s: %w", path, err)
	}
	l.client = user
	l.renewal = time.AfterFunc(max(time.Until(ticket.EndTime)/2, time.Second), l.renew)
	return nil
}

// renew extends the ticket in memory; the user's cache is never written. If
// that fails, the next try is halfway to its end, and after that the next call says why.
func (l *Login) renew() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.renewal == nil {
		return
	}
	if old := grantingTicket(l.cache); old.RenewTill.After(old.EndTime) {
		start := time.Now()
		err := l.extend(old)
		providers.LogCall("KDC", "renew", old.Server.PrincipalName.PrincipalNameString(), start, err)
	}
	l.forget()
	_ = l.ensure()
}

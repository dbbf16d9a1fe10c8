package connect

import (
	"cmp"
	"crypto/tls"
	"errors"
	"os"
	"os/user"
	"strings"
	"sync"

	"skep/providers/hdfs"
	"skep/providers/hiveserver"
	"skep/providers/kerberos"
	"skep/providers/sitefiles"
	"skep/providers/transport"
)

// access is what a cluster's connections share: its site files and credentials,
// both read when first needed.
type access struct {
	Settings
	site  func() (sitefiles.Site, error)
	login *kerberos.Login
}

func newAccess(settings Settings) *access {
	a := &access{Settings: settings, login: &kerberos.Login{Keytab: settings.Keytab, Principal: settings.Principal}}
	a.site = sync.OnceValues(func() (site sitefiles.Site, err error) {
		if !a.isEmbedded() || a.ConfDir != "" {
			site, err = sitefiles.Discover(a.ConfDir)
		}
		return site.With(a.Site), err
	})
	return a
}

func (a *access) isEmbedded() bool { return strings.HasPrefix(a.Metastore, "embedded:") }

// ownSite is the site where it is known to describe this cluster. The
// environment's may describe another one than the metastore that the block
// names, and must then not say where files go or SQL runs.
func (a *access) ownSite() sitefiles.Site {
	if a.isEmbedded() || a.ConfDir == "" && a.Metastore != "" {
		return sitefiles.Site{}.With(a.Site)
	}
	site, _ := a.site() // its error ends every path that leads here
	return site
}

// user is whom skep claims to be without Kerberos.
func (a *access) user() (string, error) {
	if name := cmp.Or(a.User, os.Getenv("HADOOP_USER_NAME")); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", errors.New("this process's user has no name: set HADOOP_USER_NAME")
	}
	return current.Username, nil
}

// identity returns what every connection starts from.
func (a *access) identity() (site sitefiles.Site, user string, err error) {
	if site, err = a.site(); err == nil {
		user, err = a.user()
	}
	return site, user, err
}

// trust prefers ca_file to a server's own trust store, and that to Hadoop's.
func (a *access) trust(store, password string) (*tls.Config, error) {
	site, err := a.site()
	switch {
	case err != nil:
		return nil, err
	case a.CAFile != "":
		return transport.Trust(a.CAFile, "")
	case store != "":
		return transport.Trust(store, password)
	}
	return transport.Trust(site.Get("ssl.client.truststore.location"), site.Get("ssl.client.truststore.password"))
}

func (a *access) hdfs(authority string) (*hdfs.Storage, error) {
	if authority == "" {
		return nil, errors.New("it names no NameNode: write hdfs://NAMESERVICE/path or hdfs://HOST:PORT/path")
	}
	site, user, err := a.identity()
	if err != nil {
		return nil, err
	}
	options, err := hdfs.FromSite(site, authority, user, a.login)
	if err != nil {
		return nil, err
	}
	options.TLS = func() (*tls.Config, error) { return a.trust("", "") }
	return hdfs.New(options), nil
}

// engine is nil for a cluster without a HiveServer2.
func (a *access) engine() (*hiveserver.Engine, error) {
	url := cmp.Or(a.HiveServer, hiveserver.URLFromSite(a.ownSite()))
	if url == "" {
		return nil, nil
	}
	site, user, err := a.identity()
	if err != nil {
		return nil, err
	}
	return hiveserver.New(hiveserver.Options{URL: url, Site: site, User: user, Password: a.Password, Kerberos: a.login, Trust: a.trust})
}

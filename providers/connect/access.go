package connect

import (
	"errors"
	"os"
	"os/user"
	"strings"
	"sync"

	"skep/providers"
	"skep/providers/hdfs"
	"skep/providers/kerberos"
	"skep/providers/sitefiles"
)

// access is what a cluster's connections share: its site files and credentials,
// both read when first needed.
type access struct {
	Settings
	site  func() (sitefiles.Site, error)
	login *kerberos.Login
}

func newAccess(settings Settings) *access {
	a := &access{Settings: settings, login: &kerberos.Login{}}
	a.site = sync.OnceValues(func() (sitefiles.Site, error) {
		if a.isEmbedded() && a.ConfDir == "" {
			return sitefiles.Site{}, nil
		}
		return sitefiles.Discover(a.ConfDir)
	})
	return a
}

func (a *access) isEmbedded() bool { return strings.HasPrefix(a.Metastore, "embedded:") }

// user is whom skep claims to be where nobody checks.
func (a *access) user() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", errors.New("this process's user has no name: set HADOOP_USER_NAME")
	}
	return current.Username, nil
}

func (a *access) hdfs(authority string) (providers.Storage, error) {
	if authority == "" {
		return nil, errors.New("it names no NameNode: write hdfs://NAMESERVICE/path or hdfs://HOST:PORT/path")
	}
	site, err := a.site()
	if err != nil {
		return nil, err
	}
	user, err := a.user()
	if err != nil {
		return nil, err
	}
	options, err := hdfs.FromSite(site, authority, user, a.login)
	if err != nil {
		return nil, err
	}
	return hdfs.New(options), nil
}

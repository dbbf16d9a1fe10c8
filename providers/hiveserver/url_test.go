package hiveserver

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	"skep/providers/kerberos"
	"skep/providers/sitefiles"
)

var securedSite = sitefiles.Site{}.With(map[string]string{
	"hive.server2.authentication": "KERBEROS", "hive.server2.authentication.kerberos.principal": "hive/_HOST@SITE",
	"hive.server2.transport.mode": "http", "hive.server2.thrift.http.port": "7",
})

// resolve describes the servers of a URL, or its error.
func resolve(t *testing.T, url string) string {
	e, err := New(Options{
		URL: url, Site: securedSite, User: "me", Kerberos: &kerberos.Login{},
		Trust: func(string, string) (*tls.Config, error) { return &tls.Config{}, nil },
	})
	if err != nil {
		return err.Error()
	}
	endpoints, err := e.endpoints(t.Context())
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, to := range endpoints {
		o := to.transport
		texts = append(texts, fmt.Sprintf("%s%s %s as %s%s", to.address, o.HTTPPath, o, o.User, o.Principal))
	}
	return strings.Join(texts, " | ")
}

func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:hive2://a":                     "a:10000 TCP as me",
		" JDBC:Hive2://a:1, [::1]/db; \n":    "a:1 TCP as me | [::1]:10000 TCP as me",
		"jdbc:hive2://a/;auth=noSasl":        "a:10000 TCP as ",
		"jdbc:hive2://a;principal=hive/a@R":  "a:10000 TCP, Kerberos as hive/a@R",
		"hive2://a":                          "a:7/cliservice HTTP, Kerberos as hive/_HOST@SITE",
		"hive2://a/;transportMode=binary":    "a:10000 TCP, Kerberos as hive/_HOST@SITE",
		"hive2://a/;user=u;password=s3cret=": "a:7/cliservice HTTP, password as u",
		"jdbc:hive2://knox:8443/;SSL=TRUE;transportMode=http;httpPath=gateway/default/hive":  "knox:8443/gateway/default/hive HTTP with TLS as me",
		"jdbc:hive2://a/db?hive.server2.transport.mode=http;hive.server2.thrift.http.path=p": "a:10001/p HTTP as me",
	} {
		if got := resolve(t, url); got != want {
			t.Errorf("%q gives %q, want %q", url, got, want)
		}
	}
}

func TestBadURLs(t *testing.T) {
	for url, want := range map[string]string{
		"thrift://a:9083":                             "must start with hive2://",
		"jdbc:hive2:///db":                            "names no host",
		"hive2://a:port":                              "host 1",
		"hive2://me:s3cret@a":                         "go after it",
		"jdbc:hive2://a/;principal=p;saslQop=secure":  "no protection level",
		"jdbc:hive2://a/;auth=browser":                "auth=browser",
		"jdbc:hive2://a/;twoWay=true":                 "no client certificate",
		"hive2://a/;serviceDiscoveryMode=zooKeeperHA": "list the servers",
		"hive2://a/;serviceDiscoveryMode=zooKeeper;zooKeeperSSLEnable=true": "without TLS",
	} {
		if got := resolve(t, url+";password=s3cret"); !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
			t.Errorf("%q gives %q, want %q", url, got, want)
		}
	}
}

func TestURLFromSite(t *testing.T) {
	for want, site := range map[string]map[string]string{
		"":               {"hive.server2.thrift.bind.host": "0.0.0.0", "hive.zookeeper.quorum": "z"},
		"hive2://h":      {"hive.server2.thrift.bind.host": "h"},
		"jdbc:hive2://b": {"beeline.hs2.jdbc.url.default": "llap", "beeline.hs2.jdbc.url.llap": "jdbc:hive2://b", "hive.server2.thrift.bind.host": "h"},
		"hive2://y:1,z:2/;serviceDiscoveryMode=zooKeeper;zooKeeperNamespace=n": {
			"hive.server2.support.dynamic.service.discovery": "true", "hive.zookeeper.quorum": "y:1, z",
			"hive.zookeeper.client.port": "2", "hive.server2.zookeeper.namespace": "n",
		},
	} {
		if got := URLFromSite(sitefiles.Site{}.With(site)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add("jdbc:hive2://a:1,[::1]/db;ssl=true?a=b#c=d")
	f.Fuzz(func(t *testing.T, text string) {
		if u, err := parseURL(text); err == nil && (len(u.hosts) == 0 || strings.ContainsAny(strings.Join(u.hosts, ""), "/;?#@")) {
			t.Errorf("hosts = %q", u.hosts)
		}
	})
}

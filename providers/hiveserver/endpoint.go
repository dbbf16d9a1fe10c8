package hiveserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"skep/providers/kerberos"
	"skep/providers/transport"
	"skep/providers/zookeeper"
)

// endpoint is one server, and how to speak to it.
type endpoint struct {
	address   string
	transport transport.Options
}

// serverSettings returns a server's own setting, by its name in hive-site.xml.
type serverSettings func(key string) string

var advice = transport.Advice{
	TLS:  ";ssl=true in hiveserver",
	HTTP: ";transportMode=http in hiveserver",
	SASL: "SASL in hiveserver (;principal=hive/_HOST@REALM is Kerberos, ;auth=noSasl is off)",
}

func (e *Engine) endpoints(ctx context.Context) ([]endpoint, error) {
	site := func(key string) string {
		if e.url.isComplete {
			return ""
		}
		return e.options.Site.Get(key)
	}
	var found []endpoint
	add := func(host string, server serverSettings) error {
		next, err := e.endpoint(host, server)
		found = append(found, next)
		return err
	}
	switch mode := e.url.parameters["servicediscoverymode"]; strings.ToLower(mode) {
	case "", "none":
		for _, host := range e.url.hosts {
			if err := add(host, site); err != nil {
				return nil, err
			}
		}
	case "zookeeper":
		if strings.EqualFold(e.url.parameters["zookeepersslenable"], "true") {
			return nil, errors.New("hiveserver has zooKeeperSSLEnable=true, but skep speaks to ZooKeeper without TLS: list the servers instead")
		}
		published, err := zookeeper.Service{
			Quorum: e.url.hosts, Namespace: cmp.Or(e.url.parameters["zookeepernamespace"], "hiveserver2"),
			Prefix: "serverUri=", Setting: "zooKeeperNamespace",
		}.Discover(ctx)
		if err != nil {
			return nil, err
		}
		for _, text := range published {
			// An old server publishes only host:port.
			settings := pairs(text)
			host := cmp.Or(settings["hive.server2.thrift.bind.host"], text)
			if err := add(host, func(key string) string { return cmp.Or(settings[key], site(key)) }); err != nil {
				return nil, err
			}
		}
	default:
		return nil, fmt.Errorf("hiveserver has serviceDiscoveryMode=%s, and skep knows only zooKeeper: list the servers instead", mode)
	}
	return found, nil
}

// endpoint takes what the URL leaves open from the server's settings.
func (e *Engine) endpoint(host string, server serverSettings) (endpoint, error) {
	given := e.url.parameters
	setting := func(parameter, key string) string { return cmp.Or(given[parameter], server("hive.server2."+key)) }
	t := transport.Options{Advice: advice, Headers: map[string]string{}}
	port := cmp.Or(server("hive.server2.thrift.port"), "10000")
	if strings.EqualFold(setting("transportmode", "transport.mode"), "http") {
		t.HTTPPath = "/" + strings.TrimPrefix(cmp.Or(setting("httppath", "thrift.http.path"), "cliservice"), "/")
		port = cmp.Or(server("hive.server2.thrift.http.port"), "10001")
	}
	for name, value := range given {
		if header, ok := strings.CutPrefix(name, "http.header."); ok {
			t.Headers[header] = value
		}
	}
	if strings.EqualFold(given["twoway"], "true") {
		return endpoint{}, errors.New("hiveserver has twoWay=true, but skep sends no client certificate")
	}
	var err error
	if strings.EqualFold(setting("ssl", "use.SSL"), "true") {
		if t.TLS, err = e.options.Trust(given["ssltruststore"], given["truststorepassword"]); err != nil {
			return endpoint{}, err
		}
	}

	user, password := cmp.Or(given["user"], e.options.User), cmp.Or(given["password"], e.options.Password)
	authentication := strings.ToLower(setting("auth", "authentication"))
	switch {
	case authentication == "nosasl" && t.HTTPPath == "":
	case given["principal"] != "" || strings.Contains(authentication, "kerberos") && password == "":
		t.Kerberos, t.Principal = e.options.Kerberos, setting("principal", "authentication.kerberos.principal")
		if t.Principal == "" {
			return endpoint{}, errors.New("hiveserver needs the server's Kerberos principal: add ;principal=hive/_HOST@REALM")
		}
		t.Protection, err = kerberos.Weakest(strings.Fields(strings.ReplaceAll(setting("saslqop", "thrift.sasl.qop"), ",", " ")))
	case given["auth"] != "" && authentication != "nosasl" && authentication != "none" && authentication != "ldap":
		err = fmt.Errorf("hiveserver has auth=%s: skep knows Kerberos, passwords and noSasl", given["auth"])
	default:
		t.User, t.Password = user, password
	}
	return endpoint{transport.WithPort(host, port), t}, err
}

package hiveserver

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"skep/providers/sitefiles"
	"skep/providers/transport"
	"skep/providers/zookeeper"
)

// jdbcURL is jdbc:hive2://hosts/database;parameters?settings#variables.
// Errors never quote one, as it may hold a password.
type jdbcURL struct {
	// isComplete: it began with jdbc:, so it means what it means to Beeline.
	isComplete bool
	hosts      []string // perhaps without a port
	database   string
	// parameters has its names in lower case.
	parameters, settings, variables map[string]string
}

func parseURL(text string) (jdbcURL, error) {
	var u jdbcURL
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	scheme, u.isComplete = strings.CutPrefix(strings.ToLower(scheme), "jdbc:")
	if scheme != "hive2" {
		return u, errors.New("hiveserver must start with hive2:// or jdbc:hive2://")
	}
	rest, variables, _ := strings.Cut(rest, "#")
	rest, settings, _ := strings.Cut(rest, "?")
	rest, parameters, _ := strings.Cut(rest, ";")
	hosts, database, _ := strings.Cut(rest, "/")
	u.hosts, u.database = sitefiles.Split(hosts), strings.TrimSpace(database)
	u.settings, u.variables, u.parameters = pairs(settings), pairs(variables), map[string]string{}
	for name, value := range pairs(parameters) {
		u.parameters[strings.ToLower(name)] = value
	}
	for old, name := range map[string]string{"hive.server2.transport.mode": "transportmode", "hive.server2.thrift.http.path": "httppath"} {
		u.parameters[name] = cmp.Or(u.parameters[name], u.settings[old])
		delete(u.settings, old)
	}
	u.parameters["saslqop"] = cmp.Or(u.parameters["saslqop"], u.parameters["sasl.qop"])
	if len(u.hosts) == 0 {
		return u, errors.New("hiveserver names no host: write it like hive2://HOST:10000")
	}
	for i, host := range u.hosts {
		_, port, err := net.SplitHostPort(transport.WithPort(host, "1"))
		if number, _ := strconv.ParseUint(port, 10, 32); err != nil || number == 0 || number > 65535 || strings.ContainsAny(host, "@ ") {
			return u, fmt.Errorf("host %d of hiveserver is not HOST or HOST:PORT; a user and password go after it, as ;user=…;password=…", i+1)
		}
	}
	return u, nil
}

// pairs reads a=1;b=2.
func pairs(text string) map[string]string {
	found := map[string]string{}
	for pair := range strings.SplitSeq(text, ";") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			found[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return found
}

// sessionConfiguration is what the URL asks of a new session.
func (u jdbcURL) sessionConfiguration() map[string]string {
	configuration := map[string]string{}
	for name, value := range u.settings {
		configuration["set:hiveconf:"+name] = value
	}
	for name, value := range u.variables {
		configuration["set:hivevar:"+name] = value
	}
	if u.database != "" {
		configuration["use:database"] = u.database
	}
	if user := u.parameters["hive.server2.proxy.user"]; user != "" {
		configuration["hive.server2.proxy.user"] = user
	}
	return configuration
}

// URLFromSite returns the HiveServer2 that site files describe, if any.
func URLFromSite(site sitefiles.Site) string {
	if url := site.Get("beeline.hs2.jdbc.url." + site.Get("beeline.hs2.jdbc.url.default")); url != "" {
		return url
	}
	if site.Is("true", "hive.server2.support.dynamic.service.discovery") {
		quorum := site.List("hive.zookeeper.quorum")
		for i, host := range quorum {
			quorum[i] = transport.WithPort(host, cmp.Or(site.Get("hive.zookeeper.client.port"), zookeeper.DefaultPort))
		}
		if len(quorum) > 0 {
			return "hive2://" + strings.Join(quorum, ",") + "/;serviceDiscoveryMode=zooKeeper;zooKeeperNamespace=" + site.Get("hive.server2.zookeeper.namespace")
		}
	}
	if host := site.Get("hive.server2.thrift.bind.host"); host != "" && host != "0.0.0.0" {
		return "hive2://" + host
	}
	return ""
}

// Package targets opens the SQL database that a URL names.
package targets

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"skep/providers"
	"skep/providers/mysql"
	"skep/providers/oracle"
	"skep/providers/postgres"
	"skep/providers/sqlite"
	"skep/providers/sqlserver"
	"skep/providers/sqltarget"
)

var servers = map[string]func(*url.URL) (*sqltarget.Target, error){
	"postgres": postgres.Open, "postgresql": postgres.Open, "mysql": mysql.Open, "mariadb": mysql.Open,
	"sqlserver": sqlserver.Open, "oracle": oracle.Open,
}

// Open returns a target, which connects when first used. No error quotes the URL.
func Open(address string) (providers.Target, error) {
	target, err := open(strings.TrimSpace(address))
	if err != nil {
		return nil, err
	}
	return target, nil
}

func open(address string) (*sqltarget.Target, error) {
	scheme, rest, _ := strings.Cut(address, ":")
	if scheme = strings.ToLower(scheme); scheme == "sqlite" {
		return sqlite.Open(strings.TrimPrefix(rest, "//"))
	}
	if scheme == "jdbc" {
		return nil, errors.New("this is a JDBC URL: write it as in postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if servers[scheme] == nil || !strings.HasPrefix(rest, "//") {
		return nil, fmt.Errorf("the URL must start with %s:// or sqlite:", strings.Join(slices.Sorted(maps.Keys(servers)), "://, "))
	}
	u, err := url.Parse(address)
	if err == nil {
		_, err = url.ParseQuery(u.RawQuery)
	}
	// An @ after the host means that a / or ? in the password has cut it in two, and errors would show both halves.
	if err != nil || strings.Contains(address, "#") || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, fmt.Errorf("the URL is not like %s://USER:PASSWORD@HOST:PORT/DATABASE?SETTING=VALUE: "+
			"inside its parts, write / as %%2F, ? as %%3F, # as %%23, @ as %%40, ; as %%3B, %% as %%25 and a space as %%20", scheme)
	}
	return servers[scheme](u)
}

// Package hiveserver runs HiveQL on HiveServer2.
package hiveserver

import (
	"context"
	"crypto/tls"
	"fmt"
	"strings"

	"skep/providers"
	"skep/providers/kerberos"
	"skep/providers/sitefiles"
)

// Options say how to reach HiveServer2.
type Options struct {
	// URL is a JDBC URL, which means what it means to Beeline, or one without
	// "jdbc:", which takes what it leaves open from Site.
	URL  string
	Site sitefiles.Site
	// User and Password apply unless the URL has its own.
	User, Password string
	Kerberos       *kerberos.Login
	// Trust returns the TLS settings, given the URL's trust store, which may be empty.
	Trust func(store, password string) (*tls.Config, error)
}

// Engine implements providers.Engine.
type Engine struct {
	options Options
	url     jdbcURL
}

// New checks the URL and connects to nothing.
func New(options Options) (*Engine, error) {
	url, err := parseURL(options.URL)
	if err != nil {
		return nil, err
	}
	return &Engine{options, url}, nil
}

// Close has nothing to end: each Run has a connection of its own.
func (e *Engine) Close() error { return nil }

// Run returns binary values as their bytes, and others as Hive prints them,
// except that floating-point numbers are in Go's spelling.
func (e *Engine) Run(ctx context.Context, statements ...string) (rows [][]*string, err error) {
	s, err := e.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	for i, statement := range statements {
		if rows, err = s.run(ctx, statement, i == len(statements)-1); err != nil {
			return nil, fmt.Errorf("HiveServer2 %s: %w", s.address, err)
		}
	}
	return rows, nil
}

// Describe opens a session, and tells with which server and how.
func (e *Engine) Describe(ctx context.Context) (string, error) {
	s, err := e.open(ctx)
	if err != nil {
		return "", err
	}
	defer s.close()
	version, err := s.version()
	return fmt.Sprintf("%s, Hive %s (%s)", s.address, version, s.transport), err
}

// open returns a session on the first server that gives one.
func (e *Engine) open(ctx context.Context) (*session, error) {
	endpoints, err := e.endpoints(ctx)
	if err != nil {
		return nil, err
	}
	var failures []string
	for _, endpoint := range endpoints {
		s, err := e.openSession(ctx, endpoint)
		if err == nil {
			return s, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failures = append(failures, fmt.Sprintf("HiveServer2 %s: %v", endpoint.address, err))
	}
	return nil, fmt.Errorf("%w: %s", providers.ErrUnavailable, strings.Join(failures, "; "))
}

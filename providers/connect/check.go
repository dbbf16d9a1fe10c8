package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"skep/internal/catalog"
	"skep/providers"
	"skep/providers/hive"
	"skep/providers/localfs"
)

// Finding is the result of one check: what was found, or what failed and how to mend it.
type Finding struct {
	Subject, Detail string
	Err             error
}

const checkTimeout = 20 * time.Second

// Check tries each of a cluster's servers by itself, so that it also finds a
// stand-in that is down. It writes nothing.
func Check(ctx context.Context, settings Settings) []Finding {
	a := newAccess(settings)
	defer a.login.Close()
	if a.isEmbedded() {
		return []Finding{{Subject: "metastore", Detail: settings.Metastore + ", which needs no server"}}
	}
	site, user, err := a.identity()
	if err != nil {
		return []Finding{{Subject: "site files", Err: err}}
	}
	findings := []Finding{{Subject: "site files", Detail: cmp.Or(strings.Join(site.Files, ", "), "none")}}
	options, transport, err := a.metastoreOptions(ctx)
	if err != nil {
		return append(findings, Finding{Subject: "metastore", Err: err})
	}
	identity := Finding{Subject: "user", Detail: user + ", without Kerberos"}
	if transport.Kerberos != nil || site.Is("kerberos", "hadoop.security.authentication") {
		identity.Detail, identity.Err = a.login.Name()
	}
	if findings = append(findings, identity); identity.Err != nil {
		return findings
	}

	var engine []Finding
	var background sync.WaitGroup
	background.Go(func() { engine = a.checkEngine(ctx) })
	servers := make([]catalog.Server, len(options.Addresses))
	findings = append(findings, each(ctx, "metastore", options.Addresses, func(ctx context.Context, i int) (_ string, err error) {
		servers[i], err = describe(ctx, options, options.Addresses[i])
		return fmt.Sprintf("Hive %d (%s)", servers[i].Generation, transport), err
	})...)
	server := slices.MaxFunc(servers, func(a, b catalog.Server) int { return a.Generation - b.Generation })
	findings = append(findings, a.checkFilesystem(ctx, server)...)
	background.Wait()
	return append(findings, engine...)
}

// each checks all of the named things at once.
func each(ctx context.Context, kind string, names []string, check func(ctx context.Context, i int) (string, error)) []Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	findings := make([]Finding, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() {
			detail, err := check(ctx, i)
			if err != nil && ctx.Err() != nil {
				err = fmt.Errorf("no answer within %s: check the address, and any firewall on the way", checkTimeout)
			}
			findings[i] = Finding{strings.TrimSpace(kind + " " + name), detail, err}
		})
	}
	group.Wait()
	return findings
}

func describe(ctx context.Context, options hive.Options, address string) (catalog.Server, error) {
	options.Addresses = []string{address}
	metastore, err := hive.Open(options)
	if err != nil {
		return catalog.Server{}, err
	}
	defer metastore.Close()
	server, err := metastore.Describe(ctx)
	if err != nil { // the finding names the server already
		err = errors.New(strings.Replace(err.Error(), providers.ErrUnavailable.Error()+": metastore "+address+": ", "", 1))
	}
	return server, err
}

func (a *access) checkFilesystem(ctx context.Context, server catalog.Server) []Finding {
	home := catalog.ParseLocation(a.filesystem(server.Warehouse))
	if home.Scheme == "" {
		return nil
	}
	if home.Scheme != "hdfs" {
		return []Finding{{Subject: "filesystem", Detail: home.String() + " is not HDFS, and is not checked"}}
	}
	storage, err := a.hdfs(home.Authority)
	if err != nil {
		return []Finding{{Subject: "filesystem " + home.String(), Err: err}}
	}
	defer storage.Close()
	findings := each(ctx, "NameNode", storage.NameNodes(), func(ctx context.Context, i int) (string, error) {
		if active, err := storage.IsActive(ctx, storage.NameNodes()[i]); !active {
			return "standby", err
		}
		return "active", nil
	})
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Detail == "active" }) {
		return append(findings, Finding{Subject: "filesystem " + home.String(), Err: errors.New("no NameNode is active")})
	}
	folders := slices.DeleteFunc([]string{server.Warehouse, server.ManagedWarehouse, catalog.Qualify(a.Quarantine, home.String())},
		func(folder string) bool { return !catalog.Within(folder, home.String()) })
	return append(findings, checkFolders(ctx, storage.MayWrite, folders)...)
}

// CheckFolder tells whether a folder, local or on HDFS, may be written.
func CheckFolder(ctx context.Context, settings Settings, folder string) []Finding {
	location := catalog.ParseLocation(folder)
	if location.Scheme != "hdfs" {
		return checkFolders(ctx, localfs.MayWrite, []string{folder})
	}
	a := newAccess(settings)
	defer a.login.Close()
	storage, err := a.hdfs(location.Authority)
	if err != nil {
		return []Finding{{Subject: "folder " + folder, Err: err}}
	}
	defer storage.Close()
	return checkFolders(ctx, storage.MayWrite, []string{folder})
}

// checkFolders fails nothing that is read-only: tables may live elsewhere, and a plan only reads.
func checkFolders(ctx context.Context, mayWrite func(context.Context, string) (bool, error), folders []string) []Finding {
	return each(ctx, "folder", folders, func(ctx context.Context, i int) (string, error) {
		if writable, err := mayWrite(ctx, folders[i]); !writable {
			return "may not be written by this user", err
		}
		return "may be written", nil
	})
}

func (a *access) checkEngine(ctx context.Context) []Finding {
	engine, err := a.engine()
	if engine == nil {
		return []Finding{{Subject: "hiveserver", Detail: "none; only work that runs SQL needs one", Err: err}}
	}
	return each(ctx, "hiveserver", []string{""}, func(ctx context.Context, _ int) (string, error) { return engine.Describe(ctx) })
}

package hdfs

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"skep/providers/kerberos"
	"skep/providers/sitefiles"
	"skep/providers/transport"
)

// Options say how to reach one file system.
type Options struct {
	// Authority is what stands after hdfs:// in its locations.
	Authority string
	// Addresses are its NameNodes, as host:port.
	Addresses []string
	// User is for simple authentication, which applies where Kerberos is nil.
	User     string
	Kerberos *kerberos.Login
	// Principal is the NameNodes'. One that matches PrincipalPattern is also accepted.
	Principal, PrincipalPattern string
	// NameRules turn principals into users.
	NameRules string
	// Protection is the least that calls to the NameNodes get.
	Protection kerberos.Protection

	// DataProtection is the least that DataNodes must offer; zero is no SASL at all.
	DataProtection      kerberos.Protection
	EncryptsData        bool
	UseDatanodeHostname bool
	Umask               fs.FileMode

	// KeyProvider is the KMS of encryption zones, where the NameNode names none.
	KeyProvider string
	// TLS returns the settings for a KMS on HTTPS; nil is the system's.
	TLS func() (*tls.Config, error)
}

// FromSite returns the options for hdfs://authority. login is used if the site files say Kerberos.
func FromSite(site sitefiles.Site, authority, user string, login *kerberos.Login) (Options, error) {
	options := Options{
		Authority:           authority,
		User:                user,
		UseDatanodeHostname: site.Is("true", "dfs.client.use.datanode.hostname"),
		KeyProvider:         site.Get("hadoop.security.key.provider.path", "dfs.encryption.key.provider.uri"),
	}
	var err error
	if options.Addresses, err = addresses(site, authority); err != nil {
		return options, err
	}
	if options.Umask, err = umask(cmp.Or(site.Get("fs.permissions.umask-mode", "dfs.umaskmode"), "022")); err != nil {
		return options, err
	}
	if !site.Is("kerberos", "hadoop.security.authentication") {
		return options, nil
	}
	options.Kerberos = login
	options.NameRules = site.Get("hadoop.security.auth_to_local")
	options.Principal = site.Get("dfs.namenode.kerberos.principal")
	options.PrincipalPattern = site.Get("dfs.namenode.kerberos.principal.pattern")
	if options.Protection, err = kerberos.Weakest(site.List("hadoop.rpc.protection")); err != nil {
		return options, fmt.Errorf("hadoop.rpc.protection: %w", err)
	}
	if levels := site.List("dfs.data.transfer.protection"); len(levels) > 0 {
		if options.DataProtection, err = kerberos.Weakest(levels); err != nil {
			return options, fmt.Errorf("dfs.data.transfer.protection: %w", err)
		}
	}
	options.EncryptsData = site.Is("true", "dfs.encrypt.data.transfer")
	return options, nil
}

// addresses resolves a nameservice; any other authority is one NameNode's.
func addresses(site sitefiles.Site, authority string) ([]string, error) {
	const key = "dfs.namenode.rpc-address."
	service := strings.TrimSuffix(authority, ":8020")
	declared := site.List("dfs.nameservices", "dfs.federation.nameservices")
	if i := slices.IndexFunc(declared, func(name string) bool { return strings.EqualFold(name, service) }); i >= 0 {
		service = declared[i]
	}
	var found []string
	for _, id := range site.List("dfs.ha.namenodes." + service) {
		address := site.Get(key + service + "." + id)
		if address == "" {
			return nil, fmt.Errorf("hdfs-site.xml names the NameNode %s of %s, but lacks %s", id, service, key+service+"."+id)
		}
		found = append(found, withPort(address))
	}
	if len(found) == 0 {
		found = append(found, withPort(cmp.Or(site.Get(key+service), authority)))
	}
	return found, nil
}

func withPort(address string) string {
	return transport.WithPort(strings.TrimPrefix(address, "hdfs://"), "8020")
}

// umask reads 027, or u=rwx,g=rx,o= which names what is allowed.
func umask(text string) (fs.FileMode, error) {
	if octal, err := strconv.ParseUint(text, 8, 9); err == nil {
		return fs.FileMode(octal), nil
	}
	mask := fs.ModePerm
	for _, clause := range sitefiles.Split(text) {
		who, what, ok := strings.Cut(clause, "=")
		if !ok || strings.Trim(who, "ugoa") != "" || strings.Trim(what, "rwx-") != "" {
			return 0, fmt.Errorf("fs.permissions.umask-mode is %q: write it like 022 or u=rwx,g=rx,o=", text)
		}
		for bit := range 9 {
			if strings.ContainsAny(who, "a"+string("ogu"[bit/3])) && strings.ContainsRune(what, rune("xwr"[bit%3])) {
				mask &^= 1 << bit
			}
		}
	}
	return mask, nil
}

package kerberos

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"

	"skep/providers"
)

func write(t testing.TB, path, text string) string {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestConfigAsDistributionsWriteIt(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/d/realm", "[realms]\nB.TEST = {\n kdc = b:88\n}\n")
	write(t, dir+"/d/realm.rpmsave", "[realms]\nOLD.TEST = {\n kdc = old\n}\n")
	t.Setenv("KRB5_CONFIG", write(t, dir+"/krb5.conf", strings.ReplaceAll("\uFEFFincludedir "+dir+`/d/
[libdefaults]
  dns_canonicalize_hostname = fallback
  default_realm = A.TEST # ours
  permitted_enctypes = DEFAULT -rc4
[realms]
  A.TEST = {
    kdc = a
    auth_to_local = RULE:[1:$1@$0](.*@B\.TEST)s/@.*//
  }
[appdefaults]
  pam = {
    debug = false
  }
[domain_realm]
  .b.test = B.TEST
`, "\n", "\r\n")))
	conf, err := loadConfig()
	if err != nil {
		t.Fatal(err)
	}
	var kdcs []string
	for _, realm := range conf.Realms {
		kdcs = append(kdcs, realm.KDC...)
	}
	if !slices.Equal(kdcs, []string{"b:88", "a:88"}) || conf.LibDefaults.DefaultRealm != "A.TEST" || conf.ResolveRealm("x.b.test") != "B.TEST" {
		t.Errorf("KDCs %v in %+v", kdcs, conf)
	}
}

func TestBadCredentialsAreNamed(t *testing.T) {
	dir := t.TempDir()
	conf := write(t, dir+"/krb5.conf", "[libdefaults]\n")
	junk := write(t, dir+"/junk", "\x05\x04s3cret")
	for _, test := range []struct{ conf, cache, keytab, want string }{
		{dir + "/none", "", "", "KRB5_CONFIG"},
		{write(t, dir+"/loop", "include "+dir+"/loop"), "", "", "more than 100 files"},
		{conf, dir + "/none", "", "no Kerberos ticket in " + dir + "/none: run kinit"},
		{conf, "DIR:" + filepath.Dir(write(t, dir+"/caches/primary", "mine\n")), "", "caches/mine"},
		{conf, "FILE:" + junk, "", "damaged"},
		{conf, "KEYRING:persistent:0", "", "export KRB5CCNAME=FILE:"},
		{conf, "", dir + "/none", "cannot read the keytab"},
		{conf, "", junk, "is not a keytab"},
	} {
		t.Setenv("KRB5_CONFIG", test.conf)
		t.Setenv("KRB5CCNAME", test.cache)
		t.Setenv("KRB5_CLIENT_KTNAME", "")
		_, err := (&Login{Keytab: test.keytab}).Name()
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "s3cret") || errors.Is(err, providers.ErrNotFound) {
			t.Errorf("%+v gives %v", test, err)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("A = {\nkdc = a\n}")
	f.Fuzz(func(t *testing.T, realms string) {
		p := profile{sections: map[string][]string{"realms": {realms}}}
		if conf, err := p.config(); (conf == nil) == (err == nil) {
			t.Errorf("got %v and %v", conf, err)
		}
	})
}

func newContext() *Context {
	cipher := crypto.Aes256CtsHmacSha96{}
	return &Context{cipher: cipher, key: types.EncryptionKey{KeyType: cipher.GetETypeID(), KeyValue: bytes.Repeat([]byte{7}, 32)}}
}

// fromServer returns a server's first token.
func fromServer(data string, seal bool) []byte {
	c := newContext()
	if seal {
		head := header(fromAcceptor|sealed, 0, 0)
		_, encrypted, _ := c.cipher.EncryptMessage(c.key.KeyValue, append([]byte(data), head...), keyusage.GSSAPI_ACCEPTOR_SEAL)
		return append(head, encrypted...)
	}
	sum, _ := c.cipher.GetChecksumHash(c.key.KeyValue, append([]byte(data), header(fromAcceptor, 0, 0)...), keyusage.GSSAPI_ACCEPTOR_SEAL)
	return slices.Concat(header(fromAcceptor, len(sum), 0), []byte(data), sum)
}

func TestOnlyIntactFreshTokensAreTaken(t *testing.T) {
	for _, seal := range []bool{false, true} {
		token, c := fromServer("honey", seal), newContext()
		if data, err := c.unwrap(token, seal); err != nil || string(data) != "honey" {
			t.Fatalf("got %q, %v", data, err)
		}
		if _, err := c.unwrap(token, seal); err == nil {
			t.Error("a token was taken twice")
		}
		for i := range token {
			changed := slices.Clone(token)
			changed[i] ^= 1
			if data, err := newContext().unwrap(changed, seal); err == nil && string(data) != "honey" {
				t.Errorf("with byte %d changed, the token reads as %q", i, data)
			}
		}
	}
	if _, err := newContext().unwrap(fromServer("honey", false), true); err == nil {
		t.Error("an unencrypted token was taken under privacy")
	}
}

func FuzzUnwrap(f *testing.F) {
	f.Add(fromServer("honey", false))
	f.Add(fromServer("honey", true))
	f.Fuzz(func(t *testing.T, token []byte) {
		if data, err := newContext().unwrap(token, false); err == nil && string(data) != "honey" {
			t.Errorf("took %q", data)
		}
	})
}

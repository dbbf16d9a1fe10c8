package launch

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const storePassword = "changeit"

// kdc is MIT's. Its folder also holds the keytabs and the certificate.
func (c *cluster) kdc() server {
	env := []string{"env", "PATH=" + os.Getenv("PATH") + ":/usr/sbin", "KRB5_CONFIG=" + c.secret("krb5.conf"), "KRB5_KDC_PROFILE=" + c.secret("kdc.conf")}
	listen := address(c.port(kdcPort))
	return server{
		name: "kdc", port: c.port(kdcPort),
		files: map[string]string{
			"krb5.conf": fmt.Sprintf(`[libdefaults]
  default_realm = %s
  udp_preference_limit = 1
  dns_canonicalize_hostname = false
[realms]
  %[1]s = {
    kdc = %s
  }
`, realm, listen),
			"kdc.conf": fmt.Sprintf(`[kdcdefaults]
  kdc_listen = %s
  kdc_tcp_listen = %[1]s
[realms]
  %s = {
    database_name = %s
    key_stash_file = %s
    max_life = 1d
    max_renewable_life = 7d
    supported_enctypes = aes256-cts-hmac-sha1-96:normal aes128-cts-hmac-sha1-96:normal
  }
[logging]
  kdc = STDERR
`, listen, realm, c.secret("principals"), c.secret("stash")),
		},
		prepare: func(dir string) error { return c.makeSecrets(dir, env) },
		command: slices.Concat(env, []string{"krb5kdc", "-n", "-P", c.secret("krb5kdc.pid")}),
	}
}

func (c *cluster) makeSecrets(dir string, env []string) error {
	if _, err := os.Stat(c.secret("trust.jks")); err == nil {
		return nil
	}
	steps := []string{"kdb5_util create -s -P " + storePassword}
	add := func(name, keytab string) {
		steps = append(steps, "kadmin.local addprinc -randkey +requires_preauth "+name, "kadmin.local ktadd -k "+keytab+" "+name)
	}
	add(securedUser, "user.keytab")
	for _, service := range []string{"hdfs", "hive", "HTTP", "zookeeper"} {
		add(principal(service), "service.keytab")
	}
	const keytool = "keytool -J-XX:TieredStopAtLevel=1 -noprompt -storetype JKS -alias server -storepass " + storePassword
	steps = append(steps,
		keytool+" -genkeypair -keystore server.jks -keypass "+storePassword+" -keyalg RSA -validity 3650 -dname CN="+host+" -ext SAN=dns:"+host,
		keytool+" -exportcert -keystore server.jks -rfc -file server.pem",
		keytool+" -importcert -keystore trust.jks -file server.pem")
	for _, step := range steps {
		cmd := exec.Command(env[0], slices.Concat(env[1:], strings.Fields(step))...)
		cmd.Dir = dir
		if err := runTool(cmd); err != nil {
			return fmt.Errorf("%w\nThe secured cluster needs MIT Kerberos: on Debian, krb5-kdc, krb5-admin-server and krb5-user", err)
		}
	}
	return nil
}

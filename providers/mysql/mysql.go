// Package mysql exports to MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"skep/providers"
	"skep/providers/sqltarget"
)

// Open takes the settings tls, tls_ca and local_infile.
func Open(u *url.URL) (*sqltarget.Target, error) {
	config, err := configure(u)
	if err != nil {
		return nil, err
	}
	mayLoadFiles, err := strconv.ParseBool(cmp.Or(u.Query().Get("local_infile"), "true"))
	if err != nil {
		return nil, errors.New("local_infile must be true or false")
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	target := sqltarget.New(connector, &sqltarget.Dialect{
		Product: "MySQL", NameLimit: 64,
		Quote:         quote,
		Parameter:     func(int) string { return "?" },
		DefaultSchema: "SELECT DATABASE()",
		About:         "SELECT VERSION(), CURRENT_USER(), NULL",
		Lock:          "DO GET_LOCK(SHA2(?, 256), 31536000)",
		Unlock:        "DO RELEASE_LOCK(SHA2(?, 256))",
		Isolation:     sql.LevelRepeatableRead,
		AnyRow:        "SELECT 1 FROM %s WHERE %s LIMIT 1",
		// Without these, a DELETE may scan one table once for each row of the other.
		Delete: "DELETE %s FROM %[1]s", Once: " /*+ SUBQUERY(MATERIALIZATION) */",
		Update: func(table, from, condition string, columns []string) string {
			return fmt.Sprintf("UPDATE %s JOIN %s skep_s ON %s SET %s", table, from, condition, sqltarget.Assignments(table+".", columns))
		},
		// A sort sees only the start of a long value.
		Exact: sqltarget.Digest("SHA2(%s, 256)"), Equals: equals, Bytewise: "CAST(%s AS BINARY)",
		Type: typeFor, Capacity: capacity, JDBC: jdbc(config),
	})
	target.Refine = func(ctx context.Context, s sqltarget.Session, d *sqltarget.Dialect) error {
		var version string
		var infile bool
		if err := s.QueryRowContext(ctx, "SELECT VERSION(), @@local_infile").Scan(&version, &infile); err != nil {
			return err
		}
		server := mySQL
		if strings.Contains(version, "MariaDB") {
			server, d.Product = mariaDB, "MariaDB"
		}
		d.Catalog, d.DDL, d.Load = server.catalog(), ddl{sqltarget.Standard{Quote: quote}, server.collation}, insert.load
		d.Swap = server.swapper
		if infile && mayLoadFiles {
			d.Load = loadData.load
		}
		return nil
	}
	return target, nil
}

func configure(u *url.URL) (*mysql.Config, error) {
	if u.Hostname() == "" {
		return nil, errors.New("the URL names no host")
	}
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	config.Timeout, config.MaxAllowedPacket, config.Logger = sqltarget.ConnectTimeout, 0, &mysql.NopLogger{}
	config.Params = map[string]string{
		"sql_mode": "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'", "time_zone": "'+00:00'",
		"default_storage_engine": "InnoDB", "autocommit": "1", "sql_safe_updates": "0",
	}
	settings := u.Query()
	for name := range settings {
		if name != "tls" && name != "tls_ca" && name != "local_infile" {
			return nil, errors.New("the URL has a setting other than tls, tls_ca and local_infile")
		}
	}
	switch config.TLSConfig = cmp.Or(settings.Get("tls"), "preferred"); config.TLSConfig {
	case "true", "false", "preferred", "skip-verify":
	default:
		return nil, errors.New("tls must be true, false, preferred or skip-verify")
	}
	if file := settings.Get("tls_ca"); file != "" {
		certificates, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("tls_ca: %w", err)
		}
		config.TLSConfig, config.TLS = "true", &tls.Config{RootCAs: x509.NewCertPool()}
		if !config.TLS.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("tls_ca: %s holds no certificate in PEM form", file)
		}
	}
	return config, config.Apply(mysql.Charset("utf8mb4", ""))
}

func jdbc(config *mysql.Config) providers.JDBC {
	mode := map[string]string{"true": "VERIFY_IDENTITY", "skip-verify": "REQUIRED", "preferred": "PREFERRED", "false": "DISABLED"}[config.TLSConfig]
	address := url.URL{Scheme: "jdbc:mysql", Host: config.Addr, Path: "/" + config.DBName, RawQuery: "rewriteBatchedStatements=true&characterEncoding=UTF-8&sslMode=" + mode}
	return providers.JDBC{URL: address.String(), User: config.User, Password: config.Passwd}
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// equals keeps a decimal from being compared as a double.
func equals(column string, c sqltarget.Capacity) string {
	if c.Class == sqltarget.Decimal {
		return fmt.Sprintf("%s = CAST(? AS decimal(%d,%d))", column, c.Whole+c.Scale, c.Scale)
	}
	return column + " = ?"
}

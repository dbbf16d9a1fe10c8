// Package postgres exports to PostgreSQL.
package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"skep/providers"
	"skep/providers/sqltarget"
)

// Open takes a URL as psql does, with its environment variables and password file.
func Open(u *url.URL) (*sqltarget.Target, error) {
	config, err := pgx.ParseConfig(u.String())
	if err != nil {
		// The outer error quotes the URL.
		return nil, fmt.Errorf("the URL has a setting that PostgreSQL does not take: %w", cmp.Or(errors.Unwrap(err), errors.New("check those after the ?")))
	}
	// Prepared statements would outlive the shapes of their tables.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, sqltarget.ConnectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "skep")
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["standard_conforming_strings"] = "on"
	config.RuntimeParams["timezone"] = "UTC"
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	return sqltarget.New(stdlib.GetConnector(*config), &sqltarget.Dialect{
		Product: "PostgreSQL", NameLimit: 63, AtomicDDL: true, KeyAfterLoad: true,
		Quote:         sqltarget.Quote,
		Parameter:     func(number int) string { return "$" + strconv.Itoa(number) },
		DefaultSchema: "SELECT current_schema()",
		About:         "SELECT current_setting('server_version'), current_user, (has_schema_privilege(current_schema(), 'CREATE') AND current_setting('transaction_read_only') = 'off')::int",
		Lock:          "SELECT pg_advisory_lock(hashtext('skep'), hashtext($1))",
		Unlock:        "SELECT pg_advisory_unlock(hashtext('skep'), hashtext($1))",
		LockRows:      lockRows,
		Overriding:    " OVERRIDING SYSTEM VALUE",
		AnyRow:        "SELECT 1 FROM %s WHERE %s LIMIT 1",
		Update:        sqltarget.UpdateFrom,
		Exact:         exact,
		Bytewise:      bytewise,
		Cast:          "CAST(%s AS %s)",
		Type:          typeFor, Capacity: capacity, Catalog: tables,
		DDL:  ddl{sqltarget.Standard{Quote: sqltarget.Quote}},
		Load: load, Swap: swapper{}, JDBC: jdbc(config, u.Query()),
	}), nil
}

const (
	lockRows = "LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE"
	bytewise = `CAST(%s AS text) COLLATE "C"`
)

func exact(column string, c sqltarget.Capacity) string {
	if c.Class == sqltarget.Text {
		return fmt.Sprintf(bytewise, column)
	}
	return column
}

func jdbc(config *pgx.ConnConfig, given url.Values) providers.JDBC {
	settings := url.Values{"reWriteBatchedInserts": {"true"}, "stringtype": {"unspecified"}, "sslmode": {sslMode(config)}}
	if authority := cmp.Or(given.Get("sslrootcert"), os.Getenv("PGSSLROOTCERT")); authority != "" {
		settings.Set("sslrootcert", authority)
	}
	address := url.URL{
		Scheme: "jdbc:postgresql", Host: net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))),
		Path: "/" + config.Database, RawQuery: settings.Encode(),
	}
	return providers.JDBC{URL: address.String(), User: config.User, Password: config.Password}
}

// sslMode names the mode in force, which may come from the URL, the environment or a service file.
func sslMode(config *pgx.ConnConfig) string {
	falls := func(toTLS bool) bool {
		return slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return (f.TLSConfig != nil) == toTLS })
	}
	switch tls := config.TLSConfig; {
	case tls == nil && falls(true):
		return "allow"
	case tls == nil:
		return "disable"
	case !tls.InsecureSkipVerify:
		return "verify-full"
	case tls.VerifyPeerCertificate != nil:
		return "verify-ca"
	case falls(false):
		return "prefer"
	}
	return "require"
}

// relation finds a table's number from a schema and a name.
const relation = `(SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relname = $2)`

// viewsOn joins the views v that read a table, through pg_depend d.
const viewsOn = `pg_depend d JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND d.refclassid = 'pg_class'::regclass
JOIN pg_class v ON v.oid = r.ev_class AND v.oid <> d.refobjid`

var tables = sqltarget.Catalog{
	Table: `SELECT obj_description(oid, 'pg_class'), CASE WHEN relkind NOT IN ('r', 'p') THEN 'is no table'
  WHEN row_security_active(oid) THEN 'has row security, which would hide rows from skep' END FROM pg_class WHERE oid = ` + relation,
	Columns: `SELECT attname, format_type(atttypid, atttypmod), attnotnull::int, col_description(attrelid, attnum), (atthasdef OR attidentity <> '')::int, '',
  (SELECT min(v.oid::regclass::text) FROM ` + viewsOn + ` WHERE d.refobjid = attrelid AND d.refobjsubid = attnum)
FROM pg_attribute WHERE attrelid = ` + relation + ` AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum`,
	Key: `SELECT conname, attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
WHERE conrelid = ` + relation + ` AND contype = 'p' ORDER BY array_position(conkey, attnum)`,
	Dependents: `SELECT conrelid::regclass::text, (confdeltype NOT IN ('a', 'r'))::int FROM pg_constraint WHERE confrelid = ` + relation + `
UNION SELECT v.oid::regclass::text, 0 FROM ` + viewsOn + ` WHERE d.refobjid = ` + relation + ` ORDER BY 1`,
}

type ddl struct{ sqltarget.Standard }

func (d ddl) ChangeColumn(table sqltarget.Name, from, to sqltarget.Column) (statements []string) {
	if from.Type != to.Type {
		// An explicit cast to a shorter varchar would cut values; the implicit one refuses.
		using := fmt.Sprintf(" USING CAST(%s AS %s)", d.Quote(to.Name), to.Type)
		if c, _ := capacity(to.Type); c.Class == sqltarget.Text && c.Flavor == "" {
			using = ""
		}
		statements = []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s%s", table, d.Quote(to.Name), to.Type, using)}
	}
	return append(statements, d.SetNullability(table, from, to)...)
}

// Package sqlserver exports to SQL Server. It has never met a real server.
package sqlserver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"skep/providers"
	"skep/providers/sqltarget"
)

// Open takes the driver's URL, in which the path names an instance, and the setting database the database.
func Open(u *url.URL) (*sqltarget.Target, error) {
	if u.Hostname() == "" {
		return nil, errors.New("the URL names no host")
	}
	config, err := msdsn.Parse(u.String())
	if err != nil {
		return nil, err
	}
	connector := mssql.NewConnectorConfig(config)
	connector.SessionInitSQL = "SET XACT_ABORT ON; SET ANSI_WARNINGS ON; SET NOCOUNT OFF; SET DATEFORMAT ymd"
	return sqltarget.New(connector, &sqltarget.Dialect{
		Product: "SQL Server", Experimental: true, NameLimit: 128, AtomicDDL: true, KeyAfterLoad: true,
		Quote:         quote,
		Parameter:     func(number int) string { return "@p" + strconv.Itoa(number) },
		DefaultSchema: "SELECT SCHEMA_NAME()",
		Lock:          "EXEC sp_getapplock @Resource = @p1, @LockMode = 'Exclusive', @LockOwner = 'Session', @LockTimeout = -1",
		Unlock:        "EXEC sp_releaseapplock @Resource = @p1, @LockOwner = 'Session'",
		LockRows:      "SELECT TOP 1 1 FROM %s WITH (TABLOCKX, HOLDLOCK)",
		AnyRow:        "SELECT TOP 1 1 FROM %s WHERE %s",
		Update:        sqltarget.UpdateFrom,
		Exact:         sqltarget.Digest("HASHBYTES('SHA2_256', %s)"),
		Bytewise:      "%s COLLATE " + binaryCollation,
		Type:          typeFor, Capacity: capacity, Catalog: tables,
		DDL:  ddl{sqltarget.Standard{Quote: quote}},
		Load: load, JDBC: jdbc(config),
	}), nil
}

func quote(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

func jdbc(config msdsn.Config) providers.JDBC {
	braced := func(text string) string { return "{" + strings.ReplaceAll(text, "}", "}}") + "}" }
	place := fmt.Sprintf("portNumber=%d", cmp.Or(config.Port, 1433))
	if config.Instance != "" && config.Port == 0 {
		place = "instanceName=" + braced(config.Instance)
	}
	encrypt := config.Encryption == msdsn.EncryptionRequired || config.Encryption == msdsn.EncryptionStrict
	return providers.JDBC{
		User: config.User, Password: config.Password,
		URL: fmt.Sprintf("jdbc:sqlserver://;serverName=%s;%s;databaseName=%s;encrypt=%t;trustServerCertificate=%t",
			braced(config.Host), place, braced(config.Database), encrypt, config.TLSConfig == nil || config.TLSConfig.InsecureSkipVerify),
	}
}

const chunkBytes = 16 << 20

// load sends each chunk as one bulk copy. Their table locks on a heap do not block one another.
func load(ctx context.Context, conn *sql.Conn, table string, slots []sqltarget.Slot, source providers.Rows) error {
	return sqltarget.Chunks(source, slots, chunkBytes, func(values []any) error {
		return conn.Raw(func(raw any) error {
			bulk := raw.(*mssql.Conn).CreateBulkContext(ctx, table, sqltarget.SlotNames(slots))
			bulk.Options = mssql.BulkOptions{Tablock: true, KeepNulls: true}
			for row := range slices.Chunk(values, len(slots)) {
				for i, slot := range slots {
					if row[i] != nil && (slot.Class == sqltarget.Timestamp || slot.Class == sqltarget.Instant) {
						row[i] = row[i].(string) + "Z"
					}
				}
				if err := bulk.AddRow(row); err != nil {
					return errors.Join(err, driver.ErrBadConn) // it is in the middle of a packet
				}
			}
			_, err := bulk.Done()
			return err
		})
	})
}

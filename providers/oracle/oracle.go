// Package oracle exports to Oracle 12.2 and later. It has never met a real server.
package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"

	ora "github.com/sijms/go-ora/v2"

	"skep/providers"
	"skep/providers/sqltarget"
)

// Open takes the driver's URL, whose path names the service.
func Open(given *url.URL) (*sqltarget.Target, error) {
	if given.Hostname() == "" {
		return nil, errors.New("the URL names no host")
	}
	u := *given
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "1521"))
	config, err := ora.ParseConfig(u.String())
	if err != nil {
		return nil, err
	}
	if config.Territory != "AMERICA" {
		return nil, errors.New("the URL sets a territory, which would change how numbers are read: leave it out")
	}
	protocol := "tcp"
	if config.SSL {
		protocol = "tcps"
	}
	return sqltarget.New(ora.NewConnector(u.String()), &sqltarget.Dialect{
		Product: "Oracle", Experimental: true, NameLimit: 128, UpperCase: true, KeyAfterLoad: true,
		Quote:         sqltarget.Quote,
		Parameter:     parameter,
		DefaultSchema: "SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM dual",
		LockRows:      "LOCK TABLE %s IN EXCLUSIVE MODE",
		AnyRow:        "SELECT 1 FROM %s WHERE %s AND ROWNUM = 1",
		Update: func(table, from, condition string, columns []string) string {
			return fmt.Sprintf("MERGE INTO %s USING %s skep_s ON (%s) WHEN MATCHED THEN UPDATE SET %s", table, from, condition, sqltarget.Assignments("", columns))
		},
		Exact:    exact,
		Equals:   func(column string, c sqltarget.Capacity) string { return column + " = " + fromText(c, parameter(1)) },
		Bytewise: "NLSSORT(%s, 'NLS_SORT = BINARY')",
		Type:     typeFor, Capacity: capacity, Catalog: tables,
		LongValue: func(text string) any { return ora.Clob{String: text, Valid: true} },
		DDL:       ddl{sqltarget.Standard{Quote: sqltarget.Quote}}, Load: load,
		JDBC: providers.JDBC{URL: fmt.Sprintf("jdbc:oracle:thin:@%s://%s/%s", protocol, u.Host, config.ServiceName), User: config.UserID, Password: config.Password},
	}), nil
}

func parameter(number int) string { return ":" + strconv.Itoa(number) }

// exact takes a digest of a LOB, which Oracle cannot compare.
func exact(column string, c sqltarget.Capacity) string {
	if c.Flavor != lob {
		return column
	}
	return fmt.Sprintf("DBMS_LOB.GETLENGTH(%s), CASE WHEN DBMS_LOB.GETLENGTH(%[1]s) > 0 THEN DBMS_CRYPTO.HASH(%[1]s, 4) END", column)
}

var tables = sqltarget.Catalog{
	Table: `SELECT comments, CASE WHEN table_type <> 'TABLE' THEN 'is no table' END FROM all_tab_comments WHERE owner = :1 AND table_name = :2`,
	Columns: `SELECT c.column_name, c.data_type || CASE
    WHEN c.data_type = 'NUMBER' AND c.data_scale IS NOT NULL THEN '(' || NVL(c.data_precision, 38) || ',' || c.data_scale || ')'
    WHEN c.data_type IN ('VARCHAR2', 'CHAR') THEN '(' || c.char_length || DECODE(c.char_used, 'C', ' CHAR)', ' BYTE)')
    WHEN c.data_type IN ('NVARCHAR2', 'NCHAR') THEN '(' || c.char_length || ')'
    WHEN c.data_type = 'RAW' THEN '(' || c.data_length || ')' END,
  DECODE(c.nullable, 'N', '1', '0'), m.comments, CASE WHEN c.default_length > 0 THEN '1' END, '', ''
FROM all_tab_cols c LEFT JOIN all_col_comments m ON m.owner = c.owner AND m.table_name = c.table_name AND m.column_name = c.column_name
WHERE c.owner = :1 AND c.table_name = :2 AND c.hidden_column = 'NO' AND c.virtual_column = 'NO' ORDER BY c.column_id`,
	Key: `SELECT k.constraint_name, c.column_name FROM all_constraints k JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
WHERE k.owner = :1 AND k.table_name = :2 AND k.constraint_type = 'P' ORDER BY c.position`,
	Dependents: `SELECT f.table_name, DECODE(f.delete_rule, 'NO ACTION', '0', '1')
FROM all_constraints k JOIN all_constraints f ON f.r_owner = k.owner AND f.r_constraint_name = k.constraint_name WHERE k.owner = :1 AND k.table_name = :2`,
}

type ddl struct{ sqltarget.Standard }

// ChangeColumn never narrows a type, which Oracle refuses for a column with values.
func (d ddl) ChangeColumn(table sqltarget.Name, from, to sqltarget.Column) (statements []string) {
	modify := func(change string) {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s MODIFY (%s %s)", table, d.Quote(to.Name), change))
	}
	have, _ := capacity(from.Type)
	if want, _ := capacity(to.Type); !have.Holds(want) {
		modify(to.Type)
	}
	if to.NotNull && !from.NotNull {
		modify("NOT NULL")
	} else if from.NotNull && !to.NotNull {
		modify("NULL")
	}
	return statements
}

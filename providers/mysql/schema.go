package mysql

import (
	"fmt"
	"strings"

	"skep/providers/sqltarget"
)

// server is what differs between MySQL and MariaDB.
type server struct {
	// collation compares text as Hive does: case, accents and spaces at the end all count.
	collation string
	swapper   swapper
	// hasDefault and restateDefault are expressions over information_schema.columns.
	hasDefault, restateDefault string
}

var (
	mySQL = server{
		collation:  "utf8mb4_0900_bin",
		swapper:    swapper{"innodb_foreign"},
		hasDefault: "column_default IS NOT NULL",
		restateDefault: `CASE WHEN extra NOT LIKE '%DEFAULT_GENERATED%' THEN QUOTE(column_default)
  WHEN column_default LIKE 'CURRENT_TIMESTAMP%' THEN column_default ELSE CONCAT('(', REPLACE(column_default, '\\''', ''''), ')') END`,
	}
	mariaDB = server{
		collation: "utf8mb4_nopad_bin", swapper: swapper{"innodb_sys_foreign"},
		hasDefault: "IFNULL(column_default, 'NULL') <> 'NULL'", restateDefault: "column_default",
	}
)

const (
	ofTable     = " WHERE table_schema = ? AND table_name = ?"
	foreignKeys = `SELECT CONCAT(constraint_schema, '.', table_name), delete_rule NOT IN ('NO ACTION', 'RESTRICT')
FROM information_schema.referential_constraints WHERE unique_constraint_schema = ? AND referenced_table_name = ?`
)

func (s server) catalog() sqltarget.Catalog {
	return sqltarget.Catalog{
		Table: `SELECT table_comment, CASE WHEN table_type LIKE '%VIEW' THEN 'is a view'
  WHEN engine <> 'InnoDB' THEN 'is not an InnoDB table, so it cannot change in one transaction' END FROM information_schema.tables` + ofTable,
		Columns: `SELECT column_name,
  CONCAT(column_type, IF(collation_name <> '` + s.collation + `', CONCAT(' CHARACTER SET ', character_set_name, ' COLLATE ', collation_name), '')),
  is_nullable = 'NO', column_comment, ` + s.hasDefault + ` OR extra LIKE '%auto_increment%',
  CONCAT(IF(` + s.hasDefault + `, CONCAT(' DEFAULT ', ` + s.restateDefault + `), ''), IF(extra = '', '', CONCAT(' ', REPLACE(extra, 'DEFAULT_GENERATED', '')))), ''
FROM information_schema.columns` + ofTable + ` AND IFNULL(generation_expression, '') = '' ORDER BY ordinal_position`,
		Key:        `SELECT index_name, column_name FROM information_schema.statistics` + ofTable + ` AND index_name = 'PRIMARY' ORDER BY seq_in_index`,
		Dependents: foreignKeys,
	}
}

type ddl struct {
	sqltarget.Standard
	collation string
}

// The most characters in comments.
const (
	columnComment = 1024
	tableComment  = 2048
)

// comment quotes as much as the server keeps of a comment, which has no characters beyond U+FFFF.
func comment(text string, most int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if r > 0xffff {
			return '\ufffd'
		}
		return r
	}, text))
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	return sqltarget.Literal(strings.ReplaceAll(string(runes), `\`, `\\`))
}

func (d ddl) Definition(c sqltarget.Column) string {
	if kind, _ := capacity(c.Type); kind.Class == sqltarget.Text && kind.Flavor == "" && !collated.MatchString(c.Type) {
		c.Type += " COLLATE " + d.collation
	}
	definition := d.Standard.Definition(c)
	if strings.HasPrefix(strings.ToLower(c.Type), "timestamp") && !c.NotNull {
		definition += " NULL" // else older servers fill it by themselves
	}
	if definition += c.Options; c.Comment != "" {
		definition += " COMMENT " + comment(c.Comment, columnComment)
	}
	return definition
}

func (ddl) Comment(table sqltarget.Name, column *sqltarget.Column, text string) []string {
	if column != nil {
		return nil
	}
	return []string{fmt.Sprintf("ALTER TABLE %s COMMENT = %s", table, comment(text, tableComment))}
}

func (d ddl) AddColumn(table sqltarget.Name, c sqltarget.Column) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s ADD %s", table, d.Definition(c))}
}

func (d ddl) ChangeColumn(table sqltarget.Name, _, to sqltarget.Column) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s MODIFY %s", table, d.Definition(to))}
}

func (ddl) DropKey(table sqltarget.Name, _ string) string {
	return fmt.Sprintf("ALTER TABLE %s DROP PRIMARY KEY", table)
}

func (ddl) RenameTable(from, to sqltarget.Name) string {
	return fmt.Sprintf("RENAME TABLE %s TO %s", from, to)
}

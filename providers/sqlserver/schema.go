package sqlserver

import (
	"fmt"

	"skep/providers/sqltarget"
)

const (
	object      = `OBJECT_ID(QUOTENAME(@p1) + '.' + QUOTENAME(@p2))`
	description = `(SELECT CAST(value AS nvarchar(max)) FROM sys.extended_properties p WHERE p.class = 1 AND p.name = 'MS_Description' AND p.major_id = o.object_id AND p.minor_id = `
)

// Identity and rowversion columns count as computed: no INSERT may fill them.
var tables = sqltarget.Catalog{
	Table: `SELECT ` + description + `0), CASE WHEN o.type <> 'U' THEN 'is no table' END FROM sys.objects o WHERE o.object_id = ` + object,
	Columns: `SELECT o.name, CONCAT(y.name, CASE
    WHEN y.name IN ('decimal', 'numeric') THEN CONCAT('(', o.precision, ',', o.scale, ')')
    WHEN y.name IN ('datetime2', 'datetimeoffset', 'time') THEN CONCAT('(', o.scale, ')')
    WHEN y.name IN ('nvarchar', 'varchar', 'varbinary') AND o.max_length = -1 THEN '(max)'
    WHEN y.name IN ('nvarchar', 'nchar') THEN CONCAT('(', o.max_length / 2, ')')
    WHEN y.name IN ('varchar', 'char', 'varbinary', 'binary') THEN CONCAT('(', o.max_length, ')') END,
    CASE WHEN o.collation_name <> CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS sysname) THEN ' COLLATE ' + o.collation_name END),
  CASE o.is_nullable WHEN 0 THEN 1 ELSE 0 END, ` + description + `o.column_id), CASE WHEN o.default_object_id <> 0 THEN 1 ELSE 0 END, '', ''
FROM sys.columns o CROSS APPLY (SELECT COALESCE(TYPE_NAME(o.system_type_id), TYPE_NAME(o.user_type_id))) AS y (name)
WHERE o.object_id = ` + object + ` AND o.is_computed = 0 AND o.is_identity = 0 AND y.name <> 'timestamp' ORDER BY o.column_id`,
	Key: `SELECT i.name, COL_NAME(c.object_id, c.column_id) FROM sys.indexes i JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.object_id = ` + object + ` AND i.is_primary_key = 1 AND c.key_ordinal > 0 ORDER BY c.key_ordinal`,
	Dependents: `SELECT OBJECT_NAME(parent_object_id), CASE WHEN delete_referential_action <> 0 THEN 1 ELSE 0 END
FROM sys.foreign_keys WHERE referenced_object_id = ` + object,
}

type ddl struct{ sqltarget.Standard }

func literal(text string) string { return "N" + sqltarget.Literal(text) }

func (d ddl) Definition(c sqltarget.Column) string {
	if c.NotNull {
		return d.Standard.Definition(c)
	}
	return d.Standard.Definition(c) + " NULL"
}

func (ddl) Comment(table sqltarget.Name, column *sqltarget.Column, text string) []string {
	subject, minor := fmt.Sprintf("'SCHEMA', %s, 'TABLE', %s", literal(table.Schema), literal(table.Table)), "0"
	id := "OBJECT_ID(" + literal(table.String()) + ")"
	if column != nil {
		subject, minor = subject+", 'COLUMN', "+literal(column.Name), fmt.Sprintf("COLUMNPROPERTY(%s, %s, 'ColumnId')", id, literal(column.Name))
	}
	return []string{fmt.Sprintf(`IF EXISTS (SELECT 1 FROM sys.extended_properties WHERE class = 1 AND name = 'MS_Description' AND major_id = %s AND minor_id = %s)
  EXEC sp_updateextendedproperty 'MS_Description', %s, %s
ELSE EXEC sp_addextendedproperty 'MS_Description', %[3]s, %[4]s`, id, minor, literal(text), subject)}
}

func (ddl) RenameColumn(table sqltarget.Name, from, to string) []string {
	return []string{fmt.Sprintf("EXEC sp_rename %s, %s, 'COLUMN'", literal(table.String()+"."+quote(from)), literal(to))}
}

func (d ddl) ChangeColumn(table sqltarget.Name, _, to sqltarget.Column) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s", table, d.Definition(to))}
}

func (ddl) RenameTable(from, to sqltarget.Name) string {
	return fmt.Sprintf("EXEC sp_rename %s, %s", literal(from.String()), literal(to.Table))
}

package postgres

import (
	"context"

	"skep/providers/sqltarget"
)

// belongings are what a table has besides rows, as far as a swap must know.
type belongings struct {
	// traits are equal for tables that may stand in for one another.
	traits [][]string
	// ties are what a swap cannot carry over.
	ties [][]string
	// indexes have a name, a kind (INDEX, UNIQUE INDEX or CONSTRAINT) and a definition that names no table.
	indexes [][]string
	// views has the statement that defines each anew.
	views [][]string
	// grants have privileges, a grantee and an option.
	grants [][]string
	// labels has one row: the owner and the comment, both quoted.
	labels [][]string
}

func belongingsOf(ctx context.Context, s sqltarget.Session, table sqltarget.Name) (b belongings, err error) {
	for into, query := range map[*[][]string]string{
		&b.traits: traits, &b.ties: ties, &b.indexes: indexes, &b.views: views, &b.grants: grants, &b.labels: labels,
	} {
		query = "WITH t AS (SELECT * FROM pg_class WHERE oid = " + relation + ") " + query
		if *into, err = sqltarget.Query(ctx, s, query, table.Schema, table.Table); err != nil {
			return b, err
		}
	}
	return b, nil
}

const traits = `SELECT ROW(relkind, relpersistence, relam, reltablespace, reloptions, relreplident, relrowsecurity, relforcerowsecurity, reloftype,
  (SELECT reloptions FROM pg_class WHERE oid = t.reltoastrelid))::text FROM t
UNION ALL SELECT ROW(row_number() OVER (ORDER BY attnum), attname, atttypid, atttypmod, attnotnull, attcollation, attstorage, to_json(a)->>'attcompression',
  attstattarget, attoptions, attidentity, attgenerated, pg_get_expr(adbin, adrelid), col_description(attrelid, attnum))::text
FROM t JOIN pg_attribute a ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
UNION ALL SELECT ROW(conname, pg_get_constraintdef(c.oid), obj_description(c.oid, 'pg_constraint'))::text
FROM t JOIN pg_constraint c ON conrelid = t.oid AND contype = 'c'
ORDER BY 1`

// ties names every dependent object but those of the kinds that a swap is known to carry over.
const ties = `SELECT pg_describe_object(classid, objid, 0) FROM t JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = t.oid
WHERE NOT CASE classid
  WHEN 'pg_type'::regclass THEN objid = t.reltype
  WHEN 'pg_class'::regclass THEN objid = t.reltoastrelid OR objid IN (SELECT indexrelid FROM pg_index WHERE indrelid = t.oid)
  WHEN 'pg_attrdef'::regclass THEN objid IN (SELECT oid FROM pg_attrdef WHERE adrelid = t.oid)
  WHEN 'pg_constraint'::regclass THEN objid IN (SELECT oid FROM pg_constraint WHERE conrelid = t.oid AND contype IN ('p', 'u', 'c', 'n'))
  WHEN 'pg_rewrite'::regclass THEN EXISTS (SELECT FROM pg_rewrite r JOIN pg_class v ON v.oid = r.ev_class
    WHERE r.oid = objid AND r.rulename = '_RETURN' AND v.relkind = 'v' AND v.relpersistence = 'p' AND pg_has_role(v.relowner, 'USAGE')
    AND has_schema_privilege(v.relnamespace, 'CREATE') AND NOT EXISTS (SELECT FROM pg_depend d JOIN pg_class o ON d.refclassid = 'pg_class'::regclass AND o.oid = d.refobjid
      WHERE d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND NOT has_schema_privilege(o.relnamespace, 'USAGE')))
  ELSE false END
UNION ALL SELECT 'use of its row type' FROM t JOIN pg_type y ON y.oid = t.reltype
  JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid IN (y.oid, y.typarray) AND deptype <> 'i'
UNION ALL SELECT 'parent or extension' FROM t JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = t.oid
  AND refclassid IN ('pg_class'::regclass, 'pg_extension'::regclass)
UNION ALL SELECT 'publication' FROM pg_publication_tables WHERE schemaname = $1 AND tablename = $2
UNION ALL SELECT 'security label' FROM t JOIN pg_seclabel ON classoid = 'pg_class'::regclass AND objoid = t.oid
UNION ALL SELECT 'owner' FROM t WHERE NOT pg_has_role(relowner, 'USAGE') OR NOT has_schema_privilege(relowner, relnamespace, 'CREATE')
UNION ALL SELECT 'grant by another' FROM t, aclexplode(relacl) WHERE grantor <> relowner
UNION ALL SELECT 'grant by another' FROM t JOIN pg_attribute ON attrelid = t.oid, aclexplode(attacl) WHERE grantor <> relowner
UNION ALL SELECT i.relname FROM t JOIN pg_index ON indrelid = t.oid JOIN pg_class i ON i.oid = indexrelid
  LEFT JOIN pg_constraint c ON conindid = i.oid AND conrelid = t.oid
WHERE NOT indisvalid OR indisclustered OR i.reltablespace <> 0 OR c.oid IS NOT NULL AND i.reloptions IS NOT NULL
  OR obj_description(i.oid, 'pg_class') IS NOT NULL OR obj_description(c.oid, 'pg_constraint') IS NOT NULL`

const indexes = `SELECT i.relname, kind, CASE WHEN c.oid IS NOT NULL THEN pg_get_constraintdef(c.oid)
  ELSE substr(pg_get_indexdef(i.oid), length(format('CREATE %s %I ON %I.%I ', kind, i.relname, $1::name, t.relname)) + 1) END
FROM t JOIN pg_index ON indrelid = t.oid JOIN pg_class i ON i.oid = indexrelid LEFT JOIN pg_constraint c ON conindid = i.oid AND conrelid = t.oid,
LATERAL (SELECT CASE WHEN c.oid IS NOT NULL THEN 'CONSTRAINT' WHEN indisunique THEN 'UNIQUE INDEX' ELSE 'INDEX' END) AS kinds (kind) ORDER BY 1`

const views = `SELECT DISTINCT format('CREATE OR REPLACE VIEW %s %s AS %s', v.oid::regclass,
  'WITH (' || array_to_string(v.reloptions, ', ') || ')', pg_get_viewdef(v.oid))
FROM t, ` + viewsOn + ` WHERE d.refobjid = t.oid ORDER BY 1`

const grants = `SELECT privilege_type || columns, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END
FROM (SELECT '', coalesce(relacl, acldefault('r', relowner)) FROM t
  UNION ALL SELECT format(' (%I)', attname), attacl FROM t JOIN pg_attribute ON attrelid = t.oid AND NOT attisdropped) AS lists (columns, list), aclexplode(list)
ORDER BY 2, 1`

const labels = `SELECT relowner::regrole::text, quote_nullable(obj_description(oid, 'pg_class')) FROM t`

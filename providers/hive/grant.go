package hive

import (
	"context"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"

	"skep/internal/catalog"
)

const (
	tablePrivileges = 13
	objectIsTable   = int32(3)
	// Fields of HiveObjectPrivilege.
	grantee, granteeType, grantInfo, grantAuthorizer = 2, 3, 4, 5
)

// privilegeFields maps the types of principal (user, role, group) to the fields of PrincipalPrivilegeSet.
var privilegeFields = map[int32]int16{1: 1, 2: 3, 3: 2}

func (m *Metastore) WithGrants(ctx context.Context, table *catalog.Table) (*catalog.Table, error) {
	name := fold(table.Name)
	reply, err := m.call(ctx, listPrivileges, record{3: record{1: objectIsTable, 2: name.Database, 3: name.Table}.text(6, m.Catalog)})
	if err != nil {
		return nil, during(err, "read the grants of", name)
	}
	privileges := record{}
	for _, grant := range get[[]record](reply, 0) {
		// The others are copies of another system's policies, which it writes again by itself.
		if authorizer := get[string](grant, grantAuthorizer); authorizer != "" && authorizer != "SQL" {
			continue
		}
		field := privilegeFields[get[int32](grant, granteeType)]
		byName := get[mapping](privileges, field)
		at := slices.Index(byName.keys, grant[grantee])
		if at < 0 {
			at = len(byName.keys)
			byName = mapping{thrift.STRING, thrift.LIST, append(byName.keys, grant[grantee]), append(byName.values, []record{})}
		}
		byName.values[at] = append(byName.values[at].([]record), get[record](grant, grantInfo))
		privileges[field] = byName
	}
	r, err := fromExtra(table.Extra)
	if err != nil {
		return nil, err
	}
	r.nest(tablePrivileges, privileges)
	table = table.Clone()
	table.Extra = r.extra()
	return table, nil
}

//go:build cluster

package hive

import (
	"testing"

	"skep/internal/catalog"
	"skep/internal/testcluster"
	"skep/providers/metastoretest"
)

func selectFor(name string, kind int32) catalog.Extra {
	return record{grantee: name, granteeType: kind, grantInfo: record{1: "SELECT", 3: "admin", 4: ownedByUser, 5: false}, grantAuthorizer: "SQL"}.extra()
}

func TestGrantCanBeRepeatedAndOutlivesARole(t *testing.T) {
	each(t, func(_ *testcluster.Cluster, m *Metastore, f *metastoretest.Fixture) {
		table := f.Create(f.Define("t", catalog.External))
		grants := []catalog.Grant{{Data: selectFor("ann", ownedByUser)}, {Column: "id", Data: selectFor("ann", ownedByUser)}, {Data: selectFor("dropped_role", grantedToRole)}}
		f.OK(m.Grant(f.Context(), table.Name, grants[:1]))
		f.OK(m.Grant(f.Context(), table.Name, grants))
		f.OK(m.Grant(f.Context(), table.Name, grants))
		found, err := m.Grants(f.Context(), table.Name, []string{"id", "name"})
		f.OK(err)
		var columns []string
		for _, grant := range found {
			columns = append(columns, grant.Column)
		}
		f.Same(columns, []string{"", "id"})
	})
}

package hive

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"skep/internal/catalog"
	"skep/providers"
)

const (
	// Fields of HiveObjectPrivilege and of HiveObjectRef.
	grantObject, grantee, granteeType, grantInfo, grantAuthorizer = 1, 2, 3, 4, 5
	refType, refDatabase, refTable, refValues, refColumn          = 1, 2, 3, 4, 5
	refCatalog                                                    = 6

	onDatabase, onTable, onPartition, onColumn = int32(2), int32(3), int32(4), int32(5)
	grantedToRole                              = int32(2)

	// grantsAreClosed is in the refusal of MetaStoreAuthzAPIAuthorizerEmbedOnly.
	grantsAreClosed = "Authorization api invocation for remote metastore is disabled"
)

func (m *Metastore) Grants(ctx context.Context, on catalog.Name, columns []string) ([]catalog.Grant, error) {
	on = fold(on)
	found, err := m.listGrants(ctx, m.objectRef(on, catalog.Grant{}))
	if err == nil && len(columns) > 0 {
		var more []record
		more, err = m.columnGrants(ctx, on, columns)
		found = append(found, more...)
	}
	return decodeGrants(found, nil), during(err, "read the grants on", grantedOn(on))
}

func (m *Metastore) PartitionGrants(ctx context.Context, table *catalog.Table) ([]catalog.Grant, error) {
	byTable, err := m.grantsOnPartitions.get(func() (grantsByTable, error) {
		// Any value asks for the columns of partitions in place of those of tables.
		return m.surveyGrants(ctx, record{refType: onPartition}, record{refType: onColumn, refValues: []string{"any"}})
	})
	return decodeGrants(byTable[fold(table.Name)], table.PartitionKeys), during(err, "read the grants on the partitions of", table.Name)
}

func (m *Metastore) columnGrants(ctx context.Context, table catalog.Name, columns []string) ([]record, error) {
	byTable, err := m.grantsOnColumns.get(func() (grantsByTable, error) {
		// Where policies are copied in, every column has some, and a list of them all would swamp the server.
		sample, err := m.listGrants(ctx, m.objectRef(catalog.Name{Database: "default"}, catalog.Grant{}))
		if err != nil || slices.ContainsFunc(sample, isCopiedPolicy) {
			return nil, err
		}
		return m.surveyGrants(ctx, record{refType: onColumn})
	})
	if err != nil || byTable != nil {
		return byTable[table], err
	}
	refs := make([]record, len(columns))
	for i, column := range columns {
		refs[i] = m.objectRef(table, catalog.Grant{Column: column})
	}
	return m.listGrants(ctx, refs...)
}

func (m *Metastore) Grant(ctx context.Context, on catalog.Name, grants []catalog.Grant) error {
	defer m.grantsOnColumns.forget()
	defer m.grantsOnPartitions.forget()
	return during(m.grant(ctx, fold(on), grants), "restore the grants on", grantedOn(on))
}

// grant sorts out first what would fail the whole call: a grant that exists, or a role that does not.
func (m *Metastore) grant(ctx context.Context, on catalog.Name, grants []catalog.Grant) error {
	refs := map[[2]string]record{}
	var wanted []record
	for _, g := range grants {
		r, err := fromExtra(g.Data)
		if err != nil {
			return err
		}
		ref := m.objectRef(on, g)
		refs[[2]string{g.Partition, g.Column}], r[grantObject], wanted = ref, ref, append(wanted, r)
	}
	present, err := m.listGrants(ctx, slices.Collect(maps.Values(refs))...)
	if err != nil {
		return err
	}
	given := map[string]bool{}
	for _, r := range present {
		given[grantKey(r)] = true
	}
	wanted = slices.DeleteFunc(wanted, func(r record) bool { return given[grantKey(r)] })
	if slices.ContainsFunc(wanted, isForRole) {
		reply, err := m.call(ctx, getRoleNames, record{})
		if err != nil {
			return err
		}
		wanted = slices.DeleteFunc(wanted, func(r record) bool {
			return isForRole(r) && !slices.Contains(get[[]string](reply, 0), get[string](r, grantee))
		})
	}
	for batch := range slices.Chunk(wanted, largestBatch) {
		if _, err := m.ask(ctx, grantPrivileges, record{1: batch}); err != nil {
			return err
		}
	}
	return nil
}

func isForRole(grant record) bool { return get[int32](grant, granteeType) == grantedToRole }

// isCopiedPolicy tells the copy of another system's policy, which that one writes again by itself.
func isCopiedPolicy(grant record) bool {
	return cmp.Or(get[string](grant, grantAuthorizer), "SQL") != "SQL"
}

// grantKey is alike for the grants on one database or table that the server takes for the same.
func grantKey(grant record) string {
	const privilege, grantor = 1, 3
	ref, info := get[record](grant, grantObject), get[record](grant, grantInfo)
	return fmt.Sprintf("%q %q %d %q %q %q %t", get[[]string](ref, refValues), get[string](ref, refColumn), get[int32](grant, granteeType),
		get[string](grant, grantee), get[string](info, privilege), strings.ToLower(get[string](info, grantor)), isCopiedPolicy(grant))
}

func grantedOn(on catalog.Name) string { return strings.TrimSuffix(on.String(), ".") }

func (m *Metastore) objectRef(on catalog.Name, g catalog.Grant) record {
	ref := record{refType: onDatabase, refDatabase: on.Database}.text(refTable, on.Table).text(refColumn, g.Column).text(refCatalog, m.Catalog)
	if on.Table != "" {
		ref[refType] = onTable
	}
	if g.Partition != "" {
		ref[refType], ref[refValues] = onPartition, catalog.PartitionValues(g.Partition)
	}
	if g.Column != "" {
		ref[refType] = onColumn
	}
	return ref
}

func decodeGrants(records []record, keys []catalog.Column) (grants []catalog.Grant) {
	for _, r := range records {
		if isCopiedPolicy(r) {
			continue
		}
		r = maps.Clone(r) // it may be of a shared survey
		ref := take[record](r, grantObject)
		grants = append(grants, catalog.Grant{
			Partition: catalog.PartitionName(keys, get[[]string](ref, refValues)), Column: get[string](ref, refColumn), Data: r.extra(),
		})
	}
	return grants
}

func (m *Metastore) listGrants(ctx context.Context, refs ...record) ([]record, error) {
	found := make([][]record, len(refs))
	err := inParallel(m.Connections, len(refs), func(i int) error {
		reply, err := m.call(ctx, listPrivileges, record{3: refs[i]})
		found[i] = get[[]record](reply, 0)
		return err
	})
	if refusedWith(err, grantsAreClosed) {
		err = fmt.Errorf("%w: %w", providers.ErrUnsupported, err)
	}
	return slices.Concat(found...), err
}

type grantsByTable map[catalog.Name][]record

// surveyGrants lists all of some kinds. The server lists those on columns and
// partitions one object at a time, or for the whole metastore, but not by table.
func (m *Metastore) surveyGrants(ctx context.Context, kinds ...record) (grantsByTable, error) {
	all, err := m.listGrants(ctx, kinds...)
	byTable := grantsByTable{}
	for _, grant := range all {
		if ref := get[record](grant, grantObject); catalog.Fold(cmp.Or(get[string](ref, refCatalog), defaultCatalog)) == cmp.Or(m.Catalog, defaultCatalog) {
			name := catalog.NewName(get[string](ref, refDatabase), get[string](ref, refTable))
			byTable[name] = append(byTable[name], grant)
		}
	}
	return byTable, err
}

// grantSurvey lets the drops that follow each other closely share one survey.
type grantSurvey struct {
	mutex   sync.Mutex
	found   grantsByTable
	expires time.Time
}

func (s *grantSurvey) get(survey func() (grantsByTable, error)) (grantsByTable, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if start := time.Now(); start.After(s.expires) {
		found, err := survey()
		if err != nil {
			return nil, err
		}
		// However slow they are, surveys take no more than a fifth of a run.
		s.found, s.expires = found, time.Now().Add(max(time.Second, 4*time.Since(start)))
	}
	return s.found, nil
}

func (s *grantSurvey) forget() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.expires = time.Time{}
}

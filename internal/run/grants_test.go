package run_test

import (
	"context"
	"testing"

	"skep/internal/catalog"
	"skep/providers"
)

type closedGrants struct{ providers.Metastore }

func (closedGrants) Grants(context.Context, catalog.Name, []string) ([]catalog.Grant, error) {
	return nil, providers.ErrUnsupported
}

func (closedGrants) PartitionGrants(context.Context, *catalog.Table) ([]catalog.Grant, error) {
	return nil, providers.ErrUnsupported
}

func TestLosingGrantsIsAHazard(t *testing.T) {
	const heeded = `properties = { PARTITION_LEVEL_PRIVILEGE = "TRUE" }`
	for _, c := range []change{
		{name: "table", before: table("t", ab, day, partition("1")), hazards: []string{"irreversible"}},
		{name: "database", before: `database "DB_2" {}`, hazards: []string{"irreversible"}},
		{name: "partition", before: table("t", ab, day, heeded, partition("1")), after: table("t", ab, day, heeded), hazards: []string{"irreversible"}},
		{name: "partition whose grants do not count", before: table("t", ab, day, partition("1")), after: table("t", ab, day)},
		{name: "transactional", before: table("t", ab, acid)},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.wrapMetastore(func(m providers.Metastore) providers.Metastore { return closedGrants{m} })
			c.prepare(w)
			w.expectHazards(apply, c.hazards...)
			w.do(apply)
		})
	}
}

package embedded

import (
	"context"

	"skep/internal/catalog"
	"skep/providers"
)

// The embedded metastore has no users, and so keeps no grants.

func (m *Metastore) Grants(context.Context, catalog.Name, []string) ([]catalog.Grant, error) {
	return nil, nil
}

func (m *Metastore) PartitionGrants(context.Context, *catalog.Table) ([]catalog.Grant, error) {
	return nil, nil
}

func (m *Metastore) Grant(context.Context, catalog.Name, []catalog.Grant) error {
	return providers.ErrUnsupported
}

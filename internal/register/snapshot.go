package register

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// Before 2.3.1, CarbonData's DROP TABLE deletes the folder of every table that it can
// load, unless the schema file in the store says external. So a snapshot keeps the store.
const snapshotPrefix = "skep-store-"

// snapshot is one that holds the tables of a store.
type snapshot struct {
	Folder string `json:"folder"`
	Name   string `json:"name"`
}

// IsStoreSnapshot reports whether a registration may have taken the snapshot at location.
func IsStoreSnapshot(location string) bool {
	return strings.HasPrefix(catalog.Base(location), snapshotPrefix) && catalog.Base(catalog.Parent(location)) == ".snapshot"
}

// protectStore gives each new table whose folder a DROP would delete a snapshot, or else a hazard.
func (p *planner) protectStore(ctx context.Context, root string, database *catalog.Database, copies map[string]*carbonCopy) error {
	if len(p.Cluster.Addresses) == 0 {
		return nil // no engine can reach an embedded metastore
	}
	dangers := map[*plan.Object]string{}
	for _, o := range p.layout.Objects {
		switch c := copies[o.Key.Name]; {
		case c.live != nil:
		case c.table.Transactional && !strings.EqualFold(c.table.Properties["_external"], "true"):
			dangers[o] = "Before CarbonData 2.3.1, its DROP TABLE deletes the table's folder, whatever the metastore says."
		case catalog.Within(c.folder, p.qualify(database.Location)):
			dangers[o] = "DROP DATABASE deletes the database's folder, which holds the table's."
		}
	}
	if len(dangers) == 0 {
		return nil
	}
	folder, safeWay, err := p.snapshotFolder(ctx, root)
	todo := recipe{Snapshot: &snapshot{Folder: folder, Name: snapshotPrefix + strings.ToLower(rand.Text()[:12])}}
	for o, danger := range dangers {
		if folder == "" {
			o.Hazards = []plan.Hazard{{Name: "unprotected_store", Effect: danger + " No snapshot would bring the files back.", SafeWay: safeWay}}
			continue
		}
		o.Content = &plan.Content{Runner: RunnerName, Recipe: todo.json(), Stale: true, Summary: []string{
			danger, fmt.Sprintf("So skep first takes a snapshot of %s, which keeps all that is in it now until skep gc releases it.", folder),
		}}
	}
	return err
}

// snapshotFolder returns the nearest folder from root upwards of which skep may take a snapshot, or else how to get one.
func (p *planner) snapshotFolder(ctx context.Context, root string) (folder, safeWay string, err error) {
	s := p.Cluster.Storage
	safeWay = fmt.Sprintf("Allow snapshots with hdfs dfsadmin -allowSnapshot %s, or keep another copy.", root)
	if catalog.ParseLocation(root).Scheme == "file" {
		safeWay = "Keep another copy."
	}
	user, err := s.User(ctx, root)
	if err != nil {
		return "", "", err
	}
	top, err := s.Stat(ctx, catalog.ParseLocation(root).Filesystem()+"/")
	if err != nil {
		return "", "", err
	}
	// The top claims to allow snapshots on every HDFS, and belongs to its superuser.
	for folder = root; folder != catalog.Parent(folder); folder = catalog.Parent(folder) {
		switch info, err := s.Stat(ctx, folder); {
		case err != nil:
			return "", "", err
		case !info.AllowsSnapshots:
		case user == info.Owner || user == top.Owner:
			return folder, "", nil
		default:
			safeWay = fmt.Sprintf("Run skep as %s, who may take a snapshot of %s, or keep another copy.", info.Owner, folder)
		}
	}
	return "", safeWay, nil
}

// take makes sure that the snapshot holds a table's folder. The tables of one store share it.
func (s snapshot) take(ctx context.Context, storage providers.Storage, table string) (summary string, err error) {
	location := catalog.Join(s.Folder, ".snapshot", s.Name)
	failure := storage.CreateSnapshot(ctx, s.Folder, s.Name)
	if _, err := storage.Stat(ctx, catalog.Rebase(table, s.Folder, location)); err != nil {
		return "", fmt.Errorf("taking a snapshot of %s: %w", s.Folder, errors.Join(failure, err))
	}
	return "A snapshot keeps the store. To release it: skep gc " + location, nil
}

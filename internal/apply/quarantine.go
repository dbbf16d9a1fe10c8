package apply

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

const (
	// QuarantineName is hidden from Hive and Spark.
	QuarantineName = ".skep-quarantine"
	// ParkingPrefix starts the names of the databases in which dropped transactional tables wait.
	ParkingPrefix = "skep_quarantine_"
	// StagingName is the folder in a quarantine where content is staged.
	StagingName = "staging"
)

// QuarantineRoot returns the quarantine that location can be moved to: the
// cluster's own, the one beside its database's folder, or the one at the top of its zone.
func QuarantineRoot(ctx context.Context, c *providers.Cluster, database, location string) (string, error) {
	zone, err := c.Storage.Zone(ctx, location)
	if err != nil {
		return "", err
	}
	beside := c.Server.Warehouse
	if d, err := c.Metastore.Database(ctx, database); err == nil && !catalog.SameLocation(d.Location, beside) {
		beside = catalog.Parent(d.Location)
	} else if err != nil && !errors.Is(err, providers.ErrNotFound) {
		return "", err
	}
	for _, root := range []string{c.Quarantine, catalog.Join(beside, QuarantineName), catalog.Join(zone, QuarantineName)} {
		if !catalog.Within(root, zone) || catalog.Within(root, location) {
			continue
		}
		if own, err := c.Storage.Zone(ctx, root); err != nil || catalog.SameLocation(own, zone) {
			return root, err
		}
	}
	return "", fmt.Errorf("%s is the top of its file system or encryption zone, or holds the quarantine, so it cannot be moved: %w", location, providers.ErrUnsupported)
}

// privateFolder makes a folder, that only skep's user can enter, in the quarantine for near.
func (t *task) privateFolder(ctx context.Context, near string, elements ...string) (string, error) {
	s := t.cluster.Storage
	root, err := QuarantineRoot(ctx, t.cluster, t.Action.From.Database, near)
	if err != nil {
		return "", err
	}
	folder := catalog.Join(root, elements...)
	if err = makeLikeParent(ctx, s, catalog.Parent(folder)); err == nil {
		err = s.MkdirAll(ctx, folder, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("making the quarantine %s (the cluster block's quarantine can name another folder): %w", root, err)
	}
	return folder, nil
}

// aside returns the move that puts location into this deed's quarantine.
func (b *builder) aside(ctx context.Context, location string) (plan.Move, error) {
	parent := catalog.Parent(location)
	folder, known := b.quarantines[parent]
	if !known {
		zone, err := b.cluster.Storage.Zone(ctx, location)
		if folder = b.quarantines[zone]; err == nil && (folder == "" || catalog.Within(folder, location)) {
			folder, err = b.privateFolder(ctx, location, b.ID)
		}
		if err != nil {
			return plan.Move{}, err
		}
		if b.quarantines[parent], b.quarantines[zone] = folder, folder; !slices.Contains(b.Quarantine, folder) {
			b.Quarantine = append(b.Quarantine, folder)
		}
	}
	b.asides++
	return plan.Move{From: location, To: catalog.Join(folder, fmt.Sprintf("%d_%.100s", b.asides, catalog.Base(location)))}, nil
}

// asideAll is aside for each of the locations that exists.
func (b *builder) asideAll(ctx context.Context, locations []string) ([]plan.Move, error) {
	var moves []plan.Move
	for _, location := range locations {
		if exists, err := providers.Exists(ctx, b.cluster.Storage, location); err != nil {
			return nil, err
		} else if !exists {
			continue
		}
		move, err := b.aside(ctx, location)
		if err != nil {
			return nil, err
		}
		moves = append(moves, move)
	}
	return moves, nil
}

// parkingDatabase makes sure of the database whose managed tables may live in that quarantine.
func (t *task) parkingDatabase(ctx context.Context, root string) (string, error) {
	t.parking.Lock()
	defer t.parking.Unlock()
	database := &catalog.Database{
		Name: ParkingPrefix + digest(catalog.CanonicalLocation(root)), Location: catalog.Join(root, "database"),
		Comment: "Transactional tables that skep has dropped. skep rollback brings them back; skep gc deletes them.",
	}
	if t.cluster.Server.Generation >= 4 {
		database.ManagedLocation = root
	}
	found, err := t.cluster.Metastore.Database(ctx, database.Name)
	if errors.Is(err, providers.ErrNotFound) {
		if err = t.cluster.Metastore.CreateDatabase(ctx, database); errors.Is(err, providers.ErrExists) {
			err = nil // another state's run was quicker
		}
	} else if err == nil && found.ManagedLocation == "" && database.ManagedLocation != "" {
		err = t.cluster.Metastore.AlterDatabase(ctx, database) // a run died while it was being made
	}
	return database.Name, err
}

func digest(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

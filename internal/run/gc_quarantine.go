package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// addGarbage adds what is left of the things that a deed put aside. It adds
// nothing, and returns false, if someone has pointed a table at them since.
func (in *inspection) addGarbage(ctx context.Context, g *Garbage, deed *plan.Deed) (bool, error) {
	a := deed.Action
	c, err := in.Cluster(ctx, a.Key.Cluster)
	if err != nil {
		return false, err
	}
	var items []GarbageItem
	var parked plan.Key
	if deed.Remains != nil && deed.Remains.Parked != nil {
		name := deed.Remains.Parked.Name
		if t, err := providers.Table(ctx, c.Metastore, name); err != nil {
			return false, err
		} else if t != nil {
			parked, items = plan.TableKey(c.Name, name), []GarbageItem{{Address: a.Address, What: "dropped transactional table", Location: name.String(),
				remove: func(ctx context.Context) error { return unpark(ctx, c.Metastore, name) }}}
		}
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(deed.Quarantine))) {
		// The journal is not trusted with deleting anything but the deed's own folder.
		if exists, err := providers.Exists(ctx, c.Storage, folder); err != nil {
			return false, err
		} else if !exists || catalog.Base(folder) != deed.ID {
			continue
		}
		user, err := in.otherUser(ctx, c, folder, func(p place) bool { return p.user == parked || !catalog.Within(p.location, folder) })
		if err != nil {
			return false, err
		} else if user != "" {
			g.Notes = append(g.Notes, fmt.Sprintf("The quarantine %s stays, because %s lives there: move or drop that, and run gc again.", folder, user))
			return false, nil
		}
		size, err := sizeOf(ctx, c.Storage, folder)
		if err != nil {
			return false, err
		}
		items = append(items, GarbageItem{Address: a.Address, What: "quarantine", Location: folder, Bytes: size,
			remove: func(ctx context.Context) error { return c.Storage.RemoveAll(ctx, folder) }})
	}
	g.Items = append(g.Items, items...)
	return true, nil
}

func sizeOf(ctx context.Context, s providers.Storage, folder string) (size int64, err error) {
	err = providers.Walk(ctx, s, folder, func(entry providers.FileInfo) (bool, error) {
		if !entry.IsDir {
			size += entry.Size
		}
		return true, nil
	})
	return size, err
}

// unpark drops a parked table, and its database with the last one.
func unpark(ctx context.Context, m providers.Metastore, name catalog.Name) error {
	if err := ignoreMissing(m.DropTable(ctx, name)); err != nil {
		return err
	}
	if err := ignoreMissing(m.DropDatabase(ctx, name.Database)); !errors.Is(err, providers.ErrNotEmpty) {
		return err
	}
	return nil
}

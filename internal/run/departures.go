package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"skep/internal/apply"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// departures decides which folders an action takes away.
func (in *inspection) departures(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
	table := a.Base()
	if table == nil || table.IsView() {
		return nil
	}
	if a.FolderMove != nil && a.Remains == nil {
		if err := in.checkFolderMove(ctx, c, a); err != nil {
			return err
		}
	}
	folders, err := doomedFolders(ctx, c, a)
	if err != nil {
		return err
	}
	if a.Op == plan.Drop && len(folders)+len(a.Moves) == 0 && table.Folder() != "" {
		a.Note("Its files stay in " + table.Folder() + ".")
	}
	dropped := droppedPartitions(a)
	for _, folder := range folders {
		obstacle, err := in.quarantineObstacle(ctx, c, a, folder, dropped)
		switch {
		case err != nil:
			return err
		case obstacle == "":
			a.Quarantine = append(a.Quarantine, folder)
		case a.Op == plan.Drop && table.Kind().IsTransactional():
			in.refuse(a, "a transactional table can be dropped only by moving it to quarantine, and %s cannot move, because %s: let it go with a removed block", folder, obstacle)
		default:
			a.Note(fmt.Sprintf("%s stays, because %s.", folder, obstacle))
		}
	}
	return nil
}

// doomedFolders lists the folders that Hive would delete with what the action drops.
func doomedFolders(ctx context.Context, c *providers.Cluster, a *plan.Action) ([]string, error) {
	table := a.Base()
	var folders []string
	switch {
	case !table.OwnsFiles():
	case a.Op != plan.Drop:
		for _, change := range a.Partitions {
			if change.After == nil && !change.KeepFiles {
				folders = append(folders, change.Before.Storage.Location)
			}
		}
	case !a.Object.KeepFiles || table.Kind().IsTransactional():
		partitions, err := providers.AllPartitions(ctx, c.Metastore, table)
		if err != nil {
			return nil, err
		}
		folders = apply.Folders(table, partitions)
	}
	// One that lies in another goes with that.
	all := map[string]bool{}
	for _, folder := range folders {
		all[catalog.CanonicalLocation(folder)] = true
	}
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool {
		return slices.ContainsFunc(catalog.Ancestry(folder)[1:], func(above string) bool { return all[above] })
	}), nil
}

func (in *inspection) occupancyOf(ctx context.Context, c *providers.Cluster) (*occupancy, error) {
	in.mutex.Lock()
	survey := in.surveys[c.Name]
	if survey == nil {
		survey = sync.OnceValues(func() (*occupancy, error) { return in.survey(ctx, c) })
		in.surveys[c.Name] = survey
	}
	in.mutex.Unlock()
	return survey()
}

// otherUser names something, other than what is its own, that lives in, above or below folder.
func (in *inspection) otherUser(ctx context.Context, c *providers.Cluster, folder string, own func(place) bool) (string, error) {
	occupancy, err := in.occupancyOf(ctx, c)
	if err != nil {
		return "", err
	}
	for _, p := range slices.Concat(occupancy.users(folder), in.arriving.users(folder)) {
		if !own(p) {
			return p.String(), nil
		}
	}
	return "", nil
}

// quarantineObstacle says why a folder cannot go into quarantine, or returns "".
// dropped is empty where the whole table goes.
func (in *inspection) quarantineObstacle(ctx context.Context, c *providers.Cluster, a *plan.Action, folder string, dropped map[string]plan.PartitionChange) (string, error) {
	root, err := apply.QuarantineRoot(ctx, c, a.From.Database, folder)
	if errors.Is(err, providers.ErrUnreachable) {
		return "skep cannot reach its file system", nil
	} else if errors.Is(err, providers.ErrUnsupported) {
		return "it is the top of its file system or encryption zone, or holds the quarantine", nil
	} else if err != nil {
		return "", err
	}
	if in.isLeft(a, folder) {
		return leftBehind, nil
	} else if wasFound(a, folder) {
		return "skep did not make it with the table", nil
	}
	user, err := in.otherUser(ctx, c, folder, func(p place) bool {
		_, goes := dropped[p.partition]
		// A partition's own table is above it; a table that is brought back is not in the metastore yet.
		return p.user == a.From && (a.Op == plan.Drop || goes || a.Remains != nil || p.partition == "" && p.location != slashed(catalog.CanonicalLocation(folder)))
	})
	if err != nil || user != "" {
		return user + " lives there too", err
	}
	user, err = in.otherUser(ctx, c, root, func(p place) bool {
		return p.user.Kind != plan.TableKind || catalog.Within(p.location, root)
	})
	if user != "" {
		in.refuse(a, "the quarantine %s lies in the folder of %s: name another with quarantine in the cluster block", root, user)
	}
	return "", err
}

const leftBehind = "it has the files of an earlier table, which a rollback may bring back"

// isLeft reports whether moving a folder would take such files along. A rollback
// only reverses moves, and a transactional table never shares a folder.
func (in *inspection) isLeft(a *plan.Action, folder string) bool {
	return in.plan.Goal.Command != plan.Rollback && !a.Base().Kind().IsTransactional() && len(in.left.users(folder)) > 0
}

// wasFound tells the folders that a table was only pointed at. Undoing its creation must not take those away.
func wasFound(a *plan.Action, folder string) bool {
	return a.Op == plan.Drop && a.Object != nil && a.Object.Past != nil && a.Object.Want == plan.Absent && !a.Base().Kind().IsTransactional() &&
		!slices.ContainsFunc(a.Object.Past.Made, func(made string) bool { return catalog.Within(folder, made) })
}

// checkFolderMove keeps a renamed table's folder in place where it cannot safely move.
func (in *inspection) checkFolderMove(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
	obstacle, err := in.moveObstacle(ctx, c, a)
	switch {
	case err != nil || obstacle == "":
	case a.Before.Table.Kind().IsTransactional() || a.Object.Past != nil:
		in.refuse(a, "%s has to move to %s, and cannot, because %s", a.FolderMove.From, a.FolderMove.To, obstacle)
	default:
		a.Note(fmt.Sprintf("Its folder stays where it is, because %s.", obstacle))
		a.KeepFolder()
	}
	return err
}

func (in *inspection) moveObstacle(ctx context.Context, c *providers.Cluster, a *plan.Action) (string, error) {
	move := a.FolderMove
	var zones [2]string
	for i, location := range []string{move.From, move.To} {
		var err error
		if zones[i], err = c.Storage.Zone(ctx, location); errors.Is(err, providers.ErrUnreachable) {
			return "skep cannot reach its file system", nil
		} else if err != nil {
			return "", err
		}
	}
	if !catalog.SameLocation(zones[0], zones[1]) {
		return move.To + " is on another file system or in another encryption zone", nil
	}
	if in.isLeft(a, move.From) {
		return leftBehind, nil
	}
	user, err := in.otherUser(ctx, c, move.From, func(p place) bool {
		// One that has stepped aside is still in the metastore under its first name.
		return p.user == a.From || in.leaving[p.user] != nil && in.leaving[p.user].Key == a.From
	})
	if err != nil || user != "" {
		return user + " lives there too", err
	}
	if a.Object != nil && a.Object.Past != nil {
		return "", nil // its target is cleared with the other arrivals
	}
	if user, err = in.otherUser(ctx, c, move.To, func(place) bool { return false }); err != nil || user != "" {
		return user + " lives in " + move.To, err
	}
	if filled, err := apply.HoldsFiles(ctx, c.Storage, move.To); err != nil || filled {
		return move.To + " has files", err
	}
	return "", nil
}

// recheckFolders refuses a plan if something has come to live in a folder that it moves.
func (r *Run) recheckFolders(ctx context.Context, p *plan.Plan) error {
	in := r.newInspection(p)
	err := in.eachAction(ctx, func(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
		obstacles := map[string]string{}
		var err error
		dropped := droppedPartitions(a)
		for _, folder := range a.Quarantine {
			if obstacles[folder], err = in.quarantineObstacle(ctx, c, a, folder, dropped); err != nil {
				return err
			}
		}
		if a.FolderMove != nil && a.Remains == nil && p.Goal.Command != plan.Rollback {
			obstacles[a.FolderMove.From], err = in.moveObstacle(ctx, c, a)
		}
		for _, folder := range slices.Sorted(maps.Keys(obstacles)) {
			if obstacles[folder] != "" && err == nil {
				in.refuse(a, "%s can no longer be moved, because %s: %v", folder, obstacles[folder], apply.ErrStale)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return in.problems.Err()
}

package run

import (
	"context"
	"errors"
	"slices"
	"sync"

	"skep/internal/apply"
	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// arrivals checks the places that an action puts a table, a folder or a file in.
func (in *inspection) arrivals(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
	var back []plan.Move
	switch {
	case a.Remains != nil:
		back = plan.RebaseMoves(plan.ReverseMoves(a.Remains.Moves), a.FolderMove)
		if parked := a.Remains.Parked; parked != nil {
			if t, err := providers.Table(ctx, c.Metastore, parked.Name); err != nil {
				return err
			} else if t == nil {
				in.refuse(a, "it cannot come back, because %s has been dropped: leave it out with -exclude", parked.Name)
			}
		}
	case a.FolderMove != nil && a.Object.Past != nil:
		if err := in.clear(ctx, c, a, a.FolderMove.To); err != nil {
			return err
		}
	case a.Op == plan.Create && a.After.Table != nil && !a.After.Table.IsView() && a.Content == nil:
		return in.checkNewFolder(ctx, c, a)
	}
	for _, move := range back {
		if err := errors.Join(in.checkSource(ctx, c, a, move.From), in.clear(ctx, c, a, move.To)); err != nil {
			return err
		}
	}
	for _, change := range a.Partitions {
		if change.Remains == nil {
			continue
		}
		for _, move := range change.Remains.Moves {
			if err := errors.Join(in.checkSource(ctx, c, a, move.To), in.checkPartitionFolder(ctx, c, a, move.From)); err != nil {
				return err
			}
		}
	}
	return in.checkMoves(ctx, c, a)
}

// isVacated reports whether some action of the plan takes location away.
func (in *inspection) isVacated(location string) bool {
	return slices.ContainsFunc(catalog.Ancestry(location), func(folder string) bool { return in.vacated()[folder] })
}

func (in *inspection) listVacated() func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		vacated := map[string]bool{}
		for _, a := range slices.Concat(in.plan.Interrupted, in.plan.Actions) {
			for _, folder := range a.Vacated() {
				vacated[catalog.CanonicalLocation(folder)] = true
			}
		}
		return vacated
	})
}

// checkNewFolder keeps a new table out of another's folder, unless its block puts it there.
func (in *inspection) checkNewFolder(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
	table := a.After.Table
	folder := table.Folder()
	exists, err := providers.Exists(ctx, c.Storage, folder)
	if errors.Is(err, providers.ErrUnreachable) || errors.Is(err, providers.ErrPermission) || err == nil && (!exists || in.isVacated(folder)) {
		return nil
	} else if err != nil {
		return err
	}
	if a.Object.Spec.Table.Folder() == "" {
		user, err := in.otherUser(ctx, c, folder, func(p place) bool {
			leaves := in.leaving[p.user]
			return leaves != nil && leaves.Op == plan.Drop || !catalog.Within(p.location, folder)
		})
		if err != nil {
			return err
		} else if user != "" {
			in.refuse(a, "its usual folder, %s, is where %s lives: give it a location", folder, user)
		}
	}
	if a.OverFiles, err = providers.HasData(ctx, c.Storage, folder); a.OverFiles && a.Object.Origin == "" {
		a.Note("It is created over the files that are in " + folder + ".")
		if table.Kind().IsTransactional() {
			in.refuse(a, "a new transactional table would misread the files in %s: move them away, or choose another location", folder)
		}
	}
	return err
}

func (in *inspection) checkSource(ctx context.Context, c *providers.Cluster, a *plan.Action, location string) error {
	exists, err := providers.Exists(ctx, c.Storage, location)
	if err == nil && !exists {
		in.refuse(a, "%s cannot be put back, because it is gone: leave the object out with -exclude", location)
	}
	return err
}

// clear makes sure that a folder can come back: files that no table reads any more give way to it.
func (in *inspection) clear(ctx context.Context, c *providers.Cluster, a *plan.Action, folder string) error {
	if exists, err := providers.Exists(ctx, c.Storage, folder); err != nil || !exists || in.isVacated(folder) {
		return err
	}
	// They may be its own, which a half-done action has yet to take away. Apply looks again then.
	if slices.ContainsFunc(in.plan.Interrupted, func(half *plan.Action) bool { return half.Key == a.Key }) {
		return nil
	}
	user, err := in.otherUser(ctx, c, folder, func(p place) bool {
		leaves := in.leaving[p.user]
		return leaves != nil && leaves.Op == plan.Drop || !catalog.Within(p.location, folder) || p.user == a.Key
	})
	if err != nil {
		return err
	} else if user != "" {
		in.refuse(a, "its files cannot go back to %s, because %s lives there now: move that, or leave this out with -exclude", folder, user)
		return nil
	}
	filled, err := apply.HoldsFiles(ctx, c.Storage, folder)
	if filled {
		a.Displace = append(a.Displace, folder)
		a.Hazards = append(a.Hazards, plan.Hazard{
			Name: "others_data", Effect: "Other files have been put in " + folder + " since. They go to quarantine to make way.",
			SafeWay: "Move them elsewhere first.",
		})
	}
	return err
}

// checkPartitionFolder is clear for a dropped partition's folder, which is named as it is today.
func (in *inspection) checkPartitionFolder(ctx context.Context, c *providers.Cluster, a *plan.Action, folder string) error {
	if slices.ContainsFunc(a.Quarantine, func(leaving string) bool { return catalog.Within(folder, leaving) }) {
		return nil
	}
	filled, err := apply.HoldsFiles(ctx, c.Storage, a.Today(folder))
	if filled {
		in.refuse(a, "a partition's files cannot go back to %s, because other files have been put there since: move those away, or leave the table out with -exclude", a.Today(folder))
	}
	return err
}

// checkMoves plays a rollback's moves in memory, so that none fails halfway.
func (in *inspection) checkMoves(ctx context.Context, c *providers.Cluster, a *plan.Action) error {
	played := map[string]bool{} // whether there is something at a location once the moves so far are made
	for _, change := range a.Partitions {
		if change.Remains != nil {
			for _, move := range change.Remains.Moves {
				played[catalog.CanonicalLocation(move.From)] = true
			}
		}
	}
	isKnown := func(location string) bool {
		return slices.ContainsFunc(catalog.Ancestry(location), func(folder string) bool { _, ok := played[folder]; return ok })
	}
	// A folder is free once the moves so far have taken its files out.
	isTaken := func(location string) (bool, error) {
		today := a.Today(location)
		info, err := c.Storage.Stat(ctx, today)
		if err != nil || !info.IsDir {
			return err == nil, ignoreMissing(err)
		}
		taken := false
		err = providers.Walk(ctx, c.Storage, today, func(entry providers.FileInfo) (bool, error) {
			there, moved := played[catalog.CanonicalLocation(catalog.Rebase(entry.Location, today, location))]
			taken = taken || there || !moved && !entry.IsDir
			return !taken && !moved, nil
		})
		return taken, err
	}
	for _, move := range slices.Concat(a.Moves, a.Returns) {
		returns := slices.Contains(a.Returns, move)
		if !isKnown(move.From) {
			err := in.checkSource(ctx, c, a, a.Today(move.From))
			if err == nil && !returns {
				err = checkNewerFiles(ctx, c, a, a.Today(move.From))
			}
			if err != nil {
				return err
			}
		}
		if !isKnown(move.To) && !returns {
			if filled, err := isTaken(move.To); err != nil {
				return err
			} else if filled {
				in.refuse(a, "%s cannot go back to %s, because something else is there now: move that away", move.From, move.To)
			}
		}
		played[catalog.CanonicalLocation(move.From)], played[catalog.CanonicalLocation(move.To)] = false, true
	}
	return nil
}

// checkNewerFiles warns where a folder that a rollback takes away holds files that skep did not bring.
func checkNewerFiles(ctx context.Context, c *providers.Cluster, a *plan.Action, folder string) error {
	if info, err := c.Storage.Stat(ctx, folder); err != nil || !info.IsDir || a.Object.Past == nil {
		return ignoreMissing(err)
	}
	newer := ""
	err := providers.WalkData(ctx, c.Storage, folder, func(file providers.FileInfo) error {
		if file.Size > 0 && file.Modified.After(a.Object.Past.Filled) {
			newer = max(newer, file.Location)
		}
		return nil
	})
	if newer != "" {
		a.Hazards = append(a.Hazards, plan.Hazard{
			Name: "others_data", Effect: newer + " was written after skep had filled its folder, and would go to quarantine with it.",
			SafeWay: "Leave the table out with -exclude, or copy the rows first.",
		})
	}
	return err
}

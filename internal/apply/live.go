package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// ErrStale means that an object is no longer as the plan found it.
var ErrStale = errors.New("make a new plan")

func staleError(object fmt.Stringer, why string) error {
	return fmt.Errorf("%s is not as the plan found it, because %s: %w", object, why, ErrStale)
}

// ReadImage reads one object.
func ReadImage(ctx context.Context, c *providers.Cluster, key plan.Key, constraints bool) (image plan.Image, err error) {
	switch key.Kind {
	case plan.DatabaseKind:
		image.Database, err = c.Metastore.Database(ctx, key.Database)
	case plan.TableKind:
		if image.Table, err = providers.Table(ctx, c.Metastore, key.Table()); image.Table != nil && constraints {
			image.Constraints, err = c.Metastore.Constraints(ctx, key.Table())
		}
	case plan.DirectoryKind:
		var info providers.FileInfo
		if info, err = c.Storage.Stat(ctx, key.Name); err == nil && !info.IsDir {
			err = fmt.Errorf("%s is a file, not a directory: choose another path", key.Name)
		}
		image.Directory = &catalog.Directory{Location: key.Name, Mode: &info.Mode, Owner: info.Owner, Group: info.Group}
	case plan.ExportKind:
	}
	if errors.Is(err, providers.ErrNotFound) {
		return plan.Image{}, nil
	}
	return image, err
}

// TouchesConstraints reports whether the action's fingerprint includes constraints.
func TouchesConstraints(a *plan.Action) bool {
	return len(a.Before.Constraints)+len(a.After.Constraints) > 0
}

// CheckFresh returns ErrStale unless live is the object that the action read,
// and every hazard that was waived for lack of data still lacks it.
func CheckFresh(ctx context.Context, c *providers.Cluster, a *plan.Action, live plan.Image) error {
	switch changes := plan.Compare(a.Before, live, nil); {
	case live.Exists() && !a.Before.Exists():
		return staleError(a.From, "it exists now")
	case !live.Exists() && a.Before.Exists():
		return staleError(a.From, "it has been dropped")
	case len(changes) > 0:
		return staleError(a.From, "its "+strings.TrimSpace(changes[0].Field+" "+changes[0].Name)+" has changed")
	}
	held, _, err := Weigh(ctx, c, a, a.Assumed)
	if err == nil && len(held) > 0 {
		return staleError(a.From, "it has data now, which makes the change the hazard "+held[0].Name)
	}
	return err
}

// Weigh splits risks into those that have data to harm and those that have none.
func Weigh(ctx context.Context, c *providers.Cluster, a *plan.Action, risks []plan.Risk) (held, waived []plan.Risk, err error) {
	known := map[plan.Risk]bool{}
	for _, risk := range risks {
		question := plan.Risk{Folder: risk.Folder, Since: risk.Since}
		found, asked := known[question]
		if !asked {
			if found, err = hasData(ctx, c, a, question); err != nil {
				return nil, nil, fmt.Errorf("looking for the files of %s: %w", a.From, err)
			}
			known[question] = found
		}
		if found {
			held = append(held, risk)
		} else {
			waived = append(waived, risk)
		}
	}
	return held, waived, nil
}

func hasData(ctx context.Context, c *providers.Cluster, a *plan.Action, risk plan.Risk) (bool, error) {
	table := a.Base()
	if risk.Folder != "" {
		return folderHasData(ctx, c, a, risk.Folder, risk)
	}
	if table.Properties[catalog.StorageHandlerProperty] != "" && !table.HasOwnMetadata() {
		return true, nil // its rows are in another system
	}
	if found, err := folderHasData(ctx, c, a, table.Folder(), risk); found || err != nil {
		return found, err
	}
	var partitions []*catalog.Partition
	var err error
	if a.Remains != nil {
		partitions = a.Remains.Partitions
	} else if partitions, err = providers.AllPartitions(ctx, c.Metastore, table); err != nil {
		return false, err
	}
	for _, folder := range Folders(table, partitions)[1:] {
		if found, err := folderHasData(ctx, c, a, folder, risk); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// Folders returns a table's folder, and then those of its partitions outside it.
func Folders(table *catalog.Table, partitions []*catalog.Partition) []string {
	var outside []string
	for _, p := range partitions {
		if p.Storage.Location != "" && !catalog.Within(p.Storage.Location, table.Folder()) {
			outside = append(outside, p.Storage.Location)
		}
	}
	slices.Sort(outside)
	return append([]string{table.Folder()}, slices.Compact(outside)...)
}

func folderHasData(ctx context.Context, c *providers.Cluster, a *plan.Action, folder string, risk plan.Risk) (bool, error) {
	if folder == "" {
		return false, nil
	}
	folder = a.Today(folder)
	if risk.Since.IsZero() {
		return providers.HasData(ctx, c.Storage, folder)
	}
	ours := map[string]bool{}
	for _, move := range a.Moves {
		ours[catalog.CanonicalLocation(a.Today(move.From))] = true
	}
	// A file that is moved in keeps its age, but its folder's tells, unless skep itself moved files.
	filledSince := map[string]bool{}
	note := func(info providers.FileInfo) {
		filledSince[catalog.CanonicalLocation(info.Location)] = len(ours) == 0 && info.Modified.After(risk.Since)
	}
	found := errors.New("found")
	top, err := c.Storage.Stat(ctx, folder)
	if err == nil && !ours[catalog.CanonicalLocation(folder)] {
		note(top)
		err = providers.Walk(ctx, c.Storage, folder, func(entry providers.FileInfo) (bool, error) {
			switch {
			case catalog.IsHidden(catalog.Base(entry.Location)) || ours[catalog.CanonicalLocation(entry.Location)]:
			case entry.IsDir:
				note(entry)
				return true, nil
			case entry.Size > 0 && (entry.Modified.After(risk.Since) || filledSince[catalog.CanonicalLocation(catalog.Parent(entry.Location))]):
				return false, found
			}
			return false, nil
		})
	}
	if errors.Is(err, providers.ErrNotFound) {
		return false, nil
	} else if errors.Is(err, found) || errors.Is(err, providers.ErrUnreachable) || errors.Is(err, providers.ErrPermission) {
		return true, nil
	}
	return false, err
}

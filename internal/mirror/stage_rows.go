package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"skep/internal/catalog"
	"skep/internal/mirror/tree"
	"skep/plan"
	"skep/providers"
)

type rowsRecipe struct {
	Method method       `json:"method"`
	Source catalog.Name `json:"source"`
	// Shape and Mark are those of the source's table as the plan found it.
	Shape string `json:"shape"`
	Mark  string `json:"mark"`
	// Was is the digest of the folder that the rows go to, and WasMark the mark of a transactional table that they replace.
	Was     string `json:"was,omitempty"`
	WasMark string `json:"was_mark,omitempty"`
	// Transfer is the folder into which the source writes the rows, unless the far side reads the table's own files.
	Transfer string `json:"transfer,omitempty"`
	// InPlace: the rows replace their own table on the source.
	InPlace bool `json:"in_place,omitempty"`
}

func (w *work) helper(role string) catalog.Name {
	if role == transferRole {
		return helperName(w.Action.Key, w.spec, w.Rows.Source.Database, role)
	}
	return helperName(w.Action.Key, w.spec, w.spec.Name.Database, role)
}

// resultFolder is beside the table's, where Hive may write. A staging folder lets in only skep.
func (w *work) resultFolder() string {
	return catalog.Join(w.spec.Folder(), "..", w.helper(resultRole).Table)
}

// isSwapping reports whether the result has been verified ahead of the old table's drop, and waits.
func (w *work) isSwapping(ctx context.Context) (bool, error) {
	a := w.Action
	if a.Op != plan.Create || a.Reason == "" && !w.Rows.InPlace || !a.Content.BeforeDrop {
		return false, nil
	}
	result, err := providers.Table(ctx, w.to.Metastore, w.helper(resultRole))
	return result != nil || w.Rows.InPlace, err
}

func (w *work) stageRows(ctx context.Context) error {
	if swapping, err := w.isSwapping(ctx); err != nil {
		return err
	} else if !swapping {
		if err := w.makeResult(ctx); err != nil {
			return err
		}
	}
	if w.Action.Op == plan.Drop {
		return w.checkReplaced(ctx)
	}
	if w.spec.Kind().IsTransactional() {
		var err error
		w.staged.Table = w.helper(resultRole)
		w.memo.Writes, err = currentMark(ctx, w.to, w.staged.Table)
		return err
	}
	return w.publishResult(ctx)
}

// makeResult fills the result table, and checks it against the source.
func (w *work) makeResult(ctx context.Context) error {
	if err := errors.Join(w.dropHelpers(ctx), w.dropResult(ctx)); err != nil {
		return err
	}
	source, err := providers.Table(ctx, w.from.Metastore, w.Rows.Source)
	if err != nil {
		return err
	} else if source == nil || shapeOf(source) != w.Rows.Shape {
		return fmt.Errorf("%s has been changed on the source since the plan: %w", w.Rows.Source, errStale)
	}
	partitions, err := providers.AllPartitions(ctx, w.from.Metastore, source)
	if err != nil {
		return err
	}
	before, err := markOf(ctx, w.from, source, partitions)
	if err != nil {
		return err
	}
	w.settings = settingsToRead(source)
	move := w.insertRows
	if w.Rows.Method == byExport {
		move = w.exportRows
	}
	if err := move(ctx, source, partitions); err != nil {
		return err
	}
	return w.verify(ctx, source, before)
}

// verify compares the result's rows and partitions with those of the source, whose mark was before.
func (w *work) verify(ctx context.Context, source *catalog.Table, before string) error {
	counter, counted := w.from, source.Name
	if w.from.Engine == nil {
		counter, counted = w.to, w.helper(shadowRole)
	}
	want, err := w.countRows(ctx, counter, counted)
	if err != nil {
		return err
	}
	if now, err := currentMark(ctx, w.from, source.Name); err != nil {
		return err
	} else if now != before && (w.Rows.InPlace || w.Rows.Method != bySQL || !source.Kind().IsTransactional()) {
		return fmt.Errorf("%s has been written to while its rows were read, and is left as it is: run again when the load has ended", source.Name)
	} else if now != before {
		// One statement has read it, so the transfer table holds the rows of one moment.
		if want, err = w.countRows(ctx, w.from, w.helper(transferRole)); err != nil {
			return err
		}
	}
	got, err := w.countRows(ctx, w.to, w.helper(resultRole))
	if err != nil {
		return err
	} else if got != want {
		return fmt.Errorf("%s has %d rows, but %d have arrived, so nothing is switched", source.Name, want, got)
	}
	w.staged.Summary = append(w.staged.Summary, "moved and counted "+english.Plural(int(got), "row", ""))
	if len(source.PartitionKeys) == 0 {
		return nil
	}
	names, err := w.to.Metastore.PartitionNames(ctx, w.helper(resultRole))
	for _, name := range names {
		if _, planned := slices.BinarySearch(w.memo.Partitions, name); !planned {
			return fmt.Errorf("rows have arrived in partition %s, which %s did not have: %w", name, source.Name, errStale)
		}
	}
	return err
}

// checkReplaced makes sure that neither the table that is to go nor the new one's folder has
// been written to since the plan. It keeps transactions out from here until Discard.
func (w *work) checkReplaced(ctx context.Context) error {
	old := w.Action.Before.Table
	if !old.Kind().IsTransactional() || !catalog.SameLocation(old.Folder(), w.spec.Folder()) {
		if now, err := digestAt(ctx, w.to, w.spec.Folder()); err != nil {
			return err
		} else if now != w.Rows.Was {
			return writtenError(w.spec.Folder())
		}
	}
	if !old.Kind().IsTransactional() {
		return nil
	}
	name, want := w.Action.From.Table(), w.Rows.WasMark
	if w.Rows.InPlace {
		want = w.Rows.Mark
	}
	locked, release, released := make(chan error, 1), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(released)
		locked <- w.to.Metastore.Guard(ctx, name, func(providers.Metastore) error {
			locked <- nil
			<-release
			return nil
		})
	}()
	if err := <-locked; err != nil {
		return fmt.Errorf("keeping writers out of %s: %w", name, err)
	}
	w.locks.Store(w.ID, func() { close(release); <-released })
	now, err := currentMark(ctx, w.to, name)
	if err == nil && now != want {
		err = writtenError(name.String())
	}
	return err
}

// publishResult takes the result's folder into staging, from where it replaces the table's.
func (w *work) publishResult(ctx context.Context) error {
	staging, err := w.Staging(w.spec.Folder())
	if err != nil {
		return err
	}
	s, staged := w.to.Storage, catalog.Join(staging, resultRole)
	if waiting, err := providers.Exists(ctx, s, w.resultFolder()); err != nil {
		return err
	} else if waiting {
		if err := s.RemoveAll(ctx, staged); err != nil {
			return err
		}
		if err := s.Move(ctx, w.resultFolder(), staged); err != nil {
			return err
		}
	}
	listing, err := tree.List(ctx, s, staged)
	if err != nil {
		return err
	} else if len(listing) == 0 {
		return fmt.Errorf("the rewritten rows are gone from %s: skep rollback brings the old table back", w.resultFolder())
	}
	w.memo.setFiles(fileKey(w.spec, w.spec.Folder()), listing.Digest())
	found, err := tree.List(ctx, s, w.spec.Folder())
	if err != nil {
		return err
	}
	return w.replace(found, w.Rows.Was, staged, w.spec.Folder())
}

// discardRows keeps the result only while the table that it is to replace has gone.
func (w *work) discardRows(ctx context.Context) error {
	if err := w.dropHelpers(ctx); err != nil {
		return err
	}
	if w.Action.Op == plan.Drop || w.Rows.InPlace {
		if t, err := providers.Table(ctx, w.to.Metastore, w.spec.Name); err != nil || t == nil {
			return err
		}
	}
	return w.dropResult(ctx)
}

func (w *work) dropHelpers(ctx context.Context) error {
	err := dropHelper(ctx, w.to, w.helper(shadowRole), "")
	if w.Rows.Transfer != "" {
		err = errors.Join(err, dropHelper(ctx, w.from, w.helper(transferRole), w.Rows.Transfer))
	}
	return err
}

func (w *work) dropResult(ctx context.Context) error {
	return dropHelper(ctx, w.to, w.helper(resultRole), w.resultFolder())
}

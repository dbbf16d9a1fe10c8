package apply

import (
	"context"
	"errors"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

func (t *task) doDatabase(ctx context.Context, from, to *catalog.Database) error {
	switch m := t.cluster.Metastore; {
	case from == nil:
		return m.CreateDatabase(ctx, to)
	case to == nil:
		return m.DropDatabase(ctx, from.Name)
	default:
		return m.AlterDatabase(ctx, to)
	}
}

func (t *task) lookDatabase(ctx context.Context, from, to *catalog.Database) (Standing, error) {
	live, err := ReadImage(ctx, t.cluster, t.Action.Key, false)
	done := live.Exists() == (to != nil)
	if done && from != nil && to != nil {
		done = len(plan.Compare(live, plan.Image{Database: to}, nil)) == 0
	}
	return standingOf(done, done), err
}

func (t *task) doDirectory(ctx context.Context, from, to *catalog.Directory) error {
	s := t.cluster.Storage
	if to == nil {
		// Only a rollback removes a directory, and only while nobody has put a file in it.
		if err := removeEmpty(ctx, s, from.Location); !errors.Is(err, providers.ErrNotEmpty) {
			return err
		}
		return nil
	}
	if from == nil {
		from = &catalog.Directory{}
		if err := s.MkdirAll(ctx, catalog.Parent(to.Location), 0o755); err != nil {
			return err
		}
		if err := s.MkdirAll(ctx, to.Location, *to.Mode); err != nil {
			return err
		}
	}
	if from.Mode == nil || *from.Mode != *to.Mode {
		if err := s.Chmod(ctx, to.Location, *to.Mode); err != nil {
			return err
		}
	}
	if from.Owner == to.Owner && from.Group == to.Group {
		return nil
	}
	return s.Chown(ctx, to.Location, to.Owner, to.Group)
}

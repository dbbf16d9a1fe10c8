package mirror

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"skep/internal/catalog"
	"skep/internal/hiveql"
	"skep/providers"
)

// insertRows fills the result table by INSERT … SELECT.
func (w *work) insertRows(ctx context.Context, source *catalog.Table, partitions []*catalog.Partition) error {
	from := source.Name
	if !w.Rows.InPlace {
		if err := w.makeShadow(ctx, source, partitions); err != nil {
			return err
		}
		from = w.helper(shadowRole)
	}
	planned := make([]*catalog.Partition, len(w.memo.Partitions))
	for i, name := range w.memo.Partitions {
		planned[i] = &catalog.Partition{Values: catalog.PartitionValues(name)}
	}
	result, err := w.createResult(ctx, source, planned)
	if err != nil {
		return err
	}
	return w.insert(ctx, w.to, from, result)
}

// createResult makes the empty result table. A transactional one is to become the table itself.
func (w *work) createResult(ctx context.Context, source *catalog.Table, partitions []*catalog.Partition) (*catalog.Table, error) {
	result, acid := helperLike(w.spec, w.helper(resultRole), w.resultFolder()), w.spec.Kind().IsTransactional()
	if acid {
		result = w.spec.Clone()
		result.Name, result.Storage.Location = w.helper(resultRole), w.resultFolder()
	} else if err := w.inlineSchema(ctx, result, source); err != nil {
		return nil, err
	}
	if err := createHelper(ctx, w.to, result, partitions); err != nil {
		return nil, err
	}
	if acid {
		// HiveServer2 caches answers by table name and write id, so a namesake must not count from 1 again.
		// This is refused where a failed attempt has left its ids, which serve as well.
		if err := w.to.Metastore.SeedWriteID(ctx, result.Name, time.Now().Unix()); err != nil {
			slog.Debug("write ids not seeded", "table", result.Name, "error", err)
		}
	}
	return result, w.protect(ctx, w.to, source, result.Folder())
}

// makeShadow lets the far side read the source's files, or those of the transfer table.
func (w *work) makeShadow(ctx context.Context, source *catalog.Table, partitions []*catalog.Partition) (err error) {
	files := source
	if w.Rows.Transfer != "" {
		if files, err = w.makeTransfer(ctx, source); err == nil {
			err = w.insert(ctx, w.from, source.Name, files)
		}
		if err == nil {
			partitions, err = providers.AllPartitions(ctx, w.from.Metastore, files)
		}
		if err != nil {
			return err
		}
	}
	shadow := helperLike(files, w.helper(shadowRole), files.Folder())
	shadow.Storage.Bucketing = catalog.Bucketing{}
	shadow.Storage.Format = formatOn(w.to.Server, shadow.Storage.Format)
	// The metastore would make a folder that is missing, and on the source.
	isMissing := func(folder string) bool {
		exists, existsErr := providers.Exists(ctx, w.from.Storage, folder)
		if !errors.Is(existsErr, providers.ErrUnreachable) {
			err = errors.Join(err, existsErr)
		}
		return !exists && existsErr == nil
	}
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(p *catalog.Partition) bool { return isMissing(p.Storage.Location) })
	for i, p := range partitions {
		partitions[i] = &catalog.Partition{Values: p.Values, Storage: p.Storage.Clone()}
		s := &partitions[i].Storage
		s.Extra, s.Bucketing, s.Skew, s.Format = nil, catalog.Bucketing{}, catalog.Skew{}, formatOn(w.to.Server, s.Format)
	}
	if isMissing(shadow.Folder()) {
		shadow.Storage.Location = w.resultFolder()
	}
	if err = errors.Join(err, w.inlineSchema(ctx, shadow, source)); err != nil {
		return err
	}
	return createHelper(ctx, w.to, shadow, partitions)
}

// makeTransfer makes a table on the source that owns the transfer folder, so that Hive can clear it away.
func (w *work) makeTransfer(ctx context.Context, source *catalog.Table) (*catalog.Table, error) {
	t := helperLike(source, w.helper(transferRole), w.Rows.Transfer)
	t.Storage.Bucketing = catalog.Bucketing{}
	forgetHeaders(t)
	own(t, w.from.Server)
	if err := createHelper(ctx, w.from, t, nil); err != nil {
		return nil, err
	}
	return t, w.protect(ctx, w.from, source, t.Folder())
}

// protect keeps out of a helper's folder those whom the source's keeps out, as far as skep may.
func (w *work) protect(ctx context.Context, c *providers.Cluster, source *catalog.Table, folder string) error {
	original, err := w.from.Storage.Stat(ctx, source.Folder())
	if err == nil && original.Mode&0o007 == 0 {
		err = c.Storage.Chmod(ctx, folder, original.Mode|0o700)
	}
	if errors.Is(err, providers.ErrPermission) || errors.Is(err, providers.ErrUnreachable) {
		return nil
	}
	return unlessMissing(err)
}

// inlineSchema gives a helper the source's Avro schema, whose file the far side does not have yet.
func (w *work) inlineSchema(ctx context.Context, helper, source *catalog.Table) error {
	url := source.Setting(catalog.AvroURLProperty)
	if url == "" || source.Setting(catalog.AvroLiteralProperty) != "" {
		return nil
	}
	schema, err := providers.ReadFile(ctx, w.from.Storage, catalog.Qualify(url, w.from.Filesystem))
	if errors.Is(err, providers.ErrUnreachable) {
		return nil
	}
	delete(helper.Properties, catalog.AvroURLProperty)
	delete(helper.Storage.SerdeProperties, catalog.AvroURLProperty)
	helper.SetProperty(catalog.AvroLiteralProperty, string(schema))
	return err
}

// exportRows fills the result table by EXPORT and IMPORT.
func (w *work) exportRows(ctx context.Context, source *catalog.Table, _ []*catalog.Partition) error {
	if _, err := w.makeTransfer(ctx, source); err != nil {
		return err
	}
	export, result := hiveql.Literal(catalog.Join(w.Rows.Transfer, "export")), w.helper(resultRole)
	if _, err := w.from.Engine.Run(ctx, "EXPORT TABLE "+hiveql.TableName(source.Name)+" TO "+export); err != nil {
		return err
	}
	statement := fmt.Sprintf("IMPORT EXTERNAL TABLE %s FROM %s LOCATION %s", hiveql.Identifier(result.Table), export, hiveql.Literal(w.resultFolder()))
	if w.spec.Kind().IsTransactional() {
		if _, err := w.createResult(ctx, source, nil); err != nil {
			return err
		}
		statement = fmt.Sprintf("IMPORT TABLE %s FROM %s", hiveql.Identifier(result.Table), export)
	}
	if _, err := w.to.Engine.Run(ctx, "USE "+hiveql.Identifier(result.Database), statement); err != nil {
		return err
	}
	return w.protect(ctx, w.to, source, w.resultFolder())
}

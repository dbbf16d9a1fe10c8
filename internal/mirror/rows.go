package mirror

import (
	"cmp"
	"context"
	"fmt"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// shapeOf stands for all in a definition that decides how rows are read and written.
func shapeOf(t *catalog.Table) string {
	var columns []string
	for _, column := range append(t.Storage.Clone().Columns, t.PartitionKeys...) {
		columns = append(columns, column.Name, column.Type)
	}
	return digest(columns, t.Kind().IsTransactional(), t.Storage.Format, t.Storage.SerdeProperties, t.Storage.Bucketing, t.Folder())
}

// planRows has Hive move the table again if either side has been written to since the last time.
func (p *planner) planRows(ctx context.Context, d *draft) error {
	if !d.method.usesHive() {
		return nil
	}
	rows := &rowsRecipe{Method: d.method, Source: d.source.Name, Shape: shapeOf(d.source)}
	var err error
	if rows.Mark, err = markOf(ctx, p.from, d.source, d.partitions); err != nil {
		return err
	}
	acid, key := d.spec.Kind().IsTransactional(), fileKey(d.spec, d.spec.Folder())
	changed := false
	if d.live != nil && d.live.Kind().IsTransactional() {
		if rows.WasMark, err = currentMark(ctx, p.to, d.live.Name); err != nil {
			return err
		}
		changed = rows.WasMark != d.memo.Writes
		if filled, err := providers.HasData(ctx, p.to.Storage, d.live.Folder()); err != nil {
			return err
		} else if filled && changed {
			d.overwrites("The table has been written to on the far side. It would go to quarantine.")
		}
	}
	if d.live == nil || !d.live.Kind().IsTransactional() || !catalog.SameLocation(d.live.Folder(), d.spec.Folder()) {
		if rows.Was, err = digestAt(ctx, p.to, d.spec.Folder()); err != nil {
			return err
		}
		if acid && rows.Was != "" && (d.live == nil || !d.live.OwnsFiles()) {
			d.leave(held, "is left out, because a transactional table needs an empty folder: move %s away", d.spec.Folder())
			return nil
		}
		if changed = changed || !acid && rows.Was != d.memo.Files[key]; rows.Was != "" && rows.Was != d.memo.Files[key] {
			d.overwrites("%s has files that this mirror did not put there. They would go to quarantine.", d.spec.Folder())
		}
	}
	version := digest(rows.Mark, rows.Shape, shapeOf(d.spec))
	if !changed && d.live != nil && d.record != nil && d.record.Version == version && !p.Again(d.Address) {
		return nil
	}
	line := "move the rows by " + map[method]string{bySQL: "INSERT … SELECT", byExport: "EXPORT and IMPORT"}[d.method]
	if d.why != "" {
		line += ", because " + d.why
	}
	if d.summary = append(d.summary, line); p.needsTransfer(d.table) {
		folder := cmp.Or(catalog.Qualify(p.Block.IntermediateStorage+p.Block.CommonStorage, p.to.Filesystem), catalog.Parent(p.plainFolder(d.table)))
		helper := helperName(d.Key, d.spec, d.source.Name.Database, transferRole)
		rows.Transfer = catalog.Join(folder, helper.Table)
		d.summary = append(d.summary, fmt.Sprintf("cluster %s writes them to the table %s in %s; both are removed afterwards", p.from.Name, helper, rows.Transfer))
	}
	d.recipe.Rows, d.Content, d.KeepFiles = rows, &plan.Content{Version: version, BeforeDrop: acid}, !acid
	return p.planParents(ctx, d)
}

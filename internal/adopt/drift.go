package adopt

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"skep/config"
	"skep/internal/catalog"
	"skep/plan"
)

// The three sides of a revision are brought to one spelling here. The live side
// is the applied one with just the real changes, so that nothing else is rewritten.

func (im *importer) reviseDatabase(p *pending, declared config.Database, applied *catalog.Database, db *database) error {
	found, err := im.declareDatabase(db)
	if err != nil {
		return err
	}
	live, mine, base := found.Database, declared.Database.Clone(), applied.Clone()
	secrets := secretKeys(declared.Block, mine.Properties, base.Properties)
	im.checkSecrets(declared.Block, secrets, applied.Properties, db.Properties)
	for _, d := range []*catalog.Database{live, mine, base} {
		d.Location, d.ManagedLocation = im.short(d.Location), im.short(d.ManagedLocation)
		dropKeys(secrets, d.Properties)
	}
	live.Owner = ifDeclared(base.Owner, db.Owner, "")
	live.Location = ifDeclared(base.Location, im.short(db.Location), live.Location)

	next := base.Clone()
	for _, c := range counted(plan.Image{Database: base}, plan.Image{Database: live}, declared.IgnoreChanges) {
		take(c.Field == "comment", &next.Comment, live.Comment)
		take(c.Field == "owner", &next.Owner, live.Owner)
		take(c.Field == "location", &next.Location, live.Location)
		take(c.Field == "managed_location", &next.ManagedLocation, live.ManagedLocation)
		if c.Field == "properties" {
			copyKey(&next.Properties, live.Properties, c.Name)
		}
	}
	block := config.Block{Address: "database.d", SensitiveKeys: found.SensitiveKeys}
	draft := func(d *catalog.Database) config.Draft {
		return config.Database{Block: block, Database: d}.Draft(im.names.variables(p.key, &p.notices))
	}
	if p.Applied, p.Declared, p.Live = draft(base), draft(mine), draft(next); !p.Needed() {
		return nil
	}
	return checkDatabase(config.Database{Block: block, Database: next})
}

func (im *importer) reviseTable(p *pending, declared config.Table, applied plan.Image, db *database) error {
	at, exists := slices.BinarySearchFunc(db.tables, p.key.Name, func(t *table, name string) int { return strings.Compare(t.Name.Table, name) })
	mine, base := declared.Table.Clone(), applied.Table.Clone()
	secrets := secretKeys(declared.Block, mine.Properties, base.Properties, mine.Storage.SerdeProperties, base.Storage.SerdeProperties)
	for _, t := range []*catalog.Table{mine, base} {
		t.Storage.Location = im.short(t.Storage.Location)
		dropKeys(secrets, t.Properties, t.Storage.SerdeProperties)
	}
	before, block := plan.Image{Table: base, Constraints: applied.Constraints}, config.Block{Address: blockType(declared) + ".d.t"}
	if !exists {
		if p.Delete = len(plan.Compare(before, plan.Image{Table: mine, Constraints: declared.Constraints}, nil)) == 0; !p.Delete {
			return errors.New("it is gone from the cluster, and its block has edits that are not applied")
		}
		return nil
	}
	raw := db.tables[at]
	if raw.IsView() != mine.IsView() {
		return errors.New("one of the block and the object is a view, and the other is not")
	}
	found, err := im.declareTable(db, raw)
	if err != nil {
		return err
	}
	im.checkSecrets(declared.Block, secrets, applied.Table.Properties, raw.Properties)
	im.checkSecrets(declared.Block, secrets, applied.Table.Storage.SerdeProperties, raw.Storage.SerdeProperties)
	im.widen(found.Table, base, raw.Table)
	dropKeys(secrets, found.Table.Properties, found.Table.Storage.SerdeProperties)

	next := changed(before, imageOf(found), slices.Concat(declared.IgnoreChanges, found.IgnoreChanges))
	block.SensitiveKeys = found.SensitiveKeys
	table := func(t *catalog.Table, constraints []catalog.Constraint) config.Table {
		return config.Table{Block: block, Table: t, Constraints: constraints}
	}
	name := im.names.variables(p.key, &p.notices)
	p.Applied, p.Declared = table(base, applied.Constraints).Draft(name), table(mine, declared.Constraints).Draft(name)
	if p.Live = table(next.Table, next.Constraints).Draft(name); !p.Needed() {
		return nil
	}
	return checkTable(table(next.Table, next.Constraints))
}

// widen makes the shortest declaration cover the same fields as base: it adds the
// defaults that base spells out, and takes away what base leaves to the cluster on purpose.
func (w *Warehouse) widen(short, base, raw *catalog.Table) {
	s := &short.Storage
	short.Owner = ifDeclared(base.Owner, raw.Owner, "")
	s.Location = ifDeclared(base.Storage.Location, w.short(raw.Folder()), s.Location)
	if s.Columns = nil; len(base.Storage.Columns) > 0 {
		s.Columns = cleanColumns(raw.Columns())
	}
	if f, want := s.Format, base.Storage.Format; want != (catalog.Format{}) || f.Name() == "text" {
		s.Format = catalog.Format{Serde: ifDeclared(want.Serde, f.Serde, ""), Input: ifDeclared(want.Input, f.Input, ""), Output: ifDeclared(want.Output, f.Output, "")}
	}
	take(base.ViewText == config.CleanQuery(raw.ExpandedText), &short.ViewText, base.ViewText)
	for key := range base.Properties {
		if config.ReservedProperty(key) == "" {
			copyKey(&short.Properties, raw.Properties, key)
		}
	}
	for key := range base.Storage.SerdeProperties {
		copyKey(&s.SerdeProperties, raw.Storage.SerdeProperties, key)
	}
}

// counted lists the changes that ignore_changes leaves.
func counted(before, after plan.Image, ignored []string) []plan.Change {
	return slices.DeleteFunc(plan.Compare(before, after, nil), func(c plan.Change) bool {
		return plan.Ignores(ignored, c.Field) || plan.Ignores(ignored, c.Field+"."+c.Name)
	})
}

// changed returns before with the changes that lead to after.
func changed(before, after plan.Image, ignored []string) plan.Image {
	t, live := before.Table.Clone(), after.Table
	constraints, fields := before.Constraints, map[string]bool{}
	for _, c := range counted(before, after, ignored) {
		if fields[c.Field] && !strings.HasSuffix(c.Field, "properties") {
			continue // any other field is taken whole
		}
		fields[c.Field] = true
		take(c.Field == "owner", &t.Owner, live.Owner)
		take(c.Field == "query", &t.ViewText, live.ViewText)
		take(c.Field == "format", &t.Storage.Format, live.Storage.Format)
		take(c.Field == "location", &t.Storage.Location, live.Storage.Location)
		take(c.Field == "bucketing", &t.Storage.Bucketing, live.Storage.Bucketing)
		take(c.Field == "skew", &t.Storage.Skew, live.Storage.Skew)
		switch c.Field {
		case "kind":
			t.SetKind(live.Kind())
		case catalog.CommentProperty, catalog.StorageHandlerProperty:
			copyKey(&t.Properties, live.Properties, c.Field)
		case "properties":
			copyKey(&t.Properties, live.Properties, c.Name)
		case "serde_properties":
			copyKey(&t.Storage.SerdeProperties, live.Storage.SerdeProperties, c.Name)
		case "column":
			t.Storage.Columns = changedColumns(before.Table.Storage.Columns, live.Storage.Columns, ignored)
		case "partition_key":
			t.PartitionKeys = changedColumns(before.Table.PartitionKeys, live.PartitionKeys, nil)
		case "constraints":
			gone := plan.MissingConstraints(before.Constraints, after.Constraints)
			constraints = append(plan.MissingConstraints(before.Constraints, gone), plan.MissingConstraints(after.Constraints, before.Constraints)...)
		}
	}
	return plan.Image{Table: t, Constraints: constraints}
}

// changedColumns returns live, with the old spelling of what is the same or ignored.
func changedColumns(old, live []catalog.Column, ignored []string) []catalog.Column {
	byName := make(map[string]catalog.Column, len(old))
	for _, c := range old {
		byName[c.Name] = c
	}
	var columns []catalog.Column
	for _, c := range live {
		was, existed := byName[c.Name]
		ignore := slices.Contains(ignored, "column."+c.Name)
		if existed {
			take(catalog.SameType(was.Type, c.Type), &c.Type, was.Type)
			take(ignore, &c, was)
		}
		if existed || !ignore {
			columns = append(columns, c)
		}
	}
	return columns
}

// secretKeys are the declared properties whose values are never written into a file.
func secretKeys(block config.Block, declared ...map[string]string) []string {
	return slices.Concat(block.SensitiveKeys, block.UnsetKeys, credentials(declared...))
}

func (im *importer) checkSecrets(block config.Block, secrets []string, applied, live map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(applied)) {
		if slices.Contains(secrets, key) && applied[key] != live[key] {
			im.add("Not updated: in %s, the property %s is sensitive, and has changed on the cluster.", block.Address, key)
		}
	}
}

func dropKeys(keys []string, from ...map[string]string) {
	for _, properties := range from {
		maps.DeleteFunc(properties, func(key, _ string) bool { return slices.Contains(keys, key) })
	}
}

// copyKey makes key in to what it is in from, absent included.
func copyKey(to *map[string]string, from map[string]string, key string) {
	delete(*to, key)
	if value, ok := from[key]; ok {
		take(*to == nil, to, map[string]string{})
		(*to)[key] = value
	}
}

func ifDeclared(declared, then, otherwise string) string {
	if declared != "" {
		return then
	}
	return otherwise
}

func take[T any](wanted bool, to *T, value T) {
	if wanted {
		*to = value
	}
}

package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"skep/internal/catalog"
)

// patch says which parts of want to write over a live object. All else survives.
type patch struct {
	want    Image
	fields  Fields
	renames map[string]string
	ignored []string
	server  catalog.Server
}

func (p patch) apply(live Image) (Image, error) {
	var after Image
	var err error
	switch {
	case live.Table != nil:
		after.Table, err = p.table(live.Table)
	case live.Database != nil:
		d, want := live.Database.Clone(), p.want.Database
		take(p.fields["comment"], &d.Comment, want.Comment)
		take(p.fields["location"], &d.Location, want.Location)
		take(p.fields["managed_location"], &d.ManagedLocation, want.ManagedLocation)
		take(p.fields["owner"], &d.Owner, want.Owner)
		d.Properties = p.properties("properties.", d.Properties, want.Properties)
		after.Database = d
	case live.Directory != nil:
		d, want := *live.Directory, p.want.Directory
		take(p.fields["mode"], &d.Mode, want.Mode)
		take(p.fields["owner"], &d.Owner, want.Owner)
		take(p.fields["group"], &d.Group, want.Group)
		after.Directory = &d
	}
	return after, err
}

func (p patch) table(live *catalog.Table) (*catalog.Table, error) {
	t, want := live.Clone(), p.want.Table
	t.Name = want.Name
	if p.fields["kind"] && live.Kind() != want.Kind() {
		setKind(t, want.Kind(), p.server)
	}
	t.Properties = p.properties("properties.", t.Properties, want.Properties)
	for _, key := range []string{catalog.CommentProperty, catalog.StorageHandlerProperty} {
		if p.fields[key] {
			t.Properties = copyKey(t.Properties, want.Properties, key)
		}
	}
	take(p.fields["owner"], &t.Owner, want.Owner)
	p.storage(t, want)

	// The expanded text is how to declare a view that was written in another database.
	newQuery := p.fields["query"] && !slices.Contains([]string{normalQuery(live.ViewText), normalQuery(live.ExpandedText)}, normalQuery(want.ViewText))
	if newQuery {
		t.ViewText, t.ExpandedText = want.ViewText, want.ExpandedText
		maps.DeleteFunc(t.Properties, func(key, _ string) bool { return strings.HasPrefix(key, "view.query.out.") })
	}
	if p.fields["partition_key"] {
		t.PartitionKeys = p.columns(live.PartitionKeys, want.PartitionKeys, nil)
	}
	wanted := live.Columns()
	take(p.fields["column"], &wanted, want.Columns())
	columns := p.columns(live.Columns(), wanted, p.renames)
	if !newQuery && slices.Equal(columns, live.Columns()) && slices.Equal(t.PartitionKeys, live.PartitionKeys) &&
		describeBucketing(t.Storage.Bucketing) == describeBucketing(live.Storage.Bucketing) {
		return t, nil
	}
	return t, p.setColumns(t, columns)
}

// setColumns prefers want's own copy of Spark's schema, which knows the case and
// metadata of columns that the live table lacks.
func (p patch) setColumns(t *catalog.Table, columns []catalog.Column) error {
	renames := p.renames
	if want := p.want.Table; len(columns) > 0 && SameColumns(want.SparkColumns(), columns) {
		maps.DeleteFunc(t.Properties, func(key, _ string) bool { return catalog.IsSparkSchemaProperty(key) })
		for key, value := range want.Properties {
			if catalog.IsSparkSchemaProperty(key) {
				t.SetProperty(key, value)
			}
		}
		renames = nil
	}
	return t.SetColumns(columns, renames)
}

func (p patch) storage(t, want *catalog.Table) {
	s := &t.Storage
	if format := overlayFormat(s.Format, want.Storage.Format, p.server); p.fields["format"] && !format.Same(s.Format) {
		s.Format = format
	}
	s.SerdeProperties = p.properties("serde_properties.", s.SerdeProperties, want.Storage.SerdeProperties)
	if p.fields["location"] && !catalog.SameLocation(t.Folder(), want.Folder()) {
		t.SetFolder(want.Folder())
	}
	renameLayoutColumns(s, p.renames)
	if p.fields["bucketing"] && describeBucketing(s.Bucketing) != describeBucketing(want.Storage.Bucketing) {
		s.Bucketing = want.Storage.Clone().Bucketing
	}
	if p.fields["skew"] && describeSkew(s.Skew) != describeSkew(want.Storage.Skew) {
		s.Skew = want.Storage.Clone().Skew
	}
}

// columns returns wanted, with the live spelling of what is the same and the
// live comments that skep does not own.
func (p patch) columns(live, wanted []catalog.Column, renames map[string]string) []catalog.Column {
	if slices.Equal(live, wanted) && !slices.ContainsFunc(live, func(c catalog.Column) bool { return p.fields["comment."+c.Name] }) {
		return live
	}
	ignores := func(name string) bool { return slices.Contains(p.ignored, "column."+name) }
	commented := slices.Concat(p.want.Table.Columns(), p.want.Table.PartitionKeys)
	var columns []catalog.Column
	for i, origin := range columnOrigins(live, wanted, renames) {
		column := wanted[i]
		if origin >= 0 {
			old := live[origin]
			take(ignores(column.Name) || catalog.SameType(old.Type, column.Type), &column.Type, old.Type)
			if !p.fields["comment."+column.Name] && (renames[column.Name] == "" || !p.fields["comment."+old.Name]) {
				column.Comment = old.Comment
			} else if !p.fields["column"] {
				if at := catalog.ColumnIndex(commented, column.Name); at >= 0 {
					column.Comment = commented[at].Comment
				}
			}
		}
		columns = append(columns, column)
	}
	for i, column := range live {
		if ignores(column.Name) && catalog.ColumnIndex(columns, column.Name) < 0 {
			columns = slices.Insert(columns, min(i, len(columns)), column)
		}
	}
	return columns
}

func (p patch) properties(prefix string, live, want map[string]string) map[string]string {
	for field := range p.fields {
		if key, ok := strings.CutPrefix(field, prefix); ok {
			live = copyKey(live, want, key)
		}
	}
	return live
}

// Overlay makes on fresh the changes that lead from before to after, so that
// what others have written to fresh in the meantime survives.
func Overlay(fresh, before, after *catalog.Table) *catalog.Table {
	t := after.Clone()
	t.CreateTime, t.Extra, t.Storage.Extra = fresh.CreateTime, fresh.Extra, fresh.Storage.Extra
	take(before.Owner == after.Owner, &t.Owner, fresh.Owner)
	take(slices.Equal(before.Storage.Skew.Columns, after.Storage.Skew.Columns) && before.Storage.Location == after.Storage.Location,
		&t.Storage.Skew.Folders, fresh.Storage.Skew.Folders)
	t.Properties = overlayProperties(fresh.Properties, before.Properties, after.Properties)
	return t
}

// OverlayPartition is Overlay for a partition.
func OverlayPartition(fresh, before, after *catalog.Partition) *catalog.Partition {
	p := after.Clone()
	p.CreateTime, p.Extra, p.Storage.Extra = fresh.CreateTime, fresh.Extra, fresh.Storage.Extra
	p.Properties = overlayProperties(fresh.Properties, before.Properties, after.Properties)
	return p
}

func overlayProperties(fresh, before, after map[string]string) map[string]string {
	out := maps.Clone(fresh)
	for _, side := range []map[string]string{before, after} {
		for key := range side {
			a, had := before[key]
			if b, has := after[key]; a != b || had != has {
				out = copyKey(out, after, key)
			}
		}
	}
	return out
}

// ForgetStatistics returns properties without counts of rows and files, for when those change.
func ForgetStatistics(properties map[string]string) map[string]string {
	properties = maps.Clone(properties)
	maps.DeleteFunc(properties, func(key, _ string) bool { return catalog.IsStatistic(key) })
	return properties
}

// SameColumns reports whether both have the same names and types in the same order.
func SameColumns(a, b []catalog.Column) bool {
	return slices.EqualFunc(a, b, func(x, y catalog.Column) bool {
		return strings.EqualFold(x.Name, y.Name) && catalog.SameType(x.Type, y.Type)
	})
}

func setKind(t *catalog.Table, kind catalog.Kind, server catalog.Server) {
	t.SetKind(kind)
	if kind == catalog.Managed && (server.TranslatesManaged || server.RefusesManaged) {
		t.Translate()
	}
}

// overlayFormat fills the classes that want leaves open from base.
func overlayFormat(base, want catalog.Format, server catalog.Server) catalog.Format {
	if want.Serde == catalog.JSONSerde && server.Generation < 3 {
		want.Serde = catalog.HCatalogJSONSerde
	}
	return catalog.Format{Serde: cmp.Or(want.Serde, base.Serde), Input: cmp.Or(want.Input, base.Input), Output: cmp.Or(want.Output, base.Output)}
}

// copyKey makes key in to what it is in from, absent included.
func copyKey(to, from map[string]string, key string) map[string]string {
	value, ok := from[key]
	if !ok {
		delete(to, key)
		return to
	}
	if to == nil {
		to = map[string]string{}
	}
	to[key] = value
	return to
}

// renameLayoutColumns carries column renames into the bucketing and the skew.
func renameLayoutColumns(s *catalog.Storage, renames map[string]string) {
	for _, names := range [][]string{s.Bucketing.Columns, s.Skew.Columns} {
		for i, name := range names {
			names[i] = catalog.Renamed(name, renames)
		}
	}
	for i, order := range s.Bucketing.SortedBy {
		s.Bucketing.SortedBy[i].Column = catalog.Renamed(order.Column, renames)
	}
}

func take[T any](wanted bool, to *T, value T) {
	if wanted {
		*to = value
	}
}

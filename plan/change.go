package plan

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skep/internal/catalog"
)

// Change is one difference between two images.
type Change struct {
	// Field is "name" or one of catalog.Fields.
	Field string `json:"field"`
	// Name is that of the column, partition key, property or constraint.
	Name string `json:"name,omitempty"`
	// Part is empty where Before and After are a column's type. Otherwise they
	// are its "comment", "name" or "position" (from 1).
	Part string `json:"part,omitempty"`
	// Before and After are nil where there is no such thing.
	Before *string `json:"before,omitempty"`
	After  *string `json:"after,omitempty"`
}

// Compare lists what differs, leaving out statistics, timestamps, Spark's copies
// and spellings that Hive treats alike. renames maps columns to their former names.
func Compare(before, after Image, renames map[string]string) []Change {
	var c changes
	switch {
	case before.Table != nil || after.Table != nil:
		c.table(before.Table, after.Table, renames)
		c.constraints(before.Constraints, after.Constraints)
	case before.Database != nil || after.Database != nil:
		a, b := orZero(before.Database), orZero(after.Database)
		c.text("name", a.Name, b.Name)
		c.text("comment", a.Comment, b.Comment)
		c.location("location", a.Location, b.Location)
		c.location("managed_location", a.ManagedLocation, b.ManagedLocation)
		c.text("owner", a.Owner, b.Owner)
		c.properties("properties", a.Properties, b.Properties, isPlainProperty)
	default:
		a, b := orZero(before.Directory), orZero(after.Directory)
		c.location("location", a.Location, b.Location)
		c.text("mode", describeMode(a.Mode), describeMode(b.Mode))
		c.text("owner", a.Owner, b.Owner)
		c.text("group", a.Group, b.Group)
	}
	return c
}

// SameTable reports whether two tables, or nils, have one definition.
func SameTable(a, b *catalog.Table) bool {
	return len(Compare(Image{Table: a}, Image{Table: b}, nil)) == 0
}

type changes []Change

func (c *changes) table(before, after *catalog.Table, renames map[string]string) {
	a, b := orZero(before), orZero(after)
	if a.Name != b.Name {
		c.text("name", strings.Trim(a.Name.String(), "."), strings.Trim(b.Name.String(), "."))
	}
	c.text("kind", describeKind(before), describeKind(after))
	c.text("comment", a.Properties[catalog.CommentProperty], b.Properties[catalog.CommentProperty])
	if !a.Storage.Format.Same(b.Storage.Format) && !a.IsView() && !b.IsView() {
		c.text("format", describeFormat(a.Storage.Format), describeFormat(b.Storage.Format))
	}
	c.text("storage_handler", a.Properties[catalog.StorageHandlerProperty], b.Properties[catalog.StorageHandlerProperty])
	c.location("location", a.Folder(), b.Folder())
	c.text("owner", a.Owner, b.Owner)
	c.text("query", normalQuery(a.ViewText), normalQuery(b.ViewText))
	c.columns("column", a.Columns(), b.Columns(), renames)
	c.columns("partition_key", a.PartitionKeys, b.PartitionKeys, nil)
	c.text("bucketing", describeBucketing(a.Storage.Bucketing), describeBucketing(b.Storage.Bucketing))
	c.text("skew", describeSkew(a.Storage.Skew), describeSkew(b.Storage.Skew))
	c.properties("serde_properties", a.Storage.SerdeProperties, b.Storage.SerdeProperties, isPlainSerdeProperty)
	c.properties("properties", a.Properties, b.Properties, func(key string) bool {
		// What Hive 4 adds to a managed table is part of its kind.
		translated := a.Properties[catalog.TranslatedProperty]+b.Properties[catalog.TranslatedProperty] != ""
		return isPlainTableProperty(key) && !(translated && key == catalog.PurgeProperty)
	})
}

func (c *changes) text(field, before, after string) {
	c.part(field, "", "", before, after)
}

func (c *changes) part(field, name, part, before, after string) {
	if before != after {
		*c = append(*c, Change{field, name, part, unlessEmpty(before), unlessEmpty(after)})
	}
}

func (c *changes) location(field, before, after string) {
	if !catalog.SameLocation(before, after) {
		c.text(field, before, after)
	}
}

func (c *changes) properties(field string, before, after map[string]string, counts func(string) bool) {
	if maps.Equal(before, after) {
		return
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		a, had := before[key]
		b, has := after[key]
		if (a != b || had != has) && counts(key) {
			*c = append(*c, Change{Field: field, Name: key, Before: when(had, a), After: when(has, b)})
		}
	}
}

func (c *changes) columns(field string, before, after []catalog.Column, renames map[string]string) {
	if len(renames) == 0 && slices.Equal(before, after) {
		return
	}
	origins := columnOrigins(before, after, renames)
	*c = slices.Grow(*c, max(len(after)-len(before), len(before)-len(after)))
	// A column has moved only if the kept ones have changed their order.
	kept := slices.DeleteFunc(slices.Sorted(slices.Values(origins)), func(i int) bool { return i < 0 })
	rank := 0
	for i, column := range after {
		var old catalog.Column
		if origin := origins[i]; origin >= 0 {
			old = before[origin]
			c.part(field, column.Name, "name", catalog.Fold(old.Name), catalog.Fold(column.Name))
			if kept[rank] != origin {
				c.part(field, column.Name, "position", strconv.Itoa(origin+1), strconv.Itoa(i+1))
			}
			rank++
		}
		if origins[i] < 0 || !catalog.SameType(old.Type, column.Type) {
			c.part(field, column.Name, "", old.Type, column.Type)
		}
		if origins[i] < 0 && rank < len(kept) {
			c.part(field, column.Name, "position", "", strconv.Itoa(i+1))
		}
		c.part(field, column.Name, "comment", old.Comment, column.Comment)
	}
	for _, i := range droppedPositions(kept, len(before)) {
		c.part(field, before[i].Name, "", before[i].Type, "")
	}
}

// columnOrigins gives, for each column of after, its position in before, or -1 if it is new.
func columnOrigins(before, after []catalog.Column, renames map[string]string) []int {
	positions := make(map[string]int, len(before))
	for i, column := range before {
		positions[catalog.Fold(catalog.Renamed(column.Name, renames))] = i
	}
	// A renamed column takes its new name from one that is dropped.
	for now, former := range renames {
		if i := catalog.ColumnIndex(before, former); i >= 0 {
			positions[now] = i
		}
	}
	origins := make([]int, len(after))
	for i, column := range after {
		origin, ok := positions[catalog.Fold(column.Name)]
		if !ok {
			origin = -1
		}
		origins[i] = origin
	}
	return origins
}

func (c *changes) constraints(before, after []catalog.Constraint) {
	for _, constraint := range MissingConstraints(before, after) {
		c.part("constraints", cmp.Or(constraint.Name, string(constraint.Kind)), "", describeConstraint(constraint), "")
	}
	for _, constraint := range MissingConstraints(after, before) {
		c.part("constraints", cmp.Or(constraint.Name, string(constraint.Kind)), "", "", describeConstraint(constraint))
	}
}

func normalQuery(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}

func describeKind(t *catalog.Table) string {
	if t == nil || t.IsView() {
		return ""
	}
	return string(t.Kind())
}

func describeFormat(f catalog.Format) string {
	if f == (catalog.Format{}) {
		return ""
	}
	return cmp.Or(f.Name(), fmt.Sprintf("serde %s, input %s, output %s", f.Serde, f.Input, f.Output))
}

func describeBucketing(b catalog.Bucketing) string {
	if b.Count <= 0 {
		return ""
	}
	text := fmt.Sprintf("%d buckets by %s", b.Count, describeNames(b.Columns))
	var orders []string
	for _, order := range b.SortedBy {
		if order.Descending {
			order.Column += " desc"
		}
		orders = append(orders, order.Column)
	}
	if len(orders) > 0 {
		text += " sorted by " + describeNames(orders)
	}
	return text
}

func describeSkew(s catalog.Skew) string {
	if len(s.Columns) == 0 {
		return ""
	}
	var values []string
	for _, value := range s.Values {
		values = append(values, fmt.Sprintf("%q", value))
	}
	slices.Sort(values)
	text := describeNames(s.Columns) + " on " + strings.Join(values, ", ")
	if s.AsDirectories {
		text += " as directories"
	}
	return text
}

func describeNames(names []string) string { return "(" + catalog.Fold(strings.Join(names, ", ")) + ")" }

func describeMode(mode *fs.FileMode) string {
	if mode == nil {
		return ""
	}
	bits := uint32(mode.Perm())
	if *mode&fs.ModeSticky != 0 {
		bits |= 0o1000
	}
	return fmt.Sprintf("%04o", bits)
}

func orZero[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}

func unlessEmpty(text string) *string { return when(text != "", text) }

func when(set bool, text string) *string {
	if !set {
		return nil
	}
	return new(text)
}

package sqltarget

import (
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/providers"
)

// design is the shape that an export gives a table.
type design struct {
	after *Table
	// slots follow the wanted columns. key and order are names in the target.
	slots []Slot
	key   []string
	order string
	// numericOrder: the incremental column holds numbers, if perhaps as text.
	numericOrder bool
	// foreign is a column whose type may not hold every value of the source.
	foreign string
}

// design lays the wanted table over the live one, which may be nil.
func (d *Dialect) design(live *Table, want providers.TargetTable, increment bool) (*design, error) {
	after := &Table{}
	if live != nil {
		after = live.clone()
	}
	if want.Comment != after.Declared {
		after.Comment, after.Declared = want.Comment, want.Comment
	}
	ids, err := d.placeColumns(after, want)
	if err != nil {
		return nil, err
	}
	result := &design{after: after, key: make([]string, len(want.Key))}
	for i, wanted := range want.Columns {
		c := after.withID(ids[i])
		position := slices.Index(want.Key, wanted.Source.Name)
		if position >= 0 {
			result.key[position] = c.Name
			c.NotNull = c.NotNull || len(after.Key) == 0
		}
		source, err := catalog.ParseType(wanted.Source.Type)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", wanted.Source.Name, err)
		}
		if wanted.Source.Name == want.Order {
			result.order, result.numericOrder = c.Name, isNumber(source)
		}
		use := Use{Indexed: position >= 0 || result.order == c.Name, Columns: len(want.Columns)}
		slot, holdsAll, err := d.typeColumn(c, wanted, source, use, increment)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", wanted.Source.Name, err)
		}
		slot.Key, slot.column.NotNull = position >= 0, c.NotNull || position >= 0
		result.slots = append(result.slots, slot)
		if !holdsAll {
			result.foreign = c.Name
		}
	}
	for i := range after.Columns {
		if c := &after.Columns[i]; !slices.Contains(ids, c.ID) && !c.Automatic {
			if slices.Contains(after.Key, c.Name) {
				return nil, fmt.Errorf("the table's primary key has the column %s, which is not exported: export it, or drop the key", c.Name)
			}
			c.NotNull = false
		}
	}
	switch {
	case len(result.key) == 0:
	case len(after.Key) == 0:
		after.Key, after.OwnKey = result.key, true
	case !sameSet(after.Key, result.key):
		return nil, fmt.Errorf("the table's primary key is (%s), not (%s): set key to match it, or drop it in the target",
			strings.Join(after.Key, ", "), strings.Join(result.key, ", "))
	}
	return result, nil
}

// placeColumns finds, renames or adds each wanted column, and returns their ids.
func (d *Dialect) placeColumns(t *Table, want providers.TargetTable) ([]string, error) {
	ids := make([]string, len(want.Columns))
	from := func(source string) *Column {
		return t.find(func(c Column) bool { return source != "" && c.Source == source && !slices.Contains(ids, c.ID) })
	}
	for i, wanted := range want.Columns {
		if c := from(wanted.Source.Name); c != nil {
			ids[i] = c.ID
		}
	}
	for i, wanted := range want.Columns {
		if c := from(wanted.RenamedFrom); c != nil && ids[i] == "" {
			ids[i] = c.ID
		}
	}
	for i, wanted := range want.Columns {
		name, err := d.checkName(wanted.Name)
		if err != nil {
			return nil, fmt.Errorf("%w: choose another with rename", err)
		}
		c, namesake := t.withID(ids[i]), t.named(name)
		switch {
		case c != nil && strings.EqualFold(c.Name, name):
		case namesake != nil && (c != nil || slices.Contains(ids, namesake.ID)):
			return nil, fmt.Errorf("the column %s cannot be called %s, because the table has such a column: choose another name with rename, or drop that one in the target",
				wanted.Source.Name, name)
		case c != nil:
			t.rename(c, name)
		case namesake != nil:
			c = namesake
		default:
			t.Columns = append(t.Columns, Column{Name: name, ID: t.freeID(name)})
			c = &t.Columns[len(t.Columns)-1]
		}
		c.Source, ids[i] = wanted.Source.Name, c.ID
	}
	return ids, nil
}

func (d *Dialect) checkName(name string) (string, error) {
	if name == "" || strings.ContainsRune(name, 0) {
		return "", fmt.Errorf("%q cannot be a name", name)
	}
	if len(name) > d.NameLimit {
		return "", fmt.Errorf("the name %s is longer than the %d bytes that %s allows", name, d.NameLimit, d.Product)
	}
	if d.UpperCase {
		return strings.ToUpper(name), nil
	}
	return name, nil
}

// typeColumn gives c its type and comment, and reports whether it holds all that the default type does.
func (d *Dialect) typeColumn(c *Column, wanted providers.TargetColumn, source catalog.Type, use Use, increment bool) (slot Slot, holdsAll bool, err error) {
	if source.Kind == catalog.IntervalDayTime || source.Kind == catalog.IntervalYearMonth {
		return slot, false, fmt.Errorf("skep cannot export an %s: leave it out with columns", source)
	}
	declared := Declaration{Type: d.Type(source, use), Comment: wanted.Source.Comment}
	lossless, _ := d.Capacity(declared.Type)
	if wanted.Type != "" {
		declared.Type = wanted.Type
	}
	if _, ok := d.Capacity(declared.Type); !ok {
		return slot, false, fmt.Errorf("%q is not a type of %s that skep can write", declared.Type, d.Product)
	}
	if _, ok := d.Capacity(c.Type); !ok && c.Type != "" {
		return slot, false, fmt.Errorf("skep cannot write its type in the target, %s: change it there, or leave the column out with columns", c.Type)
	}
	if c.Type == "" {
		c.Type = declared.Type
	} else if chosen := wanted.Type != ""; declared.Type != c.Declared.Type && (chosen || c.Declared.Type != "") {
		if err := d.retype(c, declared.Type, chosen || use.Indexed && IsText(source) && !increment, increment); err != nil {
			return slot, false, err
		}
	}
	if declared.Comment != c.Declared.Comment {
		c.Comment = declared.Comment
	}
	c.Declared = declared
	capacity, _ := d.Capacity(c.Type)
	if capacity.Class == Instant && source.Kind != catalog.TimestampLocalTZ {
		return slot, false, fmt.Errorf("a %s has no time zone, so it cannot go into %s: use a type without one", source, c.Type)
	}
	return Slot{Name: c.Name, Capacity: capacity, column: *c}, capacity.Class == lossless.Class && capacity.Holds(lossless), nil
}

// retype widens a column, and narrows it only where insisted on and all its rows are replaced.
func (d *Dialect) retype(c *Column, to string, insist, increment bool) error {
	have, _ := d.Capacity(c.Type)
	want, _ := d.Capacity(to)
	if have.Class == Decimal && want.Class == Decimal && !insist && !want.Holds(have) && !have.Holds(want) {
		scale := max(have.Scale, want.Scale)
		to = fmt.Sprintf("decimal(%d,%d)", max(have.Whole, want.Whole)+scale, scale)
		want, _ = d.Capacity(to)
	}
	switch {
	case have == want:
		return nil
	case want.Holds(have):
	case !insist:
		return nil
	case !have.Holds(want):
		return fmt.Errorf("%s cannot become %s without loss: export it under another name with rename, or change it in the target", c.Type, to)
	case increment:
		return fmt.Errorf("%s may not hold the rows that are in %s now: reload the table with -replace", to, c.Type)
	}
	if c.Holder != "" {
		return fmt.Errorf("%s cannot change to %s while the view %s uses it: drop the view for this export, or keep the type with types", c.Type, to, c.Holder)
	}
	c.Type = to
	return nil
}

package sqltarget

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"skep/internal/catalog"
	"skep/internal/rows"
)

// pickNewest moves, of the raw rows with one key, the one with the greatest incremental value into table.
func (v *visit) pickNewest(ctx context.Context, s *staging, table Name) error {
	repeated, err := v.repeatedKey(ctx, s.table.String(), s.key)
	if err != nil {
		return err
	}
	if repeated == "" && s.keyLater {
		return Exec(ctx, v.conn, v.DDL.RenameTable(s.table, table))
	}
	columns, from := Names(s.slots, v.Quote), s.table.String()
	if repeated != "" {
		order := s.slots[slices.IndexFunc(s.slots, func(slot Slot) bool { return slot.Name == s.order })]
		value := v.Quote(order.Name)
		if order.Class == Text && s.numericOrder {
			value = "CAST(" + value + " AS FLOAT)"
		} else if order.Class == Text {
			value = fmt.Sprintf(v.Bytewise, value)
		}
		from = fmt.Sprintf(`(SELECT %[1]s FROM (SELECT %[1]s,
  RANK() OVER (PARTITION BY %[2]s ORDER BY CASE WHEN %[3]s IS NULL THEN 1 ELSE 0 END, %[4]s DESC) AS skep_age,
  ROW_NUMBER() OVER (PARTITION BY %[5]s ORDER BY %[3]s) AS skep_copy
FROM %[6]s) ranked WHERE skep_age = 1 AND skep_copy = 1) newest`,
			columns, v.exact(s.shape, s.key), v.Quote(order.Name), value, v.exact(s.shape, SlotNames(s.slots)), s.table)
		if repeated, err = v.repeatedKey(ctx, from, s.key); err != nil {
			return err
		} else if repeated != "" {
			return fmt.Errorf("different rows have the key %s and the same %s, so none is the newest: choose a key that tells them apart", repeated, s.order)
		}
	}
	return Exec(ctx, v.conn, append(slices.Clone(s.make),
		fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", table, columns, from), "DROP TABLE "+s.table.String())...)
}

// SlotNames lists the names of slots, not quoted.
func SlotNames(slots []Slot) []string {
	names := make([]string, len(slots))
	for i, slot := range slots {
		names[i] = slot.Name
	}
	return names
}

func isNumber(t catalog.Type) bool {
	layout := rows.LayoutOf(t.Kind)
	return layout == rows.Decimals || layout == rows.Floats || layout == rows.Ints && t.Kind != catalog.Date
}

// exact lists expressions that are equal only for equal rows.
func (v *visit) exact(t *Table, columns []string) string {
	return join(columns, ", ", func(name string) string {
		capacity, _ := v.Capacity(t.named(name).Type)
		return v.Exact(v.Quote(name), capacity)
	})
}

// repeatedKey names a key that several rows have, or returns "".
func (v *visit) repeatedKey(ctx context.Context, from string, key []string) (string, error) {
	found, err := Query(ctx, v.conn, fmt.Sprintf(
		"SELECT %[1]s FROM (SELECT %[1]s, ROW_NUMBER() OVER (ORDER BY %[1]s) AS skep_n FROM %[2]s GROUP BY %[1]s HAVING count(*) > 1) repeated WHERE skep_n = 1",
		v.list(key), from))
	if len(found) == 0 {
		return "", err
	}
	return fmt.Sprintf("(%s) = (%s)", strings.Join(key, ", "), strings.Join(found[0], ", ")), nil
}

// explainKey names the rows for which a key could not be added.
func (v *visit) explainKey(ctx context.Context, s *staging, table Name, cause error) error {
	if repeated, _ := v.repeatedKey(ctx, table.String(), s.shape.Key); repeated != "" {
		return RepeatedKey(repeated)
	}
	return cause
}

// RepeatedKey is the error for rows that share a key.
func RepeatedKey(key string) error {
	return fmt.Errorf("several rows have the key %s: choose a key that tells them apart", key)
}

// dropOutdated takes out of an increment the rows without an incremental value
// whose key has one in the table: every increment reads them again, and they count as oldest.
func (v *visit) dropOutdated(ctx context.Context, g *generation, table Name) error {
	if !g.Increment {
		return nil
	}
	live := func(name string) string {
		if c := v.ledger.Head.Table.withID(g.Other.Table.named(name).ID); c != nil {
			name = c.Name
		}
		return "skep_s." + v.Quote(name)
	}
	same := join(g.Key, " AND ", func(name string) string { return fmt.Sprintf("%s = %s.%s", live(name), table, v.Quote(name)) })
	return Exec(ctx, v.conn, v.delete(table, fmt.Sprintf("%s IS NULL AND EXISTS (SELECT 1 FROM %s skep_s WHERE %s AND %s IS NOT NULL)",
		v.Quote(g.Order), v.name, same, live(g.Order))))
}

package oracle

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	ora "github.com/sijms/go-ora/v2"

	"skep/internal/rows"
	"skep/providers"
	"skep/providers/sqltarget"
)

const chunkBytes = 4 << 20

// fromText converts a parameter. Values travel as text, which the driver cannot round or shift.
func fromText(c sqltarget.Capacity, parameter string) string {
	const timestamp = "TO_TIMESTAMP(%s, 'YYYY-MM-DD HH24:MI:SS.FF')"
	format := map[sqltarget.Class]string{
		sqltarget.Integer: "TO_NUMBER(%s)", sqltarget.Decimal: "TO_NUMBER(%s)", sqltarget.Float: "TO_BINARY_DOUBLE(%s)",
		sqltarget.Text: "%s", sqltarget.Binary: "HEXTORAW(%s)", sqltarget.Timestamp: timestamp, sqltarget.Instant: "FROM_TZ(" + timestamp + ", '+00:00')",
	}[c.Class]
	return fmt.Sprintf(format, parameter)
}

// asText spells a value for fromText, and NULL as "".
func asText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []byte:
		return hex.EncodeToString(value)
	case float64:
		return strings.Replace(string(rows.AppendFloat(nil, value, 64)), "Infinity", "INF", 1)
	}
	return fmt.Sprint(value)
}

// load inserts arrays of rows. LOB locators cost a round trip each, so only rows with a long value use them.
func load(ctx context.Context, conn *sql.Conn, table string, slots []sqltarget.Slot, source providers.Rows) error {
	return sqltarget.Chunks(inCalendar(source), slots, chunkBytes, func(values []any) error {
		var columns [][]string
		for row := range slices.Chunk(values, len(slots)) {
			arguments, long := bind(slots, row)
			if long != nil {
				if _, err := conn.ExecContext(ctx, insert(table, slots, long), arguments...); err != nil {
					return err
				}
				continue
			}
			columns = rows.Sized(columns, len(arguments))
			for i, argument := range arguments {
				columns[i] = append(columns[i], argument.(string))
			}
		}
		if columns == nil {
			return nil
		}
		arrays := make([]any, len(columns))
		for i, column := range columns {
			arrays[i] = ora.NewBatch(column)
		}
		_, err := conn.ExecContext(ctx, insert(table, slots, nil), arrays...)
		return err
	})
}

// bind returns a row's arguments for insert, and the columns whose values need a locator.
func bind(slots []sqltarget.Slot, row []any) (arguments []any, long []int) {
	for i, value := range row {
		switch text := asText(value); {
		case slots[i].Flavor != lob:
			arguments = append(arguments, text)
		case len(text) > textBytes && slots[i].Class == sqltarget.Binary:
			arguments, long = append(arguments, ora.Blob{Data: value.([]byte)}), append(long, i)
		case len(text) > textBytes:
			arguments, long = append(arguments, ora.Clob{String: text, Valid: true}), append(long, i)
		case text == "" && value != nil:
			arguments = append(arguments, "empty", "")
		default:
			arguments = append(arguments, "", text)
		}
	}
	return arguments, long
}

func insert(table string, slots []sqltarget.Slot, long []int) string {
	count := 0
	next := func() string {
		count++
		return parameter(count)
	}
	values := make([]string, len(slots))
	for i, slot := range slots {
		switch {
		case slots[i].Flavor != lob:
			values[i] = fromText(slot.Capacity, next())
		case slices.Contains(long, i):
			values[i] = next()
		case slot.Class == sqltarget.Binary:
			values[i] = fmt.Sprintf("CASE %s WHEN 'empty' THEN EMPTY_BLOB() ELSE TO_BLOB(HEXTORAW(%s)) END", next(), next())
		default:
			values[i] = fmt.Sprintf("CASE %s WHEN 'empty' THEN EMPTY_CLOB() ELSE TO_CLOB(%s) END", next(), next())
		}
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table, sqltarget.Names(slots, sqltarget.Quote), strings.Join(values, ", "))
}

// inCalendar refuses 1582-10-05 to 1582-10-14, which Oracle's calendar skips.
func inCalendar(source providers.Rows) providers.Rows {
	const first, end = -141437 * rows.SecondsPerDay, -141427 * rows.SecondsPerDay
	return func(emit func(*rows.Batch) error) error {
		return source(func(b *rows.Batch) error {
			for i, v := range b.Columns {
				for row := 0; v.Layout == rows.Times && row < b.Len; row++ {
					if !v.Nulls[row] && v.Ints[row] >= first && v.Ints[row] < end {
						return fmt.Errorf("%s: Oracle's calendar has no %s. Correct the value, or choose a type of text with types", b.Place(row, i), v.AppendPrimitive(nil, row))
					}
				}
			}
			return emit(b)
		})
	}
}

package oracle

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/rows"
	"skep/providers/sqltarget"
)

func TestOnlyLongValuesNeedALocator(t *testing.T) {
	var slots []sqltarget.Slot
	for _, name := range []string{"CLOB", "BLOB", "BINARY_DOUBLE"} {
		c, _ := capacity(name)
		slots = append(slots, sqltarget.Slot{Name: name, Capacity: c})
	}
	for _, c := range []struct{ row, want []any }{
		{[]any{"", nil, math.Inf(-1)}, []any{"empty", "", "", "", "-INF"}},
		{[]any{"a", []byte{255}, nil}, []any{"", "a", "", "ff", ""}},
	} {
		if got, long := bind(slots, c.row); !reflect.DeepEqual(got, c.want) || long != nil {
			t.Errorf("%q is bound as %q, %v", c.row, got, long)
		}
	}
	arguments, long := bind(slots, []any{strings.Repeat("a", textBytes+1), []byte{}, 1.5})
	if statement := insert("T", slots, long); !strings.Contains(statement, "VALUES (:1, CASE :2") || strings.Count(statement, ":") != len(arguments) {
		t.Errorf("%d arguments go with: %s", len(arguments), statement)
	}
}

func TestTheDaysThatOracleSkipsAreRefused(t *testing.T) {
	for value, refused := range map[string]bool{"1582-10-04 23:59:59": false, "1582-10-05 00:00:00": true, "1582-10-14 23:59:59": true, "1582-10-15 00:00:00": false} {
		b := rows.NewBatch([]catalog.Field{{Name: "at", Type: catalog.Type{Kind: catalog.Timestamp}}})
		b.Columns[0].AppendParsed([]byte(value))
		b.Len = 1
		err := inCalendar(func(emit func(*rows.Batch) error) error { return emit(b) })(func(*rows.Batch) error { return nil })
		if (err != nil) != refused {
			t.Errorf("%s gives %v", value, err)
		}
	}
}

package targets_test

import (
	"strconv"
	"strings"
	"testing"
)

func (w *world) incremental(key ...string) {
	w.columns("id int", "v string", "at int")
	w.want.Key, w.want.Order = key, "at"
}

// counted checks the rows, and that the mark counts them.
func (w *world) counted(lines ...string) {
	w.Helper()
	if w.holds(lines...); w.survey().Mark.Rows != int64(len(lines)) {
		w.Fatalf("the mark counts %d rows of %d", w.survey().Mark.Rows, len(lines))
	}
}

func TestKeyedRowsReplaceTheirOlderSelves(t *testing.T) {
	each(t, func(w *world) {
		w.incremental("id")
		w.export("1|old|1", "2|b|1", "1|a|2", "2|b|1", "3|c|-")
		w.counted("1|a|2", "2|b|1", "3|c|-")
		mark := w.survey().Mark
		added := w.increment("2|newer|4", "2|new|3", "4|d|3", "1|stale|-", "3|changed|-")
		w.counted("1|a|2", "2|newer|4", "3|changed|-", "4|d|3")
		w.refuses(second(w.try(true, "5|x|5", "5|X|5")), "none is the newest")

		w.sql("UPDATE t SET v = 'edited' WHERE id = 4; INSERT INTO t VALUES (9, 'theirs', 3)")
		w.revert(added)
		w.holds("1|a|2", "2|b|1", "3|c|-", "9|theirs|3")
		if got := w.survey().Mark; *got.Watermark != *mark.Watermark || got.Generation != mark.Generation {
			w.Errorf("the mark is %+v, want %+v", got, mark)
		}
		w.publish(added)
		w.holds("1|a|2", "2|newer|4", "3|changed|-", "4|edited|3", "9|theirs|3")
		w.increment()
		w.refuses(w.target.Switch(w.ctx, "t", added, true), "plan again")
	})
}

func TestKeysOfTextAreExact(t *testing.T) {
	each(t, func(w *world) {
		w.incremental("v", "id")
		w.export("1|a|1", "1|A|2", "1|á|1")
		w.increment("1|a |3", "1|A|4")
		w.counted("1|a|1", "1|A|4", "1|á|1", "1|a |3")
	})
}

func TestRowsWithoutAKeyAreNeitherLostNorRepeated(t *testing.T) {
	each(t, func(w *world) {
		w.incremental()
		long := strings.Repeat("x", 5000)
		before := []string{"1|a|1", "2|b|2", "2|b|2", "3|-|-", "4|" + long + "a|2"}
		w.export()
		first := w.increment(before...)
		// The source has all rows at the watermark or without a value again, and late ones among them.
		late := []string{"2|b|2", "2|B|2", "4|" + long + "b|2", "5|e|-", "6|f|3", "6|f|3"}
		next := w.increment(append(before[1:5:5], late...)...)
		w.counted(append(late, before...)...)
		w.revert(next)
		w.counted(before...)
		w.publish(next)
		w.counted(append(late, before...)...)
		w.revert(next)
		w.revert(first)
		w.counted()
	})
}

func TestHasValue(t *testing.T) {
	each(t, func(w *world) {
		for i, c := range []struct{ kind, has, lacks string }{
			{"bigint", "9007199254740993", "9007199254740992"},
			{"decimal(38,2)", "123456789012345678901234567890.10", "123456789012345678901234567890.11"},
			{"float", "0.1", "0.2"},
			{"string", "a", "A"},
			{"date", "2024-02-29", "2024-03-01"},
			{"timestamp", "2024-02-29 23:59:59.5", "2024-02-29 23:59:59.500001"},
			{"timestamp with local time zone", "2024-02-29 23:59:59", "2024-02-29 22:59:59"},
		} {
			w.table("t"+strconv.Itoa(i), "at "+c.kind)
			w.want.Order = "at"
			w.export(c.has)
			for value, want := range map[string]bool{c.has: true, c.lacks: false} {
				if got, err := w.target.HasValue(w.ctx, w.want, value); got != want || err != nil {
					w.Errorf("%s %s: got %v, %v", c.kind, value, got, err)
				}
			}
		}
	})
}

func TestTheNewestOfNumbersKeptAsText(t *testing.T) {
	each(t, func(w *world) {
		w.columns("id int", "at decimal(38,31)")
		w.want.Key, w.want.Order = []string{"id"}, "at"
		w.export("1|9", "1|10", "1|-11")
		w.holds("1|10." + strings.Repeat("0", 31))
	})
}

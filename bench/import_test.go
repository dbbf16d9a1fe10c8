//go:build cluster

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/providers/hive"
)

func benchmarkImport(b *testing.B, w *liveWarehouse, shown time.Duration) {
	times := medians(3,
		func() time.Duration {
			dir := w.emptyFolder(b)
			imported := skep(b, dir, "import", w.database)
			if !strings.Contains(imported.output, fmt.Sprintf(" %d adopted", len(w.tables)+1)) {
				b.Fatal(imported.output)
			}
			emptyPlan(b, dir)
			return imported.time
		},
		func() time.Duration {
			return w.bare(b, func(m *hive.Metastore) error {
				names, err := m.TableNames(b.Context(), w.database)
				if err == nil {
					err = m.SkimTables(b.Context(), w.database, names)
				}
				if err != nil {
					return err
				}
				return onEach(m.Connections, names, func(table string) error {
					_, err := m.Constraints(b.Context(), catalog.NewName(w.database, table))
					return err
				})
			})
		})
	report("skep import", times[0])
	report("bare Thrift calls, those for constraints included", times[1])
	ratio("SHOW CREATE TABLE / import", shown, times[0], "at least 4, or else the next")
	ratio("import / bare calls", times[0], times[1], "at most 1.3, or else the last")
}

//go:build cluster

package targets_test

import (
	"context"
	"fmt"
	"testing"

	"skep/internal/testcluster"
	"skep/providers"
)

func TestSparkCanFillAStagingTable(t *testing.T) {
	each(t, func(w *world) {
		w.columns("id int", "v string", "a array<int>")
		load, err := w.load(false, "")
		w.must(err)
		load.Fill = func(_ context.Context, sink providers.Sink) (providers.Filled, error) {
			way, err := sink.JDBC()
			if err == nil {
				_, err = testcluster.Get(w, "hive2").TrySpark(
					fmt.Sprintf("CREATE TEMPORARY VIEW sink USING jdbc OPTIONS (url '%s', user '%s', password '%s', dbtable '%s')", way.URL, way.User, way.Password, way.Table),
					"INSERT INTO sink VALUES (1, '😀', '[1]')")
			}
			return providers.Filled{Rows: 1}, err
		}
		loaded, err := w.target.Stage(w.ctx, load)
		w.must(err)
		w.publish(loaded.Generation)
		w.holds("1|😀|[1]")
	})
}

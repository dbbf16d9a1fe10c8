package register_test

import (
	"archive/zip"
	"os"
	"strings"
	"testing"

	"skep/internal/catalog"
	"skep/internal/shared"
)

func (w *world) putShop() {
	archive, err := zip.OpenReader("../format/carbon/testdata/shop.zip")
	w.check(err)
	defer archive.Close()
	w.putAll("store", archive)
}

func (w *world) carbon(database, tables string) {
	w.configure("registration \"r\" {\n database = \"" + database + "\"\n carbondata {\n  path = \"$ROOT/store\"\n  tables = " + tables + "\n }\n}\n")
}

func (w *world) wantTables(want string) {
	w.t.Helper()
	names, err := w.Metastore.TableNames(w.t.Context(), w.database)
	w.check(err)
	w.equal(strings.Join(names, " "), want)
}

func TestCarbonDataStore(t *testing.T) {
	w := embedded(t)
	w.putShop()
	w.put("store/notes/readme", nil)
	w.create("flat", nil, "id int")
	w.carbon("shop", "null")
	store := w.files("store")
	w.roundTrip(func(output string) {
		w.says(output, "6 to add", "2 live segments, 4 rows", "Segment 0.1: 2 files, 3 rows", "shop.flat is left alone: it is already registered", "store/notes is left out")
		w.wantTables("changed flat nested parted sales sales_totals unloaded")
		w.equal(w.columns("flat"), "id int")
		w.equal(w.columns("parted"), "id int, total decimal(12,2), day date key, zone string key")
		names, err := w.Metastore.PartitionNames(t.Context(), w.name("parted"))
		w.check(err)
		w.equal(len(names), 3)
		totals := w.table("sales_totals")
		w.equal(totals.Storage.SerdeProperties, map[string]string{
			"dbName": "shop", "tableName": "sales_totals", "tablePath": w.path("store/sales_totals"), "path": w.path("store/sales_totals"),
			"isExternal": "true", "isTransactional": "true", "isVisible": "false", "serialization.format": "1",
		})
		w.equal([]any{totals.Kind(), totals.OwnsFiles(), totals.SchemaKeeper()}, []any{catalog.External, false, catalog.CarbonData})
		w.equal(w.files("store"), store)
	})
}

func TestRegisteredStoresAreCarbonDatasBusiness(t *testing.T) {
	w := embedded(t)
	w.putShop()
	w.carbon("shop", `["Sales", "flat"]`)
	w.Apply()
	w.wantTables("flat sales sales_totals")
	w.remove("store/flat/Metadata")
	w.Settled()
	w.carbon("shop", `["flat"]`)
	w.Apply()
	w.equal(strings.Fields(w.Must("state", "list"))[0], "registration.r.flat")
	w.configure("")
	w.Apply()
	w.wantTables("flat sales sales_totals")
}

func TestAllFaultsOfAStoreAreNamedAtOnce(t *testing.T) {
	w := embedded(t)
	w.putShop()
	w.carbon("shop", `["sales_totals", "absent"]`)
	w.refuses(`is an aggregate table of "sales"`, `has no folder for table "absent"`)
	w.carbon("none", `["sales"]`)
	w.refuses(`database "none" does not exist`, "names the aggregate table shop.sales_totals")
	w.carbon("shop", "null")
	w.create("sales_totals", nil, "id int")
	w.refuses("another table has the name of its aggregate table")
	w.remove("store/sales_totals")
	w.remove("store/nested/Fact")
	w.put("store/flat/Metadata/schema", []byte("x"))
	w.refuses("its aggregate table file:$ROOT/store/sales_totals is missing", "$ROOT/store/nested/Fact/Part0/Segment_0/0_", "$ROOT/store/flat/Metadata/schema cannot be read")
}

func TestPublicStoresUnderANewDatabase(t *testing.T) {
	w := embedded(t)
	w.putAll("store", os.DirFS(shared.Path(t, "carbondata", "store-2017-08", "default")))
	w.putAll("store/sdk", os.DirFS(shared.Path(t, "carbondata", "sdk-1.6")))
	w.carbon("shop", "null")
	w.roundTrip(func(output string) {
		w.says(output, "9 to add", "Only CarbonData 1 reads this table")
		w.equal(w.table("sales").Storage.SerdeProperties["dbName"], "shop")
		w.equal(w.table("sdk").Storage.SerdeProperties["isTransactional"], "false")
	})
}

package export_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skep/internal/skeptest"
	"skep/internal/testcluster"
)

func isFull() bool { return os.Getenv("SKEP_TEST_FULL") != "" }

// world is a configuration's folder, and a database that is read through its own client.
type world struct {
	*skeptest.Folder
	t     *testing.T
	db    *testcluster.Target
	text  string
	files int
}

const orders = `
cluster "c" { metastore = "embedded:.sandbox" }
database "sales" {}
table "sales" "orders" {
  delimiter = ","
  location  = "data"
  column "id" { type = "int" }
  column "seen" { type = "int" }
  column "note" { type = "string" }
}
`

const (
	full    = ""
	keyless = "mode = \"incremental\"\nincremental_column = \"seen\"\n"
	keyed   = keyless + "key = [\"id\"]\n"
)

func newFolder(t *testing.T, db *testcluster.Target) *world {
	w := &world{Folder: skeptest.New(t), t: t, db: db}
	w.Env = []string{"TARGET_URL=" + db.URL}
	w.Write("target.hcl", `target "t" { url = env("TARGET_URL") }`)
	return w
}

// newWorld has the table orders on an embedded cluster, and an export of it with these further arguments.
func newWorld(t *testing.T, db *testcluster.Target, arguments string) *world {
	w := newFolder(t, db)
	w.configure(orders + "export \"orders\" {\nfrom = table.sales.orders\nto = target.t\n" + arguments + "# more\n}\n")
	return w
}

func (w *world) configure(text string) {
	w.text = text
	w.Write("main.hcl", text)
}

func (w *world) edit(pairs ...string) {
	w.t.Helper()
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if !strings.Contains(w.text, pairs[0]) {
			w.t.Fatalf("the configuration does not hold %q", pairs[0])
		}
		w.configure(strings.ReplaceAll(w.text, pairs[0], pairs[1]))
	}
}

// set adds an argument to the export.
func (w *world) set(argument string) { w.edit("# more", argument+"\n# more") }

// add puts a new file with these rows, written with - for NULL, into the table, and returns its name.
func (w *world) add(rows string) string {
	w.files++
	name := fmt.Sprintf("data/part-%d", w.files)
	w.Write(name, strings.NewReplacer(" ", "\n", "-", `\N`).Replace(rows)+"\n")
	return name
}

func (w *world) remove(name string) {
	w.t.Helper()
	if err := os.RemoveAll(filepath.Join(w.Dir, name)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) query(query string) string {
	w.t.Helper()
	var lines []string
	for _, row := range w.db.Query(w.t, query) {
		lines = append(lines, strings.ReplaceAll(strings.Join(row, ","), testcluster.Null, "-"))
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

const absent = "no table"

// rows spells the exported table as add does.
func (w *world) rows() string {
	w.t.Helper()
	if !slices.Contains(w.tables(), "orders") {
		return absent
	}
	return w.query("SELECT * FROM orders")
}

func (w *world) expect(want string) {
	w.t.Helper()
	if got := w.rows(); got != want {
		w.t.Fatalf("the target has\n%s\nwant\n%s", got, want)
	}
}

func (w *world) tables() []string {
	w.t.Helper()
	query := "SELECT table_name FROM information_schema.tables WHERE table_schema = database()"
	switch w.db.Kind {
	case "sqlite":
		query = "SELECT name FROM sqlite_master WHERE type = 'table'"
	case "postgres":
		query = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
	}
	return strings.Fields(w.query(query))
}

// expectCopies counts the tables that hold rows for skep.
func (w *world) expectCopies(want int) {
	w.t.Helper()
	copies := slices.DeleteFunc(w.tables(), func(name string) bool { return !strings.HasPrefix(name, "skep_") || name == "skep_exports" })
	if len(copies) != want {
		w.t.Fatalf("the target keeps %v, want %d tables", copies, want)
	}
}

func (w *world) holds(output string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			w.t.Fatalf("the output does not hold %q:\n%s", part, output)
		}
	}
}

// refuses expects a command to fail with all these words.
func (w *world) refuses(command string, parts ...string) string {
	w.t.Helper()
	output, status := w.Run(strings.Fields(command)...)
	if status != 1 {
		w.t.Fatalf("skep %s exited with %d:\n%s", command, status, output)
	}
	w.holds(output, parts...)
	return output
}

const apply = "apply -auto-approve"

func (w *world) rollback(flags ...string) string {
	w.t.Helper()
	return w.Must(append([]string{"rollback", "-auto-approve"}, flags...)...)
}

// roundTrip applies, expects rows, goes back, and applies again.
func (w *world) roundTrip(want string, flags ...string) string {
	w.t.Helper()
	before := w.rows()
	output := w.Must(append(strings.Fields(apply), flags...)...)
	w.Settled()
	w.expect(want)
	w.rollback()
	w.expect(before)
	w.Must(append(strings.Fields(apply), flags...)...)
	w.expect(want)
	return output
}

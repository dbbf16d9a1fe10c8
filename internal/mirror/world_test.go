package mirror_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"skep/internal/catalog"
	"skep/internal/skeptest"
	"skep/plan"
	"skep/providers"
	"skep/providers/connect"
)

// world is a configuration with a source and a far side.
type world struct {
	*skeptest.Folder
	t           *testing.T
	source, far *side
	clusters    string
}

// side reaches one database without the code under test.
type side struct {
	*providers.Cluster
	t  *testing.T
	db string
}

func openSide(t *testing.T, settings connect.Settings, db string) *side {
	c, err := connect.Cluster(t.Context(), settings)
	must(t, err)
	t.Cleanup(func() { c.Close() })
	return &side{c, t, db}
}

// newWorld has two embedded clusters, and the database sales on the source.
func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Folder: skeptest.New(t), t: t}
	w.source = openSide(t, connect.Settings{Metastore: "embedded:" + filepath.Join(w.Dir, "prod")}, "sales")
	w.far = openSide(t, connect.Settings{Metastore: "embedded:" + filepath.Join(w.Dir, "dr")}, "sales")
	w.clusters = "cluster \"prod\" { metastore = \"embedded:prod\" }\ncluster \"dr\" { metastore = \"embedded:dr\" }\n"
	w.source.createDatabase()
	return w
}

// newSales adds a plain table, a partitioned one and a view.
func newSales(t *testing.T) *world {
	w := newWorld(t)
	w.source.create("plain", nil)
	w.source.put("plain/a", "1\n")
	w.source.create("orders", func(t *catalog.Table) { t.PartitionKeys = byDay })
	w.source.partition("orders", "1", "")
	w.source.partition("orders", "2", "")
	w.source.view("big", "SELECT id FROM sales.orders")
	return w
}

var byDay = []catalog.Column{{Name: "day", Type: "string"}}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mirror writes the block with these arguments.
func (w *world) mirror(arguments ...string) {
	w.Write("main.hcl", fmt.Sprintf("%smirror \"m\" {\nfrom = cluster.prod\nto = cluster.dr\ndatabases = [%q]\n%s\n}\n", w.clusters, w.source.db, strings.Join(arguments, "\n")))
}

// roundTrip applies, rolls back to the same as before, and applies again. It never changes the source.
func (w *world) roundTrip(flags ...string) string {
	w.t.Helper()
	source, before := w.source.picture(), w.far.picture()
	output := w.apply(flags...)
	after := w.far.picture()
	if slices.Equal(before, after) {
		w.t.Fatalf("nothing has changed:\n%s", output)
	}
	w.Must("rollback", "-auto-approve")
	w.same("after the rollback", w.far.picture(), before)
	w.apply(flags...)
	w.same("after the second apply", w.far.picture(), after)
	w.same("on the source", w.source.picture(), source)
	return output
}

// apply also checks that the next plan is empty.
func (w *world) apply(flags ...string) string {
	w.t.Helper()
	output := w.Must(append([]string{"apply", "-auto-approve", "-verbose"}, flags...)...)
	w.Settled()
	return output
}

// refused expects a command to fail with these words, and to change nothing.
func (w *world) refused(pattern string, arguments ...string) {
	w.t.Helper()
	before := slices.Concat(w.source.picture(), w.far.picture())
	output, status := w.Run(arguments...)
	if status != 1 {
		w.t.Fatalf("status %d:\n%s", status, output)
	}
	w.says(output, pattern)
	w.same("after a refusal", slices.Concat(w.source.picture(), w.far.picture()), before)
}

func (w *world) says(output string, patterns ...string) {
	w.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(strings.Join(strings.Fields(output), " ")) {
			w.t.Errorf("no %q in:\n%s", pattern, output)
		}
	}
}

func (w *world) same(when string, got, want []string) {
	w.t.Helper()
	only := func(a, b []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) }), "\n")
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("%s there is:\n%s\nin place of:\n%s", when, only(got, want), only(want, got))
	}
}

func (w *world) equal(got, want any) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Errorf("got %v, want %v", got, want)
	}
}

// inStep checks that the far side has the source's files, with their modes and times.
func (w *world) inStep() {
	w.t.Helper()
	w.same("among the far side's files", w.far.files(w.far.path("")), w.source.files(w.source.path("")))
}

func (s *side) name(table string) catalog.Name { return catalog.Name{Database: s.db, Table: table} }

// path is below the database's usual folder, unless it is a location.
func (s *side) path(path string) string {
	if strings.Contains(path, ":/") {
		return path
	}
	return catalog.Join(s.Server.DatabaseFolder(s.db), path)
}

func (s *side) createDatabase() {
	must(s.t, s.Metastore.CreateDatabase(s.t.Context(), &catalog.Database{Name: s.db, Location: s.path("")}))
}

func (s *side) create(name string, change func(*catalog.Table)) {
	s.t.Helper()
	format, _ := catalog.NamedFormat("text")
	t := &catalog.Table{Name: s.name(name), Owner: "etl", Storage: catalog.Storage{
		Columns: []catalog.Column{{Name: "id", Type: "int"}}, Location: s.path(name), Format: format, SerdeProperties: map[string]string{},
	}}
	if t.SetKind(catalog.External); change != nil {
		change(t)
	}
	must(s.t, s.Metastore.CreateTable(s.t.Context(), t))
}

func (s *side) view(name, query string) {
	s.create(name, func(t *catalog.Table) {
		t.SetKind(catalog.View)
		t.Storage, t.ViewText, t.ExpandedText = catalog.Storage{Columns: t.Storage.Columns}, query, query
	})
}

func (s *side) table(name string) *catalog.Table {
	s.t.Helper()
	t, err := providers.Table(s.t.Context(), s.Metastore, s.name(name))
	must(s.t, err)
	return t
}

func (s *side) alter(name string, change func(*catalog.Table)) {
	t := s.table(name)
	change(t)
	must(s.t, s.Metastore.AlterTable(s.t.Context(), t.Name, t))
}

func (s *side) drop(name string) { must(s.t, s.Metastore.DropTable(s.t.Context(), s.name(name))) }

func (s *side) names() []string {
	names, err := s.Metastore.TableNames(s.t.Context(), s.db)
	must(s.t, err)
	return names
}

// partition adds one with a row, in its usual folder unless one is given.
func (s *side) partition(table, day, folder string) {
	p := &catalog.Partition{Values: []string{day}, Storage: s.table(table).Storage}
	if p.Storage.Location = folder; folder == "" {
		p.Storage.Location = catalog.Join(s.table(table).Folder(), catalog.PartitionName(byDay, p.Values))
	}
	must(s.t, s.Metastore.AddPartitions(s.t.Context(), s.name(table), []*catalog.Partition{p}))
	s.put(catalog.Join(p.Storage.Location, "a"), "7\n")
}

func (s *side) dropPartition(table, day string) {
	must(s.t, s.Metastore.DropPartitions(s.t.Context(), s.name(table), []string{"day=" + day}))
}

// partitions returns their locations, sorted.
func (s *side) partitions(table string) (locations []string) {
	partitions, err := providers.AllPartitions(s.t.Context(), s.Metastore, s.table(table))
	must(s.t, err)
	for _, p := range partitions {
		locations = append(locations, strings.TrimPrefix(p.Storage.Location, s.path("")+"/"))
	}
	slices.Sort(locations)
	return locations
}

func (s *side) put(path, text string) {
	s.t.Helper()
	ctx, location := s.t.Context(), s.path(path)
	s.remove(location)
	must(s.t, s.Storage.MkdirAll(ctx, catalog.Parent(location), 0o755))
	must(s.t, providers.WriteFile(ctx, s.Storage, location, []byte(text), providers.CreateOptions{}))
}

func (s *side) remove(path string) { must(s.t, s.Storage.RemoveAll(s.t.Context(), s.path(path))) }

func (s *side) read(path string) string {
	s.t.Helper()
	data, err := providers.ReadFile(s.t.Context(), s.Storage, s.path(path))
	must(s.t, err)
	return string(data)
}

func (s *side) stat(path string) providers.FileInfo {
	info, _ := s.Storage.Stat(s.t.Context(), s.path(path))
	return info
}

func (s *side) files(folder string) (lines []string) {
	must(s.t, providers.Walk(s.t.Context(), s.Storage, folder, func(e providers.FileInfo) (bool, error) {
		if path, _ := catalog.Relative(e.Location, folder); !e.IsDir {
			lines = append(lines, fmt.Sprintf("%s %v %d %d %.40q", path, e.Mode, e.Modified.UnixMilli(), e.Size, s.read(e.Location)))
		}
		return catalog.Base(e.Location) != ".skep-quarantine", nil
	}))
	slices.Sort(lines)
	return lines
}

// definitions are the database, its tables and its partitions, without counts and times.
func (s *side) definitions() (lines []string) {
	ctx := s.t.Context()
	add := func(value any) {
		data, err := json.Marshal(value)
		must(s.t, err)
		lines = append(lines, string(data))
	}
	lasting := func(properties map[string]string) map[string]string {
		properties = plan.ForgetStatistics(properties)
		maps.DeleteFunc(properties, func(key, _ string) bool { return catalog.IsVolatile(key) })
		return properties
	}
	if d, err := s.Metastore.Database(ctx, s.db); err == nil {
		add(d)
	}
	for _, name := range s.names() {
		t := s.table(name)
		partitions, err := providers.AllPartitions(ctx, s.Metastore, t)
		must(s.t, err)
		t.CreateTime, t.Properties = 0, lasting(t.Properties)
		add(t)
		for _, p := range partitions {
			add([]any{name, p.Values, p.Storage, lasting(p.Properties)})
		}
	}
	slices.Sort(lines)
	return lines
}

func (s *side) picture() []string { return append(s.definitions(), s.files(s.path(""))...) }

// undoOf finds, in what a rollback prints, the flag that undoes it.
func undoOf(output string) string {
	flags := regexp.MustCompile(`-to=\d+`).FindAllString(output, -1)
	return flags[len(flags)-1]
}

// startUntil starts skep, and returns once the condition holds.
func (w *world) startUntil(cmd *exec.Cmd, condition func() bool) (ended chan error) {
	w.t.Helper()
	var output strings.Builder
	cmd.Stdout, cmd.Stderr, ended = &output, &output, make(chan error, 1)
	must(w.t, cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for !condition() {
		select {
		case err := <-ended:
			w.t.Fatalf("skep has ended too early: %v\n%s", err, &output)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return ended
}

func (w *world) killWhen(condition func() bool, arguments ...string) {
	w.t.Helper()
	cmd := w.Command(arguments...)
	ended := w.startUntil(cmd, condition)
	must(w.t, cmd.Process.Kill())
	if <-ended == nil {
		w.t.Fatal("skep has ended before it was killed")
	}
	w.Must("force-unlock", "-force")
}

package run_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"skep/config"
	"skep/internal/catalog"
	"skep/internal/run"
	"skep/plan"
	"skep/providers"
	"skep/providers/connect"
)

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Cleanup(func())
}

var ctx = context.Background()

// world is a configuration's folder, its cluster, and another client of that cluster.
type world struct {
	t        tester
	dir      string
	settings connect.Settings
	// db is what DB stands for in a configuration. Every database of the test starts with it.
	db    string
	other *providers.Cluster
	// far is a second cluster, for mirrors.
	far *world
	// options are those of the next runs.
	options run.Options
	rows    int
	// uncounted leaves statistics out of snapshots: skep forgets those of files that it replaces.
	uncounted bool
	// watched is a folder all of whose visible files a snapshot holds, whether a table reads them or not.
	watched string
}

func newWorld(t tester) *world {
	dir := tempDir(t)
	return openWorld(t, dir, "db", connect.Settings{Name: "c", Metastore: "embedded:" + filepath.Join(dir, "cluster")})
}

func tempDir(t tester) string {
	dir, err := os.MkdirTemp("", "skep")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func openWorld(t tester, dir, db string, settings connect.Settings) *world {
	other, err := connect.Cluster(ctx, settings)
	must(t, err)
	t.Cleanup(func() { other.Close() })
	w := &world{t: t, dir: dir, db: db, settings: settings, other: other}
	w.configure("")
	return w
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func (w *world) configure(text string) {
	block := fmt.Sprintf("cluster \"c\" {\n metastore = %q\n", w.settings.Metastore)
	if w.settings.HiveServer != "" {
		block += fmt.Sprintf(" hiveserver = %q\n", w.settings.HiveServer)
	}
	if w.far != nil {
		block += fmt.Sprintf(" default = true\n}\ncluster \"far\" {\n metastore = %q\n", w.far.settings.Metastore)
	}
	text = strings.NewReplacer("DB", w.db, "WAREHOUSE", w.other.Server.Warehouse).Replace(text)
	must(w.t, os.WriteFile(filepath.Join(w.dir, "main.hcl"), []byte(block+"}\n"+text), 0o644))
}

func (w *world) open() *run.Run {
	w.t.Helper()
	cfg, diagnostics := config.Load(w.dir, config.Inputs{Env: os.Environ()})
	if diagnostics.HasErrors() {
		w.t.Fatalf("%v", diagnostics)
	}
	return run.Open(cfg, w.options)
}

var (
	apply = run.Request{Command: plan.Apply}
	undo  = run.Request{Command: plan.Rollback}
)

func rollbackTo(checkpoint int) run.Request {
	return run.Request{Command: plan.Rollback, To: fmt.Sprint(checkpoint)}
}

func (w *world) plan(request run.Request) (*plan.Plan, error) {
	w.t.Helper()
	r := w.open()
	defer r.Close()
	return r.Plan(ctx, request)
}

// try plans and applies, and returns the first failure.
func (w *world) try(request run.Request) (*plan.Plan, int, error) {
	w.t.Helper()
	r := w.open()
	defer r.Close()
	if err := r.Lock(ctx); err != nil {
		return nil, 0, err
	}
	p, err := r.Plan(ctx, request)
	if err != nil {
		return nil, 0, err
	}
	result, err := r.Apply(ctx, p, nil)
	if replanned, ok := errors.AsType[*run.Replanned](err); ok {
		p = replanned.Plan
		result, err = r.Apply(ctx, p, nil)
	}
	if err != nil {
		return p, 0, fmt.Errorf("%w\n%s", err, describe(p))
	}
	for _, outcome := range result.Outcomes {
		if outcome.Err != nil {
			return p, result.Checkpoint, fmt.Errorf("%s: %w\n%s", outcome.Action.Address, outcome.Err, describe(p))
		}
	}
	return p, result.Checkpoint, nil
}

// do is try for what must succeed and leave nothing more to do. It returns the checkpoint.
func (w *world) do(request run.Request) int {
	w.t.Helper()
	p, checkpoint, err := w.try(request)
	must(w.t, err)
	w.t.Logf("%s %s made checkpoint %d:\n%s", request.Command, request.To, checkpoint, describe(p))
	if p.Goal.To != 0 {
		request = rollbackTo(p.Goal.To)
	}
	if p.Goal.Run == 0 {
		second, err := w.plan(request)
		must(w.t, err)
		if !second.Empty() {
			w.t.Fatalf("the second plan is not empty:\n%s", describe(second))
		}
	}
	return checkpoint
}

func (w *world) apply(text string) int {
	w.t.Helper()
	w.configure(text)
	return w.do(apply)
}

func (w *world) checkpoint(name string) int {
	w.t.Helper()
	r := w.open()
	must(w.t, r.Lock(ctx))
	number, err := r.Checkpoint(ctx, name)
	must(w.t, errors.Join(err, r.Close()))
	return number
}

func describe(p *plan.Plan) string {
	var text strings.Builder
	for _, a := range slices.Concat(p.Interrupted, p.Actions) {
		var changes []byte
		if a.Op == plan.Update {
			changes, _ = json.Marshal(a.Changes())
		}
		fmt.Fprintf(&text, "  %s %s → %s %s hazards %v notes %v quarantine %v move %v", a.Op, a.From, a.Key, changes, hazardNames(a), a.Notes, a.Quarantine, a.FolderMove)
		for _, change := range a.Partitions {
			fmt.Fprintf(&text, " %s(%t→%t)", change.Name, change.Before != nil, change.After != nil)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func hazardNames(actions ...*plan.Action) []string {
	var names []string
	for _, a := range actions {
		for _, h := range a.Hazards {
			names = append(names, strings.TrimSuffix(h.Name+":"+h.Column, ":"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *world) expectHazards(request run.Request, want ...string) {
	w.t.Helper()
	p, err := w.plan(request)
	if must(w.t, err); !slices.Equal(hazardNames(p.Actions...), want) {
		w.t.Fatalf("want the hazards %v:\n%s", want, describe(p))
	}
}

// wrapMetastore puts something between the next runs and their metastore.
func (w *world) wrapMetastore(wrap func(providers.Metastore) providers.Metastore) {
	w.options.Connect = func(ctx context.Context, _ config.Cluster) (*providers.Cluster, error) {
		c, err := connect.Cluster(ctx, w.settings)
		if err == nil {
			c.Metastore = wrap(c.Metastore)
		}
		return c, err
	}
}

func (w *world) name(table string) catalog.Name { return catalog.Name{Database: w.db, Table: table} }

func (w *world) table(name string) *catalog.Table {
	w.t.Helper()
	t, err := providers.Table(ctx, w.other.Metastore, w.name(name))
	must(w.t, err)
	return t
}

func (w *world) fileName(row int) string { return fmt.Sprintf("%s_rows_%d", w.db, row) }

// write puts a new file in a folder, as a job would, and returns its name.
func (w *world) write(folder string) string {
	w.t.Helper()
	w.rows++
	name := w.fileName(w.rows)
	must(w.t, w.other.Storage.MkdirAll(ctx, folder, 0o755))
	must(w.t, providers.WriteFile(ctx, w.other.Storage, catalog.Join(folder, name), fmt.Appendln(nil, w.rows), providers.CreateOptions{}))
	return name
}

// load adds rows to a table, in that partition if it is partitioned.
func (w *world) load(t *catalog.Table, value string) string {
	w.t.Helper()
	if len(t.PartitionKeys) == 0 {
		return w.write(t.Folder())
	}
	p := &catalog.Partition{Values: []string{value}, Storage: t.Storage.Clone(), Properties: map[string]string{"numRows": "7"}}
	name := catalog.PartitionName(t.PartitionKeys, p.Values)
	p.Storage.Location = catalog.Join(t.Folder(), name)
	must(w.t, w.other.Metastore.AddPartitions(ctx, t.Name, []*catalog.Partition{p}))
	found, err := w.other.Metastore.Partitions(ctx, t.Name, []string{name})
	must(w.t, err)
	return w.write(found[0].Storage.Location)
}

func (w *world) alter(t *catalog.Table, change func(*catalog.Table)) {
	w.t.Helper()
	t = t.Clone()
	change(t)
	must(w.t, w.other.Metastore.AlterTable(ctx, t.Name, t))
}

// snapshot is the cluster as another client reads it: every raw object, and
// the hash of every file that each table or partition reads. It is the tests' judge.
type snapshot map[string]any

func (w *world) snapshot() snapshot {
	w.t.Helper()
	s, m := snapshot{}, w.other.Metastore
	names, err := m.DatabaseNames(ctx)
	must(w.t, err)
	for _, name := range names {
		if !strings.HasPrefix(name, w.db) {
			continue
		}
		database, err := m.Database(ctx, name)
		must(w.t, err)
		database.Extra = nil
		s["database "+name] = raw(w.t, database)
		tables, err := providers.AllTables(ctx, m, name)
		must(w.t, err)
		for _, t := range tables {
			w.snapshotTable(s, t)
		}
	}
	if w.watched != "" {
		w.snapshotFiles(s, w.watched, func(location string) string { return "file " + location })
	}
	return s
}

func (w *world) snapshotFiles(s snapshot, folder string, key func(location string) string) {
	must(w.t, providers.WalkData(ctx, w.other.Storage, folder, func(file providers.FileInfo) error {
		data, err := providers.ReadFile(ctx, w.other.Storage, file.Location)
		s[key(file.Location)] = fmt.Sprintf("%s %x", file.Location, sha256.Sum256(data))
		return err
	}))
}

func (w *world) snapshotTable(s snapshot, t *catalog.Table) {
	m, key := w.other.Metastore, "table "+t.Name.String()
	partitions, err := providers.AllPartitions(ctx, m, t)
	must(w.t, err)
	passing := func(name, _ string) bool {
		return name == "transient_lastDdlTime" || w.uncounted && catalog.IsStatistic(name)
	}
	files := func(key, folder string) {
		w.snapshotFiles(s, folder, func(location string) string {
			name, _ := catalog.Relative(location, folder)
			return key + " file " + name
		})
	}
	for _, p := range partitions {
		key := key + " partition " + strings.Join(p.Values, "/")
		p.CreateTime = 0
		maps.DeleteFunc(p.Properties, passing)
		s[key] = raw(w.t, p)
		files(key, p.Storage.Location)
	}
	if !t.IsView() {
		constraints, err := m.Constraints(ctx, t.Name)
		must(w.t, err)
		for _, c := range constraints {
			s[fmt.Sprint(key, " constraint ", c.Kind, c.Columns)] = fmt.Sprint(c.Parent, c.ParentColumns, c.Expression, c.Enable, c.Rely)
		}
		if len(t.PartitionKeys) == 0 {
			files(key, t.Folder())
		}
	}
	t.CreateTime = 0
	for name, value := range t.Properties {
		if !passing(name, value) {
			s[key+" property "+name] = value
		}
	}
	t.Properties = nil
	s[key] = raw(w.t, t)
}

func raw(t tester, object any) (fields any) {
	data, err := json.Marshal(object)
	must(t, err)
	must(t, json.Unmarshal(data, &fields))
	return fields
}

func (w *world) expect(want snapshot, when string) {
	w.t.Helper()
	if diff := cmp.Diff(want, w.snapshot()); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

// without leaves out the entries whose keys contain any of these.
func (s snapshot) without(parts ...string) snapshot {
	s = maps.Clone(s)
	maps.DeleteFunc(s, func(key string, _ any) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(key, part) })
	})
	return s
}

// expectEveryFile finds each file that was ever written, in a database's folder or in quarantine.
func (w *world) expectEveryFile() {
	w.t.Helper()
	server, found := w.other.Server, map[string]string{}
	for _, root := range []string{server.Warehouse, server.ManagedWarehouse} {
		for _, folder := range []string{w.db + ".db", ".skep-quarantine"} {
			w.walk(catalog.Join(root, folder), func(file string) { found[catalog.Base(file)] = file })
		}
	}
	for row := 1; row <= w.rows; row++ {
		name := w.fileName(row)
		for base, file := range found {
			if strings.HasSuffix(base, name) {
				found[name] = file // quarantine numbers what it takes
			}
		}
		if data, _ := providers.ReadFile(ctx, w.other.Storage, found[name]); string(data) != fmt.Sprintln(row) {
			w.t.Fatalf("file %s is lost: %q holds %q", name, found[name], data)
		}
	}
}

func (w *world) walk(folder string, visit func(file string)) {
	entries, _ := w.other.Storage.List(ctx, folder) // on a shared cluster, other tests' folders come and go
	for _, entry := range entries {
		if entry.IsDir {
			w.walk(entry.Location, visit)
		} else {
			visit(entry.Location)
		}
	}
}

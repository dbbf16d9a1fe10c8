package run_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// design is a table as a configuration declares it.
type design struct {
	kind, format, location, renamedFrom string
	columns, partitions                 []string
	partitioned, keyed                  bool
	properties                          map[string]string
}

type designs map[string]design

func (all designs) String() string {
	text := database
	for _, name := range slices.Sorted(maps.Keys(all)) {
		d := all[name]
		more := []string{fmt.Sprintf("kind = %q\nformat = %q", d.kind, d.format)}
		add := func(when bool, line string) {
			if when {
				more = append(more, line)
			}
		}
		add(d.kind == "transactional", "bucketing {\ncolumns = [\"a\"]\ncount = 2\n}")
		add(d.location != "", fmt.Sprintf("location = \"WAREHOUSE/DB.db/%s\"", d.location))
		add(d.renamedFrom != "", from(d.renamedFrom))
		add(d.partitioned, day)
		add(d.keyed, primaryKey)
		for _, value := range d.partitions {
			add(d.partitioned, partition(value))
		}
		more = append(more, "properties = {")
		for key, value := range d.properties {
			more = append(more, fmt.Sprintf("%s = %q", key, value))
		}
		text += table(name, "a:int "+strings.Join(d.columns, " "), append(more, "}")...)
	}
	return text
}

// story is one random sequence of applies, loads and rollbacks.
type story struct {
	*world
	rapid   *rapid.T
	designs designs
	serial  int
	// moments are what the cluster and the configuration were at each checkpoint.
	moments map[int]moment
	// additions are what the other client has added, in order.
	additions []addition
	// moved are the tables, by their stamp, whose location has changed: their later rows are elsewhere.
	moved map[string]bool
}

type moment struct {
	snapshot  snapshot
	designs   designs
	additions int
}

// addition is the end of a snapshot's key, for the table with that stamp.
type addition struct{ stamp, suffix string }

func pick[T any](s *story, label string, options ...T) T {
	return rapid.SampledFrom(options).Draw(s.rapid, label)
}

func (s *story) fresh(prefix string) string {
	s.serial++
	return fmt.Sprint(prefix, s.serial)
}

// edit returns the configuration with up to three tables changed.
func (s *story) edit() designs {
	next := designs{}
	for name, d := range s.designs {
		d.renamedFrom, d.properties = "", maps.Clone(d.properties)
		d.columns, d.partitions = slices.Clone(d.columns), slices.Clone(d.partitions)
		for i, column := range d.columns {
			d.columns[i], _, _ = strings.Cut(column, "←")
		}
		next[name] = d
	}
	names, renamed := []string{"t", "u", "v"}, map[string]bool{}
	for range pick(s, "edits", 1, 2, 3) {
		name := pick(s, "table", names...)
		d, exists := next[name]
		if !exists {
			d = design{kind: pick(s, "kind", "managed", "external", "transactional"), format: "orc", columns: []string{"b:int"},
				partitioned: pick(s, "partitioned", true, false), properties: map[string]string{}}
			next[name] = d
			continue
		}
		switch to := pick(s, "to", names...); pick(s, "edit", "drop", "rename", "table", "table") {
		case "drop":
			delete(next, name)
		case "rename":
			_, taken := next[to]
			if _, was := s.designs[to]; !taken && !was && d.renamedFrom == "" && !renamed[name] {
				renamed[name] = true
				d.renamedFrom = name
				next[to] = d
				delete(next, name)
			}
		default:
			next[name] = s.editTable(d)
		}
	}
	return next
}

func (s *story) editTable(d design) design {
	plain := d.kind != "transactional"
	at := rapid.IntRange(0, max(len(d.columns)-1, 0)).Draw(s.rapid, "column")
	switch what := pick(s, "what", "add", "remove", "retype", "rename", "property", "partition", "kind", "format", "location", "key", "keys"); {
	case what == "add" || len(d.columns) == 0:
		d.columns = slices.Insert(d.columns, pick(s, "at", at, len(d.columns)), s.fresh("c")+":string")
	case what == "remove":
		d.columns = slices.Delete(d.columns, at, at+1)
	case what == "retype" && !strings.Contains(d.columns[at], "←"):
		name, _, _ := strings.Cut(d.columns[at], ":")
		d.columns[at] = name + ":" + pick(s, "type", "bigint", "date", "array<int>")
	case what == "rename" && !strings.Contains(d.columns[at], "←"):
		name, kind, _ := strings.Cut(d.columns[at], ":")
		d.columns[at] = s.fresh("r") + ":" + kind + "←" + name
	case what == "property":
		key := pick(s, "key", "k", "l")
		if d.properties[key] = pick(s, "value", "", "1", "2"); d.properties[key] == "" {
			delete(d.properties, key)
		}
	case what == "partition":
		d.partitions = pick(s, "partitions", nil, []string{"1"}, []string{"1", "2"}, []string{"2"})
	case what == "kind" && plain:
		d.kind = pick(s, "kind", "managed", "external")
	case what == "format" && plain:
		d.format = pick(s, "format", "text", "parquet")
	case what == "location" && plain:
		d.location = s.fresh("place")
	case what == "key":
		d.keyed = !d.keyed
	case what == "keys":
		d.partitioned = !d.partitioned
	}
	return d
}

// isRefusal allows a refusal at plan time only where folders are in each other's way.
func (s *story) isRefusal(err error) bool {
	problems, refused := errors.AsType[plan.Problems](err)
	for _, problem := range problems {
		if !strings.Contains(problem.Text, "give it a location") && !strings.Contains(problem.Text, "transactional table") &&
			!strings.Contains(problem.Text, "has to move") {
			s.t.Fatalf("refused: %v", err)
		}
	}
	return refused
}

// run carries out a request, unless its plan was refused.
func (s *story) run(request func() int, want designs, planErr error) bool {
	before := moment{s.snapshot(), s.designs, len(s.additions)}
	if s.isRefusal(planErr) {
		return false
	}
	if checkpoint := request(); checkpoint != 0 {
		s.moments[checkpoint] = before
	}
	s.designs = want
	return true
}

func (s *story) applyEdit() {
	next := s.edit()
	s.configure(next.String())
	p, err := s.plan(apply)
	if s.run(func() int { return s.do(apply) }, next, err) {
		for _, a := range p.Actions {
			if a.Op == plan.Update && a.Before.Table != nil && a.FolderMove == nil && a.Before.Table.Folder() != a.After.Table.Folder() {
				s.moved[a.Before.Table.Properties["stamp"]] = true
			}
		}
	}
}

// work is the other client: it stamps new tables, and adds rows, partitions and properties.
func (s *story) work() {
	tables, err := providers.AllTables(ctx, s.other.Metastore, s.db)
	must(s.t, err)
	for _, t := range tables {
		if t.Properties["stamp"] == "" {
			t.SetProperty("stamp", s.fresh("table"))
			s.alter(t, func(*catalog.Table) {})
		}
		added := addition{stamp: t.Properties["stamp"]}
		switch pick(s, "work", "rows", "declared", "property", "nothing") {
		case "rows":
			added.suffix = " file " + s.load(t, pick(s, "job", "job1", "job2"))
		case "declared":
			if values := s.designs[t.Name.Table].partitions; len(values) > 0 && len(t.PartitionKeys) > 0 {
				s.load(t, values[0])
			}
		case "property":
			key := s.fresh("theirs")
			s.alter(t, func(t *catalog.Table) { t.SetProperty(key, "1") })
			added.suffix = " property " + key
		}
		if added.suffix != "" {
			s.additions = append(s.additions, added)
		}
	}
}

func (s *story) rollBack() {
	checkpoint := pick(s, "checkpoint", slices.Sorted(maps.Keys(s.moments))...)
	then := s.moments[checkpoint]
	_, err := s.plan(rollbackTo(checkpoint))
	if !s.run(func() int { return s.do(rollbackTo(checkpoint)) }, then.designs, err) {
		return
	}
	now := s.snapshot()
	s.expectRestored(then.snapshot, now, checkpoint)
	for key, stamp := range then.snapshot {
		owner, isStamp := strings.CutSuffix(key, " property stamp")
		for _, added := range s.additions[then.additions:] {
			if !isStamp || added.stamp != stamp || s.moved[added.stamp] {
				continue
			}
			if !slices.ContainsFunc(slices.Collect(maps.Keys(now)), func(key string) bool {
				return strings.HasPrefix(key, owner+" ") && strings.HasSuffix(key, added.suffix)
			}) {
				s.t.Fatalf("after the rollback to %d, %s has lost%s", checkpoint, owner, added.suffix)
			}
		}
	}
	// The state is as it was too: the configuration of that time has nothing to do.
	s.configure(then.designs.String())
	if p, err := s.plan(apply); err != nil || !p.Empty() {
		s.t.Fatalf("after the rollback to %d, its configuration plans: %v\n%s", checkpoint, err, describe(orNone(p)))
	}
}

// expectRestored allows only what the other client has added.
func (s *story) expectRestored(then, now snapshot, checkpoint int) {
	s.t.Helper()
	for key, want := range then {
		if diff := cmp.Diff(want, now[key]); diff != "" {
			s.t.Fatalf("after the rollback to %d, %s differs (-want +got):\n%s", checkpoint, key, diff)
		}
	}
	for key := range now.without(" file ", " partition job", " property theirs", " property stamp") {
		if then[key] == nil {
			s.t.Fatalf("after the rollback to %d there is still %s", checkpoint, key)
		}
	}
}

func orNone(p *plan.Plan) *plan.Plan {
	if p == nil {
		return &plan.Plan{}
	}
	return p
}

func newStory(t *rapid.T, w *world) *story {
	s := &story{world: w, rapid: t, designs: designs{}, moments: map[int]moment{}, moved: map[string]bool{}}
	s.options.Allow = catalog.Hazards
	s.apply(database)
	return s
}

func tell(t *rapid.T, w *world) {
	s := newStory(t, w)
	for range rapid.IntRange(3, 10).Draw(t, "steps") {
		if len(s.moments) > 1 && pick(s, "step", "apply", "apply", "rollback") == "rollback" {
			s.rollBack()
		} else {
			s.applyEdit()
		}
		s.work()
	}
	if len(s.moments) > 0 {
		s.rollBack()
	}
	s.expectEveryFile()
}

// draws sets how many stories a test tells, from a fixed seed, unless flags say otherwise.
func draws(t *testing.T, quick, full int) {
	if isFull() {
		quick = full
	}
	for name, value := range map[string]int{"rapid.checks": quick, "rapid.seed": 1} {
		if f := flag.Lookup(name); !slices.ContainsFunc(os.Args, func(arg string) bool { return strings.Contains(arg, name) }) {
			must(t, f.Value.Set(fmt.Sprint(value)))
		}
	}
}

func isFull() bool { return os.Getenv("SKEP_TEST_FULL") != "" }

func TestRollbackReturnsToAnyCheckpoint(t *testing.T) {
	draws(t, 40, 1000)
	rapid.Check(t, func(t *rapid.T) { tell(t, newWorld(t)) })
}

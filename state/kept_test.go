package state_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"skep/internal/catalog"
	"skep/internal/run"
	"skep/internal/skeptest"
	"skep/plan"
	"skep/providers"
	"skep/state"
)

func TestKeptStates(t *testing.T) {
	for version := 1; version <= state.FormatVersion; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) { checkSample(t, fmt.Sprint("../testdata/states/", version)) })
	}
}

const sampleHistory = `N NAME TIME USER COMMIT RUN
1 - TIME etl@gateway - apply: 5 added, 0 changed, 0 destroyed
2 first TIME etl@gateway - checkpoint
3 - TIME etl@gateway - apply: 1 added, 1 changed, 2 destroyed
 registration.restored: append: 1 file of 2 bytes.
4 loaded TIME etl@gateway - checkpoint with data
5 - TIME etl@gateway - apply: 0 added, 0 changed, 0 destroyed (not finished)
`

// checkSample takes each way on from copies of what makeSample wrote.
func checkSample(t *testing.T, dir string) {
	t.Run("history", func(t *testing.T) {
		f := skeptest.New(t)
		if err := os.CopyFS(f.Dir, os.DirFS(dir)); err != nil {
			t.Fatal(err)
		}
		history := regexp.MustCompile(`20\d\d-\S+ \S+Z`).ReplaceAllString(f.Must("history"), "TIME")
		if diff := cmp.Diff(sampleHistory, regexp.MustCompile(` +`).ReplaceAllString(history, " ")); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
	const (
		log     = "log: external; line string; log/a=started"
		returns = "returns: external; id bigint; returns/e=9"
		sales   = "sales: managed; id bigint; note string; team=finance; primary_key[id]; sales/day=1/b=7"
	)
	for name, way := range map[string]struct {
		request run.Request
		want    []string
	}{
		"finish": {run.Request{Command: plan.Apply}, []string{strings.ReplaceAll(sales, "sales", "archive"), log + "; log/f=bad", returns}},
		"undo":   {run.Request{Command: plan.Rollback, To: "5"}, []string{log + "; log/f=bad", returns, sales}},
		"data":   {run.Request{Command: plan.Rollback, To: "loaded", Data: true}, []string{log, returns, sales}},
		"first": {run.Request{Command: plan.Rollback, To: "first"}, []string{
			"ids: view; id bigint; SELECT id FROM shop.orders",
			log + "; log/f=bad",
			"orders: managed; id bigint; team=sales; primary_key[id]; orders/day=1/b=7",
			"staging: managed; raw string; staging/day=1/c=one; staging/day=2/d=two",
			"hdfs://sample/backup/e=9",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &sample{T: t, dir: t.TempDir()}
			s.check(os.CopyFS(s.dir, os.DirFS(dir)))
			s.check(s.locked(func(r *run.Run) error {
				p, err := r.Plan(t.Context(), way.request)
				if err == nil && len(p.Interrupted) != 1 {
					t.Errorf("%d actions are half done, want 1", len(p.Interrupted))
				}
				return err
			}))
			s.check(s.do(way.request))
			if diff := cmp.Diff(way.want, s.picture()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

// picture has a line for each table with the files that it reads, and one for each file in the backup.
func (s *sample) picture() (lines []string) {
	ctx, c := s.Context(), s.cluster()
	files := func(folder string) (found []string) {
		s.check(providers.WalkData(ctx, c.Storage, folder, func(file providers.FileInfo) error {
			data, err := providers.ReadFile(ctx, c.Storage, file.Location)
			found = append(found, strings.TrimPrefix(file.Location, sampleFS+"/warehouse/shop.db/")+"="+strings.TrimSpace(string(data)))
			return err
		}))
		return found
	}
	tables, err := providers.AllTables(ctx, c.Metastore, "shop")
	s.check(err)
	for _, t := range tables {
		facts := []string{string(t.Kind())}
		for _, column := range t.Columns() {
			facts = append(facts, column.Name+" "+column.Type)
		}
		if team := t.Properties["team"]; team != "" {
			facts = append(facts, "team="+team)
		}
		constraints, err := c.Metastore.Constraints(ctx, t.Name)
		s.check(err)
		for _, constraint := range constraints {
			facts = append(facts, fmt.Sprintf("%s%v", constraint.Kind, constraint.Columns))
		}
		partitions, err := providers.AllPartitions(ctx, c.Metastore, t)
		s.check(err)
		for _, p := range partitions {
			facts = append(facts, files(p.Storage.Location)...)
		}
		if t.IsView() {
			facts = append(facts, t.ViewText)
		} else if len(t.PartitionKeys) == 0 {
			facts = append(facts, files(t.Folder())...)
		}
		lines = append(lines, t.Name.Table+": "+strings.Join(facts, "; "))
	}
	return append(lines, files(catalog.Join(sampleFS, "backup"))...)
}

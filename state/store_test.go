package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"skep/plan"
	"skep/providers/localfs"
)

var ctx = context.Background()

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storeIn(t testing.TB, dir string) *Store {
	s := NewStore(localfs.New(), "file:"+dir)
	t.Cleanup(func() { _ = s.Unlock(ctx) })
	return s
}

func lockedStore(t testing.TB, dir string) (*Store, *State) {
	s := storeIn(t, dir)
	must(t, s.Lock(ctx, DefaultLease, 0))
	state, err := s.Load(ctx)
	must(t, err)
	return s, state
}

// creation is an intent to create a database.
func creation(name string) *Intent {
	key := plan.DatabaseKey("c", name)
	return &Intent{Deed: plan.Deed{ID: name, Action: &plan.Action{Op: plan.Create, Key: key, From: key, Record: &plan.Record{Key: key}}}}
}

func begin(t testing.TB, s *Store, state *State, names ...string) *Journal {
	j, err := s.Begin(ctx, state, Start{Checkpoint: &Checkpoint{Entries: []plan.Entry{{Key: plan.DatabaseKey("c", "found")}}}})
	must(t, err)
	for _, name := range names {
		must(t, errors.Join(j.Intend(creation(name)), j.Conclude(creation(name), nil)))
	}
	return j
}

// twoRuns returns a folder in which one run has created a, and another b.
func twoRuns(t testing.TB) string {
	dir := t.TempDir()
	s, state := lockedStore(t, dir)
	for _, name := range []string{"a", "b"} {
		must(t, begin(t, s, state, name).End(ctx, true))
	}
	must(t, s.Unlock(ctx))
	return dir
}

func rewrite(t *testing.T, path string, change func(string) string) {
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(change(string(data))), 0o644))
}

// readAll reads every file that the state refers to.
func readAll(s *Store) (*State, error) {
	state, err := s.Load(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range state.Runs {
		_, checkpointErr := s.Checkpoint(ctx, run)
		_, journalErr := s.Outcomes(ctx, run, Whole)
		err = errors.Join(err, checkpointErr, journalErr)
	}
	return state, err
}

func TestDamageIsReportedAndNeverReadAsEmpty(t *testing.T) {
	damages := map[string]func(string) string{
		"emptied":   func(string) string { return "" },
		"cut short": func(text string) string { return text[:len(text)/2] },
		"zeroed":    func(text string) string { return text[:len(text)/2] + "\x00\x00" + text[len(text)/2+2:] },
		"replaced":  func(string) string { return "{}\n" },
	}
	for _, file := range []string{"state/2.json", "checkpoints/2.1", "runs/2.1"} {
		for name, damage := range damages {
			dir := twoRuns(t)
			rewrite(t, filepath.Join(dir, file), damage)
			if _, err := readAll(storeIn(t, dir)); err == nil || !strings.Contains(err.Error(), file+" is damaged") {
				t.Errorf("%s %s: got %v", file, name, err)
			}
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	newer := FormatVersion + 1
	line, err := (&entry{Version: newer, Header: &header{}}).encode()
	must(t, err)
	for file, text := range map[string]string{
		"state/2.json":    fmt.Sprintf(`{"version": %d, "objects": "of another shape"}`, newer),
		"checkpoints/2.1": string(compressor().EncodeAll(fmt.Appendf(nil, `{"version": %d}`, newer), nil)),
		"runs/2.1":        string(line),
	} {
		dir := twoRuns(t)
		rewrite(t, filepath.Join(dir, file), func(string) string { return text })
		if _, err := readAll(storeIn(t, dir)); err == nil || !strings.Contains(err.Error(), "upgrade skep") {
			t.Errorf("%s: got %v", file, err)
		}
	}
}

func TestJournalsRebuildALostStateFile(t *testing.T) {
	dir := twoRuns(t)
	want, err := readAll(storeIn(t, dir))
	must(t, err)
	for _, file := range []string{"state/2.json", "state/1.json"} {
		must(t, os.Remove(filepath.Join(dir, file)))
		got, err := readAll(storeIn(t, dir))
		must(t, err)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(State{}, "serial", "Unsaved"), cmpopts.EquateEmpty()); diff != "" || len(got.Applied) != 2 {
			t.Errorf("without %s (-want +got):\n%s", file, diff)
		}
	}
}

func TestTornLastLineIsLeftOut(t *testing.T) {
	dir := t.TempDir()
	s, state := lockedStore(t, dir)
	j := begin(t, s, state, "a")
	must(t, errors.Join(j.Intend(creation("b")), j.Intend(creation("torn"))))
	rewrite(t, filepath.Join(dir, "runs/1.1"), func(text string) string { return text[:len(text)-9] })
	got, err := storeIn(t, dir).Load(ctx)
	must(t, err)
	if len(got.Applied) != 1 || len(got.Open) != 1 || got.Open[0].ID != "b" || got.Last().Complete {
		t.Errorf("got %+v, want a done and b open", got)
	}
}

func TestLongEntriesSurviveCompression(t *testing.T) {
	dir := t.TempDir()
	s, state := lockedStore(t, dir)
	name := strings.Repeat("é\n", plainLimit)
	must(t, begin(t, s, state, name).End(ctx, true))
	outcomes, err := s.Outcomes(ctx, *state.Last(), Whole)
	must(t, err)
	info, err := os.Stat(filepath.Join(dir, "runs/1.1"))
	must(t, err)
	if len(outcomes) != 1 || outcomes[0].Deed.Action.Key.Database != name || info.Size() > plainLimit {
		t.Errorf("%d outcomes in %d bytes", len(outcomes), info.Size())
	}
}

func TestEachDetailLeavesOutMore(t *testing.T) {
	s, state := lockedStore(t, t.TempDir())
	j, intent := begin(t, s, state), creation("a")
	partitions := plan.Partitions{{Values: []string{`"]}`}}}
	intent.Steps, intent.Quarantine = []plan.Step{{Merge: true}}, []string{"kept"}
	intent.Remains, intent.Action.Remains = &plan.Remains{Partitions: partitions}, &plan.Remains{Partitions: partitions}
	must(t, errors.Join(j.Note(intent, nil), j.End(ctx, true)))
	for detail, want := range map[Detail][4]int{withSteps: {1, 1, 1, 1}, Whole: {0, 1, 1, 1}, Traceable: {0, 0, 1, 1}, Outline: {0, 0, 0, 1}} {
		outcomes, err := s.Outcomes(ctx, *state.Last(), detail)
		must(t, err)
		d := outcomes[0].Deed
		if got := [4]int{len(d.Steps), len(d.Action.Remains.Partitions), len(d.Remains.Partitions), len(d.Quarantine)}; got != want {
			t.Errorf("detail %d: got %v, want %v", detail, got, want)
		}
	}
}

func FuzzJournal(f *testing.F) {
	data, err := os.ReadFile(filepath.Join(twoRuns(f), "runs/1.1"))
	must(f, err)
	var bodies []string
	for line := range strings.Lines(string(data)) {
		bodies = append(bodies, line[9:])
	}
	f.Add(strings.Join(bodies, ""))
	f.Fuzz(func(t *testing.T, bodies string) {
		// With right checksums the fuzzer gets past them.
		var journal []byte
		for body := range strings.SplitSeq(bodies, "\n") {
			if body != "" {
				journal = append(journal, checksummed([]byte(body))...)
			}
		}
		_, _ = decodeJournal("journal", journal, Outline) // it must not panic
		entries, err := decodeJournal("journal", journal, withSteps)
		if err != nil {
			return
		}
		state := &State{Clusters: map[string]Identity{}, Applied: plan.Applied{}}
		for _, e := range entries {
			state.play(e)
		}
		if len(entries) > 0 && state.Last() == nil {
			t.Error("a journal with entries has no run")
		}
	})
}

package run_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"skep/internal/catalog"
	"skep/internal/run"
	"skep/internal/skeptest"
	"skep/plan"
	"skep/providers"
	"skep/providers/connect"
)

// campaign takes random workloads through random faults, and counts those that struck.
type campaign struct {
	t      *testing.T
	struck map[string]int
}

// battle is one story of a campaign.
type battle struct {
	*campaign
	*story
	// random draws evenly, where rapid would favour small numbers.
	random *rand.Rand
	faults map[string]func() *fuse
	now    workload
	// loads are the other client's files, by the stamp that it has given their table.
	loads map[string][]string
}

const sigkill = "SIGKILL"

func (c *campaign) fight(t *rapid.T, w, far *world, more map[string]func() *fuse) {
	w.far, far.db, far.settings.Name = far, w.db, "far"
	w.uncounted, far.uncounted = true, true
	w.watched = catalog.Join(w.other.Server.DatabaseFolder(w.db), "landing")
	b := &battle{campaign: c, story: newStory(t, w), faults: maps.Clone(faults), now: workload{mode: 0o755}, loads: map[string][]string{}}
	b.random = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	b.faults[sigkill], b.faults["another client"] = nil, func() *fuse {
		return &fuse{fault: func(_ effect, write func() error) error { b.meddle(); return write() }}
	}
	maps.Copy(b.faults, more)
	w.declare(b.now)
	w.do(apply)
	for step := 0; step < 6 && b.advance(); step++ {
	}
	w.expectEveryFile()
}

// next has the other client work, and changes the configuration.
func (b *battle) next() workload {
	b.meddle()
	next := b.now
	b.designs = b.now.tables
	next.tables = b.edit()
	next.limit += b.random.IntN(2)
	next.mode = []fs.FileMode{0o755, 0o750}[b.random.IntN(2)]
	if next.manifest == "" || b.random.IntN(2) == 0 {
		b.deliver(&next, b.fresh("batch"))
	}
	return next
}

// meddle is another client, which adds rows, partitions and properties to whatever tables there are.
func (b *battle) meddle() {
	tables, err := providers.AllTables(ctx, b.other.Metastore, b.db)
	must(b.world.t, err)
	for _, t := range tables {
		switch {
		case t.IsView() || t.Name.Table == "reg":
		case t.Properties["stamp"] == "":
			b.alter(t, func(t *catalog.Table) { t.SetProperty("stamp", b.fresh("table")) })
			if t.Name.Table == "src" {
				b.load(t, "job0")
			}
		case b.random.IntN(4) == 0:
			b.alter(t, func(t *catalog.Table) { t.SetProperty(b.fresh("theirs"), "1") })
		default:
			if file := b.load(t, fmt.Sprint("job", b.random.IntN(3))); !isRelocated(t) {
				b.loads[t.Properties["stamp"]] = append(b.loads[t.Properties["stamp"]], file)
			}
		}
	}
}

// isRelocated reports whether the configuration has left the table's earlier files behind, as it may.
func isRelocated(t *catalog.Table) bool { return strings.HasPrefix(catalog.Base(t.Folder()), "place") }

// expectLoads finds what the other client wrote in its table's folder, wherever that is now.
func (b *battle) expectLoads() {
	t := b.world.t
	tables, err := providers.AllTables(ctx, b.other.Metastore, b.db)
	must(t, err)
	for _, table := range slices.DeleteFunc(tables, isRelocated) {
		found := map[string]bool{}
		b.walk(table.Folder(), func(file string) { found[catalog.Base(file)] = true })
		for _, file := range b.loads[table.Properties["stamp"]] {
			if !found[file] {
				t.Fatalf("%s has lost %s", table.Name, file)
			}
		}
		partitions, err := providers.AllPartitions(ctx, b.other.Metastore, table)
		must(t, err)
		for _, p := range partitions {
			if filled, err := providers.HasData(ctx, b.other.Storage, p.Storage.Location); strings.HasPrefix(p.Values[0], "job") && !filled {
				t.Fatalf("partition %s of %s points at %s, which has no files (%v)", p.Values, table.Name, p.Storage.Location, err)
			}
		}
	}
}

// advance strikes a change, goes forward or back, and reports whether the story can go on.
func (b *battle) advance() bool {
	next := b.next()
	b.declare(next)
	if _, err := b.plan(apply); b.isRefusal(err) {
		return true
	}
	before, start := b.everything(), b.checkpoint(b.fresh("start"))
	b.harass(apply, 1+b.random.IntN(2))
	if b.random.IntN(3) > 0 {
		if !b.converge(apply) {
			return false
		}
		b.expectApplied(next)
		if b.random.IntN(3) > 0 {
			b.now = next
			return true
		}
	}
	b.harass(rollbackTo(start), b.random.IntN(3))
	if !b.converge(rollbackTo(start)) {
		return false
	}
	b.expectRestored(before, b.everything(), start)
	return true
}

// converge runs a request without faults. The other client may have put files in a new table's way.
func (b *battle) converge(request run.Request) bool {
	if _, err := b.plan(request); b.isRefusal(err) {
		b.world.t.Logf("refused: %v", err)
		b.struck["(ended in a refusal)"]++
		return false
	}
	b.do(request)
	b.expectLoads()
	return true
}

// harass tries a request that many times, each with a fault, so that later ones strike its recovery.
func (b *battle) harass(request run.Request, times int) {
	names := slices.Sorted(maps.Keys(b.faults))
	for range times {
		name, writes := names[b.random.IntN(len(names))], b.random.IntN(1+b.random.IntN(70))
		var struck bool
		var err error
		if name == sigkill {
			struck = b.kill(request, writes/3)
		} else {
			// The other client is not made for calls from several goroutines.
			b.options.Parallelism = []int{1, 10}[b.random.IntN(2)]
			if name == "another client" {
				b.options.Parallelism = 1
			}
			struck, err = b.strike(request, b.faults[name](), writes)
		}
		b.world.t.Logf("%s with %s after %d writes: struck %t: %v", request.Command, name, writes, struck, err)
		if struck {
			b.struck[name]++
		}
		if b.random.IntN(2) == 0 {
			b.meddle()
		}
	}
}

// kill runs the real command, and kills it a moment after that many of its events.
func (b *battle) kill(request run.Request, events int) bool {
	arguments := []string{string(request.Command), "-auto-approve", "-json"}
	if request.Command == plan.Rollback {
		arguments = append(arguments, "-to="+request.To)
	}
	for _, hazard := range catalog.Hazards {
		arguments = append(arguments, "-allow="+hazard)
	}
	cmd := skeptest.New(b.campaign.t).Command(arguments...)
	cmd.Dir = b.dir
	output, err := cmd.StdoutPipe()
	must(b.world.t, err)
	must(b.world.t, cmd.Start())
	lines := bufio.NewReader(output)
	for range events + 1 {
		_, _ = lines.ReadString('\n') // it may have ended
	}
	time.Sleep(time.Duration(b.random.IntN(2000)) * time.Microsecond)
	_, _ = cmd.Process.Kill(), cmd.Wait() // the exit code tells
	return cmd.ProcessState.ExitCode() == -1
}

// report fails a campaign in which fewer faults struck than it stands for.
func (c *campaign) report(quick, full int) {
	total := 0
	for name, count := range c.struck {
		if !strings.HasPrefix(name, "(") {
			total += count
		}
	}
	if isFull() {
		quick = full
	}
	if c.t.Logf("%d faults: %v", total, c.struck); total < quick {
		c.t.Errorf("%d faults struck, want at least %d", total, quick)
	}
}

func TestRandomFaults(t *testing.T) {
	draws(t, 8, 300)
	c := &campaign{t, map[string]int{}}
	rapid.Check(t, func(t *rapid.T) {
		far := tempDir(t)
		c.fight(t, newWorld(t), openWorld(t, far, "", connect.Settings{Metastore: "embedded:" + far}), nil)
	})
	c.report(40, 2000)
}

// TestRandomFaultsCatchPlantedBugs builds skep with one bug at a time, and expects the harness to fail.
func TestRandomFaultsCatchPlantedBugs(t *testing.T) {
	if !isFull() {
		t.Skip("needs SKEP_TEST_FULL=1")
	}
	for name, bug := range map[string]struct{ file, right, wrong string }{
		"the journal is not synced":      {"state/journal.go", "err = j.file.Sync()", "err = nil"},
		"a restored table gets no files": {"internal/apply/compile_drop.go", "b.move(back)", "_ = back"},
	} {
		t.Run(name, func(t *testing.T) {
			path, err := filepath.Abs("../../" + bug.file)
			must(t, err)
			source, err := os.ReadFile(path)
			if must(t, err); !strings.Contains(string(source), bug.right) {
				t.Fatalf("%s no longer holds %q", bug.file, bug.right)
			}
			planted, overlay := filepath.Join(t.TempDir(), "planted.go"), filepath.Join(t.TempDir(), "overlay.json")
			mapping, err := json.Marshal(map[string]any{"Replace": map[string]string{path: planted}})
			must(t, err)
			must(t, os.WriteFile(planted, []byte(strings.Replace(string(source), bug.right, bug.wrong, 1)), 0o644))
			must(t, os.WriteFile(overlay, mapping, 0o644))
			output, err := exec.Command("go", "test", "-overlay", overlay, "-run", "^TestRandomFaults$", "-timeout=1h", ".", "-rapid.shrinktime=0", "-rapid.nofailfile").CombinedOutput()
			if err == nil || !strings.Contains(string(output), "[rapid]") {
				t.Errorf("the harness gives %v:\n%s", err, output)
			}
		})
	}
}

//go:build cluster

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

var binaryFolder string

func TestMain(m *testing.M) {
	var err error
	if binaryFolder, err = os.MkdirTemp("", "skep-bench"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryFolder)
	m.Run()
}

var buildSkep = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryFolder, "skep")
	build := exec.Command("go", "build", "-o", path, "skep")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

// measure is what one command took and printed.
type measure struct {
	time   time.Duration
	memory int64 // peak, in bytes
	output string
}

// skep runs the real binary in dir. Any exit status but 0 fails the benchmark.
func skep(b *testing.B, dir string, args ...string) measure {
	b.Helper()
	path, err := buildSkep()
	must(b, err)
	return command(b, dir, path, args...)
}

func command(b *testing.B, dir, path string, args ...string) measure {
	b.Helper()
	cmd := exec.Command(path, args...)
	cmd.Dir = dir
	start := time.Now()
	out, err := cmd.CombinedOutput()
	elapsed := time.Since(start)
	if err != nil {
		b.Fatalf("%s %q: %v\n%s", filepath.Base(path), args, err, out[max(0, len(out)-4000):])
	}
	memory := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		memory <<= 10
	}
	return measure{elapsed, memory, string(out)}
}

// timed returns how long work takes.
func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// medians runs the contenders in turn, for that many rounds, so that all meet the same conditions.
func medians(rounds int, contenders ...func() time.Duration) []time.Duration {
	times := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, contender := range contenders {
			times[i] = append(times[i], contender())
		}
	}
	middle := make([]time.Duration, len(times))
	for i := range times {
		slices.Sort(times[i])
		middle[i] = times[i][rounds/2]
	}
	return middle
}

// scaled applies SKEP_BENCH_SCALE to a size.
func scaled(size int) int {
	if scale, err := strconv.ParseFloat(os.Getenv("SKEP_BENCH_SCALE"), 64); err == nil {
		return max(1, int(float64(size)*scale))
	}
	return size
}

// report prints one time.
func report(what string, elapsed time.Duration) {
	fmt.Printf("  %-72s %9.3f s\n", what, elapsed.Seconds())
}

// ratio prints how many times the one is the other, and the goal for that.
func ratio(what string, one, other time.Duration, goal string) {
	fmt.Printf("  %-72s %9.2f x   (goal: %s)\n", what, one.Seconds()/other.Seconds(), goal)
}

func writeFile(b *testing.B, dir, name, text string) {
	b.Helper()
	must(b, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

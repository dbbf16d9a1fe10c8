// Package skeptest runs the real command from a test, as a process of its own.
// Import it from an external test package (package x_test).
package skeptest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"skep/command"
)

// asCommand makes a test binary behave as skep, which saves building one.
const asCommand = "SKEP_TEST_AS_COMMAND"

func init() {
	if os.Getenv(asCommand) != "" {
		os.Exit(command.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
}

// Folder is a temporary folder with a configuration.
type Folder struct {
	Dir string
	// Env is added to the environment of each command.
	Env []string
	t   testing.TB
}

// New returns an empty folder.
func New(t testing.TB) *Folder { return &Folder{Dir: t.TempDir(), t: t} }

// Write writes a file, and the folders above it.
func (f *Folder) Write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

// Command returns skep, not yet started, for a test that signals it or feeds it.
func (f *Folder) Command(arguments ...string) *exec.Cmd {
	f.t.Helper()
	binary, err := os.Executable()
	if err != nil {
		f.t.Fatal(err)
	}
	cmd := exec.CommandContext(f.t.Context(), binary, arguments...)
	cmd.Dir, cmd.Env = f.Dir, append(append(os.Environ(), asCommand+"=1"), f.Env...)
	return cmd
}

// Run runs skep, and returns both its outputs together, and its exit status.
func (f *Folder) Run(arguments ...string) (output string, status int) {
	f.t.Helper()
	cmd := f.Command(arguments...)
	all, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		f.t.Fatal(err)
	}
	return string(all), cmd.ProcessState.ExitCode()
}

// Must runs skep, fails the test unless it succeeds, and returns its standard output.
func (f *Folder) Must(arguments ...string) string {
	f.t.Helper()
	var stderr bytes.Buffer
	cmd := f.Command(arguments...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("skep %s: %v\n%s%s", strings.Join(arguments, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

// Apply applies without asking, and checks that the next plan is empty. Both take the flags.
func (f *Folder) Apply(flags ...string) string {
	f.t.Helper()
	output := f.Must(append([]string{"apply", "-auto-approve"}, flags...)...)
	f.Settled(flags...)
	return output
}

// Settled fails the test unless the plan is empty.
func (f *Folder) Settled(flags ...string) {
	f.t.Helper()
	f.Must(append([]string{"plan", "-detailed-exitcode"}, flags...)...)
}

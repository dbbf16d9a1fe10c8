package command_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"skep/internal/skeptest"
)

func warehouse(t *testing.T, tables int) *skeptest.Folder {
	t.Parallel()
	folder := skeptest.New(t)
	folder.Write("main.hcl", fmt.Sprintf(`
cluster "sandbox" { metastore = "embedded:.sandbox" }
database "sales" {}
table "sales" "t" {
  for_each = toset([for i in range(%d) : "t${i}"])
  name     = each.key
  column "id" { type = "int" }
}`, tables))
	return folder
}

// process is a running skep. It stalls when its output is not read.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdin          io.Writer
	output         io.Closer
	stdout, stderr *bufio.Reader
}

func start(t *testing.T, folder *skeptest.Folder, arguments ...string) *process {
	t.Helper()
	cmd := folder.Command(arguments...)
	stdin, _ := cmd.StdinPipe() // Start fails too if these do
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return &process{cmd, t, stdin, stdout, bufio.NewReader(stdout), bufio.NewReader(stderr)}
}

func (p *process) await(stream *bufio.Reader, text string) {
	p.t.Helper()
	for seen := ""; !strings.Contains(seen, text); {
		line, err := stream.ReadString('\n')
		if seen += line; err != nil {
			p.t.Fatalf("no %q in:\n%s", text, seen)
		}
	}
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// ends reads all that is left, and expects an exit status and a text in it.
func (p *process) ends(status int, text string) {
	p.t.Helper()
	rest, _ := io.ReadAll(io.MultiReader(p.stdout, p.stderr))
	if err := p.Wait(); p.ProcessState.ExitCode() != status || !strings.Contains(string(rest), text) {
		p.t.Fatalf("%v; want status %d and %q in:\n%s", err, status, text, rest[max(0, len(rest)-2000):])
	}
}

// holdLock starts an apply and leaves it at its question.
func holdLock(t *testing.T, folder *skeptest.Folder) *process {
	t.Helper()
	p := start(t, folder, "apply")
	p.await(p.stderr, `Only "yes"`)
	return p
}

func TestTwoAppliesAtOnce(t *testing.T) {
	folder := warehouse(t, 2)
	first := holdLock(t, folder)
	for _, wait := range []string{"0s", "100ms"} {
		output, status := folder.Run("apply", "-auto-approve", "-lock-timeout="+wait)
		if status != 1 || !strings.Contains(output, fmt.Sprintf("(process %d)", first.Process.Pid)) {
			t.Fatalf("the holder is not named:\n%s", output)
		}
	}
	if output, status := folder.Run("import", "default"); status != 1 || !strings.Contains(output, "locked by") {
		t.Fatalf("an import did not wait for the lock:\n%s", output)
	}
	folder.Must("plan")
	folder.Must("history")

	patient := start(t, folder, "apply", "-auto-approve", "-lock-timeout=1m")
	fmt.Fprint(first.stdin, "yes\r\n")
	first.ends(0, "Apply complete!")
	patient.ends(0, "No changes.")
}

func TestDeadHolderNeedsNoHuman(t *testing.T) {
	folder := warehouse(t, 2)
	first := holdLock(t, folder)
	first.signal(os.Kill)
	first.ends(-1, "")
	folder.Apply("-lock-timeout=2m")
}

func TestHolderThatLostItsLockChangesNothing(t *testing.T) {
	folder := warehouse(t, 2)
	first := holdLock(t, folder)
	first.signal(syscall.SIGSTOP)
	if output := folder.Must("force-unlock", "-force"); !strings.Contains(output, fmt.Sprintf("(process %d)", first.Process.Pid)) {
		t.Fatal(output)
	}
	folder.Apply("-target=database.sales")
	before := folder.Must("history") + folder.Must("plan")

	first.signal(syscall.SIGCONT)
	fmt.Fprintln(first.stdin, "yes")
	first.ends(1, "lock")
	if after := folder.Must("history") + folder.Must("plan"); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestStoppedHoldersLockExpires(t *testing.T) {
	folder := warehouse(t, 2)
	folder.Env = []string{"SKEP_LOCK_LEASE=2s"}
	first := holdLock(t, folder)
	first.signal(syscall.SIGSTOP)
	folder.Env = nil
	folder.Apply("-lock-timeout=1m")
	history := folder.Must("history")

	first.signal(syscall.SIGCONT)
	fmt.Fprintln(first.stdin, "yes")
	first.ends(1, "lost the state lock")
	if folder.Settled(); folder.Must("history") != history {
		t.Error("the stopped run has written to the state")
	}
}

func TestInterruptAtTheQuestion(t *testing.T) {
	folder := warehouse(t, 2)
	first := holdLock(t, folder)
	first.signal(os.Interrupt)
	first.ends(1, "Nothing was changed")
	if output := folder.Apply(); !strings.Contains(output, "3 added") {
		t.Error(output)
	}
}

// midRun starts an apply whose events overflow a pipe, so that it cannot end before the test reads them.
func midRun(t *testing.T) (*skeptest.Folder, *process) {
	folder := warehouse(t, 400)
	p := start(t, folder, "apply", "-auto-approve", "-json", "-parallelism=2")
	p.await(p.stdout, `"status":"done"`)
	return folder, p
}

func TestFirstInterruptFinishesTheCallsInFlight(t *testing.T) {
	folder, p := midRun(t)
	p.signal(syscall.SIGTERM)
	p.await(p.stderr, "Stopping once the calls in flight have finished")
	p.ends(1, `"complete":false,"interrupted":true`)
	if output := folder.Must("plan"); strings.Contains(output, "interrupted") {
		t.Errorf("an action was left half done:\n%s", output)
	}
	folder.Apply()
}

func TestSecondInterruptLeavesAtOnce(t *testing.T) {
	folder, p := midRun(t)
	p.signal(os.Interrupt)
	p.await(p.stderr, "Interrupt again")
	p.signal(os.Interrupt)
	p.await(p.stderr, "Leaving at once")
	if err := p.Wait(); p.ProcessState.ExitCode() != 130 {
		t.Fatal(err)
	}
	folder.Must("rollback", "-auto-approve", "-lock-timeout=2m")
	if output := folder.Must("plan"); !strings.Contains(output, "Plan: 401 to add") {
		t.Error(output)
	}
}

func TestRunOutlivesItsReader(t *testing.T) {
	folder, p := midRun(t)
	p.output.Close()
	_ = p.Wait() // it reports that it could not print its result
	folder.Settled()
}

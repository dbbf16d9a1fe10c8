package launch

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", address(0))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestFailedStartShowsTheLog(t *testing.T) {
	free := listen(t)
	free.Close()
	err := process(t.TempDir()).start(exec.Command("sh", "-c", "echo no room in the hive; exit 1"), free.Addr().String())
	wantError(t, err, "no room in the hive")
}

func TestStartRefusesATakenPort(t *testing.T) {
	err := process(t.TempDir()).start(exec.Command("true"), listen(t).Addr().String())
	wantError(t, err, "another program listens")
}

func TestStopEndsOnlyItsOwnProcess(t *testing.T) {
	for _, own := range []bool{true, false} {
		p := process(t.TempDir())
		name := "stranger"
		if own {
			name = p.path("arguments")
		}
		cmd := exec.Command("sh", "-c", "read line; exit 0", name)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		input, err := cmd.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(p.path("pid"), []byte(strconv.Itoa(cmd.Process.Pid)), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := p.stop(); err != nil {
			t.Error(err)
		}
		input.Close()
		if killed := cmd.Wait() != nil; killed != own {
			t.Errorf("%s: killed is %v, want %v", name, killed, own)
		}
	}
}

func TestUpRefusesBadClusters(t *testing.T) {
	home := t.TempDir()
	if err := writeFiles(filepath.Join(home, "clusters", "hive3"), map[string]string{firstPortFile: "23000"}); err != nil {
		t.Fatal(err)
	}
	for specs, want := range map[string]string{
		"hive9":       "choose from hive2, hive3, hive4, hive40",
		"hive2:http":  "must be a number",
		"hive2:65535": "must be a number",
		"hive2 hive2": "named twice",
		"hive3:25000": "has the ports from 23000",
	} {
		wantError(t, Up(home, strings.Fields(specs), false, io.Discard), want)
	}
}

func TestUpRefusesAFolderThatHadoopCannotUse(t *testing.T) {
	wantError(t, Up(filepath.Join(t.TempDir(), "my cache"), []string{"hive2"}, false, io.Discard), "SKEP_TESTCLUSTER_HOME")
}

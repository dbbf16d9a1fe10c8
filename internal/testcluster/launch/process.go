package launch

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// process is a server's folder. The process that runs there outlives this
// program, and names the folder on its command line.
type process string

const (
	pollInterval = 200 * time.Millisecond
	startTimeout = 8 * time.Minute
	stopTimeout  = 30 * time.Second
)

func (p process) path(name string) string { return filepath.Join(string(p), name) }

// pid is 0 unless the process runs. The command line tells it from another
// process that has since got the same number.
func (p process) pid() int {
	data, err := os.ReadFile(p.path("pid"))
	if err != nil {
		return 0
	}
	pid, err := strconv.Atoi(string(data))
	if err != nil {
		return 0
	}
	command, err := exec.Command("ps", "-ww", "-o", "args=", "-p", strconv.Itoa(pid)).Output()
	if err != nil || !strings.Contains(string(command), string(p)+"/") {
		return 0
	}
	return pid
}

// start runs cmd and waits until it listens on address.
func (p process) start(cmd *exec.Cmd, address string) error {
	if listening(address) {
		return fmt.Errorf("another program listens on %s: choose other ports with CLUSTERS=NAME:FIRST_PORT", address)
	}
	log, err := os.Create(p.path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = string(p), log, log
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // await notices an early end
	if err := os.WriteFile(p.path("pid"), []byte(strconv.Itoa(cmd.Process.Pid)), 0o644); err != nil {
		return err
	}
	return p.await(cmd.Process.Pid, address)
}

func (p process) await(pid int, address string) error {
	deadline := time.Now().Add(startTimeout)
	for !listening(address) {
		if syscall.Kill(pid, 0) != nil {
			return p.failure("ended before it listened on " + address)
		}
		if time.Now().After(deadline) {
			return p.failure(fmt.Sprintf("does not listen on %s after %v", address, startTimeout))
		}
		time.Sleep(pollInterval)
	}
	return nil
}

func (p process) failure(what string) error {
	log, _ := os.ReadFile(p.path("log"))
	return fmt.Errorf("%s. The end of %s:\n%s", what, p.path("log"), tail(log))
}

// stop does not ask for an orderly shutdown: the data is about to be removed.
func (p process) stop() error {
	pid := p.pid()
	if pid == 0 {
		return nil
	}
	if err := syscall.Kill(-pid, syscall.SIGKILL); err != nil {
		return fmt.Errorf("stop process %d: %w", pid, err)
	}
	// A process loses its command line a moment before it gives up its ports.
	for deadline := time.Now().Add(stopTimeout); ; {
		time.Sleep(pollInterval)
		if p.pid() == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("process %d of %s does not end", pid, p)
		}
	}
}

func listening(address string) bool {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

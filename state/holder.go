package state

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Holder is who has the lock.
type Holder struct {
	Version int    `json:"version"`
	User    string `json:"user"`
	Host    string `json:"host"`
	PID     int    `json:"pid"`
	// Processes names the table of processes in which PID means something.
	Processes string        `json:"processes,omitempty"`
	Since     time.Time     `json:"since"`
	Lease     time.Duration `json:"lease_ns"`
}

// Who returns the user and the host that skep runs as.
func Who() (name, host string) {
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ = os.Hostname() // it only labels a run
	return cmp.Or(name, os.Getenv("USER"), strconv.Itoa(os.Getuid())), host
}

func newHolder(lease time.Duration) Holder {
	name, host := Who()
	return Holder{FormatVersion, name, host, os.Getpid(), processTable(), time.Now().UTC(), lease}
}

// processTable is empty where containers and reboots cannot be told apart.
func processTable() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if bootErr != nil || err != nil {
		return ""
	}
	return strings.TrimSpace(string(boot)) + " " + namespace
}

// isDead reports whether the holder ran on this machine and has ended, which saves waiting for its lease.
func (h Holder) isDead() bool {
	return h.Processes != "" && h.Processes == processTable() && errors.Is(syscall.Kill(h.PID, 0), syscall.ESRCH)
}

func (h Holder) String() string {
	if h.PID == 0 {
		return h.User
	}
	return fmt.Sprintf("%s on %s (process %d) since %s", h.User, h.Host, h.PID, h.Since.Format(time.RFC3339))
}

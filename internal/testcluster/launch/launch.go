// Package launch downloads, starts and stops the servers of the test clusters.
package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"skep/internal/testcluster"
)

// Up starts whichever servers of the given clusters are not running, and prints their addresses.
func Up(home string, specs []string, optimize bool, out io.Writer) error {
	// Hadoop turns local paths into URIs and lists, and not all of them back.
	if i := strings.IndexAny(home, " %#?,:"); i >= 0 {
		return fmt.Errorf("Hadoop cannot keep its data in %s, because of the %q: set SKEP_TESTCLUSTER_HOME to another folder", home, home[i])
	}
	lock, err := lockHome(home)
	if err != nil {
		return err
	}
	defer lock.Close()

	var clusters []*cluster
	sets := []*jarSet{schemaArchive}
	for _, spec := range specs {
		c, err := newCluster(home, spec, optimize)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(clusters, func(other *cluster) bool { return other.name == c.name }) {
			return fmt.Errorf("cluster %s is named twice", c.name)
		}
		clusters = append(clusters, c)
		if c.spark {
			sets = append(sets, sparkShellJars)
		}
		for _, s := range c.servers() {
			if s.jars != nil {
				sets = append(sets, s.jars)
			}
		}
	}
	if err := clusters[0].maven.resolve(sets, out); err != nil {
		return err
	}

	failures := make([]error, len(clusters))
	var started sync.WaitGroup
	for i, c := range clusters {
		started.Go(func() { failures[i] = c.up(out) })
	}
	started.Wait()
	for i, c := range clusters {
		if failures[i] == nil {
			printAddresses(out, c.addresses())
		}
	}
	return errors.Join(failures...)
}

// up starts each server as soon as those that it needs are ready.
func (c *cluster) up(out io.Writer) error {
	if err := c.configure(); err != nil {
		return err
	}
	began := time.Now()
	servers := c.servers()
	failures := make([]error, len(servers))
	ready := map[string]func() bool{}
	for i, s := range servers {
		ready[s.name] = sync.OnceValue(func() bool {
			for _, needed := range s.after {
				if !ready[needed]() {
					return false
				}
			}
			if err := c.start(s); err != nil {
				failures[i] = fmt.Errorf("%s %s: %w", c.name, s.name, err)
				return false
			}
			fmt.Fprintf(out, "%s %s is up after %.0f s\n", c.name, s.name, time.Since(began).Seconds())
			return true
		})
	}
	var started sync.WaitGroup
	for _, wait := range ready {
		started.Go(func() { wait() })
	}
	started.Wait()
	if err := errors.Join(failures...); err != nil {
		return err
	}
	// A server looks ready if another program took its port first, but then it has ended.
	for _, s := range servers {
		if p := process(filepath.Join(c.dir, s.name)); p.pid() == 0 {
			return fmt.Errorf("%s %s: %w", c.name, s.name, p.failure("has ended"))
		}
	}
	return c.publish()
}

func printAddresses(out io.Writer, a testcluster.Cluster) {
	fmt.Fprintf(out, "\n%s (Hive %s)\n", a.Name, a.Version)
	for _, line := range [][2]string{
		{"metastore", a.Metastore}, {"filesystem", a.Filesystem}, {"HiveServer2", a.HiveServer},
		{"Hive SQL", a.HiveGateway}, {"Spark SQL", a.SparkGateway}, {"site files", a.ConfDir}, {"hadoop", a.Hadoop},
	} {
		if line[1] != "" {
			fmt.Fprintf(out, "  %-12s %s\n", line[0], line[1])
		}
	}
}

// Down stops the given clusters, or all if none is given, and removes their data.
func Down(home string, specs []string, out io.Writer) error {
	lock, err := lockHome(home)
	if err != nil {
		return err
	}
	defer lock.Close()

	if len(specs) == 0 {
		for name := range releases {
			specs = append(specs, name)
		}
	}
	var failures []error
	for _, spec := range specs {
		name, _, _ := strings.Cut(spec, ":")
		c, err := newCluster(home, name, false)
		if err == nil {
			err = c.down(out)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (c *cluster) down(out io.Writer) error {
	entries, err := os.ReadDir(c.dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := process(filepath.Join(c.dir, entry.Name())).stop(); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, c.name, "is down")
	return os.RemoveAll(c.dir)
}

// lockHome makes a second command wait until the file is closed.
func lockHome(home string) (*os.File, error) {
	if err := os.MkdirAll(home, 0o755); err != nil {
		return nil, err
	}
	lock, err := os.Create(filepath.Join(home, "lock"))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

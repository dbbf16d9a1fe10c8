// Command testcluster starts and stops the real servers that tests run on.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"skep/internal/testcluster"
	"skep/internal/testcluster/launch"
)

const usage = `usage: testcluster [-optimize] up NAME[:FIRST_PORT]...
       testcluster down [NAME...]`

func main() {
	optimize := flag.Bool("optimize", false, "run the JVMs with their optimizing compiler, for benchmarks")
	flag.Parse()
	if err := run(flag.Args(), *optimize); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string, optimize bool) error {
	home, err := testcluster.Home()
	if err != nil {
		return err
	}
	if len(args) == 0 || args[0] != "down" && (args[0] != "up" || len(args) == 1) {
		return errors.New(usage)
	}
	up, all := args[0] == "up", len(args) == 1
	var clusters []string
	for _, spec := range args[1:] {
		switch name, port, _ := strings.Cut(spec, ":"); {
		case name != launch.SQL:
			clusters = append(clusters, spec)
		case up:
			err = errors.Join(err, launch.UpSQL(home, port, os.Stdout))
		default:
			err = errors.Join(err, launch.DownSQL(home, os.Stdout))
		}
	}
	switch {
	case all:
		return errors.Join(launch.DownSQL(home, os.Stdout), launch.Down(home, nil, os.Stdout))
	case clusters == nil:
		return err
	case up:
		return errors.Join(err, launch.Up(home, clusters, optimize, os.Stdout))
	}
	return errors.Join(err, launch.Down(home, clusters, os.Stdout))
}

// Command testcluster starts and stops the real servers that tests run on.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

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
	switch {
	case len(args) > 1 && args[0] == "up":
		return launch.Up(home, args[1:], optimize, os.Stdout)
	case len(args) > 0 && args[0] == "down":
		return launch.Down(home, args[1:], os.Stdout)
	}
	return errors.New(usage)
}

// Command skep plans, applies and rolls back changes to a Hadoop warehouse.
package main

import (
	"os"

	"skep/command"
)

func main() { os.Exit(command.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

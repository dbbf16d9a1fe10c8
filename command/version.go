package command

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
)

// Version is set for a release with -ldflags "-X skep/command.Version=…". Otherwise it is what go build records.
var Version string

var versionCommand = command{
	name:     "version",
	synopsis: "Print skep's version",
	help:     "Prints skep's version and the platform that it was built for.",
	setup: func(in *invocation) action {
		return func(context.Context, []string) error {
			in.say("%s", versionLine())
			return nil
		}
	},
}

func versionLine() string {
	version := Version
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	return fmt.Sprintf("skep %s on %s/%s", version, runtime.GOOS, runtime.GOARCH)
}

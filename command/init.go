package command

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"skep/config"
	"skep/providers"
)

//go:embed starter.hcl
var starter []byte

var ignored = []string{".sandbox/", "skep.state/", "*.plan"}

var initCommand = command{
	name:     "init",
	synopsis: "Start a configuration, or check its connections",
	help: `In a folder without *.hcl files, writes a starter configuration that needs no
server, and a .gitignore. Otherwise it checks each connection and changes
nothing. No other command needs init first.`,
	setup: func(in *invocation) action {
		in.variableFlags()
		return func(ctx context.Context, _ []string) error {
			files, err := config.Files(".")
			switch {
			case err != nil:
				return err
			case len(files) == 0:
				return in.writeStarter()
			}
			return in.checkConnections(ctx)
		}
	},
}

func (in *invocation) writeStarter() error {
	text, err := os.ReadFile(".gitignore")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	for _, pattern := range ignored {
		if !slices.Contains(strings.Fields(string(text)), pattern) {
			text = append(text, pattern+"\n"...)
		}
	}
	if _, err := rewrite(".gitignore", text); err != nil {
		return err
	}
	if err := replaceFile("main.hcl", starter, 0o644); err != nil {
		return err
	}
	in.say("Wrote main.hcl and .gitignore. Next: skep plan, then skep apply.")
	return nil
}

func (in *invocation) checkConnections(ctx context.Context) error {
	if err := in.open(); err != nil {
		return err
	}
	failures := 0
	check := func(what string, err error) {
		if err != nil {
			failures++
			in.sayLines(fmt.Sprintf("%s: failed: %s", what, in.redact(err.Error())))
		} else {
			in.say("%s: ok", what)
		}
	}
	for _, name := range in.run.ClusterNames() {
		cluster, err := in.run.Cluster(ctx, name)
		if err == nil {
			_, err = cluster.Metastore.DatabaseNames(ctx)
		}
		if check("cluster."+name+" metastore", err); err != nil {
			continue
		}
		if cluster.Filesystem != "" {
			if _, err = cluster.Storage.Stat(ctx, cluster.Filesystem); errors.Is(err, providers.ErrNotFound) {
				err = nil
			}
			check("cluster."+name+" file system", err)
		}
		if cluster.Engine != nil {
			_, err = cluster.Engine.Run(ctx, "SHOW DATABASES")
			check("cluster."+name+" hiveserver", err)
		}
	}
	for _, t := range in.config.Targets {
		var err error
		for _, finding := range in.run.CheckTarget(ctx, t.Name) {
			err = cmp.Or(err, finding.Err)
		}
		check("target."+t.Name, err)
	}
	_, err := in.run.History(ctx)
	check("state", err)
	if failures > 0 {
		return errors.New("Some connections failed. skep doctor looks closer.")
	}
	return nil
}

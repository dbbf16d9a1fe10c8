package command

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"skep/config"
)

// statusUnformatted is what terraform fmt -check exits with.
const statusUnformatted = 3

var fmtCommand = command{
	name: "fmt", arguments: "[PATH...]", maxArguments: many,
	synopsis: "Lay out configuration files in the usual way",
	help: `Rewrites the *.hcl and *.vars files of this folder, or of each PATH, in the
usual layout, and prints the names of those that change. With - as PATH it
formats standard input.`,
	setup: func(in *invocation) action {
		f := formatter{in: in}
		in.flags.BoolVar(&f.check, "check", false, "Change nothing; exit with 3 if a file is not formatted.")
		in.flags.BoolVar(&f.diff, "diff", false, "Show what changes.")
		in.flags.BoolVar(&f.recursive, "recursive", false, "Take subfolders too, but for hidden ones.")
		return func(_ context.Context, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			for _, path := range paths {
				if err := f.formatPath(path); err != nil {
					return err
				}
			}
			switch {
			case len(f.problems) > 0:
				return f.problems
			case f.check && f.unformatted:
				return exitStatus(statusUnformatted)
			}
			return nil
		}
	},
}

type formatter struct {
	in                     *invocation
	check, diff, recursive bool
	unformatted            bool
	problems               config.Diagnostics
}

func (f *formatter) formatPath(root string) error {
	if root == "-" {
		src, err := config.ReadAll("<stdin>", f.in.stdin)
		if err != nil {
			return err
		}
		if out, ok := f.format("<stdin>", src); ok && !f.check && !f.diff {
			_, err = f.in.stdout.Write(out)
		}
		return err
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return f.formatFile(root)
	}
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		hidden, suffix := strings.HasPrefix(entry.Name(), "."), strings.ToLower(filepath.Ext(path))
		switch {
		case entry.IsDir() && (hidden || !f.recursive):
			return fs.SkipDir
		case entry.IsDir() || hidden || suffix != config.Suffix && suffix != config.VarsSuffix:
			return nil
		}
		return f.formatFile(filepath.Join(root, path))
	})
}

func (f *formatter) formatFile(path string) error {
	src, err := config.ReadFile(path)
	if err != nil {
		return err
	}
	out, ok := f.format(path, src)
	if !ok || bytes.Equal(src, out) {
		return nil
	}
	if !f.diff {
		f.in.say("%s", path)
	}
	if f.check {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return replaceFile(path, out, info.Mode().Perm())
}

// format notes what is wrong with src, and shows the difference if that is wanted.
func (f *formatter) format(name string, src []byte) (out []byte, ok bool) {
	out, diagnostics := config.Format(name, src)
	if diagnostics.HasErrors() {
		f.problems = append(f.problems, diagnostics...)
		return nil, false
	}
	f.unformatted = f.unformatted || !bytes.Equal(src, out)
	if f.diff {
		f.in.sayLines(strings.ReplaceAll(string(diff.Diff("old/"+name, src, "new/"+name, out)), "\r\n", "\n"))
	}
	return out, true
}

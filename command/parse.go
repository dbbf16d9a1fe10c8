package command

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
)

// parse takes flags before, between and after the arguments, which it returns.
func (in *invocation) parse(words []string) (arguments []string, err error) {
	for len(words) > 0 {
		if err := in.flags.Parse(words); err != nil {
			in.json = in.json || in.flags.Lookup("json") != nil && slices.Contains(words, "-json")
			return nil, in.explain(err)
		}
		rest := in.flags.Args()
		before := ""
		if taken := len(words) - len(rest); taken > 0 {
			before = words[taken-1]
		}
		if len(rest) == 0 || before == "--" {
			arguments = append(arguments, rest...)
			break
		}
		if err := in.checkArgument(before, rest[0]); err != nil {
			return nil, err
		}
		arguments, words = append(arguments, rest[0]), rest[1:]
	}
	if in.json && in.markdown {
		return nil, errors.New("-json and -markdown do not go together")
	}
	return arguments, nil
}

// checkArgument refuses one that was meant as a flag, or as the value of the word before it.
func (in *invocation) checkArgument(before, word string) error {
	switch name, _, _ := strings.Cut(word, "="); {
	case strings.TrimLeft(word, "‐‑–—−") != word:
		return fmt.Errorf("%s starts with a dash such as web pages use. Type a plain - in its place.", name)
	case (word == "true" || word == "false") && in.isFlag(before) && !strings.Contains(before, "="):
		return fmt.Errorf("%s takes its value after an equals sign: %[1]s=%s", before, word)
	}
	return nil
}

// isFlag reports whether a word is one of the command's flags.
func (in *invocation) isFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return strings.HasPrefix(name, "-") && in.flags.Lookup(strings.TrimLeft(name, "-")) != nil
}

func (in *invocation) explain(err error) error {
	if text, ok := strings.CutSuffix(err.Error(), ": parse error"); ok {
		return errors.New(text + ": write the flag alone, or with =true or =false")
	}
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: ")
	switch {
	case !unknown:
		return err
	case name == "-chdir":
		return errors.New("-chdir goes before the command, as in: skep -chdir=DIR plan")
	}
	var names []string
	in.flags.VisitAll(func(f *flag.Flag) { names = append(names, "-"+f.Name) })
	return fmt.Errorf("unknown flag %s.%s", name, nearest(name, names))
}

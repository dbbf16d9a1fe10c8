package adopt

import (
	"regexp"
	"strconv"
	"strings"

	"skep/config"
	"skep/plan"
)

var notWord = regexp.MustCompile(`[^a-z0-9_]+`)

// word makes a name fit for a label, a variable or a file.
func word(name string) string { return notWord.ReplaceAllString(strings.ToLower(name), "_") }

// names are the addresses and variables that a configuration has, or is about to.
type names map[string]bool

// take returns the name, with a number if it is taken.
func (n names) take(name string) string {
	free := name
	for i := 2; n[free]; i++ {
		free = name + "_" + strconv.Itoa(i)
	}
	n[free] = true
	return free
}

// variable returns a new name for a secret property of an object.
func (n names) variable(object, key string) string {
	name := word(object + "_" + key)
	if name[0] <= '9' {
		name = "_" + name
	}
	return strings.TrimPrefix(n.take("var."+name), "var.")
}

// variables names the secrets of an object, and tells of each.
func (n names) variables(object plan.Key, notices *Notices) config.Naming {
	return func(key string) string {
		name := n.variable(object.String(), key)
		notices.add("The property %s of %s looks like a credential, so var.%s stands for it. To manage it, set %s%[3]s.", key, object, name, config.EnvPrefix)
		return name
	}
}

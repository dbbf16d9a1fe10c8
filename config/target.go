package config

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Target is a target block. Its URL is secret; the path of a SQLite file in it is absolute.
type Target struct {
	Name   string
	Source string // file:line:column
	URL    string
}

const sqliteScheme = "sqlite:"

func decodeTarget(b *body) declaration {
	given := b.require("url")
	t := Target{Name: b.labels[0], Source: position(b.header), URL: strings.TrimSpace(b.setting("url"))}
	scheme, path, _ := strings.Cut(t.URL, ":")
	if path = strings.TrimPrefix(path, "//"); strings.EqualFold(scheme+":", sqliteScheme) && path != "" {
		t.URL = sqliteScheme + localPath(b.dir, path)
		return t
	}
	b.keepSecret(ctyString(t.URL))
	if given && !b.instance.unknown && !strings.Contains(t.URL, "://") {
		b.invalid("url", "Start it with postgres://, mysql://, sqlserver:// or oracle://, or write sqlite:PATH.")
	}
	return t
}

func (t Target) addTo(config *Config) { config.Targets = append(config.Targets, t) }

// value leaves out the URL.
func (t Target) value() cty.Value {
	return object(map[string]string{"name": t.Name, "address": "target." + t.Name}, nil)
}

// target reads a reference to a target, and returns its name.
func (b *body) target(argument string) string {
	b.require(argument)
	value, ok := b.plain(argument, cty.DynamicPseudoType)
	name, isTarget := strings.CutPrefix(attribute(value, "address"), "target.")
	if ok && !isTarget {
		b.invalid(argument, "It takes a target, without quotes, as in target.reporting.")
	}
	return name
}

package config

import (
	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

type statePath string

func decodeState(b *body) declaration {
	path := b.required("path")
	b.checkPath("path", path)
	if location := catalog.ParseLocation(path); location.Scheme != "" {
		return statePath(location.String())
	}
	return statePath(localLocation(b.dir, path))
}

func (p statePath) addTo(config *Config) { config.StatePath = string(p) }
func (statePath) value() cty.Value       { return cty.EmptyObjectVal }

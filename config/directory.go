package config

import (
	"io/fs"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"skep/internal/catalog"
)

func decodeDirectory(b *body) declaration {
	block, cluster := b.onCluster()
	b.require("path")
	directory := &catalog.Directory{
		Location: b.location("path", cluster),
		Mode:     b.mode(),
		Owner:    b.optional("owner"),
		Group:    b.optional("group"),
	}
	if directory.Location != "" {
		b.claim(cluster.Name, "the directory "+catalog.Qualify(directory.Location, cluster.Filesystem))
	}
	return Directory{block, directory}
}

func (b *body) mode() *fs.FileMode {
	text, ok := b.text("mode")
	if !ok {
		return nil
	}
	bits, err := strconv.ParseUint(text, 8, 10)
	if err != nil || len(text) < 3 {
		b.invalid("mode", `It takes three or four octal digits, as in "0750", or "1777" with the sticky bit.`)
		return nil
	}
	mode := fs.FileMode(bits) & fs.ModePerm
	if bits&0o1000 != 0 {
		mode |= fs.ModeSticky
	}
	return &mode
}

func (d Directory) addTo(config *Config) { config.Directories = append(config.Directories, d) }

func (d Directory) value() cty.Value {
	return object(map[string]string{
		"address": d.Address, "path": d.Directory.Location, "owner": d.Directory.Owner, "group": d.Directory.Group,
	}, map[string]cty.Value{"cluster": Cluster{Name: d.Cluster}.value()})
}

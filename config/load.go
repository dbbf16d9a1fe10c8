package config

import (
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"skep/internal/catalog"
)

// Inputs are what a configuration takes from outside its folder.
type Inputs struct {
	Vars []Var    // in the order given; later ones win
	Env  []string // as from os.Environ
	// Validate accepts variables without a value and an unset env(), and skips
	// what depends on them. The Config is then only good for counting.
	Validate bool
}

// Var is one -var or one -var-file argument.
type Var struct {
	Assignment string // NAME=VALUE
	File       string // relative to the configuration's folder
}

// loader is what all modules of one Load share.
type loader struct {
	dir      string
	validate bool
	env      map[string]string
	root     *scope
	clusters func() clusterSet
	folders  map[string]*folder
	reporter

	instances, repeats, templateText atomic.Int64 // counted against their limits
}

// Load reads and evaluates the configuration in dir. With errors there is no Config.
func Load(dir string, inputs Inputs) (*Config, Diagnostics) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, Diagnostics{{Severity: SeverityError, Summary: "Cannot find the configuration", Detail: err.Error()}}
	}
	l := &loader{dir: dir, validate: inputs.Validate, env: map[string]string{}, folders: map[string]*folder{}}
	for _, entry := range inputs.Env {
		name, value, _ := strings.Cut(entry, "=")
		l.env[name] = value
	}
	return l.load(l.readFolder(dir, hcl.Range{}), func() map[string]input { return l.rootInputs(inputs.Vars) })
}

func (l *loader) load(root *folder, inputs func() map[string]input) (*Config, Diagnostics) {
	config := &Config{Dir: l.dir, StatePath: localLocation(l.dir, "skep.state")}
	if root != nil {
		l.clusters = sync.OnceValue(l.gatherClusters)
		l.root = l.newScope(root, nil, "")
		l.root.inputs = inputs()
		l.root.evaluate()
		l.clusters()
		l.assemble(config)
	}
	config.Secrets = l.sortedSecrets()
	diagnostics := l.diagnostics()
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	return config, diagnostics
}

// assemble gathers the instances in the order of the files, and finds those that clash.
func (l *loader) assemble(config *Config) {
	owners := map[claim]*instance{}
	l.root.walk(func(i *instance) {
		i.declared.addTo(config)
		for _, claim := range i.claims {
			if first, taken := owners[claim]; taken {
				l.errorf(i.node.header, "Declared twice", "Both %s and %s (%s) declare %s. Keep one of them.",
					i.address, first.address, position(first.node.header), claim.what)
			} else {
				owners[claim] = i
			}
		}
	})
	l.checkRemoved()
}

// localPath makes a path that is relative to dir absolute.
func localPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func localLocation(dir, path string) string {
	return catalog.Location{Scheme: "file", Path: filepath.ToSlash(localPath(dir, path))}.String()
}

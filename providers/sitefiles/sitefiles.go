// Package sitefiles reads Hadoop's and Hive's *-site.xml files as the Java clients do.
package sitefiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
)

// names are in the order in which later files override earlier ones.
var names = []string{"core-site.xml", "hdfs-site.xml", "ssl-client.xml", "hive-site.xml", "metastore-site.xml", "beeline-site.xml"}

// Site is the properties of a set of site files. The zero Site has none.
type Site struct {
	// Files are those that were read, without what they include.
	Files []string

	overrides map[string]string
	values    map[string]string
	final     map[string]bool
}

// Folders returns where site files are looked for, first choice first. Hive's
// folder often lacks Hadoop's files, which are then in the environment's or in
// the hadoop/conf beside hive/conf.
func Folders(confDir string) []string {
	if confDir == "" {
		confDir = os.Getenv("HIVE_CONF_DIR")
	}
	var folders []string
	if confDir != "" {
		folders = append(folders, confDir)
	}
	if hadoop := os.Getenv("HADOOP_CONF_DIR"); hadoop != "" {
		folders = append(folders, hadoop)
	} else if root, ok := strings.CutSuffix(filepath.Clean(confDir), "/hive/conf"); ok {
		folders = append(folders, root+"/hadoop/conf")
	}
	return folders
}

// Discover reads the site files of confDir or, if that is empty, of the environment.
func Discover(confDir string) (Site, error) {
	if info, err := os.Stat(confDir); err == nil && !info.IsDir() {
		return Site{}, fmt.Errorf("conf_dir %s is a file: name the folder that holds it", confDir)
	}
	if confDir != "" {
		own, err := Load(confDir)
		if err != nil {
			return Site{}, err
		}
		if len(own.Files) == 0 {
			return Site{}, fmt.Errorf("conf_dir %s has no hive-site.xml, core-site.xml or hdfs-site.xml: name the folder that has the cluster's client configuration", confDir)
		}
		// A folder that describes a whole cluster is not mixed with another cluster's files.
		if own.Get("fs.defaultFS", "fs.default.name") != "" {
			return own, nil
		}
	}
	return Load(Folders(confDir)...)
}

// Load reads each site file from the first of the folders that has it.
func Load(folders ...string) (Site, error) {
	site := Site{values: map[string]string{}, final: map[string]bool{}}
	for _, name := range names {
		for _, folder := range folders {
			path := filepath.Join(folder, name)
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err := (&parser{site: &site}).file(path); err != nil {
				return Site{}, err
			}
			site.Files = append(site.Files, path)
			break
		}
	}
	return site, nil
}

// With returns the site with these properties on top, also of final ones.
func (s Site) With(overrides map[string]string) Site {
	s.overrides = overrides
	return s
}

// Get returns the value of the first of the keys that has one, trimmed and with
// its ${…} references filled in. Unknown references stay as they are.
func (s Site) Get(keys ...string) string {
	for _, key := range keys {
		if value, ok := s.overrides[key]; ok {
			return strings.TrimSpace(value)
		}
	}
	for _, key := range keys {
		if value := strings.TrimSpace(s.expand(s.values[key])); value != "" {
			return value
		}
	}
	return ""
}

// Is reports whether Get gives want, in any letter case.
func (s Site) Is(want string, keys ...string) bool { return strings.EqualFold(s.Get(keys...), want) }

// List splits what Get gives at commas.
func (s Site) List(keys ...string) []string { return Split(s.Get(keys...)) }

// Split returns the trimmed items of a list with commas, without empty ones.
func Split(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

var reference = regexp.MustCompile(`\$\{[^${}\s]+\}`)

const (
	maxNesting = 20 // as in Hadoop
	maxValue   = 1 << 20
)

func (s Site) expand(value string) string {
	for range maxNesting {
		room := maxValue - len(value)
		next := reference.ReplaceAllStringFunc(value, func(text string) string {
			found, ok := s.lookUp(text[2 : len(text)-1])
			if !ok || len(found) > room {
				return text
			}
			room -= len(found)
			return found
		})
		if next == value {
			break
		}
		value = next
	}
	return value
}

func (s Site) lookUp(name string) (string, bool) {
	if variable, ok := strings.CutPrefix(name, "env:"); ok { // Hive's spelling
		return os.LookupEnv(variable)
	}
	if variable, ok := strings.CutPrefix(name, "env."); ok {
		variable, fallback, hasFallback := strings.Cut(variable, "-")
		variable, alsoIfEmpty := strings.CutSuffix(variable, ":")
		value, isSet := os.LookupEnv(variable)
		if hasFallback && (!isSet || alsoIfEmpty && value == "") {
			return fallback, true
		}
		return value, isSet
	}
	switch strings.TrimPrefix(name, "system:") {
	case "user.name":
		if current, err := user.Current(); err == nil {
			return current.Username, true
		}
	case "user.home":
		return os.LookupEnv("HOME")
	}
	value, ok := s.values[strings.TrimPrefix(name, "hiveconf:")]
	return value, ok
}

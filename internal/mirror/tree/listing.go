// Package tree lists, compares and copies trees of files between file systems.
package tree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"skep/internal/catalog"
	"skep/providers"
)

// Transient matches the names of what a running load or copy has yet to publish.
const Transient = `\.hive-staging[^/]*|\.spark-staging[^/]*|_temporary|_tmp\.[^/]*|_task_tmp\.[^/]*|_SCRATCH[^/]*|_impala_insert_staging|[^/]*\._COPYING_|\.distcp\.tmp[^/]*|\.skep-quarantine`

var transient = regexp.MustCompile("^(?:" + Transient + ")$")

// Entry is a file or a folder. Its Path is relative to the top, which has "".
type Entry struct {
	Path string
	providers.FileInfo
}

// SameFile reports whether both are files that count as having the same bytes.
func (e Entry) SameFile(other Entry) bool {
	return e.Location != "" && other.Location != "" && !e.IsDir && !other.IsDir &&
		e.Size == other.Size && e.Modified.UnixMilli() == other.Modified.UnixMilli()
}

// Listing is a tree, or one file, sorted by path. It is empty where there is nothing.
type Listing []Entry

// List reads a tree, without what is transient.
func List(ctx context.Context, s providers.Storage, location string) (Listing, error) {
	return list(ctx, s, location, transient.MatchString)
}

func list(ctx context.Context, s providers.Storage, location string, skip func(name string) bool) (Listing, error) {
	top, err := s.Stat(ctx, location)
	if errors.Is(err, providers.ErrNotFound) {
		return nil, nil
	} else if err != nil || !top.IsDir {
		return Listing{{"", top}}, err
	}
	listing := Listing{{"", top}}
	err = providers.Walk(ctx, s, location, func(info providers.FileInfo) (bool, error) {
		if skip(catalog.Base(info.Location)) {
			return false, nil
		}
		path, _ := catalog.Relative(info.Location, location)
		listing = append(listing, Entry{path, info})
		return true, nil
	})
	slices.SortFunc(listing, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return listing, err
}

// At returns the entry at a path, or the zero one.
func (l Listing) At(path string) Entry {
	if i, found := slices.BinarySearchFunc(l, path, func(e Entry, path string) int { return strings.Compare(e.Path, path) }); found {
		return l[i]
	}
	return Entry{}
}

// Digest stands for the paths, modes, sizes and times. It is "" without files.
// Empty folders do not count, as the metastore makes them unasked.
func (l Listing) Digest() string {
	filled := map[string]bool{}
	for _, e := range l {
		for at := e.Path; !e.IsDir && !filled[at]; at = at[:max(strings.LastIndexByte(at, '/'), 0)] {
			filled[at] = true
		}
	}
	if len(filled) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, e := range l {
		if !filled[e.Path] {
			continue
		}
		if fmt.Fprintf(hash, "%q %o", e.Path, e.Mode); !e.IsDir {
			fmt.Fprintln(hash, "", e.Size, e.Modified.UnixMilli())
		}
	}
	return fmt.Sprintf("%.10x", hash.Sum(nil))
}

// Open returns the locations of the files that a writer has. They may be longer than they are listed.
func (l Listing) Open() (locations []string) {
	for _, e := range l {
		if e.IsOpen {
			locations = append(locations, e.Location)
		}
	}
	return locations
}

// Below returns the part of the tree at a path, as a tree of its own.
func (l Listing) Below(path string) (part Listing) {
	for _, e := range l {
		if rest, ok := strings.CutPrefix(e.Path, path); ok && (rest == "" || rest[0] == '/') {
			part = append(part, Entry{strings.TrimPrefix(rest, "/"), e.FileInfo})
		}
	}
	return part
}

// Addition returns the path of the one file or folder that older lacks, if nothing else differs.
func (l Listing) Addition(older Listing) (path string, ok bool) {
	i := slices.IndexFunc(l, func(e Entry) bool { return older.At(e.Path).Location == "" })
	if i <= 0 || older.Digest() == "" {
		return "", false
	}
	path = l[i].Path
	rest := slices.DeleteFunc(slices.Clone(l), func(e Entry) bool { return e.Path == path || strings.HasPrefix(e.Path, path+"/") })
	return path, rest.Digest() == older.Digest()
}

// Size is a number of files and of their bytes.
type Size struct{ Files, Bytes int64 }

// Add adds another size.
func (s *Size) Add(more Size) { s.Files, s.Bytes = s.Files+more.Files, s.Bytes+more.Bytes }

func (s Size) String() string {
	return english.Plural(int(s.Files), "file", "") + " (" + humanize.IBytes(uint64(s.Bytes)) + ")"
}

// Beyond measures the files that all the others lack.
func (l Listing) Beyond(others ...Listing) (size Size) {
	for _, e := range l {
		if !e.IsDir && !slices.ContainsFunc(others, func(other Listing) bool { return e.SameFile(other.At(e.Path)) }) {
			size.Add(Size{1, e.Size})
		}
	}
	return size
}

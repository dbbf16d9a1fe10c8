package catalog

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// Location is a place on a file system. Path is literal: Hive stores folder
// names without URL encoding, so net/url must not touch it.
type Location struct{ Scheme, Authority, Path string }

// ParseLocation splits scheme://authority/path, scheme:/path or a bare path.
func ParseLocation(text string) Location {
	var l Location
	if scheme, _, ok := strings.Cut(text, ":/"); ok && scheme != "" && !strings.Contains(scheme, "/") {
		l.Scheme, text = strings.ToLower(scheme), text[len(scheme)+1:]
		if rest, ok := strings.CutPrefix(text, "//"); ok {
			l.Authority, _, _ = strings.Cut(rest, "/")
			text = cmp.Or(rest[len(l.Authority):], "/")
		}
	}
	if text != "" {
		l.Path = path.Clean(text)
	}
	return l
}

// String spells the location as Hadoop does.
func (l Location) String() string {
	switch {
	case l.Scheme == "":
		return l.Path
	case l.Authority == "":
		return l.Scheme + ":" + l.Path
	}
	return l.Scheme + "://" + l.Authority + l.Path
}

// Filesystem names the file system, alike for every spelling of it.
func (l Location) Filesystem() string {
	authority := strings.ToLower(l.Authority)
	if l.Scheme == "hdfs" {
		authority = strings.TrimSuffix(authority, ":8020")
	}
	return l.Scheme + "://" + authority
}

// CanonicalLocation is alike for every spelling of a location. It is for
// comparing and for map keys, not for servers.
func CanonicalLocation(location string) string {
	if location == "" {
		return ""
	}
	l := ParseLocation(location)
	return l.Filesystem() + l.Path
}

// SameLocation reports whether two spellings name one place.
func SameLocation(a, b string) bool { return a == b || CanonicalLocation(a) == CanonicalLocation(b) }

// Qualify puts a location without a scheme, or without an authority, on filesystem.
func Qualify(location, filesystem string) string {
	if location == "" {
		return ""
	}
	l, home := ParseLocation(location), ParseLocation(filesystem)
	if l.Scheme == "" || l.Scheme == home.Scheme && l.Authority == "" {
		l.Scheme, l.Authority = home.Scheme, home.Authority
	}
	return l.String()
}

// Join appends path elements to a location.
func Join(location string, elements ...string) string {
	l := ParseLocation(location)
	l.Path = path.Join(append([]string{l.Path}, elements...)...)
	return l.String()
}

// Parent returns the folder above a location; that of the root is the root.
func Parent(location string) string { return Join(location, "..") }

// Base returns a location's last element.
func Base(location string) string { return path.Base(ParseLocation(location).Path) }

// Relative returns the path from folder down to location, "" for the folder
// itself, and false where location is not within it.
func Relative(location, folder string) (string, bool) {
	l, f := ParseLocation(location), ParseLocation(folder)
	if location == "" || folder == "" || l.Filesystem() != f.Filesystem() {
		return "", false
	}
	if l.Path == f.Path {
		return "", true
	}
	return strings.CutPrefix(l.Path, strings.TrimSuffix(f.Path, "/")+"/")
}

// Within reports whether location is folder or lies below it.
func Within(location, folder string) bool {
	_, ok := Relative(location, folder)
	return ok
}

// Rebase returns where location is once the folder from has become to.
func Rebase(location, from, to string) string {
	if rest, ok := Relative(location, from); ok {
		return Join(to, rest)
	}
	return location
}

// Ancestry returns the canonical forms of a location and of each folder above it, up to the root.
func Ancestry(location string) []string {
	l := ParseLocation(location)
	filesystem := l.Filesystem()
	ancestry := []string{filesystem + l.Path}
	for above := path.Dir(l.Path); above != l.Path; l.Path, above = above, path.Dir(above) {
		ancestry = append(ancestry, filesystem+above)
	}
	return ancestry
}

// CopyName returns another name for a file. It keeps the start and the end, which
// may tell the bucket, the compression, or that the file is hidden.
func CopyName(name string, number int) string {
	if !IsHidden(name) && (name[0] < '0' || name[0] > '9') {
		return fmt.Sprintf("copy%d-%s", number, name)
	}
	stem, _, _ := strings.Cut(name, ".")
	return fmt.Sprintf("%s_copy_%d%s", stem, number, name[len(stem):])
}

package sitefiles

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	maxFileSize = 16 << 20 // with all that it includes
	maxIncludes = 100
	maxDepth    = 1000
)

// entry is a property. It has its parts as elements, or as attributes.
type entry struct {
	NameAttribute  string `xml:"name,attr"`
	ValueAttribute string `xml:"value,attr"`
	FinalAttribute string `xml:"final,attr"`
	Name           string `xml:"name"`
	Value          string `xml:"value"`
	Final          string `xml:"final"`
}

// parser reads one site file and what it includes.
type parser struct {
	site     *Site
	includes int
	depth    int
	size     int64
}

// document is one file on its way through the parser. No tree is built, which would take 100 times its size.
type document struct {
	*parser
	*xml.Decoder
	path string
}

func (p *parser) file(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	src, err := io.ReadAll(io.LimitReader(file, maxFileSize-p.size+1))
	if p.size += int64(len(src)); err != nil {
		return err
	} else if p.size > maxFileSize {
		return fmt.Errorf("%s: a site file may have at most %d MiB, with all that it includes", path, maxFileSize>>20)
	}
	d, isIncluded := document{p, xml.NewDecoder(bytes.NewReader(src)), path}, p.includes > 0
	d.CharsetReader = charset.NewReaderLabel
	root, err := d.next()
	switch {
	case err != nil:
		return err
	case root == nil:
		return fmt.Errorf("%s: there is no <configuration> element in it", path)
	case root.Name.Local != "configuration" && !isIncluded:
		return fmt.Errorf("%s: the top element is <%s>, but must be <configuration>", path, root.Name.Local)
	}
	if err := d.element(root); err != nil {
		return err
	}
	stray, err := d.next()
	if stray != nil {
		line, _ := d.InputPos()
		return fmt.Errorf("%s: <%s> on line %d stands after </%s>: move it inside", path, stray.Name.Local, line, root.Name.Local)
	}
	return err
}

func (d document) malformed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w; a site file must be well-formed XML in UTF-8", d.path, err)
}

// next returns the next element, or nil at the end of the enclosing one.
func (d document) next() (*xml.StartElement, error) {
	for {
		token, err := d.Token()
		if _, ended := token.(xml.EndElement); ended || errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, d.malformed(err)
		}
		if start, ok := token.(xml.StartElement); ok {
			return &start, nil
		}
	}
}

func (d document) children(visit func(*xml.StartElement) error) error {
	if d.depth++; d.depth > maxDepth {
		return fmt.Errorf("%s: elements may nest %d deep; is a closing tag missing?", d.path, maxDepth)
	}
	defer func() { d.depth-- }()
	for {
		child, err := d.next()
		if child == nil {
			return err
		}
		if err := visit(child); err != nil {
			return err
		}
	}
}

func (d document) element(e *xml.StartElement) error {
	switch e.Name.Local {
	case "configuration":
		return d.children(d.element)
	case "include":
		return d.include(e)
	case "property":
		var p entry
		err := d.DecodeElement(&p, e)
		d.site.set(p)
		return d.malformed(err)
	}
	return d.malformed(d.Skip())
}

func (s *Site) set(p entry) {
	name, value := strings.TrimSpace(cmp.Or(p.Name, p.NameAttribute)), cmp.Or(p.Value, p.ValueAttribute)
	if s.final[name] {
		return
	}
	if value != "" {
		s.values[name] = value
	}
	s.final[name] = strings.TrimSpace(cmp.Or(p.Final, p.FinalAttribute)) == "true"
}

func (d document) include(e *xml.StartElement) error {
	if d.includes++; d.includes > maxIncludes {
		return fmt.Errorf("%s: more than %d includes; does a file include itself?", d.path, maxIncludes)
	}
	href := ""
	if at := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == "href" }); at >= 0 {
		href = e.Attr[at].Value
	}
	path := strings.TrimPrefix(href, "file:")
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(d.path), path)
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(d.malformed(d.Skip()), d.file(path))
	}
	missing := fmt.Errorf("%s includes %s, which is not a file on this machine", d.path, href)
	err := d.children(func(child *xml.StartElement) error {
		if child.Name.Local != "fallback" {
			return d.malformed(d.Skip())
		}
		missing = nil
		return d.children(d.element)
	})
	return cmp.Or(err, missing)
}

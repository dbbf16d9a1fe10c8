package sitefiles

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	maxFileSize = 16 << 20
	maxIncludes = 100
)

// element is a configuration, a property, an include or its fallback.
type element struct {
	XMLName        xml.Name
	NameAttribute  string    `xml:"name,attr"`
	ValueAttribute string    `xml:"value,attr"`
	FinalAttribute string    `xml:"final,attr"`
	Href           string    `xml:"href,attr"`
	Name           string    `xml:"name"`
	Value          string    `xml:"value"`
	Final          string    `xml:"final"`
	Children       []element `xml:",any"`
}

// parser reads one site file and what it includes.
type parser struct {
	site     *Site
	includes int
}

func (p *parser) file(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := xml.NewDecoder(io.LimitReader(file, maxFileSize))
	decoder.CharsetReader = charset.NewReaderLabel
	var root element
	switch err := decoder.Decode(&root); {
	case decoder.InputOffset() >= maxFileSize:
		return fmt.Errorf("%s: a site file may have at most %d MiB", path, maxFileSize>>20)
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s: there is no <configuration> element in it", path)
	case err != nil:
		return fmt.Errorf("%s: %w; a site file must be well-formed XML in UTF-8", path, err)
	case root.XMLName.Local != "configuration" && p.includes == 0:
		return fmt.Errorf("%s: the top element is <%s>, but must be <configuration>", path, root.XMLName.Local)
	}
	return p.elements(path, root)
}

func (p *parser) elements(path string, elements ...element) error {
	for _, e := range elements {
		var err error
		switch e.XMLName.Local {
		case "configuration":
			err = p.elements(path, e.Children...)
		case "include":
			err = p.include(path, e)
		case "property":
			name, value := strings.TrimSpace(cmp.Or(e.Name, e.NameAttribute)), cmp.Or(e.Value, e.ValueAttribute)
			if p.site.final[name] {
				continue
			}
			if value != "" {
				p.site.values[name] = value
			}
			p.site.final[name] = strings.TrimSpace(cmp.Or(e.Final, e.FinalAttribute)) == "true"
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) include(from string, e element) error {
	if p.includes++; p.includes > maxIncludes {
		return fmt.Errorf("%s: more than %d includes; does a file include itself?", from, maxIncludes)
	}
	path := strings.TrimPrefix(e.Href, "file:")
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from), path)
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return p.file(path)
	}
	for _, child := range e.Children {
		if child.XMLName.Local == "fallback" {
			return p.elements(from, child.Children...)
		}
	}
	return fmt.Errorf("%s includes %s, which is not a file on this machine", from, e.Href)
}

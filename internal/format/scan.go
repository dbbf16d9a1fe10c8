package format

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/format/input"
	"skep/internal/rows"
)

// footerReaders is how many files Splits has open at once.
const footerReaders = 16

// File is a listed file.
type File struct {
	Location string
	Size     int64
}

// Part is a partition, or all of a table that has none.
type Part struct {
	Storage catalog.Storage
	Values  []string
	// Files are those in and below the location. Hidden ones are not read.
	Files []File
}

func (p *Part) relative(file File) string {
	relative, _ := catalog.Relative(file.Location, p.Storage.Location)
	return cmp.Or(relative, catalog.Base(file.Location))
}

// Handle is an open file, for one goroutine.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// Bound is the least wanted value of a column, spelled as rows.AppendPrimitive does.
type Bound struct{ Column, Value string }

// Source is a table to read.
type Source struct {
	Table *catalog.Table
	Parts []Part
	// Columns are the wanted ones, partition keys among them. Nil means all, with the keys last.
	Columns []string
	Open    func(ctx context.Context, location string) (Handle, error)
	// Zone is the cluster's time zone, for files that name none. Nil means UTC.
	Zone *time.Location
	// Generation is the metastore's, as in catalog.Server. It decides how ORC's columns are found.
	Generation int
	// From drops the splits whose values are all known to be less and not NULL. It filters no rows.
	From *Bound
}

// Split is a stripe, a row group, a file or a range of one.
type Split struct {
	File  string
	Bytes int64
	// Rows is what the file itself states, or UnknownRows.
	Rows int64

	size          int64
	part, section int
}

// Scan reads a table's files.
type Scan struct {
	source  Source
	layouts []*layout
	// all are the columns, then from firstKey on the partition keys.
	all      []catalog.Field
	firstKey int
	wanted   []int
	bounded  int
	bound    *rows.Vector
}

// NewScan checks a source, and reads nothing.
func NewScan(source Source) (*Scan, error) {
	source.Zone = cmp.Or(source.Zone, time.UTC)
	t := source.Table
	columns, layouts, err := layouts(t, source.Parts, source.Zone)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as plain files: %w", t.Name, err)
	}
	keys, err := parseColumns(t.PartitionKeys)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	for _, part := range source.Parts {
		if len(part.Values) != len(keys) {
			return nil, fmt.Errorf("%s has %d partition keys, but %s has %d values", t.Name, len(keys), part.Storage.Location, len(part.Values))
		}
	}
	s := &Scan{source: source, layouts: layouts, all: slices.Concat(columns, keys), firstKey: len(columns)}
	if source.Columns == nil {
		for i := range s.all {
			s.wanted = append(s.wanted, i)
		}
	}
	for _, name := range source.Columns {
		index, err := s.find(name)
		if err != nil {
			return nil, err
		}
		s.wanted = append(s.wanted, index)
	}
	if from := source.From; from != nil {
		if s.bounded, err = s.find(from.Column); err != nil {
			return nil, err
		}
		s.bound = rows.NewVector(s.all[s.bounded].Type)
		if s.bound.AppendParsed([]byte(from.Value)); s.bound.Nulls[0] {
			return nil, fmt.Errorf("%q is no value of column %s of %s, a %s", from.Value, from.Column, t.Name, s.bound.Type)
		}
	}
	return s, nil
}

func (s *Scan) find(name string) (int, error) {
	index := byName(s.all, name)
	if index < 0 {
		return 0, fmt.Errorf("%s has no column %s", s.source.Table.Name, name)
	}
	return index, nil
}

// Fields are the columns of each batch. OpenCSVSerde's are all strings.
func (s *Scan) Fields() []catalog.Field {
	fields := make([]catalog.Field, len(s.wanted))
	for i, index := range s.wanted {
		fields[i] = s.all[index]
	}
	return fields
}

// Splits reads the footers, and returns the splits in the order of the parts and their files.
func (s *Scan) Splits(ctx context.Context) ([]Split, error) {
	var files []Split
	for i := range s.source.Parts {
		part := &s.source.Parts[i]
		if s.bound != nil && s.bounded >= s.firstKey && s.isBelow(s.key(i, s.bounded)) {
			continue
		}
		for _, file := range part.Files {
			if file.Size > 0 && !slices.ContainsFunc(strings.Split(part.relative(file), "/"), catalog.IsHidden) {
				files = append(files, Split{File: file.Location, size: file.Size, part: i})
			}
		}
	}
	splits := make([][]Split, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(footerReaders)
	for i, file := range files {
		group.Go(func() error {
			return s.withFile(ctx, file, func(in input.Bytes) error {
				splits[i] = s.split(file, in)
				return nil
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(splits...), nil
}

func (s *Scan) split(whole Split, in input.Bytes) (splits []Split) {
	file, evolution := s.open(whole, in)
	column := -1
	statistics, ok := file.(input.Bounded)
	if ok && s.bound != nil && s.bounded < s.firstKey {
		column = evolution.column(file.Fields(), s.all[s.bounded].Name, s.bounded)
	}
	// After a conversion, order and NULLs may not be what the statistics say.
	comparable := column >= 0 && holds(s.bound.Type, file.Fields()[column].Type)
	for i, section := range file.Sections() {
		if section.Rows != 0 && (!comparable || !s.isBelow(statistics.Ceiling(in, i, column))) {
			whole.section, whole.Bytes, whole.Rows = i, section.Bytes, section.Rows
			splits = append(splits, whole)
		}
	}
	return splits
}

func (s *Scan) isBelow(v *rows.Vector) bool {
	return v != nil && !v.Nulls[0] && rows.Compare(v, 0, s.bound, 0) < 0
}

// key returns a part's value of a partition key.
func (s *Scan) key(part, index int) *rows.Vector {
	v := rows.NewVector(s.all[index].Type)
	if value := s.source.Parts[part].Values[index-s.firstKey]; value == catalog.DefaultPartitionValue {
		v.AppendNull()
	} else {
		clock.AppendParsed(v, []byte(value), s.source.Zone)
	}
	return v
}

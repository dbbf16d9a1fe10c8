package carbon

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"skep/internal/catalog"
)

const (
	dataSuffix  = ".carbondata"
	indexSuffix = ".carbonindex"
	mergeSuffix = ".carbonindexmerge"
)

// block is what an index says of a data file.
type block struct {
	name               string
	rows, footer, size int64 // size is 0 where it is not stated
}

// readIndex returns each data file once, although an index repeats it for each blocklet.
func readIndex(r io.Reader) ([]block, error) {
	d := newDecoder(r)
	if _, err := d.next(1, 2); err != nil {
		return nil, err
	}
	var blocks []block
	for d.more() {
		entry, err := d.next(1, 2, 3)
		if err != nil {
			return nil, err
		}
		// Old indexes give the whole path that the file had.
		b := block{catalog.Base(field[string](entry, 2)), field[int64](entry, 1), field[int64](entry, 3), field[int64](entry, 6)}
		if len(blocks) == 0 || blocks[len(blocks)-1].name != b.name {
			blocks = append(blocks, b)
		}
	}
	if len(blocks) == 0 {
		return nil, errors.New("it names no data file")
	}
	return blocks, nil
}

// readMerge returns the indexes that a merge file stands in for, by name.
func readMerge(r io.Reader) (map[string][]block, error) {
	d := newDecoder(r)
	header, err := d.next(1)
	if err != nil {
		return nil, err
	}
	body, err := d.next(1)
	if err != nil {
		return nil, err
	}
	names, contents := list[string](header, 1), list[string](body, 1)
	if len(names) != len(contents) {
		return nil, fmt.Errorf("it names %d indexes and holds %d", len(names), len(contents))
	}
	indexes := map[string][]block{}
	for i, name := range names {
		if indexes[name], err = readIndex(strings.NewReader(contents[i])); err != nil {
			return nil, fmt.Errorf("index %s: %w", name, err)
		}
	}
	return indexes, nil
}

// footer is the end of a data file.
type footer struct {
	offset, rows int64
	// columns stand here in versions 1 and 2, and in the header from 3 on.
	columns []record
}

func readFooter(r io.ReaderAt, size int64) (footer, error) {
	var tail [8]byte
	end := size - int64(len(tail))
	if end <= 0 {
		return footer{}, fmt.Errorf("it has only %d bytes", size)
	}
	if n, err := r.ReadAt(tail[:], end); n < len(tail) {
		return footer{}, err
	}
	f := footer{offset: int64(binary.BigEndian.Uint64(tail[:]))}
	if f.offset < 0 || f.offset >= end {
		return f, errors.New("it does not end in a footer")
	}
	fields, err := newDecoder(io.NewSectionReader(r, f.offset, end-f.offset)).next(1)
	if err != nil {
		return f, fmt.Errorf("its footer: %w", err)
	}
	f.rows = field[int64](fields, 1)
	if rows, old := fields[2].(int64); old {
		f.rows, f.columns = rows, list[record](fields, 3)
	}
	return f, nil
}

// readDataSchema returns the columns that a data file was written with.
func readDataSchema(r io.ReaderAt, size int64, f footer) (*Schema, error) {
	if f.columns != nil {
		return newSchema(f.columns)
	}
	header, err := newDecoder(io.NewSectionReader(r, 0, size)).next(1, 2)
	if err != nil {
		return nil, fmt.Errorf("its header: %w", err)
	}
	return newSchema(list[record](header, 2))
}

// Package input is what the readers of all formats share: the interface that
// they implement, and bounded reading of a file's bytes.
package input

import (
	"errors"
	"fmt"
	"io"

	"skep/internal/catalog"
	"skep/internal/rows"
)

// Limits, far above real use, that keep a damaged length from using up memory.
const (
	// MaxBytes bounds a footer, page, block, line or dictionary, and one column of a batch.
	MaxBytes = 256 << 20
	// MaxValues bounds the values of a page, and the elements of a batch's arrays and maps.
	MaxValues = 1 << 23
)

// BatchBytes is the size at which a batch of wide rows is full.
const BatchBytes = 4 << 20

// UnknownRows is the row count of a section whose file states none.
const UnknownRows = -1

// File is a file's metadata. Its methods, and those of a Cursor, report bad
// data through Fail.
type File interface {
	// Fields are the file's own columns.
	Fields() []catalog.Field
	Sections() []Section
	// Read starts on a section, for some of Fields. It may reuse what the last
	// cursor took from memory.
	Read(in Bytes, section int, columns []int, memory *Memory) Cursor
}

// Bounded is a File with statistics.
type Bounded interface {
	// Ceiling returns a value that none in that column of the section exceeds,
	// or nil if there is no sure one or the column may hold a NULL.
	Ceiling(in Bytes, section, column int) *rows.Vector
}

// Section is a part of a file that can be read on its own.
type Section struct {
	Start, Bytes, Rows int64
}

// Cursor fills empty vectors with the next rows and returns how many: 0 at the end.
type Cursor func(columns []*rows.Vector) int

// Ranges cuts a file without an index into sections.
func Ranges(size, each int64) []Section {
	var sections []Section
	for start := int64(0); start < size; start += each {
		sections = append(sections, Section{Start: start, Bytes: min(each, size-start), Rows: UnknownRows})
	}
	return sections
}

// BatchRows returns how many rows make a batch, given the size of count rows.
func BatchRows(bytes, count int64) int {
	return int(max(1, min(rows.BatchRows, BatchBytes/max(1, bytes/max(1, count)))))
}

type failure struct{ error }

// Fail abandons decoding. Decoders run too many tiny steps to return an error
// from each, so it unwinds to Catch.
func Fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Damaged is Fail for bytes that break the format's rules.
func Damaged(format string, args ...any) { Fail("the file is damaged: "+format, args...) }

// Catch, when deferred, turns Fail into an error.
func Catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.error
	default:
		panic(caught)
	}
}

// Bytes is the content of a file.
type Bytes struct {
	io.ReaderAt
	Size int64
}

// Check fails unless that range is within the file.
func (b Bytes) Check(offset, length int64) {
	if offset < 0 || length < 0 || offset > b.Size || length > b.Size-offset {
		Damaged("it has %d bytes, but refers to %d at offset %d", b.Size, length, offset)
	}
}

// Fill reads exactly len(dst) bytes.
func (b Bytes) Fill(dst []byte, offset int64) {
	if len(dst) == 0 {
		return
	}
	switch n, err := b.ReadAt(dst, offset); {
	case n == len(dst):
	case errors.Is(err, io.EOF):
		Fail("the file has become shorter than the %d bytes that were listed", b.Size)
	default:
		Fail("%w", err)
	}
}

// At returns a range in new memory.
func (b Bytes) At(offset, length int64) []byte {
	b.Check(offset, length)
	dst := make([]byte, Limited(length))
	b.Fill(dst, offset)
	return dst
}

// Limited returns a length that a file states, if it is within MaxBytes.
func Limited(length int64) int {
	if length < 0 || length > MaxBytes {
		Fail("a part of the file claims %d bytes, and the limit is %d MiB: the file may be damaged", length, MaxBytes>>20)
	}
	return int(length)
}

// Tail is the end of a file, read at once because footers mostly fit in it.
type Tail struct {
	in   Bytes
	data []byte
}

// ReadTail reads the end of a file.
func ReadTail(in Bytes) Tail {
	length := min(in.Size, 64<<10)
	return Tail{in, in.At(in.Size-length, length)}
}

// Before returns the length bytes that end skip bytes before the file does.
func (t Tail) Before(skip, length int64) []byte {
	t.in.Check(t.in.Size-skip-length, length)
	if start := int64(len(t.data)) - skip - length; start >= 0 {
		return t.data[start:][:length]
	}
	return t.in.At(t.in.Size-skip-length, length)
}

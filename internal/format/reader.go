package format

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"

	"skep/internal/catalog"
	"skep/internal/format/input"
	"skep/internal/rows"
)

// smallFile is the size up to which one read of a whole file is cheapest.
const smallFile = 2 << 20

// Reader reads splits, one after another, in the same memory.
type Reader struct {
	scan   *Scan
	memory input.Memory
	batch  *rows.Batch

	// The last file, whose next split often follows.
	last    Split
	file    input.File
	content []byte // if it is small

	// How that file's columns become the wanted ones.
	fields    []catalog.Field
	evolution evolution
	stored    []int
	vectors   []*rows.Vector
	outputs   []func(n int) *rows.Vector
}

// NewReader makes a reader for one goroutine.
func (s *Scan) NewReader() *Reader { return &Reader{scan: s, batch: rows.NewBatch(s.Fields())} }

// Read passes each batch of a split to use, which must neither keep nor change it.
func (r *Reader) Read(ctx context.Context, split Split, use func(*rows.Batch) error) error {
	return r.scan.withFile(ctx, split, func(in input.Bytes) error {
		in = r.open(split, in)
		sections := r.file.Sections()
		if split.section >= len(sections) || sections[split.section].Rows != split.Rows {
			input.Fail("the file has changed since it was listed: run again")
		}
		r.memory.Reclaim()
		next, b := r.file.Read(in, split.section, r.stored, &r.memory), r.batch
		b.File, b.FirstRow, b.Start = split.File, 0, 0
		if split.Rows == UnknownRows {
			b.Start = sections[split.section].Start
		} else {
			for _, earlier := range sections[:split.section] {
				b.FirstRow += earlier.Rows
			}
		}
		for ; ctx.Err() == nil; b.FirstRow += int64(b.Len) {
			for _, v := range r.vectors {
				v.Reset()
			}
			if b.Len = next(r.vectors); b.Len == 0 {
				return nil
			}
			for i, output := range r.outputs {
				b.Columns[i] = output(b.Len)
			}
			if err := use(b); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

func (r *Reader) open(split Split, in input.Bytes) input.Bytes {
	known := r.file != nil && split.File == r.last.File && split.part == r.last.part
	if !known {
		r.file = nil
	}
	if in.Size <= smallFile {
		if !known {
			r.content = rows.Sized(r.content, int(in.Size))
			in.Fill(r.content, 0)
		}
		in.ReaderAt = bytes.NewReader(r.content)
	}
	if !known {
		file, evolution := r.scan.open(split, in)
		r.last = split
		if r.outputs == nil || evolution != r.evolution || !reflect.DeepEqual(file.Fields(), r.fields) {
			r.outputs, r.fields, r.evolution = nil, file.Fields(), evolution
			r.outputs = r.project()
		}
		r.file = file
	}
	return in
}

func (r *Reader) project() (outputs []func(n int) *rows.Vector) {
	r.stored, r.vectors = nil, nil
	for _, index := range r.scan.wanted {
		if index >= r.scan.firstKey {
			outputs = append(outputs, r.repeatKey(index))
		} else {
			outputs = append(outputs, r.column(index))
		}
	}
	return outputs
}

func (r *Reader) repeatKey(index int) func(int) *rows.Vector {
	out, part := rows.NewVector(r.scan.all[index].Type), -1
	return func(n int) *rows.Vector {
		if part != r.last.part || out.Len() < n {
			part = r.last.part
			out.Reset()
			for key := r.scan.key(part, index); out.Len() < n; {
				out.AppendFrom(key, 0)
			}
		}
		out.Resize(n)
		return out
	}
}

func (r *Reader) column(index int) func(int) *rows.Vector {
	declared := r.scan.all[index]
	source := r.evolution.column(r.fields, declared.Name, index)
	if source < 0 {
		out := rows.NewVector(declared.Type)
		return func(n int) *rows.Vector { return allNull(out, n) }
	}
	at := slices.Index(r.stored, source)
	if at < 0 {
		at = len(r.stored)
		r.stored, r.vectors = append(r.stored, source), append(r.vectors, rows.NewVector(r.decodedAs(r.fields[source].Type, declared.Type)))
	}
	v := r.vectors[at]
	convert, err := r.evolution.conversion(v.Type, declared.Type)
	if err != nil {
		input.Fail("column %s: %w: give the column the type that it had", declared.Name, err)
	}
	return func(int) *rows.Vector { return convert(v) }
}

// decodedAs returns the declared type where a detour through the stored one would lose something.
func (r *Reader) decodedAs(stored, declared catalog.Type) catalog.Type {
	ownScales := r.evolution.orc && stored.Kind == catalog.Decimal && declared.Kind == catalog.Decimal
	instants := !r.evolution.orc && stored.Kind == catalog.Timestamp && declared.Kind == catalog.TimestampLocalTZ
	if ownScales || instants {
		return declared
	}
	return stored
}

// withFile names the file in errors of decoding, and passes those of use on as they are.
func (s *Scan) withFile(ctx context.Context, split Split, use func(input.Bytes) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	file := &lazyFile{open: func() (Handle, error) { return s.source.Open(ctx, split.File) }}
	var failure error
	defer func() {
		if file.handle != nil {
			_ = file.handle.Close() // nothing was written
		}
		if failure != nil {
			err = fmt.Errorf("%s: %w", split.File, failure)
		}
	}()
	defer input.Catch(&failure)
	return use(input.Bytes{ReaderAt: file, Size: split.size})
}

// lazyFile opens a file at its first read, which may never come.
type lazyFile struct {
	open   func() (Handle, error)
	handle Handle
}

func (f *lazyFile) ReadAt(dst []byte, offset int64) (int, error) {
	if f.handle == nil {
		handle, err := f.open()
		if err != nil {
			return 0, err
		}
		f.handle = handle
	}
	return f.handle.ReadAt(dst, offset)
}

// Package avro reads Avro container files.
package avro

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"time"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/format/codec"
	"skep/internal/format/input"
	"skep/internal/rows"
)

// Magic starts every Avro container file.
const Magic = "Obj\x01"

const (
	syncSize   = 16
	rangeBytes = 32 << 20
	window     = 4 << 20
)

var codecs = map[string]codec.Block{
	"": codec.None, "null": codec.None, "deflate": codec.Deflate, "zstandard": codec.Zstd, "bzip2": codec.Bzip2,
	"snappy": func(dst, src []byte, limit int) ([]byte, error) {
		end := max(0, len(src)-4)
		dst, err := codec.Snappy(dst, src[:end], limit)
		if err == nil && crc32.ChecksumIEEE(dst) != binary.BigEndian.Uint32(src[end:]) {
			input.Damaged("a block does not match its checksum")
		}
		return dst, err
	},
}

// File is the header of an Avro file.
type File struct {
	root      *node
	codec     string
	sync      []byte
	firstSync int64
	sections  []input.Section
	writer    clock.Writer
	metadata  map[string]string
}

// Open reads the header. Instants are shown in cluster unless the file names a zone.
func Open(in input.Bytes, cluster *time.Location) *File {
	s := new(input.Memory).Window(in, 0, in.Size, 64<<10)
	if !bytes.HasPrefix(s.Peek(len(Magic)), []byte(Magic)) {
		input.Fail("this is not an Avro file")
	}
	s.Take(len(Magic))
	metadata := map[string]string{}
	for count := long(s); count != 0; count = long(s) {
		if count < 0 {
			count = -count
			long(s)
		}
		for range count {
			key := string(s.Take(int(long(s))))
			metadata[key] = string(s.Take(int(long(s))))
		}
	}
	f := &File{
		metadata: metadata, codec: metadata["avro.codec"], firstSync: in.Size - s.Left(),
		sections: input.Ranges(in.Size, rangeBytes), writer: clock.FromMetadata(metadata, cluster),
	}
	f.sync = bytes.Clone(s.Take(syncSize))
	f.root = new(builder).node(parseRecord(metadata["avro.schema"]), 1)
	return f
}

func long(s *input.Stream) int64 {
	n, size := binary.Varint(s.Peek(binary.MaxVarintLen64))
	if size <= 0 {
		input.Damaged("its data ends too early")
	}
	s.Take(size)
	return n
}

// Fields implements input.File.
func (f *File) Fields() []catalog.Field { return f.root.typ.Fields }

// Metadata returns the header's keys and values.
func (f *File) Metadata() map[string]string { return f.metadata }

// Sections implements input.File. A range owns the blocks whose preceding sync marker starts in it.
func (f *File) Sections() []input.Section { return f.sections }

// Read implements input.File. A timestamp's vector may be one with local time zone.
func (f *File) Read(in input.Bytes, section int, columns []int, memory *input.Memory) input.Cursor {
	block := codecs[f.codec]
	if block == nil {
		input.Fail("skep does not read Avro's codec %q: export a view of the table, which Hive reads", f.codec)
	}
	where := f.sections[section]
	start, end := max(where.Start, f.firstSync), where.Start+where.Bytes
	s := memory.Window(in, start, in.Size-start, window)
	f.seekSync(s, end-start)
	d := &decoder{writer: f.writer}
	buffer, targets := memory.Buffer(), make([]*rows.Vector, len(f.root.children))
	var left int64
	return func(vectors []*rows.Vector) (n int) {
		for i, index := range columns {
			targets[index] = vectors[i]
		}
		for d.elements, d.kept = 0, 0; n < rows.BatchRows && d.kept+16*d.elements < input.BatchBytes; n, left = n+1, left-1 {
			for left == 0 {
				if len(d.data) > 0 {
					input.Damaged("a block holds more than its rows")
				}
				if in.Size-s.Left() >= end || s.Left() == 0 {
					return n
				}
				if !bytes.Equal(s.Take(syncSize), f.sync) {
					input.Damaged("a block does not end with the sync marker")
				}
				if s.Left() == 0 {
					return n
				}
				left = long(s)
				d.data = block.Into(buffer, s.Take(int(long(s))), input.MaxBytes)
				if left < 0 || left > input.MaxBytes || s.Left() < syncSize {
					input.Damaged("a block is cut short, or claims %d rows", left)
				}
			}
			for i, child := range f.root.children {
				d.value(child, targets[i])
			}
		}
		return n
	}
}

// seekSync moves to the next sync marker, but gives up past limit bytes.
func (f *File) seekSync(s *input.Stream, limit int64) {
	for limit > 0 && s.Left() >= syncSize {
		data := s.Peek(syncSize)
		if at := bytes.Index(data, f.sync); at >= 0 {
			s.Take(at)
			return
		}
		limit -= int64(len(s.Take(len(data) - syncSize + 1)))
	}
}

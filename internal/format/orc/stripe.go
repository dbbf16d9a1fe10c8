package orc

import (
	"time"

	"skep/internal/format/clock"
	"skep/internal/format/input"
	"skep/internal/rows"
)

// The kinds of stream that hold values.
const (
	presentStream    = 0
	dataStream       = 1
	lengthStream     = 2
	dictionaryStream = 3
	secondaryStream  = 5
)

type streamID struct{ column, kind int64 }

// stripe is what the columns of one stripe share while they are read.
type stripe struct {
	file      *File
	memory    *input.Memory
	places    map[streamID]*input.Stream
	wanted    []*input.Stream
	encodings []message
	zoneName  string
	scratch   []int64
	// elements counts the nested values of the current batch.
	elements int64
}

// Read implements input.File. A decimal's vector may have any precision and scale.
func (f *File) Read(in input.Bytes, section int, columns []int, memory *input.Memory) input.Cursor {
	where := f.sections[section]
	footer := f.inflate(in.At(where.Start+where.Bytes, f.stripes[section].count(4)))
	s := &stripe{
		file: f, memory: memory, places: map[streamID]*input.Stream{},
		encodings: footer.list(2), zoneName: string(footer.bytes(3)),
	}
	offset := where.Start
	for v := range footer.all(1) {
		length := v.bytes.count(3)
		s.places[streamID{v.bytes.count(2), v.bytes.count(1)}] = &input.Stream{Offset: offset, Length: length}
		if offset += length; offset > where.Start+where.Bytes {
			input.Damaged("the streams of stripe %d are longer than the stripe", section+1)
		}
	}
	var readers []*column
	var weight int64
	for _, index := range columns {
		readers = append(readers, s.column(f.column(index)))
		weight += f.weight(f.column(index))
	}
	memory.Load(in, s.wanted)
	left, batch := where.Rows, int64(input.BatchRows(weight, f.rows))
	return func(vectors []*rows.Vector) int {
		n := min(left, batch)
		left, s.elements = left-n, 0
		if n > 0 {
			for i, reader := range readers {
				reader.read(vectors[i], int(n), nil)
			}
		}
		return int(n)
	}
}

// stream returns an empty stream for one that the writer left out.
func (s *stripe) stream(n *node, kind int64) *stream {
	raw := s.places[streamID{int64(n.id), kind}]
	if raw == nil {
		raw = input.Over(nil)
	} else {
		s.wanted = append(s.wanted, raw)
	}
	return &stream{file: s.file, raw: raw, buffer: s.memory.Buffer()}
}

func (s *stripe) encoding(n *node) (dictionary, v2 bool) {
	if n.id >= len(s.encodings) || s.encodings[n.id].count(1) > 3 {
		input.Damaged("its column %d has no known encoding", n.id)
	}
	kind := s.encodings[n.id].count(1)
	return kind&1 != 0, kind&2 != 0
}

func (s *stripe) integers(n *node, kind int64, signed bool) *integers {
	r := &integers{stream: s.stream(n, kind), signed: signed, decode: (*integers).runV1}
	if _, v2 := s.encoding(n); v2 {
		r.decode = (*integers).runV2
	}
	return r
}

func (s *stripe) bytes(n *node, kind int64) *integers {
	return &integers{stream: s.stream(n, kind), decode: (*integers).byteRun}
}

// numbers reads n numbers, which last until the next call.
func (s *stripe) numbers(from *integers, n int) []int64 {
	s.scratch = rows.Sized(s.scratch, n)
	from.read(s.scratch)
	return s.scratch
}

func (s *stripe) zone() *time.Location {
	if s.zoneName == "" {
		return s.file.cluster
	}
	return clock.Zone(s.zoneName)
}

package orc

import (
	"encoding/binary"

	"skep/internal/format/input"
	"skep/internal/rows"
)

// stream is the decompressed bytes of one stream of a stripe.
type stream struct {
	file   *File
	raw    *input.Stream
	buffer *[]byte
	data   []byte // the rest of the current chunk
	joined []byte
}

func (s *stream) fill() {
	if s.file.codec == nil {
		s.data = s.raw.Take(max(1, len(s.raw.Peek(1))))
		return
	}
	h := s.raw.Take(3)
	header := int(h[0]) | int(h[1])<<8 | int(h[2])<<16
	if s.data = s.raw.Take(header >> 1); header&1 == 0 {
		s.data = s.file.codec.Into(s.buffer, s.data, s.file.chunkSize)
	}
}

func (s *stream) byte() byte {
	for len(s.data) == 0 {
		s.fill()
	}
	b := s.data[0]
	s.data = s.data[1:]
	return b
}

// take returns n bytes, which last until the next call.
func (s *stream) take(n int) []byte {
	if n > len(s.data) {
		s.joined = s.appendTo(s.joined[:0], n)
		return s.joined
	}
	taken := s.data[:n]
	s.data = s.data[n:]
	return taken
}

// appendTo grows dst only by bytes that are really there.
func (s *stream) appendTo(dst []byte, n int) []byte {
	for n > len(s.data) {
		dst, n = append(dst, s.data...), n-len(s.data)
		s.fill()
	}
	return append(dst, s.take(n)...)
}

func (s *stream) uvarint() (n uint64) {
	if n, size := binary.Uvarint(s.data); size > 0 {
		s.data = s.data[size:]
		return n
	}
	for shift := 0; shift < 64; shift += 7 {
		b := s.byte()
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
	input.Damaged("a number is longer than 64 bits")
	return 0
}

func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

func (s *stream) varint128() rows.Int128 {
	if n, size := binary.Uvarint(s.data); size > 0 {
		s.data = s.data[size:]
		return rows.FromInt64(unzigzag(n))
	}
	var hi, lo uint64
	for shift := 0; shift < 128; shift += 7 {
		b := s.byte()
		if bits := uint64(b & 0x7f); shift < 64 {
			lo, hi = lo|bits<<shift, hi|bits>>(64-shift)
		} else {
			hi |= bits << (shift - 64)
		}
		if b < 0x80 {
			sign := -(lo & 1)
			return rows.Int128{Hi: int64(hi>>1 ^ sign), Lo: (lo>>1 | hi<<63) ^ sign}
		}
	}
	input.Damaged("a decimal is longer than 128 bits")
	return rows.Int128{}
}

// unpack reads big-endian numbers of that many bits.
func (s *stream) unpack(dst []int64, width uint) {
	size := (len(dst)*int(width) + 7) / 8
	// Each number is cut from a load of 8 bytes, which may reach past the last one.
	src := s.take(size)
	if cap(src) < size+8 {
		s.joined = append(append(s.joined[:0], src...), 0, 0, 0, 0, 0, 0, 0, 0)
		src = s.joined
	}
	src = src[:size+8]
	// No width lies between 56 and 64, so a number never spans more than 8 bytes.
	bit, drop := uint(0), (64-width)&63
	for i := range dst {
		dst[i] = int64(binary.BigEndian.Uint64(src[bit>>3:]) << (bit & 7) >> drop)
		bit += width
	}
}

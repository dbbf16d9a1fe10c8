// Package codec undoes the compression that Hadoop's file formats use.
package codec

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/anchore/go-lzo"
	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"skep/internal/format/input"
	"skep/internal/rows"
)

// Block decompresses src, in dst's memory if that is large enough, to at most limit bytes.
type Block func(dst, src []byte, limit int) ([]byte, error)

// bestRatio is more than LZ4 and LZO, which state no length, can compress by.
const bestRatio = 256

var errTooLong = errors.New("a block holds more than it should")

// Into decompresses into a buffer, and reports bad data through input.Fail.
func (b Block) Into(buffer *[]byte, src []byte, limit int) []byte {
	data, err := b((*buffer)[:0], src, limit)
	if err == nil && len(data) > limit {
		err = errTooLong
	}
	if err != nil {
		input.Damaged("decompressing: %w", err)
	}
	*buffer = data
	return data
}

// None copies.
func None(dst, src []byte, _ int) ([]byte, error) { return append(dst[:0], src...), nil }

// Snappy reads a raw Snappy block.
func Snappy(dst, src []byte, limit int) ([]byte, error) {
	n, err := s2.DecodedLen(src)
	if err != nil || n > limit {
		return nil, errors.Join(err, errTooLong)
	}
	return s2.Decode(rows.Sized(dst, n), src)
}

// LZ4 reads a raw LZ4 block.
func LZ4(dst, src []byte, limit int) ([]byte, error) {
	dst = rows.Sized(dst, min(limit, bestRatio*len(src)))
	n, err := lz4.UncompressBlock(src, dst)
	return dst[:max(n, 0)], err
}

// LZO reads a raw LZO1X block.
func LZO(dst, src []byte, limit int) ([]byte, error) {
	dst = rows.Sized(dst, min(limit, bestRatio*len(src)))
	n, err := lzo.Decompress(src, dst)
	if err != nil {
		return nil, err
	}
	return dst[:n], nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(input.MaxBytes))
})

// Zstd reads Zstandard frames.
func Zstd(dst, src []byte, _ int) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(src, dst[:0])
}

var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// Deflate reads raw deflate data.
func Deflate(dst, src []byte, limit int) ([]byte, error) {
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
		return nil, err
	}
	return readAll(dst, r, limit)
}

var gunzippers = sync.Pool{New: func() any { return new(gzip.Reader) }}

// Gzip reads gzip members.
func Gzip(dst, src []byte, limit int) ([]byte, error) {
	r := gunzippers.Get().(*gzip.Reader)
	defer gunzippers.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return nil, err
	}
	return readAll(dst, r, limit)
}

// Brotli reads a Brotli stream.
func Brotli(dst, src []byte, limit int) ([]byte, error) {
	return readAll(dst, brotli.NewReader(bytes.NewReader(src)), limit)
}

// Bzip2 reads a bzip2 stream.
func Bzip2(dst, src []byte, limit int) ([]byte, error) {
	return readAll(dst, bzip2.NewReader(bytes.NewReader(src)), limit)
}

// Framed reads blocks in Hadoop's framing.
func Framed(block Block) Block {
	return func(dst, src []byte, limit int) ([]byte, error) {
		return readAll(dst, &frames{from: bytes.NewReader(src), block: block, limit: limit}, limit)
	}
}

func readAll(dst []byte, r io.Reader, limit int) ([]byte, error) {
	for dst = dst[:0]; len(dst) <= limit; {
		dst = slices.Grow(dst, 512)
		n, err := r.Read(dst[len(dst):cap(dst)])
		if dst = dst[:len(dst)+n]; errors.Is(err, io.EOF) {
			return dst, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, errTooLong
}

// frames reads Hadoop's framing: the length of some data, then the compressed
// blocks that make it up, each after its own length.
type frames struct {
	from        io.Reader
	block       Block
	limit, owed int
	packed      []byte
	buffer      []byte
	unread      []byte
}

func (f *frames) Read(dst []byte) (n int, err error) {
	for len(f.unread) == 0 {
		if f.owed == 0 {
			if f.owed, err = f.length(f.limit); err != nil {
				return 0, err
			}
		} else if err = f.nextBlock(); errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
	}
	n = copy(dst, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func (f *frames) nextBlock() error {
	n, err := f.length(2*f.owed + 1024)
	if err != nil {
		return err
	}
	if f.packed, err = readAll(f.packed, io.LimitReader(f.from, int64(n)), n); err != nil {
		return err
	}
	if len(f.packed) < n {
		return io.ErrUnexpectedEOF
	}
	f.buffer, err = f.block(f.buffer, f.packed, f.owed)
	f.unread, f.owed = f.buffer, f.owed-len(f.buffer)
	return err
}

func (f *frames) length(limit int) (int, error) {
	var n uint32
	if err := binary.Read(f.from, binary.BigEndian, &n); err != nil {
		return 0, err
	}
	if int64(n) > int64(limit) {
		return 0, errTooLong
	}
	return int(n), nil
}

package codec

import (
	"compress/bzip2"
	"errors"
	"io"
	"path"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"skep/internal/format/input"
)

// Stream decompresses a whole file.
type Stream func(io.Reader) (io.Reader, error)

var bySuffix = map[string]Stream{
	".gz":          func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	".deflate":     func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
	".bz2":         func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
	".zst":         func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	".snappy":      framedStream(Snappy),
	".lz4":         framedStream(LZ4),
	".lzo_deflate": framedStream(LZO),
	".lzo": func(io.Reader) (io.Reader, error) {
		return nil, errors.New("skep does not read lzop files: export a view of the table, which Hive reads")
	},
}

// BySuffix picks a codec by a file's name, as Hadoop does. It is nil for a plain file.
func BySuffix(name string) Stream { return bySuffix[path.Ext(name)] }

func framedStream(block Block) Stream {
	return func(r io.Reader) (io.Reader, error) {
		return &frames{from: r, block: block, limit: input.MaxBytes}, nil
	}
}

package hdfs

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sort"
	"strings"

	"skep/providers"
)

// reader streams for Read, and asks for just the range for ReadAt where it can.
type reader struct {
	ctx      context.Context
	storage  *Storage
	location string
	located  message  // the reply of getBlockLocations
	key      *fileKey // nil outside encryption zones
	// blocks is nil where only the stream can read them.
	blocks   []message
	stream   *stream // nil until needed
	size     int64
	position int64
	// rangeEnd is where the last ReadAt ended.
	rangeEnd int64
	closed   bool
}

const largeRange = 256 << 10

func (s *Storage) Open(ctx context.Context, location string) (providers.Reader, error) {
	located, err := s.locate(ctx, location)
	if err != nil {
		return nil, err
	}
	r, file := &reader{ctx: context.WithoutCancel(ctx), storage: s, location: location, located: located}, located.child("locations")
	if r.key, err = s.fileKey(ctx, location, file); err != nil {
		return nil, err
	}
	defaults, err := s.serverDefaults(ctx)
	if err != nil {
		return nil, err
	}
	needsSASL := s.options.EncryptsData || s.options.DataProtection != 0 || defaults.child("serverDefaults").get("encryptDataTransfer").Bool()
	if !needsSASL && !file.get("underConstruction").Bool() {
		r.blocks, r.size = file.list("blocks"), int64(file.get("fileLength").Uint())
		return r, nil
	}
	if r.stream, err = s.openStream(r.ctx, location, located); err != nil {
		return nil, err
	}
	r.size = r.stream.size
	return r, nil
}

func (s *Storage) locate(ctx context.Context, location string) (message, error) {
	reply, err := s.call(ctx, "getBlockLocations", "src", location, fields{"offset": uint64(0), "length": uint64(math.MaxInt64)})
	switch {
	case err != nil && strings.Contains(err.Error(), "Path is not a file"):
		err = fmt.Errorf("%s is a folder, not a file", location)
	case err != nil:
	case !reply.has("locations"):
		err = notFound(location)
	case reply.child("locations").has("ecPolicy"):
		err = fmt.Errorf(`%s is erasure-coded; let the cluster read it, with engine = "distcp" in a mirror or engine = "spark" in an export: %w`, location, providers.ErrUnsupported)
	}
	return reply, err
}

func (r *reader) Read(buffer []byte) (int, error) {
	n, err := r.read(r.readStream, buffer, r.position)
	r.position += int64(n)
	return n, err
}

func (r *reader) ReadAt(buffer []byte, offset int64) (total int, err error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	some := r.readRange
	// Whoever walks through a file in small pieces would wait a round trip for each.
	if r.blocks == nil || offset > 0 && offset == r.rangeEnd && len(buffer) < largeRange {
		some = r.readStream
	}
	r.rangeEnd = offset + int64(len(buffer))
	for total < len(buffer) && err == nil {
		var n int
		n, err = r.read(some, buffer[total:], offset+int64(total))
		total += n
	}
	return total, err
}

func (r *reader) read(some func([]byte, int64) (int, error), buffer []byte, offset int64) (int, error) {
	if r.closed {
		return 0, fs.ErrClosed
	}
	if offset >= r.size {
		return 0, io.EOF
	}
	n, err := some(buffer, offset)
	if r.key != nil {
		r.key.apply(buffer[:n], offset)
	}
	return n, err
}

func (r *reader) readStream(buffer []byte, offset int64) (n int, err error) {
	if r.stream == nil {
		if r.stream, err = r.storage.openStream(r.ctx, r.location, r.located); err != nil {
			return 0, err
		}
	}
	return r.stream.read(buffer, offset)
}

// readRange reads up to the end of the block that holds offset.
func (r *reader) readRange(buffer []byte, offset int64) (int, error) {
	start := func(block message) int64 { return int64(block.get("offset").Uint()) }
	end := func(block message) int64 { return start(block) + int64(block.child("b").get("numBytes").Uint()) }
	at := sort.Search(len(r.blocks), func(i int) bool { return end(r.blocks[i]) > offset })
	if at == len(r.blocks) || start(r.blocks[at]) > offset {
		return 0, fmt.Errorf("%s: the NameNode names no block for byte %d", r.location, offset)
	}
	block := r.blocks[at]
	// In a snapshot, the last block may have grown past the file's end.
	buffer = buffer[:min(int64(len(buffer)), min(end(block), r.size)-offset)]
	if err := r.storage.datanodes.read(r.ctx, block, offset-start(block), buffer); err != nil {
		return 0, fmt.Errorf("%s: %w", r.location, err)
	}
	return len(buffer), nil
}

func (r *reader) Close() error {
	wasClosed := r.closed
	if r.closed = true; wasClosed || r.stream == nil {
		return nil
	}
	return r.stream.Close()
}

package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sort"
	"strings"

	library "github.com/colinmarc/hdfs/v2"

	"skep/providers"
)

type reader struct {
	transfer *transfer
	file     *library.FileReader
	key      *fileKey // nil outside encryption zones
	size     int64
	position int64
	closed   bool
}

func (s *Storage) Open(ctx context.Context, location string) (providers.Reader, error) {
	r, blocks, err := s.open(ctx, location)
	if err != nil {
		return nil, err
	}
	if r.key, err = s.fileKey(ctx, location, blocks); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// open takes the length and the blocks from one answer, so that they agree
// even while the file is being written.
func (s *Storage) open(ctx context.Context, location string) (*reader, message, error) {
	reply, err := s.call(ctx, "getBlockLocations", "src", location, fields{"offset": uint64(0), "length": uint64(math.MaxInt64)})
	if err != nil && strings.Contains(err.Error(), "Path is not a file") {
		return nil, message{}, fmt.Errorf("%s is a folder, not a file", location)
	}
	if err != nil {
		return nil, message{}, err
	}
	blocks := reply.child("locations")
	if !blocks.IsValid() {
		return nil, blocks, notFound(location)
	}
	if blocks.has("ecPolicy") {
		return nil, blocks, fmt.Errorf(`%s is erasure-coded; let the cluster read it, with engine = "distcp" in a mirror or engine = "spark" in an export: %w`, location, providers.ErrUnsupported)
	}
	ctx = context.WithoutCancel(ctx)
	t, err := s.newTransfer(ctx, location, func(name string, request message) (message, error) {
		switch name {
		case "getFileInfo":
			return newReply(name, fields{"fs": fields{
				"fileType": "IS_FILE", "length": blocks.get("fileLength").Uint(), "path": []byte{}, "permission": permission(0),
				"owner": "", "group": "", "modification_time": uint64(0), "access_time": uint64(0),
			}}), nil
		case "getBlockLocations":
			return reply, nil
		case "renewLease":
			return newReply(name, nil), nil
		}
		return s.namenodes.call(ctx, name, request)
	})
	if err != nil {
		return nil, blocks, err
	}
	r := &reader{transfer: t}
	if r.file, err = t.client.Open("/"); err != nil {
		return nil, blocks, errors.Join(t.explain(err), t.client.Close())
	}
	_, err = r.file.Read(nil) // asks a DataNode how long an unfinished block is
	if remote, ok := errors.AsType[libraryError](err); ok && strings.HasSuffix(remote.Exception(), "ReplicaNotFoundException") {
		// The writer got its last block but never sent a byte of it.
		all := blocks.list("blocks")
		blocks.with(fields{"blocks": all[:len(all)-1], "underConstruction": false})
		_, err = r.file.Read(nil)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, blocks, errors.Join(t.explain(err), r.Close())
	}
	if r.size = r.file.Stat().Size(); blocks.get("underConstruction").Bool() {
		r.size = length(r.file)
	}
	return r, blocks, nil
}

type libraryError interface {
	error
	library.Error
}

// length finds how far the library will read, which it tells only by refusing
// to seek further. An unfinished block adds to what the NameNode knows.
func length(file *library.FileReader) int64 {
	known := file.Stat().Size()
	const largestBlock = 1 << 40
	return known + int64(sort.Search(largestBlock, func(more int) bool {
		_, err := file.Seek(known+int64(more)+1, io.SeekStart)
		return err != nil
	}))
}

func (r *reader) Read(buffer []byte) (int, error) {
	n, err := r.read(buffer, r.position)
	r.position += int64(n)
	return n, err
}

func (r *reader) ReadAt(buffer []byte, offset int64) (total int, err error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	for total < len(buffer) && err == nil {
		var n int
		n, err = r.read(buffer[total:], offset+int64(total))
		total += n
	}
	return total, err
}

func (r *reader) read(buffer []byte, offset int64) (int, error) {
	if r.closed {
		return 0, fs.ErrClosed
	}
	if offset >= r.size {
		return 0, io.EOF
	}
	if _, err := r.file.Seek(offset, io.SeekStart); err != nil {
		return 0, r.transfer.explain(err)
	}
	n, err := r.file.Read(buffer)
	if r.key != nil {
		r.key.apply(buffer[:n], offset)
	}
	return n, r.transfer.explain(err)
}

func (r *reader) Close() error {
	if r.closed {
		return nil
	}
	r.closed = true
	return errors.Join(r.file.Close(), r.transfer.client.Close())
}

// Checksum is Hadoop's MD5 of the MD5s of each block's CRCs.
func (s *Storage) Checksum(ctx context.Context, location string) ([]byte, error) {
	r, _, err := s.open(ctx, location)
	if err != nil {
		return nil, err
	}
	sum, err := r.file.Checksum()
	return sum, errors.Join(r.transfer.explain(err), r.Close())
}

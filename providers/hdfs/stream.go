package hdfs

import (
	"context"
	"errors"
	"io"
	"sort"
	"strings"

	library "github.com/colinmarc/hdfs/v2"
)

// stream is a file as the library reads it, which also speaks SASL and reads unfinished blocks.
type stream struct {
	transfer *transfer
	file     *library.FileReader
	size     int64
}

// openStream takes the length and the blocks from one reply of getBlockLocations,
// so that they agree even while the file is being written.
func (s *Storage) openStream(ctx context.Context, location string, reply message) (*stream, error) {
	blocks := reply.child("locations")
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
		return nil, err
	}
	r := &stream{transfer: t}
	if r.file, err = t.client.Open("/"); err != nil {
		return nil, errors.Join(t.explain(err), t.client.Close())
	}
	_, err = r.file.Read(nil) // asks a DataNode how long an unfinished block is
	if remote, ok := errors.AsType[libraryError](err); ok && strings.HasSuffix(remote.Exception(), "ReplicaNotFoundException") {
		// The writer got its last block but never sent a byte of it.
		all := blocks.list("blocks")
		blocks.with(fields{"blocks": all[:len(all)-1], "underConstruction": false})
		_, err = r.file.Read(nil)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(t.explain(err), r.Close())
	}
	if r.size = r.file.Stat().Size(); blocks.get("underConstruction").Bool() {
		r.size = length(r.file)
	}
	return r, nil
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

func (r *stream) read(buffer []byte, offset int64) (int, error) {
	if _, err := r.file.Seek(offset, io.SeekStart); err != nil {
		return 0, r.transfer.explain(err)
	}
	n, err := r.file.Read(buffer)
	return n, r.transfer.explain(err)
}

func (r *stream) Close() error { return errors.Join(r.file.Close(), r.transfer.client.Close()) }

// Checksum is Hadoop's MD5 of the MD5s of each block's CRCs.
func (s *Storage) Checksum(ctx context.Context, location string) ([]byte, error) {
	reply, err := s.locate(ctx, location)
	if err != nil {
		return nil, err
	}
	r, err := s.openStream(ctx, location, reply)
	if err != nil {
		return nil, err
	}
	sum, err := r.file.Checksum()
	return sum, errors.Join(r.transfer.explain(err), r.Close())
}

package tree

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"

	"skep/providers"
)

const chunkSize = 512

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum works out what HDFS gives for the bytes written to it: the MD5 of each
// block's MD5 of its chunks' CRCs. So a copy is checked without being read again.
type checksum struct {
	blockSize, size int64
	crc             uint32
	crcs            []byte
	block           hash.Hash
	blocks          []byte
}

func newChecksum(blockSize int64) *checksum { return &checksum{blockSize: blockSize, block: md5.New()} }

func (c *checksum) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := min(len(rest), chunkSize-int(c.size%chunkSize))
		c.crc, c.size, rest = crc32.Update(c.crc, castagnoli, rest[:n]), c.size+int64(n), rest[n:]
		if c.size%chunkSize == 0 {
			c.endChunk()
		}
		if c.blockSize > 0 && c.size%c.blockSize == 0 {
			c.endBlock()
		}
	}
	c.flush()
	return len(data), nil
}

func (c *checksum) endChunk() { c.crcs, c.crc = binary.BigEndian.AppendUint32(c.crcs, c.crc), 0 }

func (c *checksum) flush() {
	c.block.Write(c.crcs)
	c.crcs = c.crcs[:0]
}

func (c *checksum) endBlock() {
	c.flush()
	c.blocks = c.block.Sum(c.blocks)
	c.block.Reset()
}

// finish returns the checksum. It can be called once.
func (c *checksum) finish() []byte {
	if c.size%chunkSize != 0 {
		c.endChunk()
	}
	if c.blockSize == 0 || c.size%c.blockSize != 0 {
		c.endBlock()
	}
	// Hadoop hashes its whole buffer, which grows by doubling.
	padded := 32
	for padded < len(c.blocks) {
		padded *= 2
	}
	sum := md5.Sum(append(c.blocks, make([]byte, padded-len(c.blocks))...))
	return sum[:]
}

// readChecksum reads a file for its checksum.
func readChecksum(ctx context.Context, s providers.Storage, location string, like Entry) ([]byte, error) {
	r, err := s.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	sum := newChecksum(like.BlockSize)
	err = pump(ctx, sum, r, like.Size, nil)
	return sum.finish(), errors.Join(err, r.Close())
}

// ErrCorrupt means that a copy has other bytes than its original.
var ErrCorrupt = errors.New("the copy's checksum differs")

// verify asks the file system first. Another checksum may only mean other blocks
// or an encryption zone, so the bytes have the last word.
func verify(ctx context.Context, s providers.Storage, location string, original Entry, want []byte) error {
	if sum, err := s.Checksum(ctx, location); err == nil && bytes.Equal(sum, want) {
		return nil
	}
	sum, err := readChecksum(ctx, s, location, original)
	if errors.Is(err, io.ErrUnexpectedEOF) || err == nil && !bytes.Equal(sum, want) {
		return fmt.Errorf("%s: %w", original.Location, ErrCorrupt)
	}
	return err
}

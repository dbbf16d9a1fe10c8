package embedded

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
)

// The log is a header and then records, each holding the changes of one commit.
//
//	header: magic, version (4), UUID (16), committed length (8), checksum (4)
//	record: checksum (4), length (4), changes
//	change: bucket, key and value, each after its length; no value deletes the key
//
// The committed length follows each sync. A bad record past it is a write that
// a crash cut short; one before it is damage.
const (
	logName       = "metastore.log"
	magic         = "skep metastore\n"
	formatVersion = 1
	headerSize    = len(magic) + 4 + 16 + 8 + 4
	recordPrefix  = 8
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("is damaged")
)

type header struct {
	uuid      [16]byte
	committed int64
}

type change struct {
	bucket, key string
	value       []byte
}

func (h header) encode() []byte {
	out := binary.BigEndian.AppendUint32([]byte(magic), formatVersion)
	out = binary.BigEndian.AppendUint64(append(out, h.uuid[:]...), uint64(h.committed))
	return binary.BigEndian.AppendUint32(out, crc32.Checksum(out, castagnoli))
}

func decodeHeader(data []byte) (header, error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(data) < headerSize {
		return header{}, damage(0)
	}
	if version := binary.BigEndian.Uint32(rest); version > formatVersion {
		return header{}, fmt.Errorf("has format version %d, and this skep reads up to %d: use a newer skep", version, formatVersion)
	}
	h := header{uuid: [16]byte(rest[4:]), committed: int64(binary.BigEndian.Uint64(rest[20:]))}
	if !bytes.Equal(h.encode(), data[:headerSize]) {
		return header{}, damage(0)
	}
	return h, nil
}

func damage(offset int64) error {
	return fmt.Errorf("%w at byte %d: restore it from a copy", errDamaged, offset)
}

func (c change) size() int64 { return int64(len(c.bucket) + len(c.key) + len(c.value) + 4) }

func encodeRecord(changes []change) ([]byte, error) {
	size := int64(recordPrefix)
	for _, c := range changes {
		size += c.size()
	}
	out := make([]byte, recordPrefix, size)
	for _, c := range changes {
		out = append(binary.AppendUvarint(out, uint64(len(c.bucket))), c.bucket...)
		out = append(binary.AppendUvarint(out, uint64(len(c.key))), c.key...)
		out = append(binary.AppendUvarint(out, uint64(len(c.value))), c.value...)
	}
	if int64(len(out)) > math.MaxUint32 {
		return nil, errors.New("one write to the embedded metastore holds at most 4 GiB")
	}
	binary.BigEndian.PutUint32(out[4:], uint32(len(out)-recordPrefix))
	binary.BigEndian.PutUint32(out, crc32.Checksum(out[4:], castagnoli))
	return out, nil
}

// decodeRecord returns the first record's changes and its size, which is 0 unless it is whole.
func decodeRecord(data []byte) (changes []change, size int) {
	if len(data) < recordPrefix {
		return nil, 0
	}
	end := recordPrefix + int64(binary.BigEndian.Uint32(data[4:]))
	if end > int64(len(data)) || crc32.Checksum(data[4:end], castagnoli) != binary.BigEndian.Uint32(data) {
		return nil, 0
	}
	for rest := data[recordPrefix:end]; len(rest) > 0; {
		var parts [3][]byte
		for i := range parts {
			length, n := binary.Uvarint(rest)
			if n <= 0 || length > uint64(len(rest)-n) {
				return nil, 0
			}
			parts[i], rest = rest[n:n+int(length)], rest[n+int(length):]
		}
		changes = append(changes, change{string(parts[0]), string(parts[1]), parts[2]})
	}
	return changes, int(end)
}

package hdfs

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
)

// maxBlockPacket is the Java client's limit.
const maxBlockPacket = 16 << 20

var (
	errBadPacket = errors.New("its answer is damaged")

	crcTables = map[string]*crc32.Table{"CHECKSUM_CRC32": crc32.IEEETable, "CHECKSUM_CRC32C": crc32.MakeTable(crc32.Castagnoli)}

	packetBuffers = sync.Pool{New: func() any { return new([]byte) }}
)

// readBlock fills buffer from offset on in a block, and leaves the connection ready for another request.
func readBlock(out io.Writer, in *bufio.Reader, block message, offset int64, buffer []byte) error {
	const version, readBlockOp = 28, 81
	request, err := appendDelimited([]byte{0, version, readBlockOp}, newMessage("hadoop.hdfs.OpReadBlockProto", fields{
		"header": fields{"baseHeader": fields{"block": block.child("b"), "token": block.child("blockToken")}, "clientName": "skep"},
		"offset": uint64(offset), "len": uint64(len(buffer)),
	}))
	if err != nil {
		return err
	}
	// The DataNode takes no further request without a receipt, whose content it ignores. Sent ahead, that costs no packet.
	if request, err = appendDelimited(request, newMessage("hadoop.hdfs.ClientReadStatusProto", fields{"status": "SUCCESS"})); err != nil {
		return err
	}
	if _, err := out.Write(request); err != nil {
		return err
	}
	return receiveBlock(in, offset, buffer)
}

// receiveBlock takes a DataNode's answer, which starts and ends at whole chunks, and so has more than was asked for.
func receiveBlock(in *bufio.Reader, offset int64, buffer []byte) error {
	response := newMessage("hadoop.hdfs.BlockOpResponseProto", nil)
	if err := protodelim.UnmarshalFrom(in, response.Interface()); err != nil {
		return err
	}
	if status := response.enum("status"); status != "SUCCESS" {
		return fmt.Errorf("%s: %s", status, response.text("message"))
	}
	checksum := response.child("readOpChecksumInfo").child("checksum")
	table, chunkSize := crcTables[checksum.enum("type")], int(checksum.get("bytesPerChecksum").Uint())
	memory := packetBuffers.Get().(*[]byte)
	defer packetBuffers.Put(memory)
	for {
		p, err := receivePacket(in, memory)
		switch {
		case err != nil:
			return err
		case len(p.data) == 0 && len(buffer) > 0:
			return errors.New("it has less of the block than the NameNode says")
		case len(p.data) == 0:
			return nil
		case table != nil && !p.matchesChecksums(table, chunkSize):
			return fmt.Errorf("the checksum of its copy is wrong near byte %d of the block", p.offset)
		case len(buffer) == 0:
		case p.offset < 0 || p.offset > offset:
			return errBadPacket
		default:
			n := copy(buffer, p.data[min(offset-p.offset, int64(len(p.data))):])
			buffer, offset = buffer[n:], offset+int64(n)
		}
	}
}

// blockPacket is a piece of a block. The last of an answer has no data.
type blockPacket struct {
	offset          int64
	checksums, data []byte
}

func receivePacket(in io.Reader, memory *[]byte) (blockPacket, error) {
	var lengths [6]byte
	if _, err := io.ReadFull(in, lengths[:]); err != nil {
		return blockPacket{}, err
	}
	// The first length counts itself.
	bodySize, headerSize := int(binary.BigEndian.Uint32(lengths[:]))-4, int(binary.BigEndian.Uint16(lengths[4:]))
	if bodySize < 0 || bodySize > maxBlockPacket {
		return blockPacket{}, errBadPacket
	}
	*memory = slices.Grow((*memory)[:0], headerSize+bodySize)[:headerSize+bodySize]
	if _, err := io.ReadFull(in, *memory); err != nil {
		return blockPacket{}, err
	}
	header, body := newMessage("hadoop.hdfs.PacketHeaderProto", nil), (*memory)[headerSize:]
	err := proto.Unmarshal((*memory)[:headerSize], header.Interface())
	start := bodySize - int(header.get("dataLen").Int())
	if err != nil || start < 0 || start > bodySize {
		return blockPacket{}, errBadPacket
	}
	return blockPacket{header.get("offsetInBlock").Int(), body[:start], body[start:]}, nil
}

func (p blockPacket) matchesChecksums(table *crc32.Table, chunkSize int) bool {
	if chunkSize <= 0 {
		return false
	}
	sums := p.checksums
	for chunk := range slices.Chunk(p.data, chunkSize) {
		if len(sums) < 4 || crc32.Checksum(chunk, table) != binary.BigEndian.Uint32(sums) {
			return false
		}
		sums = sums[4:]
	}
	return true
}

package hdfs

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
)

const blockText = "twenty bytes of data"

// blockAnswer is what a DataNode sends for all of a block, in chunks of 4 bytes and packets of 8.
func blockAnswer(text string) []byte {
	answer, _ := appendDelimited(nil, newMessage("hadoop.hdfs.BlockOpResponseProto", fields{"status": "SUCCESS", "readOpChecksumInfo": fields{
		"chunkOffset": uint64(0), "checksum": fields{"type": "CHECKSUM_CRC32", "bytesPerChecksum": uint32(4)},
	}}))
	for i, data := range append(slices.Collect(slices.Chunk([]byte(text), 8)), nil) {
		header, _ := proto.Marshal(newMessage("hadoop.hdfs.PacketHeaderProto", fields{
			"offsetInBlock": int64(8 * i), "seqno": int64(i), "lastPacketInBlock": data == nil, "dataLen": int32(len(data)),
		}).Interface())
		var sums []byte
		for chunk := range slices.Chunk(data, 4) {
			sums = binary.BigEndian.AppendUint32(sums, crc32.ChecksumIEEE(chunk))
		}
		answer = binary.BigEndian.AppendUint32(answer, uint32(4+len(sums)+len(data)))
		answer = slices.Concat(binary.BigEndian.AppendUint16(answer, uint16(len(header))), header, sums, data)
	}
	return answer
}

// fakeDataNode gives each connection one answer, and hangs up.
func fakeDataNode(t *testing.T, answer []byte) (replica message, asked *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	asked = new(atomic.Int32)
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			in := bufio.NewReader(c)
			_, _ = in.Discard(3)
			_ = protodelim.UnmarshalFrom(in, newMessage("hadoop.hdfs.OpReadBlockProto", nil).Interface())
			asked.Add(1)
			_, _ = c.Write(answer)
			c.Close()
		}
	}()
	return newMessage("hadoop.hdfs.DatanodeInfoProto", fields{"id": fields{"ipAddr": "127.0.0.1", "xferPort": uint32(listener.Addr().(*net.TCPAddr).Port)}}), asked
}

func blockOn(replicas ...message) message {
	return newMessage("hadoop.hdfs.LocatedBlockProto", fields{
		"b":          fields{"poolId": "p", "blockId": uint64(1), "generationStamp": uint64(1)},
		"blockToken": fields{"identifier": []byte{}, "password": []byte{}, "kind": "", "service": ""}, "locs": replicas,
	})
}

func TestBadReplicaIsPassedOver(t *testing.T) {
	whole := blockAnswer(blockText)
	for want, answer := range map[string][]byte{
		"checksum of its copy is wrong": bytes.Replace(whole, []byte("data"), []byte("date"), 1),
		"has less of the block":         blockAnswer(blockText[:16]),
		"closed the connection":         whole[:len(whole)-40],
	} {
		bad, asked := fakeDataNode(t, answer)
		good, _ := fakeDataNode(t, whole)
		d, got := &datanodes{failed: map[string]bool{}}, make([]byte, 17)
		// From the second round on, the kept connection is dead.
		for range 3 {
			clear(got)
			if err := d.read(t.Context(), blockOn(bad, good), 2, got); err != nil || string(got) != blockText[2:19] {
				t.Errorf("read %q, %v", got, err)
			}
		}
		if asked.Load() != 1 {
			t.Errorf("the bad DataNode was asked %d times", asked.Load())
		}
		if err := d.read(t.Context(), blockOn(bad), 2, got); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		d.close()
	}
}

func FuzzBlockAnswer(f *testing.F) {
	f.Add(blockAnswer(blockText), uint8(2), uint8(17))
	f.Fuzz(func(t *testing.T, answer []byte, offset, length uint8) {
		zeros, ones := make([]byte, length), bytes.Repeat([]byte{1}, int(length))
		for _, buffer := range [][]byte{zeros, ones} {
			if readBlock(io.Discard, bufio.NewReader(bytes.NewReader(answer)), blockOn(), int64(offset), buffer) != nil {
				return
			}
		}
		if !bytes.Equal(zeros, ones) {
			t.Error("a read succeeded without filling its buffer")
		}
	})
}

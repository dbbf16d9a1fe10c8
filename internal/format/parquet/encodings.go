package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"skep/internal/format/input"
	"skep/internal/rows"
)

func levelWidth(most int32) uint { return uint(bits.Len32(uint32(most))) }

func isOneRun(data []byte, n int, value int32) bool {
	header, size := binary.Uvarint(data)
	return size > 0 && header == uint64(n)<<1 && len(data) == size+1 && int32(data[size]) == value
}

func int32s(buffer *[]byte, n int) []int32 {
	*buffer = rows.Sized(*buffer, 4*n+4)
	return unsafecast.Slice[int32](*buffer)[:n]
}

// unpackRuns decodes n numbers from repeated and bit-packed runs. Unlike the
// library's decoder it stops at n, whatever a run claims.
func unpackRuns(buffer *[]byte, data []byte, n int, width uint) []int32 {
	all := int32s(buffer, n)
	for dst := all; len(dst) > 0; {
		header, size := binary.Uvarint(data)
		if size <= 0 || width > 32 {
			input.Damaged("a page has too few values")
		}
		data = data[size:]
		count := int(min(header>>1, uint64(len(dst))))
		if header&1 != 0 {
			count = min(8*count, len(dst))
			data = unpack(dst[:count], data, width)
		} else {
			var value [4]byte
			data = data[copy(value[:(width+7)/8], data):]
			repeated := int32(binary.LittleEndian.Uint32(value[:]))
			for i := range dst[:count] {
				dst[i] = repeated
			}
		}
		dst = dst[count:]
	}
	return all
}

func unpack(dst []int32, data []byte, width uint) (rest []byte) {
	size := bitpack.ByteCount(uint(len(dst)) * width)
	switch {
	case size > len(data):
		input.Damaged("a page has too few values")
	case size == 0:
		clear(dst)
	case cap(data) < size+bitpack.PaddingInt32:
		bitpack.Unpack(dst, append(data[:size:size], make([]byte, bitpack.PaddingInt32)...), width)
	default:
		bitpack.Unpack(dst, data[:size+bitpack.PaddingInt32], width)
	}
	return data[size:]
}

func unpackBooleans(buffer *[]byte, encoding format.Encoding, data []byte, n int) []int32 {
	if encoding == format.RLE {
		return unpackRuns(buffer, data[min(4, len(data)):], n, 1)
	}
	dst := int32s(buffer, n)
	unpack(dst, data, 1)
	return dst
}

// fromBitPacked turns the first writers' levels, packed from the highest bit on, into runs.
func fromBitPacked(from *input.Stream, n int, width uint) (runs []byte) {
	data := from.Take(bitpack.ByteCount(uint(n) * width))
	for i := range uint(n) {
		var level byte
		for bit := i * width; bit < (i+1)*width; bit++ {
			level = level<<1 | data[bit/8]>>(7-bit%8)&1
		}
		runs = append(runs, 1<<1, level)
	}
	return runs
}

// toPlain rewrites the rarer encodings as the plain one.
func toPlain(dst []byte, n *node, encoding format.Encoding, data []byte, count int) []byte {
	if encoding != format.ByteStreamSplit {
		checkDeltaCount(data, count)
	}
	var offsets []uint32
	var err error
	switch {
	case encoding == format.DeltaBinaryPacked && n.physical == format.Int32:
		var values []int32
		values, err = new(delta.BinaryPackedEncoding).DecodeInt32(unsafecast.Slice[int32](dst), data)
		dst = unsafecast.Slice[byte](values)
	case encoding == format.DeltaBinaryPacked && n.physical == format.Int64:
		var values []int64
		values, err = new(delta.BinaryPackedEncoding).DecodeInt64(unsafecast.Slice[int64](dst), data)
		dst = unsafecast.Slice[byte](values)
	case encoding == format.DeltaByteArray && n.physical == format.FixedLenByteArray:
		dst, err = new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(dst, data, n.width)
	case encoding == format.DeltaByteArray && n.physical == format.ByteArray:
		data, offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(nil, data, nil)
	case encoding == format.DeltaLengthByteArray && n.physical == format.ByteArray:
		data, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, data, nil)
	case encoding == format.ByteStreamSplit && n.width > 0:
		dst, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(dst, data, n.width)
	default:
		input.Fail("skep does not read the encoding %s of %s values: export a view of the table, which Hive reads", encoding, n.physical)
	}
	if err != nil {
		input.Damaged("%w", err)
	}
	for i := 1; i < len(offsets); i++ {
		dst = append(binary.LittleEndian.AppendUint32(dst, offsets[i]-offsets[i-1]), data[offsets[i-1]:offsets[i]]...)
	}
	return dst
}

// checkDeltaCount looks at the third number of a delta header, by which the library allocates.
func checkDeltaCount(data []byte, count int) {
	var n uint64
	for range 3 {
		var size int
		n, size = binary.Uvarint(data)
		data = data[max(size, 0):]
	}
	if n > input.MaxValues {
		input.Damaged("a page of %d values claims %d", count, n)
	}
}

package parquet

import (
	"encoding/binary"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/format/input"
	"skep/internal/rows"
)

const julianDayOf1970 = 2440588

var little = binary.LittleEndian

// decoder turns a leaf's plainly encoded values into Hive's.
type decoder struct {
	*node
	rules       clock.Rules
	hybridDates bool
	integers    []int64
	strings     [][]byte
}

func (f *File) newDecoder(n *node, t catalog.Type) *decoder {
	d := &decoder{node: n, hybridDates: t.Kind == catalog.Date && f.writer.HybridDates}
	if n.physical == format.Int96 {
		d.rules = f.int96
	} else if n.instant {
		d.rules = f.writer.Times
	}
	if t.Kind == catalog.TimestampLocalTZ {
		d.rules.Zone = nil
	}
	return d
}

// plain decodes n values to v, from the row start on, and returns the rest of data.
func (d *decoder) plain(v *rows.Vector, start, n int, data []byte) (rest []byte) {
	size := n * d.width
	if d.physical == format.ByteArray {
		size = byteArraysSize(data, n)
	}
	if size > len(data) || d.physical == format.Boolean && n > 0 {
		input.Damaged("a page has too few values")
	}
	data, rest = data[:size], data[size:]
	switch {
	case v.Layout == rows.Ints:
		if d.readIntegers(v.Ints[start:][:n], data); d.hybridDates {
			clock.FromHybrid(v.Ints[start:][:n])
		}
	case v.Layout == rows.Bytes:
		// The page may be gone before the batch is.
		d.cut(v.Bytes[start:][:n], v.Keep(data))
	case v.Layout == rows.Decimals:
		d.readDecimals(v.Decimals[start:][:n], data)
	case v.Layout == rows.Times:
		d.readTimes(v.Ints[start:][:n], v.Nanos[start:][:n], data)
	case d.physical == format.Float:
		input.Floats(v.Floats[start:][:n], data)
	default:
		input.Doubles(v.Floats[start:][:n], data)
	}
	return rest
}

func byteArraysSize(data []byte, n int) (size int) {
	for range n {
		if size+4 > len(data) {
			return size + 4
		}
		size += 4 + int(little.Uint32(data[size:]))
	}
	return size
}

func (d *decoder) cut(dst [][]byte, data []byte) {
	size := d.width
	for i := range dst {
		if d.width == 0 {
			size, data = int(little.Uint32(data)), data[4:]
		}
		dst[i], data = data[:size:size], data[size:]
	}
}

func (d *decoder) readIntegers(dst []int64, data []byte) {
	switch {
	case d.physical == format.Int64:
		for i := range dst {
			dst[i] = int64(little.Uint64(data[8*i:]))
		}
	case d.unsigned:
		for i := range dst {
			dst[i] = int64(little.Uint32(data[4*i:]))
		}
	default:
		for i := range dst {
			dst[i] = int64(int32(little.Uint32(data[4*i:])))
		}
	}
}

func (d *decoder) readDecimals(dst []rows.Int128, data []byte) {
	if d.physical == format.Int32 || d.physical == format.Int64 {
		d.integers = rows.Sized(d.integers, len(dst))
		d.readIntegers(d.integers, data)
		for i, n := range d.integers {
			if dst[i] = rows.FromInt64(n); d.unsigned {
				dst[i].Hi = 0
			}
		}
		return
	}
	d.strings = rows.Sized(d.strings, len(dst))
	d.cut(d.strings, data)
	for i, bytes := range d.strings {
		var fits bool
		if dst[i], fits = rows.FromBigEndian(bytes); !fits {
			dst[i] = input.Overflow
		}
	}
}

func (d *decoder) readTimes(seconds []int64, nanos []int32, data []byte) {
	for i := range seconds {
		var whole, fraction int64
		if d.physical == format.Int96 {
			// Spark's latest years overflow 64 bits of microseconds, and come back the same way.
			micros, rest := rows.FloorDiv(int64(little.Uint64(data[12*i:])), 1e3)
			micros += (int64(int32(little.Uint32(data[12*i+8:]))) - julianDayOf1970) * rows.SecondsPerDay * 1e6
			whole, fraction = rows.FloorDiv(micros, 1e6)
			fraction = fraction*1e3 + rest
		} else {
			whole, fraction = rows.FloorDiv(int64(little.Uint64(data[8*i:])), int64(time.Second/d.unit))
			fraction *= int64(d.unit)
		}
		seconds[i], nanos[i] = d.rules.Wall(whole), int32(fraction)
	}
}

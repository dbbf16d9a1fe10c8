package avro

import (
	"encoding/binary"
	"math"

	"github.com/hamba/avro/v2"

	"skep/internal/catalog"
	"skep/internal/format/clock"
	"skep/internal/format/input"
	"skep/internal/rows"
)

// decoder reads the rows of a block straight into vectors.
type decoder struct {
	data   []byte
	writer clock.Writer
	// elements and kept count the nested values and the bytes of the current batch.
	elements, kept int64
}

func (d *decoder) long() int64 {
	n, size := binary.Varint(d.data)
	if size <= 0 {
		input.Damaged("a block ends too early")
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) take(n int64) []byte {
	if uint64(n) > uint64(len(d.data)) {
		input.Damaged("a block ends too early")
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) choice(count int) int {
	index := d.long()
	if uint64(index) >= uint64(count) {
		input.Damaged("a union or enum of %d has no member %d", count, index)
	}
	return int(index)
}

// value appends the next value to v, or skips it if v is nil.
func (d *decoder) value(n *node, v *rows.Vector) {
	switch n.stored {
	case avro.Union:
		index := d.choice(len(n.branches))
		if branch := n.branches[index]; v == nil || len(n.children) < 2 || branch.stored == avro.Null {
			d.value(branch, v)
		} else {
			d.value(branch, v.Children[n.tags[index]])
			v.AppendUnion(n.tags[index])
		}
	case avro.Record, avro.Array, avro.Map:
		if d.nested(n, v); v != nil {
			v.AppendNested()
		}
	case avro.Int, avro.Long:
		if number := d.long(); v != nil {
			d.appendNumber(n, v, number)
		}
	case avro.String, avro.Bytes:
		d.appendBytes(v, d.take(d.long()))
	case avro.Fixed:
		d.appendBytes(v, d.take(int64(n.size)))
	case avro.Enum:
		d.appendBytes(v, n.symbols[d.choice(len(n.symbols))])
	case avro.Boolean:
		if b := d.take(1); v != nil {
			v.AppendInt(int64(min(b[0], 1)))
		}
	case avro.Float:
		if b := d.take(4); v != nil {
			v.AppendFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
		}
	case avro.Double:
		if b := d.take(8); v != nil {
			v.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(b)))
		}
	default:
		if v != nil {
			v.AppendNull()
		}
	}
}

func (d *decoder) nested(n *node, v *rows.Vector) {
	if n.stored == avro.Record {
		d.members(n, v)
		return
	}
	for count := d.long(); count != 0; count = d.long() {
		if count < 0 {
			count = -count
			d.long() // the size in bytes
		}
		if d.elements += count; uint64(count) > input.MaxValues || d.elements > input.MaxValues {
			input.Fail("the arrays and maps of a few rows hold more than the limit of %d values", input.MaxValues)
		}
		for range count {
			d.members(n, v)
		}
	}
}

func (d *decoder) members(n *node, v *rows.Vector) {
	for i, child := range n.children {
		if v == nil {
			d.value(child, nil)
		} else {
			d.value(child, v.Children[i])
		}
	}
}

func (d *decoder) appendNumber(n *node, v *rows.Vector, number int64) {
	if v.Layout != rows.Times {
		if v.AppendInt(number); d.writer.HybridDates && v.Type.Kind == catalog.Date {
			clock.FromHybrid(v.Ints[v.Len()-1:])
		}
		return
	}
	seconds, fraction := rows.FloorDiv(number, n.perSecond)
	if n.instant && v.Type.Kind == catalog.Timestamp {
		seconds = d.writer.Times.Wall(seconds)
	}
	v.AppendTime(seconds, int32(fraction*(1e9/n.perSecond)))
}

func (d *decoder) appendBytes(v *rows.Vector, data []byte) {
	switch {
	case v == nil:
	case v.Layout == rows.Bytes:
		d.kept += int64(len(data))
		v.AppendBytes(v.Keep(rows.FitText(data, &v.Type)))
	default:
		if decimal, ok := rows.FromBigEndian(data); ok && decimal.Fits(v.Type.Precision) {
			v.AppendDecimal(decimal)
		} else {
			v.AppendNull()
		}
	}
}

package postgres

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/stdlib"

	"skep/internal/rows"
	"skep/providers"
	"skep/providers/sqltarget"
)

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
	// epochDay is 2000-01-01, from which PostgreSQL counts.
	epochDay = 10957
)

func load(ctx context.Context, conn *sql.Conn, table string, slots []sqltarget.Slot, source providers.Rows) error {
	statement := fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", table, sqltarget.Names(slots, sqltarget.Quote))
	return sqltarget.Stream(source, newEncoder(slots).appendRows, func(data io.Reader) error {
		return conn.Raw(func(raw any) error {
			framed := io.MultiReader(strings.NewReader(copyHeader), data, strings.NewReader(copyTrailer))
			_, err := raw.(*stdlib.Conn).Conn().PgConn().CopyFrom(ctx, framed, statement)
			return err
		})
	})
}

// wire is the binary form of a column's values.
type wire uint8

const (
	wireBytes wire = iota
	wireBool
	wireInt2
	wireInt4
	wireInt8
	wireFloat4
	wireFloat8
	wireNumeric
	wireDate
	wireTimestamp
	wireJSONB
	wireUUID
)

type encoder []wire

func newEncoder(slots []sqltarget.Slot) encoder {
	type shape struct {
		class  sqltarget.Class
		bits   int
		flavor string
	}
	wires := map[shape]wire{
		{class: sqltarget.Boolean}: wireBool, {class: sqltarget.Decimal}: wireNumeric,
		{class: sqltarget.Integer, bits: 16}: wireInt2, {class: sqltarget.Integer, bits: 32}: wireInt4, {class: sqltarget.Integer, bits: 64}: wireInt8,
		{class: sqltarget.Float, bits: 32}: wireFloat4, {class: sqltarget.Float, bits: 64}: wireFloat8,
		{class: sqltarget.Date}: wireDate, {class: sqltarget.Timestamp}: wireTimestamp, {class: sqltarget.Instant}: wireTimestamp,
		{class: sqltarget.Text, flavor: "jsonb"}: wireJSONB, {class: sqltarget.Text, flavor: "uuid"}: wireUUID,
	}
	e := make(encoder, len(slots))
	for i, slot := range slots {
		e[i] = wires[shape{slot.Class, slot.Bits, slot.Flavor}]
	}
	return e
}

var network = binary.BigEndian

func (e encoder) appendRows(dst []byte, b *rows.Batch) ([]byte, error) {
	for row := range b.Len {
		dst = network.AppendUint16(dst, uint16(len(e)))
		for i, v := range b.Columns {
			if v.Nulls[row] {
				dst = network.AppendUint32(dst, math.MaxUint32)
				continue
			}
			switch e[i] {
			case wireBytes:
				dst = append(network.AppendUint32(dst, uint32(len(v.Bytes[row]))), v.Bytes[row]...)
			case wireBool:
				dst = append(dst, 0, 0, 0, 1, byte(v.Ints[row]))
			case wireInt2:
				dst = network.AppendUint16(network.AppendUint32(dst, 2), uint16(v.Ints[row]))
			case wireInt4:
				dst = append4(dst, uint32(v.Ints[row]))
			case wireInt8:
				dst = append8(dst, uint64(v.Ints[row]))
			case wireFloat4:
				dst = append4(dst, math.Float32bits(float32(v.Floats[row])))
			case wireFloat8:
				dst = append8(dst, math.Float64bits(v.Floats[row]))
			case wireNumeric:
				dst = appendNumeric(dst, v.Decimals[row], v.Type.Scale)
			case wireDate:
				dst = append4(dst, uint32(v.Ints[row]-epochDay))
			case wireTimestamp:
				dst = append8(dst, uint64((v.Ints[row]-epochDay*rows.SecondsPerDay)*1e6+int64(v.Nanos[row]/1e3)))
			case wireJSONB:
				const version = 1
				dst = append(append(network.AppendUint32(dst, uint32(len(v.Bytes[row])+1)), version), v.Bytes[row]...)
			case wireUUID:
				id, err := uuid.ParseBytes(v.Bytes[row])
				if err != nil {
					return nil, fmt.Errorf("%s: %.40q is no UUID. Correct the value, or choose another type with types", b.Place(row, i), v.Bytes[row])
				}
				dst = append(network.AppendUint32(dst, uint32(len(id))), id[:]...)
			}
		}
	}
	return dst, nil
}

func append4(dst []byte, value uint32) []byte { return network.AppendUint64(dst, 4<<32|uint64(value)) }

func append8(dst []byte, value uint64) []byte {
	return network.AppendUint64(network.AppendUint32(dst, 8), value)
}

// appendNumeric writes digits of base 10000, which are aligned at the decimal point.
func appendNumeric(dst []byte, d rows.Int128, scale int) []byte {
	const base, negative = 10000, 0x4000
	var sign uint16
	if d.Hi < 0 {
		sign, d = negative, d.Neg()
	}
	var digits [rows.MaxPrecision/4 + 2]uint16 // the least first
	var digit uint64
	count := 0
	if part := scale % 4; part != 0 {
		powers := [...]uint64{1, 10, 100, 1000}
		d, digit = d.DivMod(powers[part])
		digits[0], count = uint16(digit*powers[4-part]), 1
	}
	for ; d.Hi != 0; count++ {
		d, digit = d.DivMod(base)
		digits[count] = uint16(digit)
	}
	for rest := d.Lo; rest != 0; count++ {
		digits[count], rest = uint16(rest%base), rest/base
	}
	weight := count - (scale+3)/4 - 1
	dst = network.AppendUint32(dst, uint32(8+2*count))
	dst = network.AppendUint64(dst, uint64(count)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(scale))
	for ; count > 0; count-- {
		dst = network.AppendUint16(dst, digits[count-1])
	}
	return dst
}
